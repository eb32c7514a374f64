"""The rules, straight from the files, for as long as the index has not come to every note."""

from __future__ import annotations

import marshal
import os
import re
from contextlib import suppress

from kbhooks.core import limits
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError, RulesUnread
from kbhooks.core.files import read_bytes, stamp_number, write_atomic
from kbhooks.core.system import Overtime
from kbhooks.project.project import Project
from kbhooks.records.foreign import may_supersede
from kbhooks.records.parse import record_or_none
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import Store, is_verdict_name, note_names
from kbhooks.records.visible import Visible, last_part

# The stamps of the notes that were found to bear on no rule, which need not be opened again.
_FILE = "swept"
_WHEN = re.compile(r"when(?<!_when)[\"']?\s*:")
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
        files = [(store, name) for store in stores_of(project) for name in note_names(store)]
        stems = {last_part(name) for store, name in files if is_wanted(store, name)}
        records = [
            record
            for store, name in files
            if (last_part(name) in stems or is_verdict_name(name)) and (record := record_or_none(store, name))
        ]
    except Overtime:
        # Only while each try gets further is it fair to ask for another.
        if plain - known and _save(project, plain | known):
            raise RulesUnread from None
        raise
    if plain != known:
        _save(project, plain)
    return [record for record in Visible(project, records).live() if "when" in record.meta]


def bears_on_rules(store: Store, name: str) -> bool:
    """Whether the note has a trigger, or may retire one that has. Most are ruled out without parsing."""
    text = text_or_nothing(store.origin(name).path, limits.NOTE_BYTES).lower()
    record = record_or_none(store, name) if _WHEN.search(text) or may_supersede(text) else None
    return bool(record and ("when" in record.meta or record.supersedes))


def _saved(project: Project) -> set[int]:
    with suppress(OSError, KbError, ValueError, EOFError, TypeError, MemoryError):
        return set(marshal.loads(read_bytes(os.path.join(project.local, _FILE), _FILE_BYTES)))
    return set()


def _save(project: Project, stamps: set[int]) -> bool:
    with suppress(OSError):
        write_atomic(project.local_path(_FILE), marshal.dumps(list(stamps)), durable=False)
        return True
    return False
