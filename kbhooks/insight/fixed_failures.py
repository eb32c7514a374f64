"""Finding the commands that failed more than once in past sessions, and what made them work."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from rapidfuzz import fuzz

from kbhooks.core.events import ToolCall
from kbhooks.core.files import relative_to
from kbhooks.guard.calls import read_call
from kbhooks.guard.shell.reading import is_path
from kbhooks.insight.transcripts import day_of, excerpt
from kbhooks.runtimes.transcripts.step import Step

_MOST_OPEN = 50
_MOST_KEPT = 5000
_MOST_STEPS_BETWEEN = 5
# How alike two commands must be, out of 100, to be tries at one thing though their programs differ.
_ALIKE = 85

# These look around or set the scene. Their failure is an answer, not a trap.
_INCIDENTAL = re.compile(
    r"\[+|awk|cat|cd|cmp|command|cut|diff|echo|env|export|false|file|find|grep|head|ls|popd|printf|pushd|pwd"
    r"|rg|sed|set|sleep|sort|source|stat|sudo|tail|tee|test|time|timeout|tr|true|type|uniq|wc|which|xargs"
)
# For these, the job is named by the next word.
_WITH_SUBCOMMANDS = re.compile(
    r"alembic|apt|apt-get|brew|bun|bundle|cargo|deno|docker|dotnet|gh|git|go|gradle|helm|just|kubectl|make"
    r"|mvn|npm|pip3?|pnpm|poetry|rails|rake|terraform|uv|yarn"
)
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|bash|sh|npx|uvx")
_COMPLAINT = re.compile(r"(?i)error|fatal|exception|denied|not found|no such|cannot|refused|panic|ERR!")


@dataclass
class _Struggle:
    command: str
    error: str
    failures: int = 0
    # What was done since the last failure.
    between: list[str] = field(default_factory=list)


class FixedFailures:
    def __init__(self) -> None:
        self._session = ""
        self._open: dict[str, _Struggle] = {}
        self._found: dict[tuple[str, str], dict[str, Any]] = {}
        self._last_session: dict[tuple[str, str], str] = {}

    def take(self, step: Step) -> None:
        if step.session != self._session:
            self._session, self._open = step.session, {}
        call = step.call
        if not call or call.failed is None or not (call.failed or self._open):
            return
        reading = read_call(call, step.cwd if is_path(step.cwd) else "", past=True)
        jobs = [job for words in reading.commands if (job := _job(words))]
        if call.failed:
            if jobs:
                self._failed(jobs[-1], call)
            return
        for job, struggle in list(self._open.items()):
            if job in jobs or (jobs and fuzz.ratio(struggle.command, call.text[:1000]) >= _ALIKE):
                self._fixed(job, self._open.pop(job), step, call)
        if call.kind != "shell":
            self._note([f"edit {relative_to(path, step.start) or path}" for path, _, _ in reading.writes])
        elif reading.blind or reading.writes:
            self._note([call.text])

    def found(self) -> list[dict[str, Any]]:
        repeated = [entry for entry in self._found.values() if entry["failures"] > 1]
        return sorted(repeated, key=lambda entry: (-entry["sessions"], -entry["failures"]))

    def _failed(self, job: str, call: ToolCall) -> None:
        if job not in self._open:
            if len(self._open) == _MOST_OPEN:
                del self._open[next(iter(self._open))]
            self._open[job] = _Struggle(excerpt(call.text), _error_line(call.output))
        self._open[job].failures += 1
        self._open[job].between = []

    def _note(self, done: list[str]) -> None:
        shown = [excerpt(text) for text in done[:_MOST_STEPS_BETWEEN]]
        for struggle in self._open.values():
            struggle.between = list(dict.fromkeys(struggle.between + shown))[-_MOST_STEPS_BETWEEN:]

    def _fixed(self, job: str, struggle: _Struggle, step: Step, call: ToolCall) -> None:
        # One trap gives the same words each time, with other ports, ids and durations.
        key = job, re.sub(r"\d+", "0", struggle.error)
        if key not in self._found and len(self._found) >= _MOST_KEPT:
            rarest = min(self._found, key=lambda other: self._found[other]["failures"])
            del self._found[rarest], self._last_session[rarest]
        entry = self._found.setdefault(key, {"failures": 0, "sessions": 0})
        entry["failures"] += struggle.failures
        entry["sessions"] += self._last_session.get(key) != step.session
        self._last_session[key] = step.session
        entry |= {
            "command": struggle.command,
            "error": struggle.error,
            "between": struggle.between,
            "worked": excerpt(call.text),
            "day": day_of(step.time),
        }


def _job(words: list[str]) -> str:
    """What a command is a try at, such as `pytest` or `npm build`; "" if it is incidental."""
    if not words or _INCIDENTAL.fullmatch(words[0]):
        return ""
    named = [word for word in words[1:] if not word.startswith("-") and word != "run"]
    if named and _INTERPRETER.fullmatch(words[0]):
        return os.path.basename(named[0])[:100]
    return f"{words[0]} {named[0][:100]}" if named and _WITH_SUBCOMMANDS.fullmatch(words[0]) else words[0]


def _error_line(output: str) -> str:
    """Python puts the cause last, and most other programs first."""
    lines = [line for line in output[-100_000:].splitlines() if line.strip()]
    complaints = [line for line in lines if _COMPLAINT.search(line)] or lines[-1:] or [""]
    return excerpt(complaints[-1 if "Traceback (most recent" in output else 0])
