"""The index's file: its tables, and what is read from them. writer.py fills them."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection, Container, Iterable
from typing import Any

from kbhooks.core.digest import checksum
from kbhooks.core.files import stamp_number
from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import MOST_SHARING
from kbhooks.records.parts import tag_key
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import Store
from kbhooks.records.visible import Visible, endings_of, stems_of

# Raise it with any change to the tables, to what is saved of a note or to what counts as a secret:
# the index is then rebuilt.
VERSION = 11
MEMORY = ":memory:"

# In front of a term of the title, summary or tags. It is also there without this.
HEAD = "^"
# In front of a topic, in hex, under which the map counts a note: a tag, or else its folder's name.
TOPIC = "=="
# Kinds of fact whose value is a key of records/verdicts.py: of a record that is never rewritten, and of its
# file; of a verdict; and of one that confirms.
JUDGED_AS, VERDICT, VOUCHES = "judged as", "verdict", "vouches"

# Paths are bytes, since a file's name need not be valid Unicode. A file of many lessons has a row of its
# own in `notes`, and one with a `part` for each lesson.
_TABLES = f"""
PRAGMA page_size = 8192;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS totals(id INTEGER PRIMARY KEY, version, notes, has_fts);
CREATE TABLE IF NOT EXISTS folders(id INTEGER PRIMARY KEY, store, name, stamp, checked);
CREATE TABLE IF NOT EXISTS notes(id INTEGER PRIMARY KEY, folder, name, stamp, stem COLLATE NOCASE,
    part DEFAULT '', UNIQUE(folder, name, part));
CREATE INDEX IF NOT EXISTS stems ON notes(stem);
CREATE TABLE IF NOT EXISTS fields(id INTEGER PRIMARY KEY, saved);
CREATE TABLE IF NOT EXISTS bodies(id INTEGER PRIMARY KEY, body, apply);
CREATE TABLE IF NOT EXISTS texts(id INTEGER PRIMARY KEY, title, head, body, marks, share);
CREATE TABLE IF NOT EXISTS facts(note, kind, key, PRIMARY KEY(note, kind, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS kinds ON facts(kind, key);
CREATE TABLE IF NOT EXISTS terms(term PRIMARY KEY, notes, heads) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS spellings(shape PRIMARY KEY, words);
INSERT OR IGNORE INTO totals VALUES(1, {VERSION}, 0, 0);
"""
_POSTINGS = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5("
    "terms, content='', detail=none, columnsize=0, tokenize=\"ascii tokenchars '^='\")",
    "INSERT INTO postings(postings, rank) VALUES('hashsize', 33554432)",
    "UPDATE totals SET has_fts = 1",
)
_PLACES = "SELECT notes.id, store, f.name, notes.name, stem FROM notes JOIN folders f ON f.id = folder"
_PARSED = (
    "SELECT store, folders.name, notes.name, notes.id, part, notes.stamp, saved"
    " FROM notes JOIN fields USING(id) JOIN folders ON folders.id = folder"
)
# Below the number of parameters that any build of SQLite takes in one statement.
_MOST_VALUES = 900


class Outdated(Exception):
    """Another version of kbhooks made this index."""


class Index:
    """One connection to the index, and the stores that its notes are in."""

    def __init__(self, project: Project, stores: list[Store], path: str, wait: float = 0) -> None:
        self.project = project
        self.stores = _by_key(stores)
        self.path = path
        self.connection = sqlite3.connect(path, timeout=wait, isolation_level=None)
        # How many notes can be searched.
        self.notes = 0
        # False while notes are waiting to be indexed.
        self.complete = True
        # Some builds of SQLite lack FTS5. There are no postings then, and a search reads the texts.
        self.has_fts = True

    def create(self) -> None:
        self.connection.executescript("PRAGMA synchronous = OFF;" + _TABLES)
        try:
            for statement in _POSTINGS:
                self.rows(statement)
        except sqlite3.Error as error:
            if "no such module" not in str(error):
                raise
        self.rows("COMMIT")

    def read_totals(self) -> None:
        [(_, version, *totals)] = self.rows("SELECT * FROM totals")
        if version != VERSION:
            raise Outdated
        self.notes, self.has_fts = totals

    def rows(self, statement: str, *values: object) -> list[Any]:
        return self.connection.execute(statement, values).fetchall()

    def rows_in(self, statement: str, values: list[Any], ending: str = "") -> list[Any]:
        """Run a statement that ends in `IN`, for these values, with any further clauses as `ending`."""
        found = []
        for start in range(0, len(values), _MOST_VALUES):
            some = values[start : start + _MOST_VALUES]
            found += self.rows(f"{statement} ({','.join('?' * len(some))}) {ending}", *some)
        return found

    def holding(self, terms: list[str], limit: int) -> list[str]:
        """The numbers, as text, of the notes that hold all these terms. Quoted, a term is never syntax."""
        holders, values = "SELECT rowid AS id FROM postings(?)", ['"' + '" "'.join(terms) + '"']
        if not self.has_fts:
            places = (
                "title || head" if term[0] == HEAD else "title || head || body || marks" for term in terms
            )
            holders = "SELECT id FROM texts WHERE " + " AND ".join(
                f"instr(' ' || {at} || ' ', ?)" for at in places
            )
            values = [f" {term.removeprefix(HEAD)} " for term in terms]
        [(found,)] = self.rows(f"SELECT group_concat(id) FROM ({holders} LIMIT ?)", *values, limit)
        return found.split(",") if found else []

    def places(self, column: str, values: list[Any]) -> list[tuple[int, Store, str, str]]:
        """The number, store, name and stem of each note whose `id` or `stem` is among the values."""
        return [
            (note, self.stores[store], os.fsdecode(folder + name), stem)
            for note, store, folder, name, stem in self.rows_in(f"{_PLACES} WHERE notes.{column} IN", values)
            if store in self.stores
        ]

    def records(self, stems: list[str] | None, whole: Container[int] | None = None) -> dict[Record, int]:
        """The notes with these stems, or all, each with its number. Not all of them need be Visible.

        With `whole`, the others come without their body, and are not compared with their files.
        A lesson's file comes with it.
        """
        files = [stem.rpartition("#")[0] for stem in stems or () if "#" in stem]
        rows = (
            self.rows(_PARSED)
            if stems is None
            else self.rows_in(f"{_PARSED} WHERE stem IN", list({*stems, *files}))
        )
        order = {key: place for place, key in enumerate(self.stores)}
        rows = sorted(
            (order[key], folder + file, key, *rest) for key, folder, file, *rest in rows if key in order
        )
        records = {}
        changed: dict[str, dict[str, Record]] = {}
        for _, file, key, note, part, stamp, saved in rows:
            store, name = self.stores[key], os.fsdecode(file)
            origin = store.origin(name)
            # Copies in worktrees are told apart by their bodies.
            if whole is not None and note not in whole and not store.unlanded:
                records[Record.restored(name, saved, origin)] = note
            elif stamp == stamp_number(origin.path):
                [texts] = self.rows("SELECT body, apply FROM bodies WHERE id = ?", note)
                records[Record.restored(name, saved, origin, *texts)] = note
            else:
                from kbhooks.records.lessons.split import with_lessons
                from kbhooks.records.parse import record_or_none

                if origin.path not in changed:
                    changed[origin.path] = {
                        one.part: one for one in with_lessons(record_or_none(store, name))
                    }
                if record := changed[origin.path].get(part):
                    records[record] = note
        return records

    def visible(self, stems: list[str]) -> Visible:
        return Visible(self.project, self.records(stems), self.superseded, self.verdicts)

    def live(self, stems: list[str], only: set[int] | None = None) -> dict[int, Record]:
        """By note number, the live records with these stems that this reader sees; of those, `only` some."""
        numbers = self.records(stems, only)
        live = Visible(self.project, numbers, self.superseded, self.verdicts).live()
        return {numbers[record]: record for record in live if only is None or numbers[record] in only}

    def is_live(self, record: Record) -> bool:
        return Visible(self.project, (), self.superseded, self.verdicts).is_live(record)

    def superseded(self, record: Record) -> list[Record]:
        return self._having("supersedes", list(map(storable, endings_of(record))))

    def verdicts(self, records: list[Record]) -> list[Record]:
        if not self.rows("SELECT 1 FROM facts WHERE kind = ? LIMIT 1", VERDICT):
            return []
        from kbhooks.records.verdicts import key_of

        return self._having(VERDICT, list(set(map(key_of, records))), None)

    def judged(self, kind: str) -> list[int]:
        """At least the notes on which there is a VERDICT, or one that VOUCHES."""
        statement = (
            "SELECT DISTINCT note FROM facts WHERE kind = ? AND key IN (SELECT key FROM facts WHERE kind = ?)"
        )
        return [note for (note,) in self.rows(statement, JUDGED_AS, kind)]

    def _having(self, kind: str, keys: list[str], whole: Container[int] | None = ()) -> list[Record]:
        statement = f"SELECT stem FROM facts JOIN notes ON id = note WHERE kind = '{kind}' AND key IN"
        stems = [stem for (stem,) in self.rows_in(statement, keys)]
        if stems and not self.stores:
            # It was opened for a question that seldom needs them.
            self.stores = _by_key(stores_of(self.project))
        return list(self.records(stems, whole)) if stems else []

    def facts(self, kind: str) -> list[str]:
        return [key for (key,) in self.rows("SELECT key FROM facts WHERE kind = ?", kind)]

    def holders(self, kind: str, keys: Iterable[str], scope: str | None = None) -> dict[str, list[int]]:
        """For each of these keys that is a fact of this kind: the notes that have it; none if too many do.

        With `scope`, only the notes of that scope count.
        """
        join = self.within(None if scope is None else [scope])
        rows = self.rows_in(
            f"SELECT key, count(*), group_concat(note) FROM facts{join} WHERE kind = '{kind}' AND key IN",
            sorted(set(map(storable, keys))),
            "GROUP BY key",
        )
        most = MOST_SHARING[kind]
        return {key: list(map(int, notes.split(","))) if count <= most else [] for key, count, notes in rows}

    def within(self, scopes: list[str] | None) -> str:
        """A join that keeps `facts` to the notes of these scopes. None is any."""
        if scopes is None or self.scopes() <= set(scopes):
            return ""
        stores = ",".join(f"x'{key.hex()}'" for key, store in self.stores.items() if store.scope in scopes)
        folders = f"SELECT id FROM folders WHERE store IN ({stores})"
        return f" CROSS JOIN notes ON notes.id = note AND folder IN ({folders})"

    def scopes(self) -> set[str]:
        return {store.scope for store in self.stores.values()}

    def live_among(self, notes: Collection[int]) -> list[Record]:
        """Those of these notes that are live records, by id."""
        stems = [stem for *_, stem in self.places("id", list(notes))]
        return sorted(self.live(stems, set(notes)).values(), key=lambda record: record.id) if stems else []

    def named(self, ids: list[str]) -> list[Record]:
        """The live records with these ids, in their order."""
        stems = [stem for record_id in ids for stem in stems_of(storable(record_id))]
        records = {record.id: record for record in self.live(stems).values()}
        return [records[record_id] for record_id in dict.fromkeys(ids) if record_id in records]


def _by_key(stores: list[Store]) -> dict[bytes, Store]:
    return {
        os.fsencode(f"{one.unlanded}/{one.name}/{one.is_vault}/{one.file}{one.left_out}"): one
        for one in stores
    }


def mark(field: str, value: str) -> str:
    """A term that stands for a field's exact value, such as a tag or a cited path."""
    return "=" + checksum(f"{field}:{tag_key(value) if field == 'tag' else value.casefold()}")[:12]


def storable(text: str) -> str:
    """The text without lone surrogates, which SQLite refuses."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
