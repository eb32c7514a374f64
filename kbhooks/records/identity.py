"""Ids: how a title becomes one, which copy of a record a reader sees, and what happens when two collide."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kbhooks.records.retirement import is_retired
from kbhooks.records.stores import is_note_name

if TYPE_CHECKING:
    from kbhooks.core.project import Project
    from kbhooks.records.record import Record

# In bytes of UTF-8, which is what a file system counts.
_SLUG_BYTES = 80
_WINDOWS_DEVICES = ("con", "prn", "aux", "nul", *(port + n for port in ("com", "lpt") for n in "123456789"))


def slug(title: str) -> str:
    """An id in the title's own script that is safe as a file name and in a shell. No reader skips it."""
    import unicodedata

    letters: list[str] = []
    for character in unicodedata.normalize("NFKD", title[:1000]).casefold():
        group = unicodedata.category(character)[0]
        # An accent on a Latin letter goes; in other scripts a mark is part of the spelling.
        if group in "LN" or (group == "M" and letters and not letters[-1].isascii()):
            letters.append(character)
        elif group != "M" and character not in "'\u2019":
            letters.append(" ")
    whole = "-".join(unicodedata.normalize("NFC", "".join(letters)).split())
    name = whole.encode()[:_SLUG_BYTES].decode("utf-8", "ignore")
    if name != whole and whole[len(name)] != "-" and name.rfind("-") > len(name) // 2:
        name = name.rpartition("-")[0]
    name = name.strip("-")
    if not name:
        from kbhooks.core.digest import digest

        return "note-" + digest(title, 6)
    return name if is_note_name(name + ".md") and name not in _WINDOWS_DEVICES else "note-" + name


def settle(records: list[Record], project: Project) -> list[Record]:
    """The records that this reader sees, each with its `id`, in the order given.

    Give every record of every store that shares a `stem` with one that matters: the others change nothing.
    """
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record.stem, []).append(record)
    own = project.worktree_key
    seen = []
    for group in groups.values():
        winners = _winners(group, own) if len(group) > 1 else group
        _name_apart(winners)
        seen += winners
    for record in seen:
        if own and record.unlanded == own:
            path = os.path.join(project.own_store, record.name)
            record.path = path if os.path.isfile(path) else record.path
    return seen


def full_id(record: Record) -> str:
    """The longest form of the id: the store or worktree, the folders, the stem."""
    folder = record.name.rpartition("/")[0]
    return "/".join(filter(None, (record.store or record.unlanded or "kb", folder, record.stem)))


def _winners(group: list[Record], own: str) -> list[Record]:
    """Of the copies of one file, retirement on the base beats all; then the reader's own; then the base's."""
    copies: dict[tuple[str, str], list[Record]] = {}
    for record in group:
        copies.setdefault((record.store, record.name), []).append(record)
    winners: list[Record] = []
    for rivals in copies.values():
        base = [record for record in rivals if not record.unlanded]
        retired = [record for record in base if is_retired(record, ())]
        mine = [record for record in rivals if own and record.unlanded == own]
        winners += retired or mine or base or rivals
    # One text counts once, if two worktrees both hold it or two stores overlap.
    unique: dict[object, Record] = {}
    for record in winners:
        is_copy = record.unlanded and not record.store
        unique.setdefault(
            (record.name, record.title, record.summary, record.body) if is_copy else record.path, record
        )
    return list(unique.values())


def _name_apart(records: list[Record]) -> None:
    """Put as few folders in front of each stem as tell the records apart."""
    if len(records) == 1:
        records[0].id = records[0].stem
        return
    paths = [full_id(record).split("/") for record in records]
    counts: dict[str, int] = {}
    for parts in paths:
        for start in range(len(parts) - 1):
            ending = "/".join(parts[start:])
            counts[ending] = counts.get(ending, 0) + 1
    for record, parts in zip(records, paths, strict=True):
        endings = ("/".join(parts[start:]) for start in reversed(range(len(parts) - 1)))
        record.id = next((ending for ending in endings if counts[ending] == 1), f"{parts[0]}/{record.name}")
