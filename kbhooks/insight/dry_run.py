"""Putting tool calls to the hooks' own rule code, in a session that is never saved or logged."""

import errno
from collections.abc import Iterator
from dataclasses import dataclass

from kbhooks.core.events import Abilities, Event, ToolCall
from kbhooks.hooks.triggers import after_tool, before_tool, overdue
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records
from kbhooks.recall.index.watchlist import Watchlist, watches_of
from kbhooks.records.record import Record
from kbhooks.records.trigger import Trigger, rules_among
from kbhooks.session.state import Session
from kbhooks.triggers.action import Action, fires
from kbhooks.triggers.renames import follow_renames


class LoneRule(Watchlist):
    """One rule, as a store that holds nothing else: so that no rule's refusal hides another's firing."""

    def __init__(self, record: Record, trigger: Trigger) -> None:
        self.record = record
        self.moved = {}
        self.watches = watches_of(record, trigger)

    @property
    def trigger(self) -> Trigger:
        return self.rules([self.record.id])[0][1]

    def _rule_records(self, ids: list[str]) -> list[Record]:
        return [self.record] if self.record.id in ids else []


def live_rules(project: Project) -> list[LoneRule]:
    rules = [LoneRule(*rule) for rule in rules_among(all_records(project))]
    if rules:
        watchlist = Watchlist(project)
        follow_renames(project, watchlist, [project.tree])
        for rule in rules:
            rule.follow(watchlist.moved)
    return rules


@dataclass
class RuleMatch:
    """A rule's `when` matched. `action` is pass, inform or refuse, and `text` what the agent is told."""

    rule: LoneRule
    action: str
    text: str


class _Unwritable(Project):
    def local_path(self, *names: str) -> str:
        raise OSError(errno.EROFS, "a dry run leaves no trace")


class _Unsaved(Session):
    def __init__(self, project: Project) -> None:
        super().__init__(project, "")
        self.stop_saving()

    @property
    def is_stored(self) -> bool:
        return True


class DryRun:
    """One imagined session."""

    def __init__(self, project: Project, rules: list[LoneRule]) -> None:
        self._project = _Unwritable(project.tree, project.worktree)
        self._rules = {rule.record.id: rule for rule in rules}
        self._watches = [watch for rule in rules for watch in rule.watches]
        self.session: Session = _Unsaved(self._project)

    def act(
        self, action: Action, abilities: Abilities, subagent: str = "", call: ToolCall | None = None
    ) -> list[RuleMatch]:
        event = Event("write", session="", cwd="", abilities=abilities, call=call, subagent=subagent)
        matched = action.matched(self._watches)
        matches = []
        for record_id in dict.fromkeys(record_id for _, _, record_id in matched):
            rule = self._rules[record_id]
            decision = before_tool(event, self._project, self.session, rule, action)
            if fires(rule.trigger, action.within(rule.record.origin.scope)):
                matches.append(RuleMatch(rule, decision.action, decision.text))
        if call and call.failed is not None:
            after_tool(event, self.session, self._watches, action)
        return matches

    def stop(self) -> Iterator[LoneRule]:
        """The rules that would hold a stop now."""
        for record_id in list(self.session.rules.awaiting):
            self.session.rules.awaiting = [record_id]
            if overdue(self._project, self.session, self._rules[record_id]):
                yield self._rules[record_id]
