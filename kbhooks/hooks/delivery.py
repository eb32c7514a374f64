"""Getting text to the model: now where the runtime allows it, else at the next event that does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbhooks.core.digest import checksum
from kbhooks.core.events import PASS, Decision, Event
from kbhooks.project.project import Project
from kbhooks.session.parts import add_once
from kbhooks.session.state import Session

if TYPE_CHECKING:
    from kbhooks.records.record import Record

# Runtimes cut injected text at about 10,000 characters.
_MOST_CHARS = 7000
_MOST_PENDING = 8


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


def unheard(session: Session, texts: list[str]) -> list[str]:
    """Those that the agent does not have in its context yet."""
    return [text for text in texts if text and session.is_news(session.shown.openings, checksum(text))]


def present(
    event: Event,
    project: Project,
    session: Session,
    records: list[Record],
    via: str,
    heading: str = "",
    doubtful: Sequence[Record] = (),
) -> str:
    """The text for those records that this agent has not seen yet. A doubtful one can still come in full."""
    if not (records or doubtful):
        return ""
    with session:
        fresh = [one for one in records if add_once(session.shown.records, shown_key(event, one.id))]
        named = [one for one in doubtful if add_once(session.shown.mentions, shown_key(event, one.id))]
    if not fresh and not named:
        return ""
    from kbhooks.project.logs import log_usage
    from kbhooks.recall.render import LEADS, frame

    log_usage(project, "recall", ids=[one.id for one in fresh + named], session=session.token, via=via)
    return frame(project, fresh, heading or LEADS, named)


def shown_key(event: Event, record_id: str) -> str:
    return f"{event.subagent}:{record_id}"
