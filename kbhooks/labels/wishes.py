"""The preferences that were added or confirmed on this machine. A pull can bring any other."""

from __future__ import annotations

from contextlib import suppress

from kbhooks.project import trust
from kbhooks.project.project import Project
from kbhooks.records.record import Record


def is_wish(project: Project, record: Record) -> bool:
    return any(trust.is_allowed(project, "preference", one) for one in _digests(record))


def note_wish(project: Project, record: Record) -> None:
    """It holds for these very words. Where a sandbox shuts the user's folder, the stop hook notes it."""
    if record.kind == "preference":
        with suppress(OSError):
            for one in _digests(record):
                trust.allow(project, "preference", one)


def _digests(record: Record) -> tuple[str, str]:
    return record.claim_hash(), record.wish_gist
