"""When each record was made and last changed: by its own word, by Git's, or else by its file's."""

import datetime
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from kbhooks.core.files import relative_to
from kbhooks.git.run import Git, GitError
from kbhooks.git.worktree import worktree_of
from kbhooks.records.dates import iso_date
from kbhooks.records.record import Record


class Age(NamedTuple):
    # Days, as YYYY-MM-DD; "" if nothing tells.
    created: str
    changed: str
    # Git's author of the commit that added its file.
    added_by: str = ""
    # In a checkout, with a text that no commit has. A record of another worktree is unlanded instead.
    is_uncommitted: bool = False


def ages(records: Iterable[Record]) -> dict[Record, Age]:
    tree_of = cache(worktree_of)
    by_tree: dict[str, dict[Record, str]] = {}
    for record in records:
        tree = tree_of(os.path.dirname(record.path))
        top = tree.top if tree else ""
        by_tree.setdefault(top, {})[record] = (top and relative_to(record.path, top)) or ""
    found = {}
    for top, paths in by_tree.items():
        in_git = _in_git(top, set(paths.values()) - {""})
        found |= {record: _age(record, in_git.get(path)) for record, path in paths.items()}
    return found


def _age(record: Record, in_git: Age | None) -> Age:
    """A commit that only adds a dated note, as an import does, makes it no newer than it says."""
    committed = in_git or Age("", "")
    has_no_commit = in_git is None or in_git.is_uncommitted or record.origin.unlanded
    saved = _day_saved(record.path) if has_no_commit else ""
    stated = (iso_date(record.text(key)) for key in ("created", "created_at", "date"))
    created = next(filter(None, stated), "") or min(
        filter(None, (record.date, committed.created, saved)), default=""
    )
    # A change to a file of many lessons is seldom one to a lesson that has a date of its own.
    edits = () if record.part and record.date else (committed.changed, saved if committed.created else "")
    return committed._replace(created=created, changed=max(created, record.date, *edits))


def _in_git(top: str, paths: set[str]) -> dict[str, Age]:
    """By path. Here `changed` is the last commit that edited the file, and a rename is no edit."""
    found: dict[str, Age] = {}
    if not paths:
        return found
    git = Git(top, timeout=60)
    folders = [f":(literal){folder}" for folder in sorted({path.partition("/")[0] for path in paths})]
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
            if age is None or status == "A":
                found[new] = Age(day, "", author)
            elif status != "D":
                found[new] = age if status == "R100" else age._replace(changed=day)
    with suppress(GitError):
        for entry in git.paths("status", "-z", "--porcelain", "--no-renames", "-uall", "--", *folders):
            found[entry[3:]] = found.get(entry[3:], Age("", ""))._replace(is_uncommitted=True)
    return found


def _day_saved(path: str) -> str:
    with suppress(OSError, ValueError, OverflowError):
        return datetime.date.fromtimestamp(os.path.getmtime(path)).isoformat()
    return ""
