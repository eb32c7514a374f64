"""`guard: auto`: the first session that writes in the shared checkout has it, as long as it is live."""

from __future__ import annotations

import os
from contextlib import suppress

from kbhooks.core.files import read_optional
from kbhooks.core.system import NO_FOLLOW, OPEN_FLAGS, lock
from kbhooks.project.project import Project
from kbhooks.session.state import Session, peek
from kbhooks.session.storage import is_at_work

_FILE = "holder"
_LOCK_SECONDS = 0.5
_TOKEN_BYTES = 64


def other_holder(project: Project, session: Session) -> Session | None:
    """The live session, other than this one, that has the shared checkout."""
    return _if_other(project, session, read_optional(os.path.join(project.local, _FILE)))


def held_since(project: Project) -> float:
    return os.path.getmtime(os.path.join(project.local, _FILE))


def take_checkout(project: Project, session: Session) -> bool:
    """False if another session has it. Of two that ask at once, one gets it."""
    if not session.is_stored or session.write_back.is_subagent:
        return other_holder(project, session) is None
    # Where that cannot be noted, nobody is kept out.
    with suppress(OSError):
        descriptor = os.open(
            project.local_path(_FILE), os.O_RDWR | os.O_CREAT | NO_FOLLOW | OPEN_FLAGS, 0o666
        )
        with open(descriptor, "r+b") as file:
            lock(descriptor, _LOCK_SECONDS)
            token = file.read(_TOKEN_BYTES).decode("ascii", "replace")
            if _if_other(project, session, token):
                return False
            if token.strip() != session.token:
                file.seek(0)
                file.write(session.token.ljust(_TOKEN_BYTES).encode())
    session.guard.had_checkout = True
    return True


def _if_other(project: Project, session: Session, token: str) -> Session | None:
    token = token.strip()
    # Where the runtime does not name a subagent's parent, the holder may well be that parent.
    if token == session.token or session.write_back.is_subagent or not token.isalnum():
        return None
    holder = peek(project, token) if is_at_work(project, token) else None
    return None if holder is None or holder.presence.has_ended else holder
