"""When each record was made and last changed: by its own word, by Git's, or else by its file's."""

import datetime
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from kbhooks.core import limits
from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, relative_to
from kbhooks.git.run import Git, GitError, uncommitted
from kbhooks.git.worktree import worktree_of
from kbhooks.records.dates import iso_date
from kbhooks.records.record import Record

_SECONDS = 60
# Of one file of many lessons. Each takes the parser.
_MOST_VERSIONS = 50


class _Edit(NamedTuple):
    """A commit that gave a file a new text. Where a shallow clone begins, day and author are ""."""

    day: str
    author: str
    blob: str


class _Past(NamedTuple):
    # The oldest first.
    edits: tuple[_Edit, ...] = ()
    is_uncommitted: bool = False


class Age(NamedTuple):
    # Days, as YYYY-MM-DD; "" if nothing tells.
    created: str
    changed: str
    # Git's author of the commit that added its file.
    added_by: str = ""
    # In a checkout, with a text that no commit has. A record of a linked worktree is unlanded instead.
    is_uncommitted: bool = False


def ages(records: Iterable[Record], since: str = "") -> dict[Record, Age]:
    """In the order given. From the day `since` on, a lesson in a file of many has a past of its own."""

    @cache
    def place_of(store: str) -> tuple[str, str]:
        """The top of the tree that holds a store's folder, and what a path from there starts with."""
        tree = worktree_of(folder := os.path.realpath(store))
        inner = relative_to(folder, tree.top) if tree else None
        # The mirrors of unlanded records lie in Git's own folder.
        if tree is None or inner is None or relative_to(folder, tree.common_dir):
            return "", ""
        return tree.top, inner and f"{inner}/"

    places = {record: place_of(record.path[: -len(record.name)]) for record in records}
    asked: dict[str, set[str]] = {}
    for record, (top, prefix) in places.items():
        asked.setdefault(top, set()).add(prefix or record.name.partition("/")[0])
    in_git = {top: _in_git(top, paths) if top else {} for top, paths in asked.items()}
    pasts, files = {}, dict[tuple[str, str], list[Record]]()
    for record, (top, prefix) in places.items():
        pasts[record] = in_git[top].get(prefix + record.name)
        if record.part and since and pasts[record]:
            files.setdefault((top, prefix + record.name), []).append(record)
    for (top, path), lessons in files.items():
        # An old version may be unreadable, or encrypted. Then the file's past stands for its lessons'.
        with suppress(KbError, OSError):
            pasts |= _of_lessons(top, lessons, in_git[top][path], since)
    return {record: _age(record, past) for record, past in pasts.items()}


def _age(record: Record, in_git: _Past | None) -> Age:
    """A commit that only adds a dated note, as an import does, makes it no newer than it says."""
    edits, is_uncommitted = in_git or _Past()
    first, unlanded = edits[0] if edits else _Edit("", "", ""), record.origin.unlanded
    saved = day_saved(record.path) if is_uncommitted or unlanded or not edits else ""
    stated = (iso_date(record.text(key)) for key in ("created", "created_at", "date"))
    created = next(filter(None, stated), "") or min(
        filter(None, (record.date, first.day if edits else saved)), default=""
    )
    later = [edit.day for edit in edits[1:]]
    # Outside Git, nothing tells which lesson of a file was changed, and a dated one seldom is.
    if edits or (unlanded and not (record.part and record.date)):
        later.append(saved)
    return Age(created, max(created, record.date, *later), first.author, is_uncommitted and not unlanded)


def _of_lessons(top: str, lessons: list[Record], past: _Past, since: str) -> dict[Record, _Past]:
    """For each lesson of one file, the recent edits that changed it, after the older ones of the file."""
    from kbhooks.records.lessons.split import with_lessons
    from kbhooks.records.parse import parse_note

    def claims(content: bytes) -> dict[str, str]:
        file = parse_note(decode(content), lessons[0].name, lessons[0].origin)
        return {one.part: one.claim_hash() for one in with_lessons(file)}

    start = max(sum(edit.day < since for edit in past.edits), len(past.edits) - _MOST_VERSIONS)
    older, recent = past.edits[:start], past.edits[start:]
    # What was done to the file long ago was seldom done to a lesson that has a date.
    kept = {one: list(older[:1] if one.date else older) for one in lessons}
    if not (recent or past.is_uncommitted):
        return {one: _Past(tuple(edits)) for one, edits in kept.items()}
    with Git(top).blobs(limits.NOTE_BYTES) as read:
        known = claims(read(older[-1].blob)) if older else {}
        kept = {one: edits if one.part in known else [] for one, edits in kept.items()}
        for edit in recent:
            before, known = known, claims(read(edit.blob))
            for one, edits in kept.items():
                if one.part in known and known[one.part] != before.get(one.part):
                    edits.append(edit)
    now = claims(read_bytes(lessons[0].path, limits.NOTE_BYTES)) if past.is_uncommitted else known
    return {
        one: _Past(tuple(edits), now[one.part] != known.get(one.part))
        for one, edits in kept.items()
        if one.part in now
    }


def _in_git(top: str, paths: set[str]) -> dict[str, _Past]:
    """By path. A rename is no edit."""
    found: dict[str, list[_Edit]] = {}
    tree, folders = worktree_of(top), [f":(literal){path}" for path in sorted(paths)]
    is_shallow = tree and os.path.exists(os.path.join(tree.common_dir, "shallow"))
    log = ("log", "-z", "--reverse", "--topo-order", "--format=%x01%P%x01%cs%an", "--raw", "--no-abbrev")
    with suppress(GitError):
        fields, told = iter(Git(top, timeout=_SECONDS).paths(*log, "-M", "--", *folders)), ""
        for field in fields:
            if field.startswith("\x01"):
                parents, _, told = field[1:].partition("\x01")
                told = "" if is_shallow and not parents else told
                continue
            (*_, blob, status), old = field.split(), next(fields)
            new = next(fields) if status[0] == "R" else old
            edits = found.pop(old, [])
            if status != "D":
                found[new] = edits = [] if status == "A" else edits
                if status != "R100" or not edits:
                    edits.append(_Edit(told[:10], told[10:], blob))
    dirty: dict[str, str] = {}
    with suppress(GitError):
        dirty = uncommitted(top, *folders, timeout=_SECONDS)
    return {path: _Past(tuple(found.get(path, ())), path in dirty) for path in {*found, *dirty}}


def day_saved(path: str) -> str:
    with suppress(OSError, ValueError, OverflowError):
        return datetime.date.fromtimestamp(os.path.getmtime(path)).isoformat()
    return ""
