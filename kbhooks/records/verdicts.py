"""Which record a verdict is on. A verdict confirms or retires a record that kbhooks never rewrites.

Its file is `verdicts/KEY-PLACE.md`. KEY is a digest of the record's name within its store, followed for a
lesson by one of its slug, and PLACE is a digest of where that store lies. So every clone picks the same file,
and the name tells nothing of a private store.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property

from kbhooks.core.digest import digest
from kbhooks.core.files import relative_to
from kbhooks.core.text import as_text, slashed
from kbhooks.project.project import Project
from kbhooks.records.kinds import VERDICTS_FOLDER
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import Store, is_verdict_name

# Given some records: at least the verdicts that have one of their keys.
Judged = Callable[[list[Record]], Iterable[Record]]
# The keys by which a verdict retires.
RETIRING_KEYS = ("status", "retired")


def file_key(name: str) -> str:
    """For a note's name, what the key of each record in it starts with. For a verdict's, its whole key."""
    if is_verdict_name(name):
        return name.rpartition("/")[2].partition("-")[0]
    from unicodedata import normalize

    # macOS may spell an accent in another way than the machine that wrote the verdict.
    return digest(normalize("NFC", as_text(name)), 10)


def key_of(record: Record) -> str:
    return file_key(record.name) + (record.part and digest(record.part, 10))


class Verdicts:
    """For one reader."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._places: dict[tuple[str, str], str] = {}

    def name_for(self, record: Record) -> str:
        """Of the verdict on it in the reader's own store."""
        return f"{VERDICTS_FOLDER}/{self._stem(record, '')}.md"

    def attach(self, records: list[Record], verdicts: Iterable[Record]) -> None:
        """Give each record those of the verdicts that are on it."""
        by_key: dict[str, list[Record]] = {}
        for verdict in verdicts:
            by_key.setdefault(file_key(verdict.name), []).append(verdict)
        for record in records:
            alike = by_key.get(key_of(record), ()) if by_key else ()
            record.verdicts = [
                one for one in alike if one.stem.startswith(self._stem(record, one.origin.store))
            ]

    def _stem(self, record: Record, holder: str) -> str:
        if (pair := (record.origin.store, holder)) not in self._places:
            store, own = map(self._stores.get, pair)
            self._places[pair] = digest(_place(store, own) if store and own else "", 6)
        return f"{key_of(record)}-{self._places[pair]}"

    @cached_property
    def _stores(self) -> dict[str, Store]:
        return {store.name: store for store in reversed(stores_of(self._project))}


def _place(store: Store, holder: Store) -> str:
    """What all who read the verdicts of `holder` know the store by."""
    if store is holder:
        return "."
    if "url" in store.entry:
        from kbhooks.git.identity import address_of

        return address_of(store.place)
    if not store.place or relative_to(store.folder, holder.bound) is not None:
        return slashed(os.path.relpath(store.folder, holder.folder))
    # A teammate's `~/notes` is another store, unless the team's own config names it.
    return store.entry["path"].rstrip("/") if is_teams(store) else store.folder


def is_teams(store: Store) -> bool:
    """Whether a project's committed config lists it."""
    if not (store.entry and store.lister) or store.lister.is_personal:
        return False
    places = [(one.get("path"), one.get("url")) for one in (store.entry, *store.lister.config.stores_of_user)]
    return places[0] not in places[1:]
