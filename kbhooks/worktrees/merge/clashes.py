"""When two versions of a record meet and both are kept: the second's new name, and what must follow it."""

import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.install.edits.base import Text, Unreadable
from kbhooks.records.ids import slug
from kbhooks.records.markdown import Link, links
from kbhooks.records.parse import parse_note
from kbhooks.records.record import Record
from kbhooks.records.write import rewritten

_NAMING_KEYS = ("supersedes", "superseded_by", "retired", "sources")


def free_path(path: str, is_free: Callable[[str], bool]) -> str:
    """`id-2.md`, `id-3.md`: the first that is free."""
    stem, suffix = os.path.splitext(path)
    return next(filter(is_free, (f"{stem}-{number}{suffix}" for number in count(2))))


def retired_alike(path: str, versions: list[bytes]) -> list[bytes]:
    """The versions of one record. If one is retired then all are, or the record would come back."""
    notes = [_note(path, version) for version in versions]
    retired = next((note for note in notes if note and note.is_retired), None)
    if retired is None:
        return versions
    marks = {"status": retired.meta.get("status") or "retired", "retired": retired.meta.get("retired")}
    return [
        rewritten(version, note, marks) if note and not note.is_retired else version
        for version, note in zip(versions, notes, strict=True)
    ]


def following(files: dict[str, bytes], renamed: dict[str, str]) -> dict[str, bytes]:
    """Those of the files that name a renamed record or source, as they must now be. Labels stay."""
    if not renamed:
        return {}
    texts = {path: data for path, data in files.items() if path.lower().endswith((".md", ".markdown"))}
    relinked = {path: _relinked(path, data, renamed) for path, data in texts.items()}
    notes = {
        path: (before, after)
        for path in texts
        if (before := _note(path, texts[path])) and (after := _note(path, relinked[path]))
    }
    # A page knows each source by its name, and by a hash of its text.
    names = {before.claim_hash(): after.claim_hash() for before, after in notes.values()}
    names |= {before.gist(): after.gist() for before, after in notes.values() if before.body != after.body}
    for old, new in renamed.items():
        names |= zip(_spellings(old), _spellings(new), strict=True)
    for path, (before, after) in notes.items():
        changes = {key: _respelled(after.meta[key], names) for key in _NAMING_KEYS if key in after.meta}
        for key in ("proof", "confirmed"):
            if key in before.intact and before.claim_hash() != after.claim_hash():
                changes[key] = after.sealed(key, before.entry(key))
        if changes := {key: value for key, value in changes.items() if value != after.meta[key]}:
            relinked[path] = rewritten(relinked[path], after, changes)
    return {path: data for path, data in relinked.items() if data != files[path]}


def _note(path: str, data: bytes) -> Record | None:
    with suppress(KbError):
        note = parse_note(decode(data), posixpath.basename(path))
        return None if note is None or note.problem else note
    return None


def _spellings(path: str) -> list[str]:
    """Each ending of the path, with and without its suffix, and as a wiki link."""
    parts = path.split("/")
    endings = ["/".join(parts[at:]) for at in range(len(parts))]
    endings += [os.path.splitext(ending)[0] for ending in endings]
    return [*endings, *(f"[[{ending}]]" for ending in endings)]


def _respelled(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        is_elsewhere = "store" in value
        return value if is_elsewhere else {key: _respelled(item, names) for key, item in value.items()}
    return [_respelled(item, names) for item in value] if isinstance(value, list) else names.get(value, value)


def _relinked(path: str, data: bytes, renamed: dict[str, str]) -> bytes:
    try:
        file = Text(data)
    except Unreadable:
        return data
    text = file.text
    # Last first, so that the other links keep their places.
    for link in reversed(list(links(text))):
        for old, new in renamed.items():
            if written := _new_target(path, link, old, new):
                at = text.index(link.written, link.offset)
                text = text[:at] + written + text[at + len(link.written) :]
                break
    return file.encode(text)


def _new_target(path: str, link: Link, old: str, new: str) -> str:
    """How the link must be written; empty unless it means the file at `old`."""
    bare, suffix = os.path.splitext(old)
    if link.is_wiki:
        means_it = f"/{bare}".casefold().endswith("/" + link.target.casefold().removesuffix(suffix))
        if not means_it and not link.may_be_code and slug(link.target) == posixpath.basename(bare):
            # Both records have that title, so from now on only the id tells them apart.
            new_id, rest = (
                posixpath.basename(new).removesuffix(suffix),
                link.written.removeprefix(link.target),
            )
            return new_id + (rest if "|" in rest else f"{rest}|{link.target}")
    else:
        starts = (posixpath.dirname(path), "", old.partition("/")[0])
        targets = {posixpath.normpath(posixpath.join(start, link.target.lstrip("/"))) for start in starts}
        means_it = not targets.isdisjoint((old, bare))
    number = os.path.splitext(new)[0].removeprefix(bare)
    end_of_name = rf"(?=(?:{re.escape(suffix)})?\s*(?:[#?|^]|\\\||:L?\d|$))"
    return re.sub(end_of_name, number, link.written, count=1) if means_it else ""
