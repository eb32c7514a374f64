"""The fields by which commands and tools report a record."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from kbhooks.core.files import relative_to
from kbhooks.git.run import Git, GitError
from kbhooks.git.worktree import worktree_of
from kbhooks.labels.label import Label
from kbhooks.project.project import Project
from kbhooks.recall.catalog import labeller
from kbhooks.records.record import Record

_EXTRAS = ("label_detail", "store", "unlanded", "revision")


def hit_fields(record: Record, project: Project, label: Label | None = None) -> dict[str, Any]:
    """Pass the label if it is known already."""
    label = label or labeller(project).label(record)
    fields = {
        "id": record.id,
        "kind": record.kind,
        "title": record.title,
        "summary": record.summary,
        "label": label.name,
        "path": project.display(record.path),
        "date": record.date,
        "tags": record.tags,
    }
    origin = record.origin
    extras = label.detail, origin.store, origin.unlanded, origin.revision
    if any(extras):
        fields |= {name: value for name, value in zip(_EXTRAS, extras, strict=True) if value}
    return fields


def date_from_git(records: list[Record]) -> None:
    """Give each record that has no date of its own that of the last commit which changed it."""
    tree_of = cache(worktree_of)
    by_tree: dict[str, dict[str, list[Record]]] = {}
    for one in records:
        if not (one.date or one.origin.unlanded) and (tree := tree_of(os.path.dirname(one.path))):
            by_tree.setdefault(tree.top, {}).setdefault(relative_to(one.path, tree.top) or "", []).append(one)
    for top, undated in by_tree.items():
        _date_from(top, undated)


def _date_from(top: str, undated: dict[str, list[Record]]) -> None:
    places = list(undated) if len(undated) < 100 else sorted({path.partition("/")[0] for path in undated})
    log = ("log", "-z", "--format=%x01%cs", "--name-only", "--no-renames", "--")
    try:
        entries = Git(top, timeout=10).paths(*log, *(f":(literal){place}" for place in places))
    except GitError:
        return
    day = ""
    for entry in entries:
        if entry.startswith("\x01"):
            day = entry[1:]
        for record in undated.pop(entry.removeprefix("\n"), ()):
            record.date = day


def retirement_note(record: Record) -> str:
    """When and why, as far as the record itself says."""
    marks = record.entry("retired")
    note = "retired" + (f" on {marks['date']}" if marks.get("date") else "")
    note += f", replaced by {marks['by']}" if marks.get("by") else ""
    reason = marks.get("reason", "") if marks else "; ".join(record.statuses if record.is_retired else ())
    return note + (f": {reason}" if reason else "")
