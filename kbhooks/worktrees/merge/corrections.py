"""Making one record of two sides' changes to it, field by field.

No seal is made here. One that came with a side holds only if the merged text is the one that it was made for.
"""

import posixpath
from contextlib import suppress
from typing import Any

from kbhooks import FORMAT
from kbhooks.claims.retractions import KEY as RETRACTED
from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.install.edits.base import Text, Unreadable
from kbhooks.records.dates import iso_date
from kbhooks.records.parse import parse_note
from kbhooks.records.record import DATE_KEYS, SEALED_KEYS, SECTIONS, WRITTEN_BY, Record
from kbhooks.records.stores.store import is_verdict_name
from kbhooks.records.write import note_text, rewritten
from kbhooks.worktrees.merge.prose import merged_prose
from kbhooks.worktrees.merge.versions import Clash, Content

# Any other text in the front matter is a name, a command or a pattern, which half of a change would break.
_PROSE_KEYS = ("title", "summary", "description", "not_found", *SECTIONS)


def merged_record(path: str, ours: bytes, base: Content, theirs: bytes) -> bytes:
    """With the changes that each side made since `base`, and our encoding. Raises Clash."""
    if base is None and is_verdict_name(path):
        base = note_text({"format": FORMAT}, "").encode()
    if base is None:
        made = [_sound(path, decode(version)) for version in (ours, theirs)]
        first, second = ((note.meta | {WRITTEN_BY: None}, note.body) for note in made)
        # The same record, written on two branches.
        if first == second:
            return ours
        raise Clash
    texts = [decode(version) for version in (ours, base, theirs)]
    one, old, other = (_sound(path, text) for text in texts)
    body = merged_prose(one.body, old.body, other.body)
    meta = _front_matter(one, old, other)
    # Where the lines say the same, they keep both sides' comments and layout.
    with suppress(Clash, Unreadable):
        note, file = _sound(path, text := merged_prose(*texts)), Text(ours)
        if (note.meta, note.body) == (meta, body):
            return file.encode(text.replace("\n", file.newline))
    changes = {key: meta.get(key) for key in one.meta | meta if meta.get(key) != one.meta.get(key)}
    content = rewritten(ours, one, changes, None if body == one.body else body)
    _sound(path, decode(content))
    return content


def _sound(path: str, text: str) -> Record:
    with suppress(KbError):
        if (note := parse_note(text, posixpath.basename(path))) and not note.problem:
            return note
    raise Clash


def _front_matter(ours: Record, base: Record, theirs: Record) -> dict[str, Any]:
    other = theirs.meta
    if ours.is_retired and theirs.is_retired and not base.is_retired:
        # One reason is enough, and the status must go with it.
        other = other | {key: ours.meta.get(key) for key in ("status", "retired")}
    meta = _mapping(ours.meta, base.meta, other)
    if isinstance(claims := meta.get(RETRACTED), list):
        # Both may have made one correction, on different days.
        undated = [one | {"date": ""} if isinstance(one, dict) else one for one in claims]
        meta[RETRACTED] = [one for at, one in enumerate(claims) if undated[at] not in undated[:at]]
    return meta


def _mapping(ours: dict[str, Any], base: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    values = {key: _value(key, ours.get(key), base.get(key), theirs.get(key)) for key in ours | theirs}
    return {key: value for key, value in values.items() if value is not None}


def _value(key: str, ours: Any, base: Any, theirs: Any) -> Any:
    """None stands for a key that is not there."""
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    kinds = {type(value) for value in (ours, base, theirs) if value is not None}
    if kinds == {list}:
        ours, base, theirs = ours or [], base or [], theirs or []
        kept = [item for item in ours if item in theirs or item not in base]
        return [*kept, *(item for item in theirs if item not in ours and item not in base)] or None
    if ours is None or theirs is None:
        raise Clash
    if kinds == {dict}:
        return _later_check(ours, theirs) if key in SEALED_KEYS else _mapping(ours, base or {}, theirs)
    if kinds == {str} and key in DATE_KEYS:
        return max(ours, theirs, key=iso_date)
    if kinds == {str} and key in _PROSE_KEYS:
        return merged_prose(ours, base or "", theirs)
    raise Clash


def _later_check(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """One whole entry, as its seal covers all of it. On one day, a failure outweighs a pass."""
    if ours.get("command") != theirs.get("command"):
        raise Clash
    return max(ours, theirs, key=lambda one: (iso_date(str(one.get("date"))), one.get("exit", "0") != "0"))
