"""At a stop: telling the human, once, which confirmed records an agent changed, and the way back."""

from __future__ import annotations

import time

from kbhooks.actions.confirmed.copies import TOLD, WATCHED, Copy, copies_in
from kbhooks.core.events import HOLD_OPENING, Decision, Event
from kbhooks.core.text import one_line
from kbhooks.project.logs import log_usage
from kbhooks.project.project import Project
from kbhooks.session.state import Session, peek
from kbhooks.session.storage import last_active

# Until then, another session's call may still be waiting for its approval.
_QUIET_SECONDS = 3600
_MOST_LINES = 20
_PASS_ON = "Tell the user the following, with each command word for word. Run one only if they ask you to."


def with_report(event: Event, project: Project, session: Session, decision: Decision) -> Decision:
    """What cannot be told at this stop waits for the next, of any session."""
    if event.subagent or not (event.abilities.shows_notice or event.may_hold):
        return decision
    lines: list[str] = []
    for copy in copies_in(project, WATCHED):
        if len(lines) < _MOST_LINES and _is_due(project, session, copy):
            lines += _settle(project, copy, is_final=not event.jobs)
    if not lines:
        return decision
    report = "\n".join(lines)
    if event.abilities.shows_notice and decision.action == "hold":
        return Decision("hold", decision.text, notice=report)
    if event.abilities.shows_notice:
        return Decision("inform", f"{report}\n{decision.text}".strip())
    from kbhooks.hooks.messages import ANSWER_AGAIN

    ending = ANSWER_AGAIN if event.abilities.loses_answer else ""
    rest = decision.text.removeprefix(HOLD_OPENING) if decision.action == "hold" else ending
    return Decision("hold", "\n".join([HOLD_OPENING, _PASS_ON, report, rest.strip()]).strip())


def _is_due(project: Project, session: Session, copy: Copy) -> bool:
    return (
        copy.session in ("", session.token)
        or time.time() - last_active(project, copy.session) > _QUIET_SECONDS
        or peek(project, copy.session).presence.has_ended
    )


def _settle(project: Project, copy: Copy, *, is_final: bool) -> list[str]:
    """A job in the background may yet make its change."""
    if not (change := copy.change()):
        if is_final:
            copy.drop(WATCHED)
        return []
    from kbhooks.actions.confirmed.restore import way_back

    # An id is made of the title's words, which a forgotten record must not leave behind.
    named = {"id": copy.id, "path": copy.path} if copy.content else {}
    log_usage(project, "overruled", how=change, session=copy.session, **named)
    if copy.content:
        copy.save(TOLD)
    what = f"the confirmed record {one_line(copy.id, 120)} was {change} by an agent"
    line = f"kbhooks: {what}. {way_back(project, copy)}"
    copy.drop(WATCHED)
    return [line]
