"""Landings a minute, and what `kbhooks land` costs beside a plain `git merge`.

    python -m benchmarks.landing [--landings N] [--notes N]...
    python -m benchmarks.landing [--landings N] --files N [--files N]...

Each branch has one commit with a new file and a new record, and the base has moved since it began, so every
landing is a real merge. Whole processes are timed, in a temporary repository with a HOME of its own.
With --files, the repository has that many other files, and both sides have edited one of them.
"""

from __future__ import annotations

import argparse
import os
import resource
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
    "records",
    "`git merge`",
    "with removal of worktree and branch",
    "`kbhooks land`",
    "overhead",
    "landings a minute, one by one",
    "all at once",
)
_FILES_COLUMNS = ("files", "Git", "`kbhooks land`", "ratio", "Git, CPU", "`kbhooks land`, CPU", "ratio")
_FOLDER_FILES = 50


class Bench:
    def __init__(self, folder: Path, notes: int, landings: int, files: int = 0) -> None:
        self.repo = folder / "app"
        self.landings = landings
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        self.fresh_notes = make_notes(3 * landings, seed=1)
        (folder / ".gitconfig").write_text(_GIT_CONFIG)
        write_notes(self.repo / "kb", notes)
        for number in range(files):
            group = number // _FOLDER_FILES
            file = self.repo / f"src/{group // _FOLDER_FILES}/{group}/{number}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(f"value_{line} = {number}\n" for line in range(40)))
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

    def branch(self, name: str) -> Path:
        tree, note = self.repo / ".worktrees" / name, next(self.fresh_notes)
        self.run("git", "worktree", "add", "-q", "-b", name, str(tree))
        (tree / f"{name}.txt").write_text(name)
        (tree / "kb" / note.name).with_name(f"{name}.md").write_text(note.text)
        return tree

    def branches(self, prefix: str) -> list[str]:
        names = [f"{prefix}-{number}" for number in range(self.landings)]
        for name in names:
            self.commit(str(self.branch(name)))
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

    def cost(self, name: str, *commands: tuple[str, ...]) -> tuple[float, float]:
        """The seconds, on the clock and of CPU, in which these commands land and remove a new worktree."""
        tree, shared = self.branch(name), "src/0/0/0.py"
        text = (tree / shared).read_text()
        (tree / shared).write_text(f"# {name}\n{text}")
        (self.repo / shared).write_text(f"{text}# {name}\n")
        # Git reads a file again if it is as young as the index, which is not so after any real work.
        time.sleep(1)
        self.commit(str(tree))
        self.commit(".")
        os.sync()
        before = _cpu_seconds()
        seconds = sum(self.run(*command) for command in commands)
        if tree.exists() or (self.repo / shared).read_text() != f"# {name}\n{text}# {name}\n":
            raise SystemExit(f"did not land: {name}")
        return seconds, _cpu_seconds() - before

    def compare(self) -> list[str]:
        plain, ours = [], []
        for one, other in ((f"plain-{number}", f"ours-{number}") for number in range(self.landings)):
            removal = ("git", "worktree", "remove", f".worktrees/{one}")
            plain.append(self.cost(one, ("git", "merge", "-q", "--no-edit", one), removal))
            ours.append(self.cost(other, (*_KBHOOKS, "land", other)))
        cells = []
        for clock in (0, 1):
            git, landing = (statistics.median(costs[clock] for costs in series) for series in (plain, ours))
            cells += [f"{git:.2f} s", f"{landing:.2f} s", f"{landing / git:.1f}"]
        return cells


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--landings", type=int, default=16, help="branches in each series")
    parser.add_argument("--notes", type=int, action="append", help="records in the store (default: 400)")
    parser.add_argument("--files", type=int, action="append", help="compare with Git at this many files")
    options = parser.parse_args()
    columns = _FILES_COLUMNS if options.files else _COLUMNS
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for size in options.files or options.notes or [400]:
        with tempfile.TemporaryDirectory() as folder:
            if options.files:
                cells = Bench(Path(folder), 400, options.landings, size).compare()
            else:
                cells = Bench(Path(folder), size, options.landings).measure()
        print("| " + " | ".join([f"{size:,}", *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
