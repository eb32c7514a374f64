"""The latest committed changes to the records."""

import itertools
import os
from typing import NamedTuple

from kbhooks.claims.retractions import retractions_of
from kbhooks.project.project import Project
from kbhooks.records.history.commits import NoteChange, Past, no_history, pasts, stores_without_git
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.record import Record


class ChangeEntry(NamedTuple):
    """One line of `log` or `history`. `action` is added, changed, corrected, retired, renamed or deleted."""

    revision: str
    date: str
    author: str
    subject: str
    action: str
    id: str
    title: str
    summary: str
    path: str
    detail: str


def change_entry(project: Project, past: Past, change: NoteChange, part: str = "") -> ChangeEntry | None:
    """With `part`, what it did to that lesson of the file."""
    commit = change.commit
    before = past.record(change.old_name, change.old_blob, commit)
    after = past.record(change.name, change.blob, commit)
    if part:
        before, after = (
            next((one for one in with_lessons(file) if one.part == part), None) for file in (before, after)
        )
        if before and after and (before.name, before.claim_hash()) == (after.name, after.claim_hash()):
            return None
    if (record := after or before) is None:
        return None
    action, detail = _action(before, after)
    path = project.display(os.path.join(past.store.folder, change.name))
    about = record.id, record.title, record.summary, path
    return ChangeEntry(commit.revision, commit.date, commit.author, commit.subject, action, *about, detail)


def _action(before: Record | None, after: Record | None) -> tuple[str, str]:
    if before is None or after is None:
        return "added" if after else "deleted", ""
    if after.is_retired and not before.is_retired:
        return "retired", after.entry("retired").get("reason", "")
    known = {retraction.wrong for retraction in retractions_of(before)}
    if new := [retraction for retraction in retractions_of(after) if retraction.wrong not in known]:
        return "corrected", "; ".join(f'"{one.wrong}" became "{one.right}"' for one in new)
    return ("renamed", f"from {before.name}") if before.name != after.name else ("changed", "")


def recent_entries(project: Project, limit: int, since: str = "") -> list[ChangeEntry]:
    with pasts(project) as found:
        for store in () if found else stores_without_git(project):
            raise no_history(project, store)
        changes = [
            (past, change) for past in found for change in past.changes() if change.commit.date >= since
        ]
        changes.sort(key=lambda pair: -pair[1].commit.time if len(found) > 1 else 0)
        return list(itertools.islice(filter(None, (change_entry(project, *pair) for pair in changes)), limit))
