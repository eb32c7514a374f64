"""Which committed versions of records were forgotten, for the check before a push."""

import os
from contextlib import suppress

from kbhooks.core.files import read_optional
from kbhooks.git.run import Git
from kbhooks.git.worktree import Worktree

# In a checkout's `own_folder`: for each committed version of a forgotten record, its time and Git's hash.
_VERSIONS = "forgotten"


def forgotten_versions(worktree: Worktree) -> set[str]:
    """Each as `TIME BLOB`: the author's time of the commit that brought it, and the hash of its text."""
    return set(read_optional(os.path.join(worktree.own_folder, _VERSIONS)).split("\n"))


def mark_versions(worktree: Worktree, path: str, tips: list[str]) -> bool:
    """Note what these commits' history has at a path, for the check before a push. False if it has nothing.

    History alone shows no forgetting on a branch that has not committed the deletion.
    """
    options = ("--format=%at", "--raw", "--no-abbrev", "--no-renames", "--full-history", "-c")
    name = f":(literal){path}"
    marks, time = "", ""
    for line in (
        Git(worktree.top).run("log", *options, "--ignore-missing", *tips, "--", name).stdout.split(b"\n")
    ):
        if line.startswith(b":"):
            blob = line.partition(b"\t")[0].split()[-2].decode()
            marks += f"{time} {blob}\n"
        elif line:
            time = line.decode()
    # A sandbox guards Git's folder, and must not keep anyone from forgetting. History then has to tell.
    with suppress(OSError):
        if marks:
            os.makedirs(worktree.own_folder, mode=0o700, exist_ok=True)
            with open(os.path.join(worktree.own_folder, _VERSIONS), "a", encoding="ascii") as file:
                file.write(marks)
    return bool(marks)
