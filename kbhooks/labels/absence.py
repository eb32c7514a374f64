"""What a checkout never had, which is not the same as what is gone from it."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property

from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, relative_to
from kbhooks.git.run import OFFLINE, Git
from kbhooks.git.worktree import LFS_OPENING
from kbhooks.project.project import Project

SPARSE = "is outside this sparse checkout"
IGNORED = "is ignored by Git, and this checkout never had it"
SUBMODULE = "is in a submodule that is not checked out here"
POINTER = "is stored with Git LFS, and its contents are not here"

_POINTER_BYTES = 1024
# In a working tree's Git folder: the ignored files that were cited from it, and so were there.
_HAD = "kbhooks-had"
_SECONDS = 3.0


class Absence:
    """Paths are relative to the reader's tree."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._reasons: dict[str, str] = {}

    def reason(self, path: str) -> str:
        """Why this checkout lacks a file's contents through no one's change; empty if it is not so."""
        if path not in self._reasons:
            self._reasons[path] = ""
            with suppress(KbError, ValueError):
                self._reasons[path] = self._find_reason(path)
        return self._reasons[path]

    def committed(self, path: str) -> bytes | None:
        """A file outside a sparse checkout; None if a partial clone has not fetched it."""
        with suppress(KbError):
            done = Git(self._project.tree, env=OFFLINE, timeout=_SECONDS).run(
                "cat-file", "blob", f":0:{path}"
            )
            return None if done.returncode or len(done.stdout) > limits.EVIDENCE_BYTES else done.stdout
        return None

    def note_presence(self, path: str) -> None:
        """From now on, this checkout knows it if the ignored file goes."""
        worktree = self._project.worktree
        if worktree and path not in self._had and self._is_ignored(path):
            with suppress(OSError), open(os.path.join(worktree.git_dir, _HAD), "ab") as file:
                file.write(os.fsencode(f"{path}\n"))

    def _find_reason(self, path: str) -> str:
        tree = self._project.tree
        file = os.path.normpath(os.path.join(tree, path))
        if not self._project.worktree or not (path := relative_to(file, tree) or ""):
            return ""
        if any(f"{path}/".startswith(f"{folder}/") for folder in self._empty_submodules):
            return SUBMODULE
        if os.path.lexists(file):
            return POINTER if read_optional(file, _POINTER_BYTES).startswith(LFS_OPENING) else ""
        listed = Git(tree, timeout=_SECONDS).paths("ls-files", "-z", "-t", "--", f":(literal){path}")
        if listed:
            return SPARSE if all(entry[0] == "S" for entry in listed) else ""
        return IGNORED if path not in self._had and self._is_ignored(path) else ""

    def _is_ignored(self, path: str) -> bool:
        # Git cannot see that a missing path is a folder, unless it ends in a slash.
        asked = os.fsencode(f"./{path}\0./{path}/")
        return bool(
            Git(self._project.tree, timeout=_SECONDS).run("check-ignore", "-z", "--stdin", stdin=asked).stdout
        )

    @cached_property
    def _had(self) -> list[str]:
        worktree = self._project.worktree
        return read_optional(os.path.join(worktree.git_dir, _HAD)).split("\n") if worktree else []

    @cached_property
    def _empty_submodules(self) -> list[str]:
        tree = self._project.tree
        if not os.path.exists(os.path.join(tree, ".gitmodules")):
            return []
        asked = ("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        entries = os.fsdecode(Git(tree, timeout=_SECONDS).run(*asked).stdout).split("\0")[:-1]
        paths = (entry.partition("\n")[2] for entry in entries)
        return [path for path in paths if not os.path.exists(os.path.join(tree, path, ".git"))]
