"""From a note's file to all that the index keeps of it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from functools import cache

from kbhooks.core.errors import KbError
from kbhooks.core.files import GONE
from kbhooks.recall.anchors.keys import CITES, GLOB, PATH_PARTS, SYMPTOM
from kbhooks.recall.anchors.mentions import anchors_of, glob_keys
from kbhooks.recall.index.database import JUDGED_AS, TOPIC, VERDICT, VOUCHES, mark, storable
from kbhooks.recall.index.stamps import Folder
from kbhooks.recall.symptoms import symptom_keys
from kbhooks.recall.terms import Analyzer
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.parse import read_record
from kbhooks.records.record import Record
from kbhooks.records.stores.store import Store, is_verdict_name
from kbhooks.records.trigger import read_trigger
from kbhooks.records.verdicts import file_key, key_of
from kbhooks.records.visible import last_part

# The terms of the title, of the rest of the head and of the body, and the marks.
Texts = tuple[str, str, str, str]

_REMEMBERED_WORDS = 300_000


class IndexEntry:
    def __init__(self, stamp: int | None) -> None:
        self.stamp = stamp
        # None for a file that is no record.
        self.stem: str | None = None
        self.part = ""
        # What Record.restored takes: the saved fields, the body and `apply`.
        self.parsed: tuple[str, str, str] | None = None
        # None unless it can be searched.
        self.texts: Texts | None = None
        # What the hooks must know of it without opening its file: a kind of fact, and its value.
        self.facts: list[tuple[str, str]] = []
        self.problem = ""
        # Its words that the reader had not met before, each with its term.
        self.words: dict[str, str] = {}


class Reader:
    def __init__(self, stores: dict[bytes, Store]) -> None:
        self._stores = stores
        self._analyzer = Analyzer()
        self._mark = cache(mark)

    def read(self, folder: Folder, name: bytes) -> list[IndexEntry]:
        """The file's entry, then those of its lessons if it holds many."""
        # The stamp comes first, so that an edit during the reading is noticed next time.
        entry = IndexEntry(folder.stamp_of(name, settled=True))
        if entry.stamp == GONE:
            return []
        store, inner = self._stores[folder.store], os.fsdecode(folder.name + name)
        try:
            record = read_record(store, inner)
            entry.problem = record.problem if record else ""
        except KbError as error:
            record, entry.problem = (
                None,
                error.message.removeprefix(os.path.join(store.folder, inner)).strip(),
            )
        if entry.problem:
            entry.facts.append(("problem" if record else "skipped", entry.problem))
        entries = [
            self._fill(one, IndexEntry(entry.stamp) if one.part else entry) for one in with_lessons(record)
        ]
        return entries or [entry]

    def _fill(self, record: Record, entry: IndexEntry) -> IndexEntry:
        entry.stem, entry.part = storable(record.stem), record.part
        entry.parsed = record.saved(), record.body, storable(record.apply)
        if is_verdict_name(record.name):
            kinds = (VERDICT, VOUCHES) if record.confirmation else (VERDICT,)
            entry.facts += ((kind, file_key(record.name)) for kind in kinds)
            return entry
        if not record.is_editable:
            entry.facts += ((JUDGED_AS, key) for key in {key_of(record), file_key(record.name)})
        entry.facts += (("supersedes", name) for name in set(map(last_part, record.replaces())))
        if not record.is_retired and not record.is_collection:
            self.describe(record, entry)
            entry.facts += _facts(record)
            entry.facts += ((kind, key) for key, kind in anchors_of(record, self._analyzer).items())
        return entry

    def describe(self, record: Record, entry: IndexEntry) -> IndexEntry:
        """Give the entry the record's texts and words."""
        if len(self._analyzer) > _REMEMBERED_WORDS:
            self._analyzer.clear()
        marks = [self._mark("kind", record.kind), *[self._mark("tag", tag) for tag in record.tags]]
        topics = record.tags or record.name.split("/")[-2:-1]
        marks += (TOPIC + storable(topic).lower().encode().hex() for topic in topics)
        for path in record.cited_paths():
            parts = path.split("/")[-PATH_PARTS:]
            marks += (mark("path", path), *(mark("file", "/".join(parts[at:])) for at in range(len(parts))))
        head = " ".join([record.summary, *record.tags, *record.keywords])
        terms, self._analyzer.words = self._analyzer.terms, entry.words
        # With a space in front of the body's terms, a search for ` term ` finds the first too.
        entry.texts = terms(record.title), terms(head), " " + terms(record.body), " ".join(marks)
        return entry


def _facts(record: Record) -> Iterator[tuple[str, str]]:
    # In the order of their worth, as far as it shows without a look at the evidence.
    vouched = 2 if record.confirmation else 1 if record.proof else 0
    yield "preference" if record.is_preference else "listed", f"{vouched}{record.date}"
    for path in record.cited_paths():
        yield CITES, path
    yield from ((GLOB, key) for key in glob_keys(record))
    for symptom in record.symptoms:
        yield from ((SYMPTOM, key) for key in symptom_keys(symptom))
    if "retracted" in record.meta:
        from kbhooks.claims.retractions import retractions_of

        for claim in retractions_of(record):
            yield "retracted", json.dumps([claim.wrong, claim.right, record.stem])
    try:
        trigger = read_trigger(record.meta)
    except ValueError as error:
        yield "bad rule", str(error)
        return
    for watch in trigger.watches() if trigger else ():
        yield "watch", json.dumps(watch)
