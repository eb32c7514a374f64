"""Whether a path that a note names was deleted after the note last changed, as Git shows it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, read_json, relative_to, stamp, write_atomic
from kbhooks.project.project import Project
from kbhooks.records.record import Record

# The commits that history was read from, each deleted path with its commit and time, and the verdicts.
FILE = "deletions.json"
_COMMITS = 2000
_KEPT_HEADS = 50
_GIT_SECONDS = 2.0


class Deletions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._exists = cache(lambda path: os.path.lexists(os.path.join(project.tree, path)))

    def changes(self, record: Record) -> Iterator[str]:
        """Why the note is stale. A file that it cites is judged by its lines."""
        for path in record.named_paths:
            if not self._exists(path) and path in self._known["paths"] and path not in record.cited_paths():
                commit, when = self._known["paths"][path]
                with suppress(KbError, OSError):
                    if self._is_older(record, commit, when):
                        day = time.strftime("%Y-%m-%d", time.localtime(when))
                        yield f"it names {path}, which was deleted on {day}"

    @cached_property
    def _known(self) -> dict[str, Any]:
        known = read_json(os.path.join(self._project.local, FILE))
        if [type(known.get(key)) for key in ("heads", "paths", "notes")] != [list, dict, dict]:
            known = {"heads": [], "paths": {}, "notes": {}}
        head = self._project.worktree.head() if self._project.worktree else ""
        if head and head not in known["heads"]:
            with suppress(KbError):
                known["paths"] |= self._deleted(head, known["heads"])
                known["heads"] = [*known["heads"], head][-_KEPT_HEADS:]
                self._save(known)
        return known

    def _deleted(self, head: str, seen: list[str]) -> dict[str, list[Any]]:
        """Each file that went since, and each folder above one, with its latest such commit."""
        from kbhooks.git.run import OFFLINE, Git

        git, deleted = Git(self._project.tree, env=OFFLINE, timeout=_GIT_SECONDS), dict[str, list[Any]]()
        asked = "\n".join([head, *(f"^{one}" for one in seen)]).encode()
        commits = git.out("rev-list", "--ignore-missing", "--reverse", f"-{_COMMITS}", "--stdin", stdin=asked)
        options = (
            "--stdin",
            "-r",
            "-z",
            "--no-renames",
            "--diff-filter=D",
            "--name-only",
            "--format=%x01%H %ct",
        )
        for entry in git.out("diff-tree", *options, stdin=f"{commits}\n".encode()).split("\0")[:-1]:
            if entry.startswith("\x01"):
                commit, when = entry[1:].split()
            elif not self._project.in_store(path := entry.removeprefix("\n")):
                parts = path.split("/")
                deleted |= {"/".join(parts[: end + 1]): [commit, int(when)] for end in range(len(parts))}
        return deleted

    def _is_older(self, record: Record, commit: str, when: int) -> bool:
        verdicts, version = self._known["notes"].setdefault(commit, {}), stamp(record.path)
        if version not in verdicts:
            verdicts[version] = self._was_written_before(record, commit, when)
            self._save(self._known)
        return bool(verdicts[version])

    def _was_written_before(self, record: Record, commit: str, when: int) -> bool:
        """Confirming a record rewrites it too. Its text tells more than times do, which a rebase changes."""
        from kbhooks.git.run import OFFLINE, Git, uncommitted

        project, (folder, file) = self._project, os.path.split(record.path)
        is_in_kb = record.origin.unlanded or not (record.origin.store or record.repository)
        name = f"{project.store_folder}/{record.name}" if is_in_kb else relative_to(record.path, project.root)
        before = Git(project.tree, env=OFFLINE, timeout=_GIT_SECONDS).run(
            "cat-file", "blob", f"{commit}^:{name}"
        )
        if name and not before.returncode:
            return before.stdout.split() == read_bytes(record.path, limits.NOTE_BYTES).split()
        literal = f":(literal){file}"
        committed = Git(folder, timeout=_GIT_SECONDS).ask("log", "-1", "--format=%ct", "--", literal)
        is_committed = committed and not uncommitted(folder, literal, timeout=_GIT_SECONDS)
        return (int(committed) if is_committed else os.path.getmtime(record.path)) < when

    def _save(self, known: dict[str, Any]) -> None:
        with suppress(OSError):
            write_atomic(self._project.local_path(FILE), json.dumps(known), durable=False)
