"""The cache of vectors. Its key is a digest of the model and the passages, so nothing in it goes stale."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from kbhooks.core.digest import digest
from kbhooks.core.files import remove
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records
from kbhooks.recall.semantic.model import VECTORS, WEIGHTS
from kbhooks.recall.semantic.passages import passages_of, source_of
from kbhooks.records.record import Record

# Saved this many at a time, so that an interrupted run keeps what it did.
_RECORDS_AT_ONCE = 24
_WAIT_SECONDS = 5
# `sources` says which text a record has, so that only new and changed records are cut into passages.
_SCHEMA = """
pragma secure_delete = on;
create table if not exists vectors (text, model, halves, primary key (text, model));
create table if not exists sources (source primary key, text);
"""


class Vectors:
    """The vectors of the live records, by one model."""

    def __init__(self, project: Project, folder: str) -> None:
        self._project = project
        weights = os.stat(os.path.join(folder, WEIGHTS))
        self._model = digest(f"{folder}:{weights.st_size}:{weights.st_mtime_ns}")
        self._records: dict[str, Record] = {}
        self._ids: dict[str, list[str]] = {}
        self._sources: dict[str, str] = {}
        self._held: list[tuple[str, bytes]] = []
        known = dict(self._rows("select source, text from sources"))
        for record in all_records(project):
            source = source_of(record)
            key = self._sources[source] = known.get(source) or _key(record)
            self._records[key] = record
            self._ids.setdefault(key, []).append(record.id)
        self.total = len(self._records)
        saved = {key for (key,) in self._rows("select text from vectors where model = ?", self._model)}
        self.missing = [key for key in self._records if key not in saved]
        self.is_saved = not self.missing and self._sources.keys() <= known.keys()

    def fill(
        self, encode: Callable[[list[str]], Any], progress: Callable[[int, int], None] | None = None
    ) -> None:
        """Embed what is missing, and drop what no record needs. Raises OSError where it cannot be saved."""
        try:
            with closing(_connect(self._project)) as database:
                _drop_all_but(database, set(self._records))
                database.execute("delete from sources")
                database.executemany("insert into sources values (?, ?)", self._sources.items())
                database.execute("delete from vectors where model != ?", [self._model])
                database.commit()
                for done in range(0, len(self.missing), _RECORDS_AT_ONCE):
                    if progress:
                        progress(done, len(self.missing))
                    rows = list(self._embedded(self.missing[done : done + _RECORDS_AT_ONCE], encode))
                    with database:
                        database.executemany("insert or replace into vectors values (?, ?, ?)", rows)
        except sqlite3.Error as error:
            raise OSError(0, str(error), os.path.join(self._project.local, VECTORS)) from None
        self.missing = []

    def hold(self, encode: Callable[[list[str]], Any]) -> None:
        """Embed what is missing, and keep it in memory only."""
        self._held = [(key, halves) for key, _, halves in self._embedded(self.missing, encode)]

    def each(self) -> Iterator[tuple[str, bytes]]:
        """Each record's id with its vectors, as 16-bit floats. Only one record's are in memory at a time."""
        # In the order of the digests, the first rows are a fair sample.
        rows = self._rows("select text, halves from vectors where model = ? order by text", self._model)
        for key, halves in chain(rows, self._held):
            for record_id in self._ids.get(key, ()):
                yield record_id, halves

    def _embedded(
        self, keys: list[str], encode: Callable[[list[str]], Any]
    ) -> Iterator[tuple[str, str, bytes]]:
        passages = {key: passages_of(self._records[key]) for key in keys}
        vectors = encode([*chain(*passages.values())]).astype("<f2")
        for key, texts in passages.items():
            yield key, self._model, vectors[: len(texts)].tobytes()
            vectors = vectors[len(texts) :]

    def _rows(self, query: str, *values: str) -> Iterator[Any]:
        address = Path(self._project.local, VECTORS).as_uri() + "?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS)) as database:
                yield from database.execute(query, values)
        except sqlite3.Error as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                _discard(self._project)


def prune(project: Project) -> None:
    """Erase the vectors of records that are gone. It needs no model."""
    if not os.path.exists(os.path.join(project.local, VECTORS)):
        return
    live = set(map(_key, all_records(project)))
    try:
        with closing(_connect(project)) as database, database:
            _drop_all_but(database, live)
    except sqlite3.Error:
        _discard(project)


def _connect(project: Project) -> sqlite3.Connection:
    database = sqlite3.connect(project.local_path(VECTORS), timeout=_WAIT_SECONDS)
    database.executescript(_SCHEMA)
    return database


def _drop_all_but(database: sqlite3.Connection, keys: set[str]) -> None:
    for table in ("vectors", "sources"):
        unused = [
            (row,) for row, key in database.execute(f"select rowid, text from {table}") if key not in keys
        ]
        database.executemany(f"delete from {table} where rowid = ?", unused)


def _discard(project: Project) -> None:
    for name in (VECTORS, VECTORS + "-journal"):
        remove(os.path.join(project.local, name))


def _key(record: Record) -> str:
    return digest("\n".join(passages_of(record)), 32)
