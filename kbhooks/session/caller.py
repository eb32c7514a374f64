"""Which session is running a kbhooks command. It is never guessed."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError, is_denied
from kbhooks.core.files import names_in, remove, write_atomic
from kbhooks.project import logs
from kbhooks.project.project import Project
from kbhooks.runtimes.agents import marked_runtime, session_ids
from kbhooks.session.homes import around, homes_of
from kbhooks.session.receipts import leave_receipt
from kbhooks.session.state import Session, peek, token_of

_FOLDER = "commands"
# Long enough for a human to answer a permission prompt between the hook and the command.
_FRESH_SECONDS = 600


def note_command(project: Project, token: str, arguments: list[str]) -> None:
    """The write hook saw this session about to run kbhooks with these arguments.

    Give only the leading arguments where a later one is not known until the shell expands it.
    """
    name = f"{_digest(arguments)}.{len(arguments)}.{token}"
    # The command may run anywhere in the family, and looks only outwards.
    for one in around(project):
        if not one.lender:
            _lately_seen(one)
            write_atomic(one.local_path(_FOLDER, name), "", durable=False)


def calling_session(project: Project, given: str | None, arguments: list[str]) -> str | None:
    """The caller's token: from --session, else from what the write hook saw, else from the environment."""
    seen = _seen_running(project, arguments)
    named = [token_of(session_id) for session_id in session_ids()]
    if given:
        candidates = [token for token in (given, token_of(given)) if homes_of(project, token)]
        if not candidates:
            raise KbError(
                f"no session {given} is known here", "copy the token from the hook's message, or leave it out"
            )
    elif seen:
        # Two sessions may type the same command at once; then only the environment tells them apart.
        candidates = [token for token in named if token in seen] or list(seen)
    else:
        candidates = [token for token in named if homes_of(project, token)] or named
    if len(candidates) != 1:
        return None
    if candidates[0] in seen:
        for path in seen[candidates[0]]:
            remove(path)
    return candidates[0]


class Caller(NamedTuple):
    """Who runs an action. The action pays the write-back, so the CLI and the MCP server cannot differ."""

    project: Project
    # The session; None for a human, or where it cannot be told.
    token: str | None
    warn: Callable[[str], None]

    def runtime(self) -> str:
        """The agent's; "" for a human, or where it cannot be told."""
        token = self.token or ""
        known = (peek(home, token).presence.runtime for home in homes_of(self.project, token))
        return next(filter(None, known), "") or marked_runtime()

    def pay(self, how: str, record: str = "", *, saved: str = "", reason: str = "") -> None:
        """Settle the write-back, and log it. `saved` is the record's file, if one was written.

        Raises OSError if that cannot be noted, unless a record was saved: then the work is done.
        """
        try:
            self._settle(how, record, saved)
        except OSError as error:
            if not saved:
                raise
            self.warn(
                f"the record is saved, but the write-back could not be noted: {error.strerror or error}"
            )
        details = {"session": self.token, "id": record, "reason": reason}
        logs.log_usage(self.project, how, **{name: value for name, value in details.items() if value})

    def _settle(self, how: str, record: str, saved: str) -> None:
        if self.token is None:
            return
        for home in homes_of(self.project, self.token) or [self.project]:
            try:
                with Session(home, self.token) as session:
                    session.settle(paid=True, record=saved)
            except OSError as error:
                if not (is_denied(error) and leave_receipt(home, self.token, how, record, saved)):
                    raise


def _seen_running(project: Project, arguments: list[str]) -> dict[str, list[str]]:
    """The files of each session that was seen with these arguments. Only the fullest match counts."""
    matching = [
        (int(count), token, name)
        for one in around(project)
        for name, (key, count, token) in _lately_seen(one).items()
        if key == _digest(arguments[: int(count)])
    ]
    return {
        token: [
            os.path.join(one.local, _FOLDER, name)
            for home in (project, *homes_of(project, token))
            for one in around(home)
        ]
        for count, token, name in matching
        if count == max(matching)[0]
    }


def _digest(arguments: list[str]) -> str:
    return digest("\0".join(arguments))


def _lately_seen(project: Project) -> dict[str, list[str]]:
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
