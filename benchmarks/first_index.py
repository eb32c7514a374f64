"""A first index beside a bare FTS5 bulk insert, and the longest that a hook waits for it.

python -m benchmarks.first_index [COUNT]
"""

from __future__ import annotations

import shlex
import statistics
import sys

from benchmarks.bench_repo import bench_repo, table
from benchmarks.notes import write_notes

_ROUNDS = 5
_MOST_CALLS = 200
_BARE_INSERT = """
import glob, sqlite3
connection = sqlite3.connect("../bare.db")
connection.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize='porter unicode61')")
texts = ([open(path, encoding="utf-8").read()] for path in glob.glob("kb/*/*.md"))
connection.executemany("INSERT INTO notes VALUES(?)", texts)
connection.commit()
"""
_FORGET = "find .kbhooks/local -name 'index*' -delete -o -name watches -delete; rm -f ../bare.db; sync"


def report(count: int = 18_000) -> str:
    with bench_repo() as repo:
        write_notes(repo.path / "kb", count)
        bare, ours = [], []
        for _ in range(_ROUNDS):
            repo.shell(_FORGET)
            bare.append(repo.shell(f"python -c {shlex.quote(_BARE_INSERT)}"))
            ours.append(repo.shell("kbhooks find timeout"))
        repo.shell(_FORGET)
        # A call that is quick had nothing left to index.
        waits = [repo.hook("session", "first").seconds]
        while len(waits) < _MOST_CALLS and waits[-1] > 0.2:
            waits.append(repo.hook("prompt", "first", prompt="why does the upload time out").seconds)
        assert not repo.errors(), repo.errors()
    floor, taken = (statistics.median(run.seconds for run in runs) for runs in (bare, ours))
    cpu_floor, cpu = (statistics.median(run.cpu_seconds for run in runs) for runs in (bare, ours))
    return table(
        [f"{count:,} records", "measured"],
        [
            ["bare FTS5 bulk insert", f"{floor:.1f} s"],
            ["first `kbhooks find`", f"{taken:.1f} s, {taken / floor:.2f} times that"],
            ["its CPU time", f"{cpu:.1f} s, {cpu / cpu_floor:.2f} times the insert's"],
            ["its peak memory", f"{max(run.peak_megabytes for run in ours):.0f} MB"],
            ["left to the hooks: longest call", f"{max(waits):.2f} s, done after {len(waits) - 1} calls"],
        ],
    )


if __name__ == "__main__":
    print(report(*map(int, sys.argv[1:])))
