"""Changes to the shared checkout that no command showed, as `make generate` makes them."""

from __future__ import annotations

import os

from kbhooks.core.errors import KbError
from kbhooks.core.files import stamp
from kbhooks.core.git import uncommitted
from kbhooks.core.globs import matches_path
from kbhooks.core.journal import log_error
from kbhooks.core.project import SETTINGS_FOLDER, STORE_FOLDER, Project
from kbhooks.core.session import Session, add_once

_GIT_SECONDS = 2


def note_what_was_dirty(project: Project, session: Session) -> None:
    """Remember, once, what was uncommitted before this session: `start --carry` must not move it."""
    if session.dirty_before is None and session.is_stored and project.guard_mode != "off":
        session.dirty_before = _dirty(project)


def gained_changes(project: Project, session: Session) -> list[str]:
    """Files that changed while one of this session's commands ran. Each is given once.

    What changed between commands is somebody else's, and is noted as such.
    """
    session.has_unseen_writes = False
    before, gained = session.dirty_before or {}, []
    for name, now in (_dirty(project) or {}).items():
        if before.get(name) == now or name.startswith((STORE_FOLDER + "/", SETTINGS_FOLDER + "/")):
            continue
        if session.changed_itself(name):
            gained += [name] if add_once(session.reported, f"gained:{name}") else []
        elif f"gained:{name}" not in session.reported and project.guard_mode != "warn":
            before[name] = now
    return [
        name for name in gained if not any(matches_path(free, name) for free in project.config.guard_allow)
    ]


def _dirty(project: Project) -> dict[str, str] | None:
    try:
        names = uncommitted(project.root, timeout=_GIT_SECONDS)
    except KbError as error:
        log_error(project, "reading the shared checkout", error)
        return None
    return {name: stamp(os.path.join(project.root, name)) for name in names}
