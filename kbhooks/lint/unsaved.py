"""The errors that a commit would find in a record that is about to be saved."""

import json
from collections.abc import Collection

from kbhooks.claims import retractions
from kbhooks.core.errors import KbError
from kbhooks.lint.findings import ERROR, Finding
from kbhooks.lint.run import is_ignored
from kbhooks.lint.survey import NoteFile, Survey
from kbhooks.lint.table import LINT_RULES
from kbhooks.project.project import Project
from kbhooks.recall import catalog
from kbhooks.recall.index.access import ask_index
from kbhooks.recall.index.database import Index
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import own_store, stores_in_tree
from kbhooks.records.write import checked_note


def errors_in(
    project: Project, store_name: str, name: str, text: str, replaced: Collection[str]
) -> list[Finding]:
    """In this text, as the file `name` of a store, once the records with the `replaced` ids are gone."""
    named = (store for store in stores_in_tree(project) if store_name and store.name == store_name)
    store = next(named, None) or own_store(project)
    record = checked_note(text, name)
    record.origin = store.origin(name)
    survey, shown = _OneNote(project, NoteFile(record, text, store), replaced), project.display(record.path)
    return [
        Finding(rule.id, ERROR, shown, problem.line, problem.message)
        for rule in LINT_RULES
        if rule.severity == ERROR and not is_ignored(project.config.lint_ignore, rule.id, shown)
        for problem in rule.check(survey)
        if problem.path == record.path and problem.severity == ERROR
    ]


class _OneNote(Survey):
    """It asks the index about the other records. To read them all would make `add` as slow as `lint`."""

    def __init__(self, project: Project, note: NoteFile, replaced: Collection[str]) -> None:
        path = note.record.path
        super().__init__(project, [path], staged={path: note.text.encode()}, errors_only=True)
        self.notes = [note]
        self._replaced = replaced

    def failures(self) -> list[tuple[str, KbError]]:
        return []

    def empty_files(self) -> list[str]:
        return []

    def is_live(self, record: Record) -> bool:
        return catalog.is_live(self.project, record)

    def mentioning(self, *words: str) -> list[NoteFile]:
        if words != (retractions.KEY,):
            return super().mentioning(*words)

        def live(index: Index) -> list[Record]:
            return index.visible([json.loads(fact)[-1] for fact in index.facts(retractions.KEY)]).live()

        records = ask_index(self.project, live, seconds=None)
        return [NoteFile(one, "", self.notes[0].store) for one in records if one.id not in self._replaced]
