"""When each record was made and last changed: by its own word, by Git's, or else by its file's."""

import datetime
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from kbhooks.core.files import relative_to
from kbhooks.git.run import Git, GitError, uncommitted
from kbhooks.git.worktree import worktree_of
from kbhooks.records.dates import iso_date
from kbhooks.records.record import Record

_SECONDS = 60


class Age(NamedTuple):
    # Days, as YYYY-MM-DD; "" if nothing tells.
    created: str
    changed: str
    # Git's author of the commit that added its file.
    added_by: str = ""
    # In a checkout, with a text that no commit has. A record of a linked worktree is unlanded instead.
    is_uncommitted: bool = False


def ages(records: Iterable[Record]) -> dict[Record, Age]:
    """In the order given. Git is asked twice for each repository, however many records it has."""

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
    return {one: _age(one, in_git[top].get(prefix + one.name)) for one, (top, prefix) in places.items()}


def _age(record: Record, in_git: Age | None) -> Age:
    """A commit that only adds a dated note, as an import does, makes it no newer than it says."""
    committed = in_git or Age("", "")
    has_no_commit = in_git is None or in_git.is_uncommitted or record.origin.unlanded
    saved = day_saved(record.path) if has_no_commit else ""
    stated = (iso_date(record.text(key)) for key in ("created", "created_at", "date"))
    created = next(filter(None, stated), "") or min(
        filter(None, (record.date, committed.created, saved)), default=""
    )
    # A change to a file of many lessons is seldom one to a lesson that has a date of its own.
    is_edit = committed.created or record.origin.unlanded
    edits = () if record.part and record.date else (committed.changed, saved if is_edit else "")
    changed = max(created, record.date, *edits)
    is_uncommitted = committed.is_uncommitted and not record.origin.unlanded
    return Age(created, changed, committed.added_by, is_uncommitted)


def _in_git(top: str, paths: set[str]) -> dict[str, Age]:
    """By path. Here `changed` is the last commit that edited the file, and a rename is no edit."""
    found: dict[str, Age] = {}
    git = Git(top, timeout=_SECONDS)
    folders = [f":(literal){path}" for path in sorted(paths)]
    log = ("log", "-z", "--reverse", "--topo-order", "--format=%x01%cs%an", "--name-status", "-M", "--")
    with suppress(GitError):
        fields, day, author = iter(git.paths(*log, *folders)), "", ""
        for field in fields:
            if field.startswith("\x01"):
                day, author = field[1:11], field[11:]
                continue
            status, old = field.strip(), next(fields)
            new = next(fields) if status[0] == "R" else old
            age = found.pop(old, None)
            if status == "D":
                continue
            if age is None or status == "A":
                found[new] = Age(day, "", author)
            else:
                found[new] = age if status == "R100" else age._replace(changed=day)
    with suppress(GitError):
        for path in uncommitted(top, *folders, timeout=_SECONDS):
            found[path] = found.get(path, Age("", ""))._replace(is_uncommitted=True)
    return found


def day_saved(path: str) -> str:
    with suppress(OSError, ValueError, OverflowError):
        return datetime.date.fromtimestamp(os.path.getmtime(path)).isoformat()
    return ""
