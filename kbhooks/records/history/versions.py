"""The records as they were, and what happened to them, out of Git."""

import datetime
import os
from collections.abc import Callable, Collection

from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line
from kbhooks.project.project import Project
from kbhooks.records.dates import readings_of
from kbhooks.records.history.commits import Commit, pasts, stores_without_git
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.parse import record_or_none
from kbhooks.records.record import Record
from kbhooks.records.stores.store import is_verdict_name, note_names
from kbhooks.records.visible import Visible


def records_as_of(
    project: Project, when: str, files: Collection[str] | None = None, store: str | None = None
) -> Visible:
    """The records as they were at a revision, or at the end of a day. `files` are names to keep to.

    A revision is the reader's own repository's if that has it; else `store`'s, or any other's.
    """
    with pasts(project) as found:
        asked = sorted(found, key=lambda past: (past.top != project.tree, past.store.name != store))
        tops = {past.top: past for past in asked}.values() if "\0" not in when else ()
        top, named = next(((past.top, one) for past in tops if (one := past.commit(when))), ("", None))
        is_reached = _until(when, named)
        records = _undisturbed(project, is_reached, files)
        for past in found:
            if commit := named if past.top == top else next(filter(is_reached, past.mainline()), None):
                records += past.records_at(commit, files)
    return Visible(project, records)


def _undisturbed(
    project: Project, is_reached: Callable[[Commit], bool], files: Collection[str] | None
) -> list[Record]:
    """A store without Git knows no earlier text. Its notes count from when they were last changed."""
    records = []
    for store in stores_without_git(project):
        for name in note_names(store):
            is_wanted = files is None or name.rpartition("/")[2] in files
            if is_wanted and (record := record_or_none(store, name)):
                changed = int(os.path.getmtime(record.path))
                day = datetime.date.fromtimestamp(changed).isoformat()
                # A copy to another disk makes every file new, so the note's own date counts too.
                if is_reached(Commit("", changed, min(day, record.date or day), "", "")):
                    records += with_lessons(record)
    return records


def all_versions(project: Project) -> list[Record]:
    """Every text that a record was ever committed with, newest first, at the commit that brought it."""
    versions: dict[tuple[str, str, str], Record] = {}
    with pasts(project) as found:
        for past in found:
            for change in past.changes():
                for record in with_lessons(past.record(change.name, change.blob, change.commit)):
                    # A lesson has no new version when only its neighbours change.
                    text = record.claim_hash() if record.part else change.blob
                    versions[record.origin.store, record.stem, text] = record
    for record in _undisturbed(project, lambda _: True, None):
        if not is_verdict_name(record.name):
            versions[record.origin.store, record.stem, record.name] = record
    # Ids are told apart among the files, not among the versions of one file.
    newest = {record.path: record for record in reversed(versions.values()) if not record.part}
    Visible(project, newest.values())
    for record in versions.values():
        record.id = newest[record.path].id + (record.part and f"#{record.part}")
        record.file = newest[record.path] if record.part else None
    return list(versions.values())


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
