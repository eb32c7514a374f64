"""The records as they were, and what happened to them, out of Git."""

from __future__ import annotations

import datetime
import itertools
import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kbhooks.core.errors import KbError
from kbhooks.core.project import Project
from kbhooks.core.text import one_line, operand
from kbhooks.records.catalog import get_record, live, pick
from kbhooks.records.commits import Change, Commit, Past, pasts
from kbhooks.records.dates import readings_of
from kbhooks.records.identity import settle
from kbhooks.records.record import Record
from kbhooks.records.retirement import is_retired
from kbhooks.records.retractions import retractions_of


class Entry(NamedTuple):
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


def records_as_of(project: Project, when: str, retired: bool = False) -> list[Record]:
    """Each record in the version that it had at a revision, or at the end of a day."""
    with pasts(project) as found:
        named = found[0].commit(when) if found and "\0" not in when else None
        is_reached = _until(when, named)
        records: list[Record] = []
        for past in found:
            is_own = named and past.top == found[0].top
            if commit := named if is_own else next(filter(is_reached, past.mainline()), None):
                records += past.records_at(commit)
    records = settle(records, project)
    return records if retired else live(records)


def record_as_of(project: Project, record_id: str, when: str) -> Record:
    """The record at that time, under whichever name it had then."""
    records = records_as_of(project, when, retired=True)
    try:
        return pick(records, record_id)
    except KbError:
        paths = {entry.path for entry in history_of(project, record_id)}
    for record in records:
        if project.display(record.path) in paths:
            return record
    raise KbError(
        f"there was no record {one_line(record_id, 120)} as of {one_line(when, 60)}",
        f"kbhooks history {operand(record_id)}",
    )


def all_versions(project: Project) -> list[Record]:
    """Every text that a record was ever committed with, newest first, at the commit that brought it."""
    versions: dict[tuple[str, str, str], Record] = {}
    with pasts(project) as found:
        for past in found:
            for change in past.changes():
                if record := past.record(change.name, change.blob, change.commit):
                    versions[record.store, record.stem, change.blob] = record
    # Ids are told apart among the files, not among the versions of one file.
    newest = {record.path: record for record in reversed(versions.values())}
    settle(list(newest.values()), project)
    for record in versions.values():
        record.id = newest[record.path].id
    return list(versions.values())


def recent_entries(project: Project, limit: int) -> list[Entry]:
    with pasts(project) as found:
        changes = [(past, change) for past in found for change in past.changes()]
        changes.sort(key=lambda pair: -pair[1].commit.time if len(found) > 1 else 0)
        return list(itertools.islice(filter(None, (_entry(project, *pair) for pair in changes)), limit))


def history_of(project: Project, record_id: str) -> list[Entry]:
    """What each commit did to a record, newest first, through renames. The record may be deleted by now."""
    try:
        record = get_record(project, record_id)
    except KbError as unknown:
        try:
            record = pick(list({one.path: one for one in all_versions(project)}.values()), record_id)
        except KbError:
            raise unknown from None
    with pasts(project) as found:
        own = (past for past in found if past.store.name == record.store)
        entries = (_entry(project, past, change) for past in own for change in _followed(past, record.name))
        return list(filter(None, entries))


def _followed(past: Past, name: str) -> Iterator[Change]:
    for change in past.changes():
        if change.name == name:
            yield change
            name = change.old_name


def _entry(project: Project, past: Past, change: Change) -> Entry | None:
    commit = change.commit
    before = past.record(change.old_name, change.old_blob, commit)
    after = past.record(change.name, change.blob, commit)
    if (record := after or before) is None:
        return None
    action, detail = _action(before, after)
    path = project.display(os.path.join(past.store.folder, change.name))
    about = record.id, record.title, record.summary, path
    return Entry(commit.revision, commit.date, commit.author, commit.subject, action, *about, detail)


def _action(before: Record | None, after: Record | None) -> tuple[str, str]:
    if before is None or after is None:
        return "added" if after else "deleted", ""
    if is_retired(after, ()) and not is_retired(before, ()):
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
