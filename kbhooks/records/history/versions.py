"""The records as they were, and what happened to them, out of Git."""

import datetime
from collections.abc import Callable, Collection

from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line
from kbhooks.project.project import Project
from kbhooks.records.dates import readings_of
from kbhooks.records.history.commits import Commit, pasts
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.record import Record
from kbhooks.records.visible import Visible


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
                for record in with_lessons(past.record(change.name, change.blob, change.commit)):
                    # A lesson has no new version when only its neighbours change.
                    text = record.claim_hash() if record.part else change.blob
                    versions[record.origin.store, record.stem, text] = record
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
