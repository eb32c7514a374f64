"""What the hooks remember about one agent session. It holds no prompt and no command."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING

from kbhooks.core.digest import digest
from kbhooks.core.files import folders_up
from kbhooks.core.session_file import SessionFile, known_tokens, last_active, merged

if TYPE_CHECKING:
    from typing import Any

    from kbhooks.core.project import Project
    from kbhooks.core.session_file import Changes, State

LONG_INVESTIGATION = 20
WRITES_BEFORE_ASKING_AGAIN = 5

# In place of a spell's path, for a call whose writes could not be seen.
UNSEEN = "*"

# How long after its last hook call a session still keeps its worktree.
_LIVE_SECONDS = 24 * 3600
_KEPT_SPELLS = 200
_KEPT_TREES = 16
# File times come from a clock that runs a tick behind.
_CLOCK_SLACK = 0.01
_KEPT_ITEMS = 2000


class Session:
    """A `with` block takes in what parallel calls have saved, locks it, and saves it at the end.

    Keep such a block short. What is changed outside one is saved with the next, beside the others' changes.
    """

    def __init__(self, project: Project, token: str, *, best_effort: bool = False) -> None:
        """Without `best_effort`, a `with` block raises OSError where the state cannot be saved."""
        self._project = project
        self._token = token
        self._best_effort = best_effort
        self._file: SessionFile | None = SessionFile(project, token)
        self._is_stored = False
        self._depth = 0
        # When a hook of this session last ran, if this is one.
        self._active = 0.0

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
        # all of them, those not linted yet, and with their stamps before, those written without a command.
        self.records: list[str] = []
        self.unlinted: list[str] = []
        self.by_hand: dict[str, str] = {}
        # Records that cite a file which this session edited, each with the tree of that edit.
        # The tree is empty once the record is known to be stale.
        self.citing: dict[str, str] = {}
        self.edited_cited_file = False
        # What the stop hook has said already.
        self.reported: list[str] = []

        self.guard_lifted = False
        # The shared checkout's uncommitted files that are not this session's, with their stamps, and those
        # that it was told of having changed. In both, a folder stands for all that it holds.
        self.has_seen_checkout = False
        self.dirty_before: dict[str, str] = {}
        self.gained: dict[str, str] = {}
        # Each call that may have written into the shared checkout: its start, its end (0 while it runs),
        # the path that it named, and the name of the call.
        self.spells: dict[str, list[Any]] = {}
        # Up to when the stop hook has looked for unseen writes.
        self.checked_until = 0.0

        # The worktree that the agent ("") and each subagent stands in, and those that they have worked in.
        # Both are empty once the session has ended.
        self.stands_in: dict[str, str] = {}
        self.worked_in: list[str] = []

        # Triggered rules: the steps that were taken, and the records whose `after` is due at the stop.
        self.steps: list[str] = []
        self.awaiting: list[str] = []

        self._defaults = self._saved = self._state()

    @property
    def token(self) -> str:
        return self._token

    @property
    def is_stored(self) -> bool:
        """False where the state folder cannot be written, so that nothing will be remembered."""
        return self._is_stored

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

    def begin_spell(self, path: str, call: str = "") -> str:
        """Returns the spell's key. A named call ends by itself, so it shares its spell with no other."""
        for key, spell in () if call else self.spells.items():
            if spell[1:] == [0, path, ""]:
                return key
        if len(self.spells) >= _KEPT_SPELLS:
            self._join_spells()
        key = os.urandom(4).hex()
        self.spells[key] = [time.time(), 0, path, call]
        return key

    def end_spells(self) -> None:
        self.spells = {
            key: [start, end or time.time(), *rest] for key, (start, end, *rest) in self.spells.items()
        }

    def end_call(self, call: str) -> None:
        """Of several calls that are alike, the first is taken to end first. One may outlast a stop."""
        own = {key: spell for key, spell in self.spells.items() if spell[3] == call}
        running = [spell[0] for spell in own.values() if not spell[1]]
        for key, (start, _, path, _) in own.items():
            if start == (min(running) if running else max(spell[0] for spell in own.values())):
                self.spells[key] = [start, time.time(), path, call]

    def has_unseen_writes(self) -> bool:
        return any(
            path == UNSEEN and not 0 < end <= self.checked_until for _, end, path, _ in self.spells.values()
        )

    def _join_spells(self) -> None:
        """Make room, and still watch what has not been checked: two spells become one."""
        ended = [key for key, (_, end, *_) in self.spells.items() if end] or list(self.spells)
        start, end, path, _ = self.spells.pop(ended[0])
        later = next((key for key in ended[1:] if self.spells[key][2] == path), None)
        if later and not 0 < end <= self.checked_until:
            self.spells[later] = [start, max(end, self.spells[later][1]), *self.spells[later][2:]]

    def changed_itself(self, name: str, since: float = 0) -> bool:
        """Whether a file of the shared checkout last changed during a call that could have written it."""
        # For a deleted file, that is when its nearest folder changed.
        places = folders_up(os.path.join(self._project.root, name))
        changed = next(os.lstat(place).st_ctime for place in places if os.path.lexists(place))
        return changed > since and any(
            start - _CLOCK_SLACK <= changed <= (end or changed)
            for start, end, path, _ in self.spells.values()
            if path in (".", UNSEEN) or f"{name}/".startswith(f"{path}/")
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
        if key in self.shown:
            return False
        with self:
            return add_once(self.shown, key)

    def save(self) -> None:
        if self._changes():
            with self:
                pass

    def stop_saving(self) -> None:
        self._file = None

    def __enter__(self) -> Session:
        if self._file and not self._depth:
            try:
                self._file.lock()
            except OSError as error:
                self._read(self._file)
                self._fail(error)
            else:
                self._read(self._file)
        self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._file and not self._depth:
            try:
                self._file.write(self._state(), self._changes(), self._active)
            except OSError as error:
                self._fail(error)
            else:
                self._saved, self._is_stored = self._state(), True

    def _fail(self, error: OSError) -> None:
        if not self._best_effort:
            raise error
        from kbhooks.core.journal import log_error

        log_error(self._project, "saving the session", error)
        self._file, self._is_stored = None, False

    def _read(self, file: SessionFile) -> None:
        changes = self._changes()
        self._saved = file.read(self._defaults)
        vars(self).update(_bounded(merged(self._saved, changes)))

    def fields(self) -> State:
        """All that is saved, by name."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _state(self) -> State:
        return _bounded(self.fields())

    def _changes(self) -> Changes:
        return {
            name: [self._saved[name], now] for name, now in self._state().items() if now != self._saved[name]
        }


def _bounded(state: State) -> State:
    """A copy, with only the latest items of each field."""
    return {
        name: value[-_KEPT_ITEMS:]
        if isinstance(value, list)
        else dict(list(value.items())[-_KEPT_ITEMS:])
        if isinstance(value, dict)
        else value
        for name, value in state.items()
    }


def add_once(items: list[str], item: str) -> bool:
    """Append the item unless it is there. True if it was new."""
    if item in items:
        return False
    items.append(item)
    return True


def is_among(name: str, files: dict[str, str]) -> bool:
    """Whether the file is listed, or a folder that holds it. "" is the top."""
    return any(place in files for place in folders_up(name))


def token_of(session_id: str) -> str:
    """The short name by which messages and commands refer to a session."""
    return digest(session_id, 10)


def peek(project: Project, token: str) -> Session:
    """A session as it was last saved, to read only."""
    session = Session(project, token)
    session._read(SessionFile(project, token))
    session.stop_saving()
    return session


def live_sessions(project: Project, besides: str | None) -> list[Session]:
    """The other sessions that have not been quiet for a day. One that has ended stands nowhere."""
    since = time.time() - _LIVE_SECONDS
    tokens = (token for token in known_tokens(project) if token != besides)
    return [peek(project, token) for token in tokens if last_active(project, token) > since]
