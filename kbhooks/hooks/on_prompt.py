"""The prompt hook: the rules when they are new, and the records that match."""

from __future__ import annotations

from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.events import PASS, Decision, Event
from kbhooks.hooks.delivery import deliver, present
from kbhooks.hooks.rules_block import rules_block, rules_if_new
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.session.state import Session


def handle(event: Event, project: Project, session: Session) -> Decision:
    if len(event.prompt) > limits.PROMPT_CHARS:
        raise KbError(f"the prompt is past the limit of {limits.PROMPT_CHARS:,} characters")
    if event.subagent and not project.config.subagents:
        return PASS
    if not event.subagent:
        # An interrupted call has no end of its own.
        session.guard.end_spans()
    if project.tree != project.root:
        # A rule may have been saved in place here.
        unlanded.refresh(project, also=unlanded.edited(project, briefly=True))
    context_lost = event.context_lost or event.context_mark not in ("", session.shown.context_mark)
    if context_lost:
        session.shown.lose_context()
        session.shown.context_mark = event.context_mark
    if not event.prompt.strip():
        return deliver(event, session, [rules_if_new(event, project, session)] if context_lost else [])

    from kbhooks.recall.search import recall

    records = recall(project, event.prompt, exclude=session.shown.record_ids(event.subagent))
    rules = rules_if_new(event, project, session)
    if project.config.rules == "every-prompt":
        rules = rules_block(project, for_subagent=bool(event.subagent))
    return deliver(event, session, [rules, present(event, project, session, records, "prompt")])
