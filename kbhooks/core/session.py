"""What the hooks remember about one agent session. It holds no prompt and no command."""

from __future__ import annotations

import os
import time

from kbhooks.core import fastjson
from kbhooks.core.digest import digest
from kbhooks.core.files import names_in, read_optional, remove
from kbhooks.core.system import NO_FOLLOW, OPEN_FLAGS, lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.core.project import Project

LONG_INVESTIGATION = 20
WRITES_BEFORE_ASKING_AGAIN = 5

_FOLDER = "sessions"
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
        # Start and end (0 while running) of commands whose writes could not be seen.
        self.blind_spells: list[list[float]] = []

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

    def begin_blind_spell(self) -> None:
        if not self.blind_spells or self.blind_spells[-1][1]:
            self.blind_spells.append([time.time(), 0])

    def end_blind_spell(self) -> None:
        if self.blind_spells and not self.blind_spells[-1][1]:
            self.blind_spells[-1][1] = time.time()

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


def _forget_oldest(project: Project) -> None:
    tokens = known_tokens(project)
    # The slack makes the sweep rare.
    if len(tokens) > _KEPT_SESSIONS + 50:
        for token in sorted(tokens, key=lambda token: last_active(project, token))[:-_KEPT_SESSIONS]:
            remove(os.path.join(project.local, _FOLDER, token))
