"""What the tool hooks must know of the store, in two flat files, so that they need not open the index."""

from __future__ import annotations

import marshal
import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, stamp
from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import key_number
from kbhooks.recall.index.snapshots import SNAPSHOTS

if TYPE_CHECKING:
    from kbhooks.records.record import Record
    from kbhooks.records.trigger import Trigger, Watch


_SNAPSHOT_BYTES = 64 * 1024 * 1024


class Watchlist:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._keys: bytes | None = None
        self.watches: list[Watch] = []
        # The rules, if they had to be read without the index.
        self._swept: list[Record] | None = None
        # For a path pattern whose files were renamed, the patterns that they match now.
        self.moved: dict[str, list[str]] = {}
        if not self._load():
            self._rebuild()

    def sift(self, keys: Iterable[str]) -> list[str]:
        """Those of these keys that a record may have as an anchor or a symptom."""
        sieve, found = self.sieve(), []
        for key in keys if sieve else ():
            number = key_number(key)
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
        for _, trigger in rules:
            for fields in (trigger.when, trigger.first, trigger.after):
                for field, patterns in fields.items():
                    patterns += [new for one in patterns for new in _new_names(self.moved, field, one)]
        return rules

    def follow(self, moved: dict[str, list[str]]) -> None:
        """From now on, each of these path patterns also stands for those that are listed with it."""
        moved = {
            old: [new for new in now if new not in self.moved.get(old, ())] for old, now in moved.items()
        }
        self.moved |= {old: self.moved.get(old, []) + now for old, now in moved.items()}
        self.watches += [
            ("", key, field, new, record_id)
            for _, key, field, pattern, record_id in (self.watches if moved else ())
            for new in _new_names(moved, field, pattern)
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

    def _load(self) -> bool:
        try:
            signs, watches = marshal.loads(self._read(SNAPSHOTS[0]))
            # A snapshot that came with a clone, or was copied with its folder, knows other paths.
            if self._project.store not in signs or list(map(stamp, signs)) != list(signs.values()):
                return False
        except (OSError, KbError, ValueError, EOFError, TypeError, AttributeError, MemoryError):
            return False
        self.watches = watches
        return True

    def _rebuild(self) -> None:
        from kbhooks.recall.index.watchlist_build import take_snapshot

        watches, self._keys = take_snapshot(self._project)
        if watches is None:
            from kbhooks.records.trigger import rules_among

            rules = rules_among(self._sweep())
            watches = [(*watch, record.id) for record, trigger in rules for watch in trigger.watches()]
        self.watches = watches


def _new_names(moved: dict[str, list[str]], field: str, pattern: str) -> list[str]:
    from kbhooks.core.globs import choices

    return (
        [new for old in choices(pattern) for new in moved.get(old, ())] if field in ("path", "read") else []
    )
