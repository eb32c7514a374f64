"""Landings a minute, and what `kbhooks land` costs beside a plain `git merge`.

    python -m benchmarks.landing [--landings N] [--notes N]...

Each branch has one commit with a new file and a new record, and the base has moved since it began, so every
landing is a real merge. Whole processes are timed, in a temporary repository with a HOME of its own.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.notes import make_notes, write_notes

_KBHOOKS = (sys.executable, "-m", "kbhooks")
_GIT_CONFIG = "[user]\nname = Benchmark\nemail = benchmark@example.invalid\n[gc]\nauto = 0\n"
_COLUMNS = (
    "notes",
    "`git merge`",
    "with removal of worktree and branch",
    "`kbhooks land`",
    "overhead",
    "landings a minute, one by one",
    "all at once",
)


class Bench:
    def __init__(self, folder: Path, notes: int, landings: int) -> None:
        self.repo = folder / "app"
        self.landings = landings
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        self.fresh_notes = make_notes(3 * landings, seed=1)
        (folder / ".gitconfig").write_text(_GIT_CONFIG)
        write_notes(self.repo / "kb", notes)
        (self.repo / ".gitignore").write_text(".worktrees/\n")
        self.run("git", "init", "-q", "-b", "main")
        self.commit(".")

    def run(self, *command: str) -> float:
        """The seconds that it took."""
        started = time.perf_counter()
        subprocess.run(command, cwd=self.repo, env=self.env, check=True, capture_output=True)
        return time.perf_counter() - started

    def commit(self, folder: str) -> None:
        self.run("git", "-C", folder, "add", "-A")
        self.run("git", "-C", folder, "commit", "-q", "--allow-empty", "-m", "Work")

    def branches(self, prefix: str) -> list[str]:
        names = [f"{prefix}-{number}" for number in range(self.landings)]
        for name in names:
            tree, note = self.repo / ".worktrees" / name, next(self.fresh_notes)
            self.run("git", "worktree", "add", "-q", "-b", name, str(tree))
            (tree / f"{name}.txt").write_text(name)
            (tree / "kb" / note.name).with_name(f"{name}.md").write_text(note.text)
            self.commit(str(tree))
        self.commit(".")
        return names

    def measure(self) -> list[str]:
        merges, tidy_merges, landings = [], [], []
        # In turns, so that a change in the machine's load falls on both alike.
        for plain, ours in zip(self.branches("plain"), self.branches("ours"), strict=True):
            merges.append(self.run("git", "merge", "-q", "--no-edit", plain))
            tidying = self.run("git", "worktree", "remove", f".worktrees/{plain}")
            tidy_merges.append(merges[-1] + tidying + self.run("git", "branch", "-d", plain))
            landings.append(self.run(*_KBHOOKS, "land", ours))
        names = self.branches("crowd")
        started = time.perf_counter()
        with ThreadPoolExecutor(len(names)) as pool:
            list(pool.map(lambda name: self.run(*_KBHOOKS, "land", name), names))
        together = time.perf_counter() - started
        if missing := [name for name in names if not (self.repo / f"{name}.txt").exists()]:
            raise SystemExit(f"did not land: {missing}")
        merge, tidy_merge, landing = map(statistics.median, (merges, tidy_merges, landings))
        times = [f"{seconds * 1000:,.0f} ms" for seconds in (merge, tidy_merge, landing, landing - merge)]
        return [*times, f"{60 * len(landings) / sum(landings):.0f}", f"{60 * len(names) / together:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--landings", type=int, default=16, help="branches in each series")
    parser.add_argument("--notes", type=int, action="append", help="records in the store (default: 400)")
    options = parser.parse_args()
    print("| " + " | ".join(_COLUMNS) + " |\n" + "|---" * len(_COLUMNS) + "|")
    for notes in options.notes or [400]:
        with tempfile.TemporaryDirectory() as folder:
            cells = Bench(Path(folder), notes, options.landings).measure()
        print("| " + " | ".join([f"{notes:,}", *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
