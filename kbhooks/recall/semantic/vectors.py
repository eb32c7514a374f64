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
from kbhooks.recall.semantic.passages import passages_of

# Saved this many at a time, so that an interrupted run keeps what it did.
_RECORDS_AT_ONCE = 24
_WAIT_SECONDS = 5
_SCHEMA = """
pragma secure_delete = on;
create table if not exists vectors (text, model, halves, primary key (text, model));
"""


class Vectors:
    """The vectors of the live records, by one model."""

    def __init__(self, project: Project, folder: str) -> None:
        self._project = project
        weights = os.stat(os.path.join(folder, WEIGHTS))
        self._model = digest(f"{folder}:{weights.st_size}:{weights.st_mtime_ns}")
        self._passages: dict[str, list[str]] = {}
        self._ids: dict[str, list[str]] = {}
        self._held: list[tuple[str, bytes]] = []
        for record in all_records(project):
            passages = passages_of(record)
            self._passages[_key(passages)] = passages
            self._ids.setdefault(_key(passages), []).append(record.id)
        self.total = len(self._passages)
        saved = {key for (key,) in self._rows("text")}
        self.missing = [key for key in self._passages if key not in saved]

    def fill(
        self, encode: Callable[[list[str]], Any], progress: Callable[[int, int], None] | None = None
    ) -> None:
        """Embed what is missing, and drop what no record needs. Raises OSError where it cannot be saved."""
        try:
            with closing(_connect(self._project)) as database:
                _drop_all_but(database, set(self._passages))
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
        for key, halves in chain(self._rows("text, halves"), self._held):
            for record_id in self._ids.get(key, ()):
                yield record_id, halves

    def _embedded(
        self, keys: list[str], encode: Callable[[list[str]], Any]
    ) -> Iterator[tuple[str, str, bytes]]:
        vectors = encode([text for key in keys for text in self._passages[key]]).astype("<f2")
        for key in keys:
            count = len(self._passages[key])
            yield key, self._model, vectors[:count].tobytes()
            vectors = vectors[count:]

    def _rows(self, columns: str) -> Iterator[Any]:
        address = Path(self._project.local, VECTORS).as_uri() + "?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS)) as database:
                # In the order of the digests, the first rows are a fair sample.
                query = f"select {columns} from vectors where model = ? order by text"
                yield from database.execute(query, [self._model])
        except sqlite3.Error as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                _discard(self._project)


def prune(project: Project) -> None:
    """Erase the vectors of records that are gone. It needs no model."""
    if not os.path.exists(os.path.join(project.local, VECTORS)):
        return
    live = {_key(passages_of(record)) for record in all_records(project)}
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
    unused = [row for row in database.execute("select text from vectors") if row[0] not in keys]
    database.executemany("delete from vectors where text = ?", unused)


def _discard(project: Project) -> None:
    for name in (VECTORS, VECTORS + "-journal"):
        remove(os.path.join(project.local, name))


def _key(passages: list[str]) -> str:
    return digest("\n".join(passages), 32)
