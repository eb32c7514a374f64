"""Getting text to the model: now where the runtime allows it, else at the next event that does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.core.events import PASS, Decision, Event
from kbhooks.project.project import Project
from kbhooks.session.state import Session

if TYPE_CHECKING:
    from kbhooks.records.record import Record

# Runtimes cut injected text at about 10,000 characters.
_MOST_CHARS = 7000
_MOST_PENDING = 6


def deliver(event: Event, session: Session, texts: list[str]) -> Decision:
    """Inform the model of these texts and of those that were waiting. What does not fit waits on."""
    texts = [text for text in texts if text]
    sent: list[str] = []
    if texts or session.shown.pending:
        with session:
            waiting = [*session.shown.pending, *texts][-_MOST_PENDING:]
            while waiting and event.name in event.abilities.informs:
                if sent and sum(map(len, [*sent, waiting[0]])) > _MOST_CHARS:
                    break
                sent.append(waiting.pop(0))
            session.shown.pending = waiting
    return Decision("inform", "\n\n".join(sent)) if sent else PASS


def present(
    event: Event, project: Project, session: Session, records: list[Record], via: str, heading: str = ""
) -> str:
    """The text for those records that this agent has not seen yet. They now count as seen."""
    fresh = [
        record for record in records if session.is_news(session.shown.records, shown_key(event, record.id))
    ]
    if not fresh:
        return ""
    from kbhooks.project.logs import log_usage
    from kbhooks.recall.render import LEADS, frame

    log_usage(project, "recall", ids=[record.id for record in fresh], session=session.token, via=via)
    return frame(project, fresh, heading or LEADS)


def shown_key(event: Event, record_id: str) -> str:
    return f"{event.subagent}:{record_id}"
