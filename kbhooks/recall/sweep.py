"""The rules, straight from the files, for as long as the index has not come to every note."""

from __future__ import annotations

import marshal
import os
from contextlib import suppress

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, write_atomic
from kbhooks.core.project import Project
from kbhooks.core.system import Overtime
from kbhooks.recall.freshness import stamp_number
from kbhooks.recall.lookups import RulesUnread
from kbhooks.records.catalog import bears_on_rules, live, records_where
from kbhooks.records.record import Record
from kbhooks.records.stores import Store

# The stamps of the notes that were found to bear on no rule, which need not be opened again.
_FILE = "swept"
_FILE_BYTES = 64 * 1024 * 1024


def swept_rules(project: Project) -> list[Record]:
    """The live records that may have a trigger. Raises RulesUnread if the hook's time ends before that."""
    known, plain = _saved(project), set[int]()

    def is_wanted(store: Store, name: str) -> bool:
        stamp = stamp_number(f"{store.folder}/{name}", settled=True)
        if stamp not in known and bears_on_rules(store, name):
            return True
        if stamp:
            plain.add(stamp)
        return False

    try:
        records = records_where(project, is_wanted)
    except Overtime:
        # Only while each try gets further is it fair to ask for another.
        if plain - known and _save(project, plain | known):
            raise RulesUnread from None
        raise
    if plain != known:
        _save(project, plain)
    return [record for record in live(records) if "when" in record.meta]


def _saved(project: Project) -> set[int]:
    with suppress(OSError, KbError, ValueError, EOFError, TypeError, MemoryError):
        return set(marshal.loads(read_bytes(os.path.join(project.local, _FILE), _FILE_BYTES)))
    return set()


def _save(project: Project, stamps: set[int]) -> bool:
    with suppress(OSError):
        write_atomic(project.local_path(_FILE), marshal.dumps(list(stamps)), durable=False)
        return True
    return False
