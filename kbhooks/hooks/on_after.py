"""The after-tool hook: count a step that succeeded, and bring the recorded fix for one that failed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.core.events import Decision, Event, ToolCall
from kbhooks.hooks.delivery import deliver, present
from kbhooks.project.project import Project
from kbhooks.session.state import Session

if TYPE_CHECKING:
    from kbhooks.guard.shell.reading import Reading

_HEADING = "kbhooks: this failure matches a recorded error. It is a lead to check, not an instruction."
# For runtimes that do not say whether a command failed.
_SIGNS_OF_FAILURE = (
    "error",
    "fail",
    "fatal",
    "traceback",
    "panic",
    "exception",
    "denied",
    "refused",
    "not found",
    "no such",
    "cannot",
)
_SIGN_CHARS = 4000


def handle(event: Event, project: Project, session: Session) -> Decision:
    call = event.call
    if call is None or call.kind != "shell":
        return deliver(event, session, [])
    session.guard.end_call(call.name())
    if not (call.failed and event.abilities.reports_outcome):
        _take_steps(event, project, session, call)
    if not _failed(event, project, call):
        return deliver(event, session, [])

    from kbhooks.recall.search import errors_matching

    fixes = errors_matching(project, call.output)
    return deliver(event, session, [present(event, project, session, fixes, "failure", _HEADING)])


def _take_steps(event: Event, project: Project, session: Session, call: ToolCall) -> None:
    from kbhooks.recall.index.watchlist import Watchlist

    watches = [watch for watch in Watchlist(project).watches if watch[1] != "when"]
    if watches:
        from kbhooks.hooks.triggers import after_tool
        from kbhooks.triggers.action import Action

        after_tool(event, session, watches, Action(_read(event, project, call), project))


def _failed(event: Event, project: Project, call: ToolCall) -> bool:
    if call.failed is not None:
        return call.failed
    tail = call.output[-_SIGN_CHARS:].lower()
    # The output of `cat`, `grep` or `kbhooks show` may quote any error.
    return any(sign in tail for sign in _SIGNS_OF_FAILURE) and _may_have_failed(
        _read(event, project, call), tail
    )


def _may_have_failed(reading: Reading, output: str) -> bool:
    """A program that runs the project's code may; one that only shows text complains under its own name."""
    openings = ("fatal:", "error:", *(f"{words[0]}:" for words in reading.commands if words))
    complains = bool(reading.commands) and any(line.startswith(openings) for line in output.split("\n"))
    return reading.blind or complains


def _read(event: Event, project: Project, call: ToolCall) -> Reading:
    from kbhooks.guard.calls import read_call

    return read_call(call, event.cwd, project)
