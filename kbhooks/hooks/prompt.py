"""The prompt hook: the rules when they are new, and the records that match."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.events import PASS
from kbhooks.hooks.briefing import rules_block, rules_if_new
from kbhooks.hooks.delivery import deliver, present, shown_ids

if TYPE_CHECKING:
    from kbhooks.core.events import Decision, Event
    from kbhooks.core.project import Project
    from kbhooks.core.session import Session


def handle(event: Event, project: Project, session: Session) -> Decision:
    if len(event.prompt) > limits.PROMPT_CHARS:
        raise KbError(f"the prompt is past the limit of {limits.PROMPT_CHARS:,} characters")
    if event.subagent and not project.config.subagents:
        return PASS
    if not event.subagent:
        # An interrupted call has no end of its own.
        session.end_spells()
    if project.tree != project.root:
        from kbhooks.records import unlanded

        # A rule may have been saved in place here.
        unlanded.refresh(project, also=project.worktree_key)
    context_lost = event.context_lost or event.context_mark not in ("", session.context_mark)
    if context_lost:
        session.shown, session.context_mark = [], event.context_mark
    if not event.prompt.strip():
        return deliver(event, session, [rules_if_new(event, project, session)] if context_lost else [])

    from kbhooks.recall.search import recall

    records = recall(project, event.prompt, exclude=shown_ids(event, session))
    rules = rules_if_new(event, project, session)
    if project.config.rules == "every-prompt":
        rules = rules_block(project, for_subagent=bool(event.subagent))
    return deliver(event, session, [rules, present(event, project, session, records, "prompt")])
