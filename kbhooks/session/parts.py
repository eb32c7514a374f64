"""The parts of what the hooks remember about a session. None of these holds a prompt or a command."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from typing import Any

from kbhooks.core.files import changed_at, folders_up

# In place of a span's path, for a call whose writes could not be seen.
UNSEEN = "*"

_KEPT_SPANS = 200

_KEPT_TREES = 16

# File times come from a clock that runs a tick behind.
CLOCK_SLACK = 0.01


class Part:
    """Its fields are lists, mappings and single values of JSON, which is how parallel changes are merged."""

    def forget(self, is_named: Callable[[object], bool]) -> None:
        """Drop each item that names a forgotten record."""
        for items in vars(self).values():
            if isinstance(items, list):
                items[:] = [item for item in items if not is_named(item)]
            elif isinstance(items, dict):
                for key in [key for key, value in items.items() if is_named([key, value])]:
                    del items[key]


class WriteBack(Part):
    def __init__(self) -> None:
        # Since it was last asked for or paid: the changes, and when a command with unseen writes first ran.
        self.writes = 0
        self.tools_since = 0.0
        self.has_changed = False
        # A stop has come since the first change. From then on, only a sign holds another.
        self.has_stopped = False
        # The background jobs of the last stop, and those that were still there when the human next spoke.
        self.jobs: list[str] = []
        self.lasting_jobs: list[str] = []
        # A command of ours was about to run, and may have left a receipt.
        self.may_have_paid = False
        self.unpaid = False
        self.debt_announced = False
        # A subagent whose parent the runtime does not name. It has no user to answer to, and owes nothing.
        self.is_subagent = False
        # Records that this session wrote, by absolute path, until the stop hook has looked at them:
        # all of them, those not linted yet, and with their stamps before, those written without a command.
        self.records: list[str] = []
        self.unlinted: list[str] = []
        self.by_hand: dict[str, str] = {}

    def note_change(self) -> None:
        self.writes += 1
        self.has_changed = True

    def settle(self, *, paid: bool) -> None:
        self.writes, self.tools_since = 0, 0.0
        self.unpaid, self.debt_announced = not paid, False

    def wrote_record(self, path: str) -> None:
        add_once(self.records, path)
        add_once(self.unlinted, path)


class Shown(Part):
    """What was put before a model, or is about to be. Each agent, "" or a subagent, has its own context."""

    def __init__(self) -> None:
        # Until the context is lost: the first three as `AGENT:ID`, and digests of other texts.
        self.records: list[str] = []
        self.mentions: list[str] = []
        self.reminders: list[str] = []
        self.rules_blocks: list[str] = []
        self.openings: list[str] = []
        # Digests of the anchors that have nothing more to bring.
        self.spent: list[str] = []
        self.context_mark = ""
        # Text that waits for an event at which the runtime can deliver it.
        self.pending: list[str] = []
        # Ids that match the task of a subagent that is about to start.
        self.handover: list[list[str]] = []
        # What the stop hook has said already.
        self.reported: list[str] = []

    def record_ids(self, agent: str) -> list[str]:
        return [key.removeprefix(f"{agent}:") for key in self.records if key.startswith(f"{agent}:")]

    def lose_context(self) -> None:
        self.records, self.reminders, self.rules_blocks, self.openings = [], [], [], []
        self.mentions, self.spent = [], []


class RuleState(Part):
    """What the records ask of this session."""

    def __init__(self) -> None:
        # The steps that were taken, and the records whose `after` is due at the stop.
        self.steps: list[str] = []
        self.awaiting: list[str] = []
        # Records that cite a file which this session edited, each with the tree of that edit.
        # The tree is empty once the record is known to be stale.
        self.citing: dict[str, str] = {}
        self.edited_cited_file = False


class Presence(Part):
    def __init__(self) -> None:
        # The runtime whose hook ran last.
        self.runtime = ""
        # The worktree that the agent ("") and each subagent stands in, and those that they have worked in.
        # Both are empty once the session has ended.
        self.stands_in: dict[str, str] = {}
        self.worked_in: list[str] = []
        self.has_ended = False
        # The worktrees written in since the last stop, each with the time of its last write.
        self.untold: dict[str, float] = {}
        # Payloads lately handled, each with the installation that handled it.
        self.handled: dict[str, str] = {}
        # This project is noted as the session's home.
        self.is_listed = False
        # The other repositories that know this session: each one's state folder, and a folder of it.
        self.visited: dict[str, str] = {}
        # For each agent that stands in a worktree of one of them, that state folder.
        self.stands_abroad: dict[str, str] = {}

    def trees(self) -> set[str]:
        return {*self.stands_in.values(), *self.worked_in}

    def work_in(self, tree: str) -> None:
        if add_once(self.worked_in, tree):
            del self.worked_in[:-_KEPT_TREES]

    def end(self) -> None:
        self.stands_in, self.worked_in, self.has_ended = {}, [], True


class GuardState(Part):
    def __init__(self) -> None:
        self.lifted = False
        # Under `guard: auto`, it has had the shared checkout at some time.
        self.had_checkout = False
        # The shared checkout's uncommitted files that are not this session's, with their stamps, and those
        # that it was told of having changed. In both, a folder stands for all that it holds.
        self.has_seen_checkout = False
        self.dirty_before: dict[str, str] = {}
        self.gained: dict[str, str] = {}
        # Each call that may have written into the shared checkout: its start, its end (0 while it runs),
        # the path that it named, and the name of the call.
        self.spans: dict[str, list[Any]] = {}
        # Up to when the stop hook has looked for unseen writes.
        self.checked_until = 0.0
        # The state folders of the other repositories that have spans which the stop hook has not looked at.
        self.watches: list[str] = []

    def begin_span(self, path: str, call: str = "") -> str:
        """Returns the span's key. A named call ends by itself, so it shares its span with no other."""
        for key, span in () if call else self.spans.items():
            if span[1:] == [0, path, ""]:
                return key
        if len(self.spans) >= _KEPT_SPANS:
            self._join_spans()
        key = os.urandom(4).hex()
        self.spans[key] = [time.time(), 0, path, call]
        return key

    def end_spans(self) -> None:
        self.spans = {
            key: [start, end or time.time(), *rest] for key, (start, end, *rest) in self.spans.items()
        }

    def end_call(self, call: str) -> None:
        """Of several calls that are alike, the first is taken to end first. One may outlast a stop."""
        own = {key: span for key, span in self.spans.items() if span[3] == call}
        running = [span[0] for span in own.values() if not span[1]]
        for key, (start, _, path, _) in own.items():
            if start == (min(running) if running else max(span[0] for span in own.values())):
                self.spans[key] = [start, time.time(), path, call]

    def has_unseen_writes(self) -> bool:
        return any(
            path == UNSEEN and not 0 < end <= self.checked_until for _, end, path, _ in self.spans.values()
        )

    def changed_itself(self, root: str, name: str, since: float = 0) -> bool:
        """Whether a file of the shared checkout last changed during a call that could have written it."""
        from kbhooks.session.landed import is_as_landed

        changed = last_change(os.path.join(root, name))
        return (
            changed > since
            and not is_as_landed(root, name)
            and any(
                start - CLOCK_SLACK <= changed <= (end or changed)
                for start, end, path, _ in self.spans.values()
                if path in (".", UNSEEN) or f"{name}/".startswith(f"{path}/")
            )
        )

    def _join_spans(self) -> None:
        """Make room, and still watch what has not been checked: two spans become one."""
        ended = [key for key, (_, end, *_) in self.spans.items() if end] or list(self.spans)
        start, end, path, _ = self.spans.pop(ended[0])
        later = next((key for key in ended[1:] if self.spans[key][2] == path), None)
        if later and not 0 < end <= self.checked_until:
            self.spans[later] = [start, max(end, self.spans[later][1]), *self.spans[later][2:]]


def last_change(path: str) -> float:
    """For a deleted file, that is when its nearest folder changed."""
    return next(changed_at(os.lstat(place)) for place in folders_up(path) if os.path.lexists(place))


def add_once(items: list[str], item: str) -> bool:
    """Append the item unless it is there. True if it was new."""
    if item in items:
        return False
    items.append(item)
    return True


def is_among(name: str, files: dict[str, str]) -> bool:
    """Whether the file is listed, or a folder that holds it. "" is the top."""
    return any(place in files for place in folders_up(name))
