"""What each commit did to one record."""

from collections.abc import Iterator

from kbhooks.actions.log import ChangeEntry, change_entry
from kbhooks.core.errors import KbError
from kbhooks.project.project import Project
from kbhooks.recall.catalog import get_record
from kbhooks.records.history.commits import NoteChange, Past, no_history, pasts, stores_without_git
from kbhooks.records.history.versions import all_versions
from kbhooks.records.visible import pick


def history_of(project: Project, record_id: str) -> list[ChangeEntry]:
    """What each commit did to a record, newest first, through renames. The record may be deleted by now."""
    try:
        record = get_record(project, record_id)
    except KbError as unknown:
        try:
            record = pick(
                list({(one.path, one.part): one for one in all_versions(project)}.values()), record_id
            )
        except KbError:
            raise unknown from None
    for store in stores_without_git(project):
        if store.name == record.origin.store:
            raise no_history(project, store)
    with pasts(project) as found:
        own = (past for past in found if past.store.name == record.origin.store)
        entries = (
            change_entry(project, past, change, record.part)
            for past in own
            for change in _followed(past, record.name)
        )
        return list(filter(None, entries))


def _followed(past: Past, name: str) -> Iterator[NoteChange]:
    for change in past.changes():
        if change.name == name:
            yield change
            name = change.old_name
