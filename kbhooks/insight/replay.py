"""How often each rule, the guard and recall would have fired in past sessions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from kbhooks.actions.validation import trigger_keys
from kbhooks.core import limits
from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.events import Event, ToolCall
from kbhooks.core.secrets.scanner import excerpt
from kbhooks.guard.policy import judge
from kbhooks.hooks.delivery import shown_key
from kbhooks.insight.counts import firing_fields
from kbhooks.insight.dry_run import DryRun, LoneRule, live_rules
from kbhooks.insight.relocation import Relocation
from kbhooks.insight.transcripts import day_of
from kbhooks.project.project import Project
from kbhooks.recall.index.access import refresh
from kbhooks.recall.search import recall
from kbhooks.records.record import Record
from kbhooks.records.trigger import read_trigger
from kbhooks.runtimes.transcripts.step import Step
from kbhooks.runtimes.transcripts.stream import Tally, steps_of
from kbhooks.signs.output import Output
from kbhooks.triggers.action import Action

UNSAVED = "(unsaved)"
_OPEN_SESSIONS = 100


def unsaved_rule(options: dict[str, Any]) -> LoneRule | None:
    """The rule that `add` would make of these options, if any is given."""
    try:
        record = Record("unsaved.md", trigger_keys(options), "")
    except KbError as error:
        raise UsageError(error.message, "kbhooks replay --help") from None
    record.id = UNSAVED
    trigger = read_trigger(record.meta)
    return LoneRule(record, trigger) if trigger else None


def replay(
    project: Project,
    paths: list[str],
    unsaved: LoneRule | None,
    samples: int,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    """`samples` is how many to keep for each rule."""
    refresh(project, thorough=True)
    tally = Tally()
    run = _Replay(project, live_rules(project) + ([unsaved] if unsaved else []), samples)
    for step in steps_of(paths, tally, progress):
        run.take(step)
    return asdict(tally) | run.finish()


class _Count:
    def __init__(self, samples: int) -> None:
        self._most_samples = samples
        self._days: Counter[str] = Counter()
        self._samples: dict[str, dict[str, str]] = {}

    def add(self, seconds: float, text: str) -> None:
        day = day_of(seconds)
        self._days[day] += 1
        if len(self._samples) < self._most_samples:
            shown = excerpt(text)
            self._samples.setdefault(shown, {"day": day, "text": shown})

    def fields(self) -> dict[str, Any]:
        return firing_fields(self._days) | {"samples": list(self._samples.values())}


class _PastSession:
    def __init__(self, project: Project, rules: list[LoneRule], start: str) -> None:
        self.dry_run = DryRun(project, rules)
        self.relocation = Relocation(project, start)
        # For each rule with an `after`, when it last matched and on what.
        self.causes: dict[str, tuple[float, str]] = {}


class _Replay:
    def __init__(self, project: Project, rules: list[LoneRule], samples: int) -> None:
        self._project = project
        self._rules = rules
        self._sessions: dict[str, _PastSession] = {}
        self._days: set[str] = set()
        self._counts = {rule.record.id: _Count(samples) for rule in rules}
        self._matches: Counter[str] = Counter()
        self._interruptions: Counter[str] = Counter()
        self._guard, self._recall = _Count(samples), _Count(samples)
        self._recalled: Counter[str] = Counter()

    def take(self, step: Step) -> None:
        self._days.add(day_of(step.time))
        if step.session not in self._sessions:
            if len(self._sessions) == _OPEN_SESSIONS:
                self._stop(self._sessions.pop(next(iter(self._sessions))))
            self._sessions[step.session] = _PastSession(self._project, self._rules, step.start)
        past = self._sessions[step.session]
        if step.call and step.call.kind != "other":
            self._call(past, step, step.call)
        elif step.kind == "compaction" and not step.subagent:
            past.dry_run.session.shown.lose_context()
        elif step.kind == "prompt" and len(step.text) <= limits.PROMPT_CHARS:
            self._stop(past)
            shown = past.dry_run.session.shown.record_ids(step.subagent)
            hits = recall(self._project, step.text, exclude=shown)
            self._show(past, step, step.text, [hit.record for hit in hits])

    def finish(self) -> dict[str, Any]:
        for past in self._sessions.values():
            self._stop(past)
        rules = [
            {
                "id": rule.record.id,
                "then": rule.trigger.then,
                "matches": self._matches[rule.record.id],
                "interruptions": self._interruptions[rule.record.id],
                **self._counts[rule.record.id].fields(),
            }
            for rule in self._rules
        ]
        return {
            "days": len(self._days),
            "rules": sorted(rules, key=lambda rule: (rule["id"] != UNSAVED, -rule["firings"], rule["id"])),
            "guard": self._guard.fields(),
            "recall": self._recall.fields() | {"records": dict(self._recalled.most_common())},
        }

    def _call(self, past: _PastSession, step: Step, call: ToolCall) -> None:
        session = past.dry_run.session
        reading, guarded = past.relocation.read(call, step.cwd)
        verdict = judge(self._project, reading)
        action = Action(reading, self._project, verdict)
        text = call.text if call.kind == "shell" else "edit " + ", ".join(action.values["path"])

        if guarded.writes != reading.writes:
            verdict = judge(self._project, guarded)
        if self._project.guard_mode != "strict" and any(
            words[:1] == ["here"] for words in reading.own_commands
        ):
            session.guard.lifted = session.guard.lifted or call.failed is False
        if verdict.state or verdict.limit or (verdict.shared is not None and not session.guard.lifted):
            self._guard.add(step.time, text)

        for match in past.dry_run.act(action, step.abilities, step.subagent, call):
            rule_id = match.rule.record.id
            self._matches[rule_id] += 1
            if match.action != "pass":
                self._interruptions[rule_id] += 1
            # A reminder is shown once in a session, but a pattern that matches all day long is too wide.
            if match.action != "pass" or match.rule.trigger.then == "remind":
                self._counts[rule_id].add(step.time, text)
            elif match.rule.trigger.after:
                past.causes[rule_id] = step.time, text
        if call.kind == "shell" and call.output:
            sure, doubtful = Output(self._project, call, self._project.tree).fixes()
            self._show(past, step, f"{call.text} (failed)", sure + doubtful)

    def _show(self, past: _PastSession, step: Step, cause: str, records: list[Record]) -> None:
        session = past.dry_run.session
        if ids := [
            record.id
            for record in records
            if session.is_news(session.shown.records, shown_key(_event(step), record.id))
        ]:
            self._recall.add(step.time, cause)
            self._recalled.update(ids)

    def _stop(self, past: _PastSession) -> None:
        for rule in past.dry_run.stop():
            self._interruptions[rule.record.id] += 1
            self._counts[rule.record.id].add(*past.causes[rule.record.id])


def _event(step: Step) -> Event:
    return Event(
        "prompt", session=step.session, cwd=step.cwd, abilities=step.abilities, subagent=step.subagent
    )
