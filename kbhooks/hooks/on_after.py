"""The after-tool hook: count a step that succeeded, and bring the recorded fix for one that failed."""

from __future__ import annotations

from kbhooks.core.events import Decision, Event, ToolCall
from kbhooks.hooks.delivery import deliver
from kbhooks.project.project import Project
from kbhooks.session.state import Session


def handle(event: Event, project: Project, session: Session) -> Decision:
    call = event.call
    if call is None or call.kind not in ("shell", "result"):
        return deliver(event, session, [])
    if call.kind == "shell":
        session.guard.end_call(call.name())
        if not (call.failed and event.abilities.reports_outcome):
            _take_steps(event, project, session, call)
    if not call.output.strip():
        return deliver(event, session, [])

    from kbhooks.hooks.outputs import fixes_for_output

    return deliver(event, session, [fixes_for_output(event, project, session, call)])


def _take_steps(event: Event, project: Project, session: Session, call: ToolCall) -> None:
    from kbhooks.recall.index.watchlist import Watchlist

    watches = [watch for watch in Watchlist(project).watches if watch[1] != "when"]
    if watches:
        from kbhooks.guard.calls import read_call
        from kbhooks.hooks.triggers import after_tool
        from kbhooks.triggers.action import Action

        after_tool(event, session, watches, Action(read_call(call, event.cwd, project), project))
