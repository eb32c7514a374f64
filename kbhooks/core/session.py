"""What the hooks remember about one agent session. It holds no prompt and no command."""

from __future__ import annotations

import os
import time

from kbhooks.core import fastjson
from kbhooks.core.checkouts import folders_up
from kbhooks.core.digest import digest
from kbhooks.core.files import names_in, read_optional, remove
from kbhooks.core.system import NO_FOLLOW, OPEN_FLAGS, lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from kbhooks.core.project import Project

LONG_INVESTIGATION = 20
WRITES_BEFORE_ASKING_AGAIN = 5

_FOLDER = "sessions"
# How long after its last hook call a session still keeps its worktree.
_LIVE_SECONDS = 24 * 3600
_KEPT_SPELLS = 200
_KEPT_TREES = 16
# File times come from a clock that runs a tick behind.
_CLOCK_SLACK = 0.01
_KEPT_SESSIONS = 200
_KEPT_ITEMS = 2000
_LOCK_SECONDS = 1.5


class Session:
    """Use it in a `with` block to change it: that locks it, and saves it at the end."""

    def __init__(self, project: Project, token: str) -> None:
        self._project = project
        self._token = token
        self._descriptor = -1
        self._saved = ""
        # The file's time is that of the session's last hook call, whoever else changes the file.
        self._active = 0.0

        self.started = time.time()
        # Everything that was put before a model and should not be repeated, until the context is lost.
        self.shown: list[str] = []
        self.context_mark = ""
        # Text that waits for an event at which the runtime can deliver it.
        self.pending: list[str] = []
        # Payloads lately handled, each with the installation that handled it.
        self.handled: dict[str, str] = {}
        # Ids that match the task of a subagent that is about to start.
        self.handover: list[list[str]] = []

        # The write-back. Both counts start again when it is asked for or paid.
        self.calls = 0
        self.writes = 0
        self.settled = False
        self.unpaid = False
        self.debt_announced = False
        # A subagent whose parent the runtime does not name. It has no user to answer to, and owes nothing.
        self.is_subagent = False
        # Records that this session wrote, by absolute path, until the stop hook has looked at them:
        # all of them, those not linted yet, and those written without a kbhooks command.
        self.records: list[str] = []
        self.unlinted: list[str] = []
        self.by_hand: list[str] = []
        # Records that cite a file which this session edited, each with the tree of that edit.
        # The tree is empty once the record is known to be stale.
        self.citing: dict[str, str] = {}
        self.edited_cited_file = False
        # What the stop hook has said already.
        self.reported: list[str] = []

        self.guard_lifted = False
        # The shared checkout's uncommitted files and their stamps before this session touched it.
        self.dirty_before: dict[str, str] | None = None
        # Each call that may have written into the shared checkout: its start, its end (0 while it runs),
        # and the path that it named; "." if its writes could not be seen.
        self.spells: list[list[Any]] = []
        self.has_unseen_writes = False

        # The worktree that the agent ("") and each subagent stands in, and those that they have worked in.
        # Both are empty once the session has ended.
        self.stands_in: dict[str, str] = {}
        self.worked_in: list[str] = []

        # Triggered rules: the steps that were taken, and the records whose `after` is due at the stop.
        self.steps: list[str] = []
        self.awaiting: list[str] = []

    @property
    def token(self) -> str:
        return self._token

    @property
    def is_stored(self) -> bool:
        """False where the state folder cannot be written, so that nothing will be remembered."""
        return self._descriptor >= 0

    def owes(self) -> bool:
        if self.is_subagent:
            return False
        if self.settled:
            return self.writes >= WRITES_BEFORE_ASKING_AGAIN
        return self.writes > 0 or self.calls >= LONG_INVESTIGATION

    def settle(self, *, paid: bool) -> None:
        """The write-back was made, or asked for."""
        self.calls = self.writes = 0
        self.settled, self.unpaid, self.debt_announced = True, not paid, False

    def wrote_record(self, path: str) -> None:
        add_once(self.records, path)
        add_once(self.unlinted, path)

    def begin_spell(self, path: str) -> None:
        if [0, path] not in (spell[1:] for spell in self.spells):
            self.spells = [*self.spells, [time.time(), 0, path]][-_KEPT_SPELLS:]

    def end_spells(self) -> None:
        for spell in self.spells:
            spell[1] = spell[1] or time.time()

    def changed_itself(self, name: str) -> bool:
        """Whether a file of the shared checkout last changed during a call that could have written it."""
        # For a deleted file, that is when its nearest folder changed.
        places = folders_up(os.path.join(self._project.root, name))
        changed = next(os.lstat(place).st_ctime for place in places if os.path.lexists(place))
        return any(
            start - _CLOCK_SLACK <= changed <= (end or changed)
            for start, end, path in self.spells
            if path == "." or f"{name}/".startswith(f"{path}/")
        )

    def seen_in(self, project: Project, subagent: str) -> None:
        """A hook of this session is running, with the agent in the project's `tree`."""
        self._active = time.time()
        self.stands_in.pop(subagent, None)
        if project.tree != project.root:
            self.stands_in[subagent] = project.tree

    def work_in(self, tree: str) -> None:
        if add_once(self.worked_in, tree):
            del self.worked_in[:-_KEPT_TREES]

    def end(self) -> None:
        self.stands_in, self.worked_in = {}, []

    def is_news(self, key: str) -> bool:
        """True the first time that it is asked about `key` in this context."""
        return add_once(self.shown, key)

    def __enter__(self) -> Session:
        """Raises OSError if the state cannot be written or stays locked."""
        path = self._project.local_path(_FOLDER, self._token)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | NO_FOLLOW | OPEN_FLAGS, 0o666)
        if not lock(descriptor, _LOCK_SECONDS):
            os.close(descriptor)
            raise TimeoutError(0, "the session's state stayed locked", path)
        self._descriptor = descriptor
        self._saved = os.read(descriptor, 16 * 1024 * 1024).decode("ascii", "replace")
        self._active = os.fstat(descriptor).st_mtime
        self._restore(self._saved)
        if not self._saved:
            _forget_oldest(self._project)
        return self

    def __exit__(self, *_: object) -> None:
        state = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        state = {
            name: value[-_KEPT_ITEMS:] if type(value) is list else value for name, value in state.items()
        }
        text = fastjson.dumps(state)
        try:
            if text != self._saved.rstrip():
                # One write in place, padded over the old text: the lock is on this very file, and a
                # kill cannot come between a write and a truncation.
                os.lseek(self._descriptor, 0, os.SEEK_SET)
                data = text.ljust(len(self._saved)).encode()
                if os.write(self._descriptor, data) < len(data):
                    raise OSError(0, "the disk is full")
            try:
                os.utime(os.path.join(self._project.local, _FOLDER, self._token), (self._active,) * 2)
            except OSError:
                pass  # It is another user's file. The time of the last write must do.
        finally:
            os.close(self._descriptor)
            self._descriptor = -1

    def _restore(self, text: str) -> None:
        try:
            state = fastjson.loads(text)
        except ValueError:
            return
        defaults = vars(self)
        for name, value in state.items() if isinstance(state, dict) else ():
            if name in defaults and not name.startswith("_"):
                expected = dict if defaults[name] is None else type(defaults[name])
                if type(value) is expected:
                    defaults[name] = value


def add_once(items: list[str], item: str) -> bool:
    """Append the item unless it is there. True if it was new."""
    if item in items:
        return False
    items.append(item)
    return True


def token_of(session_id: str) -> str:
    """The short name by which messages and commands refer to a session."""
    return digest(session_id, 10)


def known_tokens(project: Project) -> list[str]:
    return names_in(os.path.join(project.local, _FOLDER))


def last_active(project: Project, token: str) -> float:
    try:
        return os.path.getmtime(os.path.join(project.local, _FOLDER, token))
    except OSError:
        return 0.0


def peek(project: Project, token: str) -> Session:
    """A session as it was last saved, to read only."""
    session = Session(project, token)
    session._restore(read_optional(os.path.join(project.local, _FOLDER, token)))
    return session


def live_sessions(project: Project, besides: str | None) -> list[Session]:
    """The other sessions that have not been quiet for a day. One that has ended stands nowhere."""
    since = time.time() - _LIVE_SECONDS
    tokens = (token for token in known_tokens(project) if token != besides)
    return [peek(project, token) for token in tokens if last_active(project, token) > since]


def _forget_oldest(project: Project) -> None:
    tokens = known_tokens(project)
    # The slack makes the sweep rare.
    if len(tokens) > _KEPT_SESSIONS + 50:
        for token in sorted(tokens, key=lambda token: last_active(project, token))[:-_KEPT_SESSIONS]:
            remove(os.path.join(project.local, _FOLDER, token))
