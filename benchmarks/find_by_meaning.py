"""The time and memory of a whole `kbhooks find`, with the model and without. It fetches the model.

python -m benchmarks.find_by_meaning [CORPUS]

CORPUS is a folder of notes. Without it there are 400 synthetic ones.
"""

from __future__ import annotations

import os
import shlex
import shutil
import statistics
import sys
from pathlib import Path

from benchmarks.bench_repo import Run, bench_repo, table
from benchmarks.notes import write_notes

_ROUNDS = 9
_SHORT = "why does the upload time out behind the proxy"
# Long enough to be tried sentence by sentence too.
_LONG = (
    "We moved the service behind a new proxy last week. Since then, some customers cannot upload their "
    "exports. Small files work, and anything over a few hundred megabytes stops after a minute. The log has "
    "nothing but a closed connection. I raised the limit in the application, and it made no difference. "
    "Have we seen this before, and what did we do about it?"
)


def report(corpus: Path | None = None) -> str:
    with bench_repo() as repo:
        if corpus:
            shutil.copytree(corpus, repo.path / "kb/corpus")
        else:
            write_notes(repo.path / "kb", 400)
        repo.commit()

        def finds(query: str) -> list[Run]:
            # The first may build the index.
            return [repo.shell(f"kbhooks find {shlex.quote(query)}") for _ in range(1 + _ROUNDS)][1:]

        runs = {"`find` by keywords": finds(_SHORT)}
        # The download needs the caller's network settings. Outside a repository, it embeds nothing.
        own = repo.env
        repo.env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")} | own
        repo.shell("kbhooks model fetch", cwd=repo.path.parent)
        repo.env = own
        runs["`model embed`, the first time"] = [repo.shell("kbhooks model embed")]
        runs["`find` with the model, one line"] = finds(_SHORT)
        runs["`find` with the model, six sentences"] = finds(_LONG)
        # A model that fails leaves `find` on keywords, and says so only here.
        assert "find by meaning" not in repo.errors(), repo.errors()
    return table(["command", "time", "CPU time", "peak memory"], [_row(*named) for named in runs.items()])


def _row(name: str, runs: list[Run]) -> list[str]:
    return [
        name,
        f"{statistics.median(run.seconds for run in runs):.2f} s",
        f"{statistics.median(run.cpu_seconds for run in runs):.2f} s",
        f"{max(run.peak_megabytes for run in runs):.0f} MB",
    ]


if __name__ == "__main__":
    print(report(*map(Path, sys.argv[1:])))
