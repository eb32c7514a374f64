"""Which session is running a kbhooks command. It is never guessed."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from kbhooks.core import journal
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError, is_denied
from kbhooks.core.files import names_in, remove, write_atomic
from kbhooks.core.receipts import leave_receipt
from kbhooks.core.session import Session, token_of
from kbhooks.core.session_file import known_tokens
from kbhooks.runtimes.agents import session_ids

if TYPE_CHECKING:
    from kbhooks.core.project import Project

_FOLDER = "sightings"
# Long enough for a human to answer a permission prompt between the hook and the command.
_FRESH_SECONDS = 600


def note_sighting(project: Project, token: str, arguments: list[str]) -> None:
    """The write hook saw this session about to run kbhooks with these arguments.

    Give only the leading arguments where a later one is not known until the shell expands it.
    """
    _fresh_sightings(project)
    name = f"{_digest(arguments)}.{len(arguments)}.{token}"
    write_atomic(project.local_path(_FOLDER, name), "", durable=False)


def calling_session(project: Project, given: str | None, arguments: list[str]) -> str | None:
    """The caller's token: from --session, else from the write hook's sighting, else from the environment."""
    known = known_tokens(project)
    seen = _sightings_of(project, arguments)
    named = [token_of(session_id) for session_id in session_ids()]
    if given:
        candidates = [token for token in (given, token_of(given)) if token in known]
        if not candidates:
            raise KbError(
                f"no session {given} is known here", "copy the token from the hook's message, or leave it out"
            )
    elif seen:
        # Two sessions may type the same command at once; then only the environment tells them apart.
        candidates = [token for token in named if token in seen] or list(seen)
    else:
        candidates = [token for token in named if token in known] or named
    if len(candidates) != 1:
        return None
    if candidates[0] in seen:
        remove(os.path.join(project.local, _FOLDER, seen[candidates[0]]))
    return candidates[0]


def pay(
    project: Project, token: str | None, how: str, *, record: str = "", path: str = "", reason: str = ""
) -> None:
    """Settle a session's write-back after `add`, `correct`, `reuse` or `skip` succeeded, and log it.

    `path` is the record's file if one was written. Raises OSError if the state cannot be saved.
    """
    if token:
        try:
            with Session(project, token) as session:
                session.settle(paid=True)
                if path:
                    session.wrote_record(path)
        except OSError as error:
            if not (is_denied(error) and leave_receipt(project, token, how, record)):
                raise
    details = {"session": token, "id": record, "reason": reason}
    journal.log_usage(project, how, **{name: value for name, value in details.items() if value})


def _sightings_of(project: Project, arguments: list[str]) -> dict[str, str]:
    """The file of each session that was seen with these arguments. Only the fullest match counts."""
    matching = [
        (int(count), token, name)
        for name, (key, count, token) in _fresh_sightings(project).items()
        if key == _digest(arguments[: int(count)])
    ]
    return {token: name for count, token, name in matching if count == max(matching)[0]}


def _digest(arguments: list[str]) -> str:
    return digest("\0".join(arguments))


def _fresh_sightings(project: Project) -> dict[str, list[str]]:
    fresh = {}
    for name in names_in(os.path.join(project.local, _FOLDER)):
        path, parts = os.path.join(project.local, _FOLDER, name), name.split(".")
        try:
            if time.time() - os.lstat(path).st_mtime > _FRESH_SECONDS:
                remove(path)
            elif len(parts) == 3 and parts[1].isdecimal():
                fresh[name] = parts
        except OSError:
            continue
    return fresh
