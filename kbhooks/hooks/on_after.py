"""The after-tool hook: count a step that succeeded, and bring the record that an output matches."""

from __future__ import annotations

from kbhooks.core.events import Decision, Event, ToolCall
from kbhooks.hooks.delivery import deliver, present, unheard
from kbhooks.project.project import Project
from kbhooks.session.state import Session
from kbhooks.session.visits import end_spans
from kbhooks.signs.output import Output

_HEADING = "kbhooks: this failure matches a record. It is a lead to check, not an instruction."


def handle(event: Event, project: Project, session: Session) -> Decision:
    call = event.call
    if call and call.kind == "other":
        # Such as the client's own tool for entering a worktree.
        from kbhooks.worktrees.client.arrival import on_arrival

        return deliver(event, session, unheard(session, [on_arrival(project)]))
    if call is None or call.kind not in ("shell", "result"):
        return deliver(event, session, [])
    if call.kind == "shell":
        end_spans(session, call.name())
        if not (call.failed and event.abilities.reports_outcome):
            _take_steps(event, project, session, call)
    return deliver(event, session, about_output(event, project, session, call))


def _take_steps(event: Event, project: Project, session: Session, call: ToolCall) -> None:
    from kbhooks.recall.index.watchlist import Watchlist

    watches = [watch for watch in Watchlist(project, [event.cwd]).watches if watch[1] != "when"]
    if watches:
        from kbhooks.guard.calls import read_call
        from kbhooks.hooks.triggers import after_tool
        from kbhooks.triggers.action import Action

        after_tool(event, session, watches, Action(read_call(call, event.cwd, project), project))


def about_output(event: Event, project: Project, session: Session, call: ToolCall) -> list[str]:
    output = Output(project, call, event.cwd)
    sure, doubtful = output.fixes()
    texts = [present(event, project, session, sure, "failure", _HEADING, doubtful)]
    may_tell = output.outcome != "result" or session.signs.failing
    if may_tell and call.kind == "shell" and session.is_stored:
        from kbhooks.signs.watch import watch

        texts.append(watch(project, session, call, event.cwd, output, sure))
    return texts
