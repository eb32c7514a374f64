"""The confirmed records that no longer stand as the human left them, and the text that was confirmed."""

import os
from collections.abc import Iterator
from contextlib import suppress

from kbhooks.actions.amendment import verdict_file
from kbhooks.actions.confirmed.copies import TOLD, WATCHED, Copy, content_of, copies_in
from kbhooks.actions.confirmed.stakes import is_confirmed
from kbhooks.core.errors import KbError
from kbhooks.labels.reformatted import committed_versions
from kbhooks.project import logs
from kbhooks.project.family import outer_projects
from kbhooks.project.project import Project
from kbhooks.records.dates import iso_date
from kbhooks.records.history.ages import Age
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.parse import parse_note
from kbhooks.records.record import Record
from kbhooks.review.item import OVERRULED, Item, Reason, latest, mark_of


def watched_items(project: Project) -> Iterator[Item]:
    """Those that an agent changed on this machine. It may have deleted them, or left them unreadable."""
    keepers = (project, *outer_projects(project))
    copies = (copy for folder in (TOLD, WATCHED) for one in keepers for copy in copies_in(one, folder))
    for copy in {copy.key: copy for copy in copies if copy.content and copy.change()}.values():
        reader = copy.reader() or project
        if old := copy.parsed(reader, copy.content.encode("latin-1"), changed_file(reader, copy)):
            old.id = copy.id
            record, is_live = (os.path.exists(old.path) and latest(reader, old)) or (old, False)
            yield Item(record, reader, record, Age("", ""), is_live, copy=copy)


def put_out_of_use(project: Project, records: list[Record], since: str) -> dict[str, str]:
    """By id, those that an agent retired or superseded and nobody restored.

    The log outlasts their copies. Of another machine's agents, the records' own marks tell.
    """
    entries = [*logs.entries(project, logs.USAGE, OVERRULED), *logs.entries(project, logs.USAGE, "restored")]
    last = {str(one.get("id")): one.get("how") for one in sorted(entries, key=lambda one: one["time"])}
    found = {record_id: how for record_id, how in last.items() if how in ("retired", "superseded")}
    for record in records:
        marks = record.entry("retired") if record.is_retired else {}
        if marks.get("runtime") and iso_date(marks.get("date", "")) >= since:
            found.setdefault(record.id, "superseded" if marks.get("by") else "retired")
    return found


def overruled_reason(item: Item, logged: str) -> Reason | None:
    record = item.record
    vouched = confirmation_of(record)
    is_edited = bool(vouched) and not is_confirmed(item.project, record)
    how = (item.copy and item.copy.change()) or (logged if vouched and not item.is_live else "")
    # A seal does not tell who broke it.
    what = f"{how} by an agent" if how else "edited" if is_edited else ""
    when = f"after {vouched} confirmed it" if vouched else "after it was confirmed"
    mark = mark_of(OVERRULED + ("" if is_edited else how), record) if what else ""
    return Reason(OVERRULED, f"{what} {when}", mark) if what else None


def confirmation_of(record: Record) -> str:
    """Who has confirmed it, in this or an earlier text; "" if nobody has."""
    vouched = record.confirmation
    return vouched.by if vouched and vouched.was_sealed else ""


def changed_file(project: Project, copy: Copy) -> str:
    places = copy.places()
    return next((path for path in places if copy.damage(project, path)), places[0])


def texts_of(item: Item, file: str) -> tuple[bytes, bytes]:
    """Its file as it was confirmed, which is empty if neither a copy nor Git has that, and as it is now."""
    record, copy = item.record, item.copy
    if copy and copy.change():
        return copy.content.encode("latin-1"), content_of(changed_file(item.project, copy))
    entry = {} if record.is_editable else _verdict_entry(item)
    for content in committed_versions(*os.path.split(file)):
        with suppress(KbError):
            for old in with_lessons(parse_note(item.project.decode(content), record.name, record.origin)):
                is_sealed = "confirmed" in old.intact or (
                    entry
                    and old.part == record.part
                    and old.sealed("confirmed", entry)["seal"] == entry.get("seal")
                )
                if is_sealed and not old.is_retired:
                    return content, content_of(file)
    return b"", content_of(file)


def _verdict_entry(item: Item) -> dict[str, str]:
    with suppress(KbError):
        text = item.project.decode(content_of(verdict_file(item.project, item.record)))
        return verdict.entry("confirmed") if (verdict := parse_note(text, item.record.name)) else {}
    return {}
