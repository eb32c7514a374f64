"""The preferences that were added or confirmed on this machine. A pull can bring any other."""

from __future__ import annotations

from contextlib import suppress

from kbhooks.project import trust
from kbhooks.project.project import Project
from kbhooks.records.record import Record


def is_wish(project: Project, record: Record) -> bool:
    return trust.is_allowed(project, "preference", record.claim_hash())


def note_wish(project: Project, record: Record) -> None:
    """It holds for this very text. Where a sandbox keeps the user's folder shut, the stop hook notes it."""
    if record.kind == "preference":
        with suppress(OSError):
            trust.allow(project, "preference", record.claim_hash())
