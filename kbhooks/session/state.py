"""What the hooks remember about one agent session."""

from __future__ import annotations

import time

from kbhooks.core.digest import checksum
from kbhooks.project.project import Project
from kbhooks.session.parts import GuardState, Part, Presence, RuleState, Shown, WriteBack, add_once
from kbhooks.session.signs import Signs
from kbhooks.session.storage import Changes, SessionFile, State, known_tokens, last_active, merged

# How long after its last hook call a session still keeps its worktree.
_LIVE_SECONDS = 24 * 3600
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
        # The runtime whose hook is running, if this is one.
        self.runtime = ""
        self._guests: dict[str, Session] = {}

        self.write_back = WriteBack()
        self.signs = Signs()
        self.shown = Shown()
        self.guard = GuardState()
        self.rules = RuleState()
        self.presence = Presence()
        self.parts = {name: part for name, part in vars(self).items() if isinstance(part, Part)}
        self._defaults = self._saved = self.state()

    @property
    def token(self) -> str:
        return self._token

    @property
    def is_stored(self) -> bool:
        """False where the state folder cannot be written, so that nothing will be remembered."""
        return self._is_stored

    def seen_in(self, project: Project, subagent: str) -> None:
        """A hook of this session is running, with the agent in the project's `tree`."""
        self._active, self.presence.has_ended = time.time(), False
        self.presence.runtime = self.runtime or self.presence.runtime
        self.presence.stands_in.pop(subagent, None)
        if project.tree != project.root:
            self.presence.stands_in[subagent] = project.tree

    def within(self, repository: Project) -> Session:
        """Its namesake in another repository's state, which is saved along with it."""
        if repository.local == self._project.local:
            return self
        if repository.local not in self._guests:
            is_kept = self._file is not None
            guest = (
                Session(repository, self._token, best_effort=True)
                if is_kept
                else peek(repository, self._token)
            )
            with guest:
                guest._active, guest.presence.has_ended = time.time(), False
                guest.write_back.is_subagent = self.write_back.is_subagent
            self._guests[repository.local] = guest
        return self._guests[repository.local]

    def owes(self) -> bool:
        mode, debt = self._project.write_back_mode, self.write_back
        for_changes = mode != "auto" and debt.writes > 0 and not debt.has_stopped
        return mode != "off" and not debt.is_subagent and (for_changes or self.signs.are_worth_a_turn())

    def settle(self, *, paid: bool, record: str = "") -> None:
        """The write-back was made or asked for, which covers what came before. `record` is a file."""
        self.write_back.settle(paid=paid)
        self.signs.settle(recorded=bool(record))
        if record:
            self.write_back.wrote_record(record)

    def is_news(self, shown: list[str], key: str) -> bool:
        """Add the key to one of the lists of `shown`. Of parallel calls, only one is told that it is new."""
        if key in shown:
            return False
        with self:
            return add_once(shown, key)

    def save(self) -> None:
        for guest in self._guests.values():
            guest.save()
        if self._changes(self.state()):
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
            state = self.state()
            try:
                self._file.write(state, self._changes(state), self._active)
            except OSError as error:
                self._fail(error)
            else:
                self._saved, self._is_stored = state, True

    def _fail(self, error: OSError) -> None:
        if not self._best_effort:
            raise error
        from kbhooks.project.logs import log_error

        log_error(self._project, "saving the session", error)
        self._file, self._is_stored = None, False

    def _read(self, file: SessionFile) -> None:
        changes = self._changes(self.state())
        self._saved = file.read(self._defaults)
        for name, value in _bounded(merged(self._saved, changes)).items():
            part, _, field = name.partition(".")
            fields = vars(self.parts[part])
            # In place, for whoever holds the list.
            if isinstance(value, list):
                fields[field][:] = value
            else:
                fields[field] = value

    def state(self) -> State:
        return _bounded(
            {
                f"{name}.{field}": value
                for name, part in self.parts.items()
                for field, value in vars(part).items()
            }
        )

    def _changes(self, state: State) -> Changes:
        return {name: [self._saved[name], now] for name, now in state.items() if now != self._saved[name]}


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


def token_of(session_id: str) -> str:
    """The short name by which messages and commands refer to a session."""
    return checksum(session_id)[:10]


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
