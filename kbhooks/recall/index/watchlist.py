"""What the tool hooks must know of the store, in two flat files, so that they need not open the index."""

from __future__ import annotations

import marshal
import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from kbhooks.core.errors import KbError
from kbhooks.core.files import folders_up, read_bytes, stamp
from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import key_number
from kbhooks.recall.index.snapshots import SNAPSHOTS

if TYPE_CHECKING:
    from kbhooks.records.record import Record
    from kbhooks.records.trigger import Trigger, Watch

# For a scope and a path pattern whose files were renamed, the patterns that they match now.
Moved = dict[tuple[str, str], list[str]]

_SNAPSHOT_BYTES = 64 * 1024 * 1024


class Watchlist:
    def __init__(self, project: Project, paths: Iterable[str] | None = None) -> None:
        """With the `paths` that a call touches, it may be behind for the inner projects that hold none."""
        self._project = project
        self._keys: bytes | None = None
        self.watches: list[Watch] = []
        self.scopes: list[str] = []
        # The rules, if they had to be read without the index.
        self._swept: list[Record] | None = None
        self.moved: Moved = {}
        if not self._load(paths):
            self._rebuild()

    def sift(self, keys: Iterable[str], scope: str = "") -> list[str]:
        """Those of these keys that may be a symptom, or the anchor of a record of this scope."""
        sieve, found = self.sieve(), []
        for key in keys if sieve else ():
            number = key_number(scope + key)
            if sieve[bisect_right(sieve, number) - 1] == number:
                found.append(key)
        return found

    def sieve(self) -> Sequence[int]:
        """The numbers of all such keys, in order."""
        if self._keys is None:
            try:
                self._keys = self._read(SNAPSHOTS[1])
            except (OSError, KbError):
                self._rebuild()
        return memoryview(self._keys or b"").cast("I")

    def version(self) -> str:
        """Text that changes when a record does."""
        return stamp(os.path.join(self._project.local, SNAPSHOTS[1]))

    def fetch(self, ids: list[str]) -> list[Record]:
        """Those of these records that are still live, as their files have them now."""
        if not ids:
            return []
        from kbhooks.recall.index.access import FOLLOW_UP_SECONDS, ask_index

        return ask_index(self._project, lambda index: index.named(list(ids)), seconds=FOLLOW_UP_SECONDS)

    def rules(self, ids: list[str]) -> list[tuple[Record, Trigger]]:
        """Those of these rules that are still live, as their files have them now, indexed or not."""
        if not ids:
            return []
        from kbhooks.records.trigger import rules_among

        rules = rules_among(self._rule_records(ids))
        for record, trigger in rules:
            scope = record.origin.scope
            for fields in (trigger.when, trigger.first, trigger.after):
                for field, patterns in fields.items():
                    patterns += [new for one in patterns for new in _new_names(self.moved, scope, field, one)]
        return rules

    def follow(self, moved: Moved) -> None:
        """From now on, each of these path patterns also stands for those that are listed with it."""
        moved = {
            old: [new for new in now if new not in self.moved.get(old, ())] for old, now in moved.items()
        }
        self.moved |= {old: self.moved.get(old, []) + now for old, now in moved.items()}
        self.watches += [
            ("", key, field, new, record_id, scope)
            for _, key, field, pattern, record_id, scope in (self.watches if moved else ())
            for new in _new_names(moved, scope, field, pattern)
        ]

    def _rule_records(self, ids: list[str]) -> list[Record]:
        from kbhooks.recall.index.access import FOLLOW_UP_SECONDS, ask_index

        records = None
        if self._swept is None:
            records = ask_index(
                self._project,
                lambda index: index.named(ids) if index.complete else None,
                seconds=FOLLOW_UP_SECONDS,
            )
        return [record for record in self._sweep() if record.id in ids] if records is None else records

    def _sweep(self) -> list[Record]:
        from kbhooks.recall.index.sweep import swept_rules

        if self._swept is None:
            self._swept = swept_rules(self._project)
        return self._swept

    def _read(self, name: str) -> bytes:
        return read_bytes(os.path.join(self._project.local, name), _SNAPSHOT_BYTES)

    def _load(self, paths: Iterable[str] | None) -> bool:
        try:
            groups, watches, scopes = marshal.loads(self._read(SNAPSHOTS[0]))
            signs = marshal.loads(groups.pop(""))
            for folder in self._touched(paths) & groups.keys() if groups and paths is not None else groups:
                signs |= marshal.loads(groups[folder])
            # A snapshot that came with a clone, or was copied with its folder, knows other paths.
            if self._project.store not in signs or list(map(stamp, signs)) != list(signs.values()):
                return False
        except (OSError, KbError, ValueError, EOFError, TypeError, AttributeError, LookupError, MemoryError):
            return False
        self.watches, self.scopes = watches, scopes
        return True

    def _touched(self, paths: Iterable[str]) -> set[str]:
        """Each folder that holds one of them, or the reader, as the shared checkout has it."""
        from kbhooks.project.family import Family

        places = filter(None, map(Family(self._project).place_of, {self._project.root, *paths}))
        return {folder for place in places for folder in folders_up(place.shared)}

    def _rebuild(self) -> None:
        from kbhooks.recall.index.watchlist_build import take_snapshot

        watches, self.scopes, self._keys = take_snapshot(self._project)
        if watches is None:
            from kbhooks.records.trigger import rules_among

            watches = [watch for rule in rules_among(self._sweep()) for watch in watches_of(*rule)]
        self.watches = watches


def watches_of(record: Record, trigger: Trigger) -> list[Watch]:
    return [(*pattern, record.id, record.origin.scope) for pattern in trigger.watches()]


def _new_names(moved: Moved, scope: str, field: str, pattern: str) -> list[str]:
    from kbhooks.core.globs import choices

    olds = choices(pattern) if field in ("path", "read") else []
    return [new for old in olds for new in moved.get((scope, old), ())]
