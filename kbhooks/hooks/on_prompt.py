"""The prompt hook: the rules when they are new, and the records that match."""

from __future__ import annotations

from kbhooks.core import limits
from kbhooks.core.digest import checksum
from kbhooks.core.errors import KbError
from kbhooks.core.events import PASS, Decision, Event
from kbhooks.hooks.delivery import deliver, present, unheard
from kbhooks.hooks.rules_block import rules_if_new
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.session.state import Session
from kbhooks.session.visits import end_spans
from kbhooks.signs.steering import is_correction, what_corrects


def handle(event: Event, project: Project, session: Session) -> Decision:
    if len(event.prompt) > limits.PROMPT_CHARS:
        raise KbError(f"the prompt is past the limit of {limits.PROMPT_CHARS:,} characters")
    if event.subagent and not project.config.subagents:
        return PASS
    if not event.subagent:
        # An interrupted call has no end of its own.
        end_spans(session)
    if project.tree != project.root:
        # A rule may have been saved in place here.
        unlanded.refresh(project, also=unlanded.edited(project, briefly=True))
    context_lost = event.context_lost or event.context_mark not in ("", session.shown.context_mark)
    opening = []
    if context_lost:
        from kbhooks.recall.overview import overview

        session.shown.lose_context()
        session.shown.context_mark = event.context_mark
        opening = [rules_if_new(event, project, session), *unheard(session, overview(project))]
    if event.call:
        from kbhooks.hooks.on_after import about_output

        opening += about_output(event, project, session, event.call)
    if not event.prompt.strip():
        return deliver(event, session, opening)
    if not event.subagent and project.write_back_mode != "off":
        _hear(event, session)

    from kbhooks.recall.search import recall, sure_and_doubtful

    hits = recall(project, event.prompt, exclude=session.shown.record_ids(event.subagent))
    rules = rules_if_new(
        event, project, session, anyway=project.config.rules == "every-prompt" and not context_lost
    )
    sure, doubtful = sure_and_doubtful(hits)
    return deliver(
        event, session, [*opening, rules, present(event, project, session, sure, "prompt", "", doubtful)]
    )


def _hear(event: Event, session: Session) -> None:
    debt = session.write_back
    debt.lasting_jobs = list(debt.jobs)
    if is_correction(event.prompt, after_work=session.signs.has_worked):
        from kbhooks.core.secrets.scanner import excerpt

        session.signs.note(checksum(event.prompt), {"said": excerpt(what_corrects(event.prompt))})
