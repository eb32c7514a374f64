"""The preferences that were added or confirmed on this machine. A pull can bring any other."""

from __future__ import annotations

from contextlib import suppress

from kbhooks.git.worktree import worktree_at
from kbhooks.project import trust
from kbhooks.project.project import Project
from kbhooks.records.record import Record


def is_wish(project: Project, record: Record) -> bool:
    keepers = _keepers(project, record)
    return any(trust.is_allowed(keeper, "preference", one) for keeper in keepers for one in _digests(record))


def note_wish(project: Project, record: Record) -> None:
    """It holds for these very words. Where a sandbox shuts the user's folder, the stop hook notes it."""
    if record.kind == "preference":
        with suppress(OSError):
            for one in _digests(record):
                trust.allow(_keepers(project, record)[-1], "preference", one)


def _keepers(project: Project, record: Record) -> list[Project]:
    """Under whom it is noted: last, the one that every reader of its store knows."""
    origin = record.origin
    if origin.home:
        return [project, Project(origin.home, worktree_at(origin.home))]
    if origin.store and (project.is_personal or not project.place_of(record.path)):
        return [project, Project(record.path.removesuffix(record.name), None)]
    return [project]


def _digests(record: Record) -> tuple[str, str]:
    return record.claim_hash(), record.wish_gist
