"""A session's state on disk: its lock, and how the changes of parallel calls come together.

A call that cannot get the lock leaves its changes in a file of their own, which every reader takes in.
"""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import Any

from kbhooks.core.files import json_object, names_in, read_json, read_optional, remove, write_atomic
from kbhooks.core.system import NO_FOLLOW, OPEN_FLAGS, lock
from kbhooks.project.project import Project

State = dict[str, Any]
# By field, its value before and after.
Changes = dict[str, list[Any]]

_FOLDER = "sessions"
_LATE_FOLDER = "late"
_KEPT_SESSIONS = 200
_KEPT_LATE = 500
_LOCK_SECONDS = 0.5
_QUIET_SECONDS = 600
_STATE_BYTES = 16 * 1024 * 1024


class SessionFile:
    def __init__(self, project: Project, token: str) -> None:
        self._project = project
        self._token = token
        self._path = os.path.join(project.local, _FOLDER, token)
        self._descriptor = -1
        self._wait = _LOCK_SECONDS
        self._text = ""
        self._late: list[str] = []

    def lock(self) -> None:
        """Try for the lock, and hold it until `write`. Raises OSError if the state cannot be written."""
        path = self._project.local_path(_FOLDER, self._token)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | NO_FOLLOW | OPEN_FLAGS, 0o600)
        if lock(descriptor, self._wait):
            self._descriptor = descriptor
        else:
            os.close(descriptor)
            self._wait = 0

    def read(self, defaults: State) -> State:
        """What was saved. A field that is damaged keeps its default."""
        if self._descriptor < 0:
            self._text = read_optional(self._path, _STATE_BYTES)
        else:
            # Through this descriptor, since closing any other would give up the lock.
            size = min(os.fstat(self._descriptor).st_size, _STATE_BYTES)
            self._text = os.read(self._descriptor, size).decode("ascii", "replace")
        saved = json_object(self._text)
        state = {
            name: saved[name] if type(saved.get(name)) is type(default) else default
            for name, default in defaults.items()
        }
        self._late = _late_files(self._project, self._token)
        for path in self._late:
            try:
                state = merged(state, read_json(path))
            except (ValueError, TypeError, LookupError):
                continue
        return state

    def write(self, state: State, changes: Changes, active: float) -> None:
        """Save and unlock. The file's time stays that of the last hook call, which `active` may move on."""
        if self._descriptor < 0:
            self._leave(changes)
            return
        try:
            active = active or os.fstat(self._descriptor).st_mtime
            text = json.dumps(state)
            if text != self._text.rstrip():
                self._overwrite(text)
            for path in self._late:
                remove(path)
            # It is another user's file. The time of the last write must do.
            with suppress(OSError):
                os.utime(self._path, (active, active))
        finally:
            os.close(self._descriptor)
            self._descriptor = -1
        if not self._text:
            _forget_oldest(self._project)

    def _overwrite(self, text: str) -> None:
        """In place, since the lock is on this very file. Neither a kill nor a full disk leaves half."""
        data, size = text.ljust(len(self._text)).encode(), len(self._text)
        for start, piece in ((size, b" " * (len(data) - size)), (0, data)):
            os.lseek(self._descriptor, start, os.SEEK_SET)
            if os.write(self._descriptor, piece) < len(piece):
                raise OSError(0, "the disk is full")

    def _leave(self, changes: Changes) -> None:
        if len(self._late) >= _KEPT_LATE:
            raise TimeoutError(0, "the session's state stayed locked", self._path)
        if changes:
            path = self._project.local_path(_LATE_FOLDER, f"{self._token}.{time.time_ns()}.{os.getpid()}")
            write_atomic(path, json.dumps(changes), durable=False)


def merged(state: State, changes: Changes) -> State:
    """The state, which others may have changed meanwhile, with these changes made to it too."""
    return state | {name: _merged(state[name], *change) for name, change in changes.items()}


def _merged(theirs: Any, old: Any, new: Any) -> Any:
    if not type(theirs) is type(old) is type(new):
        raise TypeError
    if theirs == old or isinstance(new, bool | float | str):
        return new
    if isinstance(new, int):
        return max(0, theirs + new - old)
    if isinstance(new, dict):
        kept = {key: value for key, value in theirs.items() if key in new or key not in old}
        return kept | {key: value for key, value in new.items() if key not in old or old[key] != value}
    had, has, there = ({repr(item) for item in items} for items in (old, new, theirs))
    kept_items = [item for item in theirs if repr(item) in has or repr(item) not in had]
    return kept_items + [item for item in new if repr(item) not in had and repr(item) not in there]


def known_tokens(project: Project) -> list[str]:
    return names_in(os.path.join(project.local, _FOLDER))


def last_active(project: Project, token: str) -> float:
    try:
        return os.path.getmtime(os.path.join(project.local, _FOLDER, token))
    except OSError:
        return 0.0


def note_active(state_folder: str, token: str) -> None:
    os.utime(os.path.join(state_folder, _FOLDER, token))


def is_at_work(project: Project, token: str) -> bool:
    return time.time() - last_active(project, token) < _QUIET_SECONDS


def _late_files(project: Project, token: str) -> list[str]:
    folder = os.path.join(project.local, _LATE_FOLDER)
    return [os.path.join(folder, name) for name in names_in(folder) if name.startswith(token + ".")]


def _forget_oldest(project: Project) -> None:
    tokens = known_tokens(project)
    # The slack makes the sweep rare.
    if len(tokens) > _KEPT_SESSIONS + 50:
        for token in sorted(tokens, key=lambda token: last_active(project, token))[:-_KEPT_SESSIONS]:
            for path in (os.path.join(project.local, _FOLDER, token), *_late_files(project, token)):
                remove(path)
