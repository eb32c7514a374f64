"""A payment that a sandboxed command could not save, left where the stop hook will find it.

A client that starts in a worktree or a subfolder may give its agent no write access to the state folder.
Hooks run outside the sandbox.
"""

from __future__ import annotations

import os

from kbhooks.core.files import TEMPORARY_SUFFIX, read_optional, remove, write_atomic
from kbhooks.project.project import Project


def leave_receipt(project: Project, token: str, how: str, record: str) -> bool:
    """False if nowhere is writable."""
    for path in _paths(project, token):
        try:
            write_atomic(path, f"{how} {record}", mode=0o600, durable=False)
        except OSError:
            continue
        return True
    return False


def take_receipt(project: Project, token: str) -> tuple[str, str] | None:
    """How the session paid, and with which record."""
    for path in _paths(project, token):
        if text := read_optional(path, 4096):
            remove(path)
            how, _, record = text.partition(" ")
            return how, record
    return None


def _paths(project: Project, token: str) -> list[str]:
    # Named as a temporary file, which Git is told to ignore.
    name = f".paid-{token}{TEMPORARY_SUFFIX}"
    return [os.path.join(folder, name) for folder in (os.environ.get("TMPDIR") or "/tmp", project.tree)]
