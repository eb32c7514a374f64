"""Changes to the shared checkout that no command showed, as `make generate` makes them."""

from __future__ import annotations

import os
import time
from collections import Counter

from kbhooks.core.errors import KbError
from kbhooks.core.files import stamp
from kbhooks.git.run import uncommitted
from kbhooks.guard.client_files import is_clients_own
from kbhooks.guard.policy import is_allowed
from kbhooks.project.logs import log_error
from kbhooks.project.project import SETTINGS_FOLDER, Project
from kbhooks.session.holder import held_since, other_holder
from kbhooks.session.parts import is_among, last_change
from kbhooks.session.state import Session
from kbhooks.signs.work import is_kept_by_kbhooks

_GIT_SECONDS = 2
# For the names in each of a session's lists of files.
_KEPT_CHARS = 16 * 1024
_STAMP_CHARS = 64


def note_what_was_dirty(project: Project, session: Session) -> None:
    """Remember, once, what was uncommitted before this session: `start --carry` must not move it."""
    if not session.guard.has_seen_checkout and session.is_stored and project.guard_mode != "off":
        names = _dirty(project)
        session.guard.has_seen_checkout = True
        session.guard.dirty_before = {"": ""} if names is None else _with(project, {}, names)


def gained_changes(project: Project, session: Session) -> list[str] | None:
    """Files that changed while one of this session's commands ran, each once. None if Git did not tell.

    What changed between commands is somebody else's, and is noted as such.
    """
    started, holder = time.time(), None
    if project.guard_mode == "auto" and not (holder := other_holder(project, session)):
        session.guard.checked_until = started
        return []
    if (names := _dirty(project)) is None:
        return None
    if holder:
        # Whatever is older was written while nobody minded.
        since = held_since(project)
        names = [
            name
            for name in names
            if last_change(os.path.join(project.root, name)) > since
            and not holder.guard.changed_itself(project.root, name)
        ]
    gained, others = [], []
    for name in names:
        if (
            name.startswith((project.store_folder + "/", SETTINGS_FOLDER + "/"))
            or name in session.guard.gained
        ):
            continue
        if session.guard.dirty_before.get(name) == stamp(os.path.join(project.root, name)):
            continue
        if not session.guard.changed_itself(project.root, name):
            others += [] if is_among(name, session.guard.gained) or project.guard_mode == "warn" else [name]
        elif not is_among(name, session.guard.gained) or session.guard.changed_itself(
            project.root, name, since=session.guard.checked_until
        ):
            gained.append(name)
    session.guard.checked_until = started
    session.guard.dirty_before = _with(project, session.guard.dirty_before, others)
    session.guard.gained = _with(project, session.guard.gained, gained)
    return [
        name
        for name in gained
        if not is_allowed(project, name)
        and not is_kept_by_kbhooks(os.path.join(project.root, name))
        and not is_clients_own(project, project.root, os.path.join(project.root, name))
    ]


def _with(project: Project, files: dict[str, str], names: list[str]) -> dict[str, str]:
    """These files too, within a fixed size: the fullest folders stand for their files, at worst the top."""
    everything = {*files, *names}
    sizes: Counter[str] = Counter()
    for name in everything:
        sizes[name.partition("/")[0]] += len(name) + _STAMP_CHARS
    folded, total = set(), sizes.total()
    for top, size in sizes.most_common():
        if total > _KEPT_CHARS:
            folded.add(top)
            total -= size - len(top) - _STAMP_CHARS
    if total > _KEPT_CHARS:
        return {"": ""}
    stamped = (name for name in names if name.partition("/")[0] not in folded)
    kept = files | {name: stamp(os.path.join(project.root, name)) for name in stamped}
    kept = {name: value for name, value in kept.items() if name.partition("/")[0] not in folded}
    return kept | dict.fromkeys(folded, "")


def _dirty(project: Project) -> list[str] | None:
    try:
        return list(uncommitted(project.root, timeout=_GIT_SECONDS))
    except KbError as error:
        log_error(project, "reading the shared checkout", error)
        return None
