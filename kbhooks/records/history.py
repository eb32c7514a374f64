"""The records as they were, and what happened to them, out of Git."""

from __future__ import annotations

import datetime
import os
from collections.abc import Callable, Collection
from typing import NamedTuple

from kbhooks.core.errors import KbError
from kbhooks.core.project import Project
from kbhooks.core.text import one_line
from kbhooks.records.commits import Change, Commit, Past, pasts
from kbhooks.records.dates import readings_of
from kbhooks.records.record import Record
from kbhooks.records.retractions import retractions_of
from kbhooks.records.visible import Visible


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


def records_as_of(project: Project, when: str, files: Collection[str] | None = None) -> Visible:
    """The records as they were at a revision, or at the end of a day. `files` are names to keep to."""
    with pasts(project) as found:
        named = found[0].commit(when) if found and "\0" not in when else None
        is_reached = _until(when, named)
        records: list[Record] = []
        for past in found:
            is_own = named and past.top == found[0].top
            if commit := named if is_own else next(filter(is_reached, past.mainline()), None):
                records += past.records_at(commit, files)
    return Visible(project, records)


def all_versions(project: Project) -> list[Record]:
    """Every text that a record was ever committed with, newest first, at the commit that brought it."""
    versions: dict[tuple[str, str, str], Record] = {}
    with pasts(project) as found:
        for past in found:
            for change in past.changes():
                if record := past.record(change.name, change.blob, change.commit):
                    versions[record.origin.store, record.stem, change.blob] = record
    # Ids are told apart among the files, not among the versions of one file.
    newest = {record.path: record for record in reversed(versions.values())}
    Visible(project, newest.values())
    for record in versions.values():
        record.id = newest[record.path].id
    return list(versions.values())


def change_entry(project: Project, past: Past, change: Change) -> ChangeEntry | None:
    commit = change.commit
    before = past.record(change.old_name, change.old_blob, commit)
    after = past.record(change.name, change.blob, commit)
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


def _until(when: str, named: Commit | None) -> Callable[[Commit], bool]:
    """A test of whether a commit had been made by then."""
    if named:
        return lambda commit: commit.time <= named.time
    if ":" in when:
        try:
            moment = datetime.datetime.fromisoformat(when.strip()).timestamp()
        except (ValueError, OverflowError):
            pass
        else:
            return lambda commit: commit.time <= moment
    days = readings_of(when)
    if len(days) == 1:
        return lambda commit: commit.date <= days[0]
    asked = one_line(when, 60)
    problem = f"could be {' or '.join(days)}" if days else "is neither a date nor a revision"
    raise KbError(f"{asked} {problem}", "give --as-of a date as YYYY-MM-DD, or a revision from: kbhooks log")
