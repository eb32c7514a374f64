"""The records that some anchors bring."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from functools import cached_property

from kbhooks.core.errors import KbError
from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import COMMAND, FILE, FILE_NAME, LEADING, PASSING
from kbhooks.recall.index.database import Index
from kbhooks.records.record import Record

# How many files may have a name, or hold an identifier, before it counts for nothing.
_MOST_NAMESAKES = {LEADING: 3, PASSING: 1}
_MOST_USERS = {LEADING: 20, PASSING: 5}
# A folder counts if it holds so many files at most. One that a record is about may also hold this share.
_SMALL_FOLDER = 15
_FOLDER_SHARE = 0.25
_SHORT_PROMPT = 400
_GIT_SECONDS = 0.5
_MOST_ASKED = 6


class Anchored:
    def __init__(self, record: Record, key: str, kind: str) -> None:
        self.record = record
        self.key = key
        self.kind = kind


def anchored(index: Index, keys: list[str], exclude: Collection[str], prompt: str = "") -> Iterator[Anchored]:
    """The live records that have one of the keys, those that are about it first.

    A long prompt may quote anything, so what it names counts only if this repository has it.
    """
    holders = {kind: index.holders(kind, keys) for kind in (LEADING, PASSING)}
    files = _Files(index.project)
    for kind, notes_of in holders.items():
        for key in filter(notes_of.get, dict.fromkeys(keys)):
            # Where records are about it, those that name it in passing stay away.
            if kind == LEADING or key not in holders[LEADING]:
                fresh = [record for record in index.live_among(notes_of[key]) if record.id not in exclude]
                if fresh and files.admit(key, kind, prompt):
                    yield from (Anchored(record, key, kind) for record in fresh)


class _Files:
    """How many of the reader's files share an anchor, as Git tells it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._asked = 0

    def admit(self, key: str, kind: str, prompt: str) -> bool:
        named = key[2:]
        if key.startswith(COMMAND):
            return kind == LEADING or not prompt
        is_path = key.startswith((FILE, FILE_NAME))
        if is_path and "/" in named and os.path.isfile(os.path.join(self._project.tree, named)):
            return True
        try:
            count, most = self._paths(named, kind) if is_path else (self._users(named), _MOST_USERS[kind])
        except KbError:
            return kind == LEADING
        if (prompt or (kind == PASSING and is_path)) and not count:
            return kind == LEADING and not is_path and len(prompt) <= _SHORT_PROMPT
        return count <= most

    def _paths(self, named: str, kind: str) -> tuple[int, float]:
        if inside := sum(f"/{named}/" in path for path in self._tracked):
            return inside, max(_SMALL_FOLDER, len(self._tracked) * _FOLDER_SHARE if kind == LEADING else 0)
        return sum(path.endswith(f"/{named}") for path in self._tracked), _MOST_NAMESAKES[kind]

    @cached_property
    def _tracked(self) -> list[str]:
        return [
            f"/{path}"
            for path in self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--")
        ]

    def _users(self, identifier: str) -> int:
        return len(self._git("grep", "-zlIwF", "--untracked", "-e", identifier, "--", ":!*.md"))

    def _git(self, *arguments: str) -> list[str]:
        from kbhooks.git.run import Git

        self._asked += 1
        if self._asked > _MOST_ASKED or not self._project.worktree:
            raise KbError("Git is not asked")
        try:
            done = Git(self._project.tree, timeout=_GIT_SECONDS).run(
                *arguments, f":!{self._project.store_folder}/"
            )
        except KbError:
            self._asked = _MOST_ASKED
            raise
        return os.fsdecode(done.stdout).split("\0")[:-1]
