"""The one predicate that decides whether a record is retired."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from kbhooks.records.record import Record

_STATUSES = ("retired", "superseded", "superceded", "deprecated", "rejected", "archived")


def is_retired(record: Record, superseded: Collection[str]) -> bool:
    """`superseded` is what `superseded_in` gives; pass `()` to ask only what the record says of itself."""
    for status in record.statuses:
        if status.startswith(_STATUSES):
            return True
    folders = "/" + record.name.lower()
    if "/archive/" in folders or "/_archived/" in folders:
        return True
    # A successor may share its predecessor's title or file name, and does not replace itself.
    return bool(superseded) and any(
        name in superseded and name not in record.supersedes for name in names_of(record)
    )


def superseded_in(records: Iterable[Record]) -> set[str]:
    """All that these records supersede. It stays so when they are retired in their turn.

    A rejected proposal replaced nothing, and no record replaces the one that has replaced it.
    """
    return {
        name
        for record in records
        for name in record.supersedes
        if name != record.entry("retired").get("by", "").lower()
        and not any(status.startswith("rejected") for status in record.statuses)
    }


def names_of(record: Record) -> list[str]:
    """Every entry of another record's `supersedes` that would mean this one."""
    folder = record.path.replace("\\", "/").lower().split("/")[-7:-1]
    stem = record.stem.lower()
    names = [record.id.lower(), *("/".join([*folder[start:], stem]) for start in range(len(folder) + 1))]
    names.append(f"{record.store or 'kb'}/{record.name.rpartition('.')[0]}".lower())
    if permalink := record.text("permalink"):
        names.append(permalink.lower())
    return [*names, *(f"[[{name}]]" for name in (*names, record.title.lower()))]
