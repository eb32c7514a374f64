"""Working off the changes to the stores, in short transactions that another call can carry on from."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from kbhooks.core.encodings import decode
from kbhooks.core.files import GONE, stamp_number
from kbhooks.project import logs
from kbhooks.recall.index.database import Index
from kbhooks.recall.index.stamps import Folder, folders_of
from kbhooks.recall.index.writer import Writer
from kbhooks.records.kinds import MEMORY_INDEX

if TYPE_CHECKING:
    from kbhooks.recall.index.entries import IndexEntry, Reader


Progress = Callable[[int, int], None]
# A folder, its stamp before it was listed, and the names that came or went.
Listing = tuple[Folder, int | None, list[bytes]]

# A transaction's changes stay in memory until it ends, so readers are locked out only while it commits.
_SETTINGS = "PRAGMA synchronous = OFF; PRAGMA cache_size = -98304; PRAGMA secure_delete = OFF"
_BATCH_CHARS = 24_000_000
# What a note adds to a transaction beyond its body.
_NOTE_CHARS = 500
_CHECKED_AT_ONCE = 2000
_LOGGED_PROBLEMS = 10
_GRACE_SECONDS = 0.1
# How long saving a note may take, against reading it.
_SAVING_SHARE = 1.3
_MEMORY_INDEX = MEMORY_INDEX.encode()


class _OutOfTime(Exception):
    pass


def catch_up(index: Index, folders: list[Folder], deadline: float, progress: Progress | None) -> None:
    """Index what changed in these folders. Past the deadline it saves what it has, as incomplete."""
    index.connection.executescript(_SETTINGS)
    work = _Work(index, deadline, progress)
    try:
        work.list_folders(folders)
        for folder in folders:
            work.check(folder)
    except _OutOfTime:
        index.complete = False
        for folder in folders:
            work.save(folder)
    work.commit()


class _Work:
    def __init__(self, index: Index, deadline: float, progress: Progress | None) -> None:
        self._index = index
        self._rows = index.rows
        self._writer = Writer(index)
        self._deadline = deadline
        self._latest = deadline + 2 * _GRACE_SECONDS
        self._saving_seconds = 0.0
        self._progress = progress
        self._done = self._total = self._unsaved = self._problems = 0

    @cached_property
    def _reader(self) -> Reader:
        # The parsers are loaded only once a note is found to have changed.
        started = time.monotonic()
        from kbhooks.recall.index.entries import Reader

        decode(b"Loads the library.")
        # On a slow machine that alone could take a hook's time, and then no note would ever be indexed.
        self._deadline += time.monotonic() - started
        return Reader(self._index.stores)

    def list_folders(self, folders: list[Folder]) -> None:
        """Index the notes that came and drop those that went. New subfolders join the list."""
        listings: Iterable[Listing] = self._listings(folders)
        # A hook may have no time to list every folder, so only a command knows its whole backlog.
        if self._deadline == math.inf:
            listings = list(listings)
            self._total = sum(len(names) for _, _, names in listings)
        for folder, stamp, names in listings:
            for name in names:
                self._update(folder, name)
            folder.stamp = stamp
            self.save(folder)
            self._keep_time()

    def check(self, folder: Folder) -> None:
        """Compare each file with its stamp, from where the last call left off."""
        while folder.checked is not None:
            rows = self._rows(
                "SELECT name, stamp FROM notes WHERE folder = ? AND name > ? AND part = ''"
                " ORDER BY name LIMIT ?",
                *(folder.number, folder.checked, _CHECKED_AT_ONCE),
            )
            for name, stamp in rows:
                if not folder.path or stamp != stamp_number(folder.path + name):
                    self._update(folder, name)
            folder.checked = rows[-1][0] if len(rows) == _CHECKED_AT_ONCE else None
            self._keep_time()
        self.save(folder)

    def save(self, folder: Folder) -> None:
        """Writes nothing if nothing changed, so that an unchanged store is checked without a lock."""
        state = (folder.stamp, folder.checked)
        if folder.stamp == GONE and (folder.name or not folder.root):
            self._write("DELETE FROM folders WHERE id = ?", folder.number)
        elif self._rows("SELECT stamp, checked FROM folders WHERE id = ?", folder.number) != [state]:
            self._write("UPDATE folders SET stamp = ?, checked = ? WHERE id = ?", *state, folder.number)

    def commit(self) -> None:
        if self._index.connection.in_transaction:
            self._writer.finish()
            self._rows("COMMIT")
        self._unsaved, self._saving_seconds = 0, 0.0

    def _begin(self) -> None:
        if not self._index.connection.in_transaction:
            self._rows("BEGIN IMMEDIATE")

    def _write(self, statement: str, *values: object) -> int:
        self._begin()
        return self._index.connection.execute(statement, values).lastrowid or 0

    def _listings(self, folders: list[Folder]) -> Iterator[Listing]:
        for folder in folders:
            stamp = folder.stamp_of(settled=True)
            if stamp is None or stamp != folder.stamp:
                names = self._names_in(folder, folders)
                rows = self._rows("SELECT name FROM notes WHERE folder = ?", folder.number)
                known = {name for (name,) in rows}
                # Git and editors replace a file under its old name, so those that stay are checked too.
                folder.checked = b"" if known else None
                if not self._done:
                    # Listing a huge folder must not use up every call's time.
                    self._deadline = min(max(self._deadline, time.monotonic() + _GRACE_SECONDS), self._latest)
                yield folder, stamp, sorted(names - known) + sorted(known - names)

    def _names_in(self, folder: Folder, folders: list[Folder]) -> set[bytes]:
        self._register(folder)
        try:
            entries = list(os.scandir(folder.path))
        except OSError:
            return set()
        store = self._index.stores[folder.store]
        subfolders = {entry.name for entry in entries if entry.is_dir(follow_symlinks=False)}
        for name in sorted(subfolders):
            inner = Folder(folder.root, folder.store, folder.name + name + b"/")
            if store.enters(os.fsdecode(folder.name + name)) and self._register(inner):
                folders.append(inner)
        files = {entry.name for entry in entries} - subfolders
        return {name for name in files if store.holds(os.fsdecode(folder.name + name))} | (
            set() if store.file else files & {_MEMORY_INDEX}
        )

    def _register(self, folder: Folder) -> bool:
        """Give the folder its number. True if it is new to the index."""
        self._begin()
        place = (folder.store, folder.name)
        known = self._rows("SELECT id FROM folders WHERE store = ? AND name = ?", *place)
        folder.number = (
            known[0][0] if known else self._write("INSERT INTO folders(store, name) VALUES(?, ?)", *place)
        )
        return not known

    def _update(self, folder: Folder, name: bytes) -> None:
        reader = self._reader
        self._begin()
        started = time.monotonic()
        for note, known in self._rows(
            "SELECT id, stamp FROM notes WHERE folder = ? AND name = ?", folder.number, name
        ):
            # Another process may have been here since the folder was listed.
            if known and known == folder.stamp_of(name, settled=True):
                return
            self._writer.remove(note)
        for entry in reader.read(folder, name):
            self._add(folder, name, entry)
        self._saving_seconds += (time.monotonic() - started) * _SAVING_SHARE
        self._done += 1
        self._unsaved += _NOTE_CHARS
        if name == _MEMORY_INDEX:
            self._read_again(folder)
        if self._progress and self._done % 100 == 0:
            self._progress(self._done, max(self._done, self._total))
        if self._unsaved > _BATCH_CHARS:
            self.commit()
        self._keep_time()

    def _read_again(self, top: Folder) -> None:
        """The notes at and below a MEMORY.md. All lose their stamps first, in case the time runs out."""
        notes, which = [], "folder = ? AND name != ?"
        for folder in folders_of(self._index):
            if folder.store == top.store and folder.name.startswith(top.name):
                values = folder.number, _MEMORY_INDEX
                self._write(f"UPDATE notes SET stamp = NULL WHERE {which}", *values)
                rows = self._rows(f"SELECT DISTINCT name FROM notes WHERE {which}", *values)
                notes += [(folder, name) for (name,) in rows]
        for folder, name in notes:
            self._update(folder, name)

    def _add(self, folder: Folder, name: bytes, entry: IndexEntry) -> None:
        row = (folder.number, name, entry.stamp, entry.stem, entry.part)
        self._writer.add(self._write("INSERT INTO notes VALUES(NULL, ?, ?, ?, ?, ?)", *row), entry)
        self._unsaved += 2 * len(entry.parsed[1]) if entry.parsed else 0
        if entry.problem:
            self._problems += 1
            if self._problems <= _LOGGED_PROBLEMS:
                project = self._index.project
                path = project.display(os.fsdecode(folder.path + name))
                logs.log_error(project, "index", f"{path}: {entry.problem}")

    def _keep_time(self) -> None:
        if time.monotonic() + self._saving_seconds > self._deadline:
            raise _OutOfTime
