"""Finding the failures that came back in past sessions, and what ended them."""

from collections import defaultdict
from typing import Any

from kbhooks.core.events import ToolCall
from kbhooks.core.files import relative_to
from kbhooks.core.secrets.scanner import excerpt
from kbhooks.guard.calls import read_call
from kbhooks.guard.shell.reading import is_path
from kbhooks.insight.transcripts import day_of
from kbhooks.project.project import Project
from kbhooks.recall.failure import fixes_for
from kbhooks.runtimes.transcripts.step import Step
from kbhooks.session.signs import Sign
from kbhooks.signs import drafts, struggles
from kbhooks.signs.output import Output

_MOST_KEPT = 5000


class _Trap:
    """One error line, in all sessions."""

    def __init__(self) -> None:
        self.failures = 0
        self.sessions: set[str] = set()
        # The latest time that it was fixed, or else met.
        self.latest: Sign = {}
        self.day = ""


class FixedFailures:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._session = ""
        self._failing: dict[str, Sign] = {}
        self._traps: dict[str, _Trap] = defaultdict(_Trap)

    def take(self, step: Step) -> None:
        if step.session != self._session:
            self._session, self._failing = step.session, {}
        if not (call := step.call) or call.failed is None or call.kind not in ("shell", "edit", "patch"):
            return
        cwd = step.cwd if is_path(step.cwd) else ""
        if call.kind == "shell":
            output = Output(self._project, call, cwd)
            if line := output.error_line():
                failure = struggles.note_failure(self._failing, line, call.text)
                if line.may_return:
                    self._met(line.key, failure, step)
                return
            if output.outcome != "failed" and not call.in_background:
                for key, fixed in struggles.note_success(self._failing, self._project, call, cwd).items():
                    if trap := self._traps.get(key):
                        trap.latest, trap.day = fixed, day_of(step.time)
        if self._failing and not call.failed:
            self._note_work(call, cwd, step.start)

    def found(self) -> list[dict[str, Any]]:
        """Without what has a record, and what only one session met and mended by an edit."""
        kept = [
            trap
            for trap in self._traps.values()
            if len(trap.sessions) > 1
            or (trap.failures > 1 and "worked" in trap.latest and not struggles.is_ordinary(trap.latest))
        ]
        kept.sort(key=lambda trap: (len(trap.sessions), "worked" in trap.latest, trap.failures), reverse=True)
        return [
            _entry(trap)
            for trap in kept
            if not fixes_for(self._project, trap.latest["command"], [trap.latest["line"]], "doubtful")[0]
        ]

    def _met(self, key: str, failure: Sign, step: Step) -> None:
        if key not in self._traps and len(self._traps) >= _MOST_KEPT:
            for rare in sorted(self._traps, key=lambda other: self._traps[other].failures)[: _MOST_KEPT // 2]:
                del self._traps[rare]
        trap = self._traps[key]
        trap.failures += 1
        trap.sessions.add(step.session)
        if "worked" not in trap.latest:
            trap.latest, trap.day = failure, day_of(step.time)

    def _note_work(self, call: ToolCall, cwd: str, start: str) -> None:
        reading = read_call(call, cwd, past=True)
        if call.kind != "shell":
            struggles.note_work(
                self._failing, [excerpt(relative_to(path, start) or path) for path, _, _ in reading.writes]
            )
        elif reading.blind or reading.writes:
            struggles.note_work(self._failing, [], call.text)


def _entry(trap: _Trap) -> dict[str, Any]:
    failure = trap.latest
    steps = [*failure["ran"], *(f"edit {path}" for path in failure["edited"])]
    return {
        "command": failure["command"],
        "error": failure["line"],
        "failures": trap.failures,
        "sessions": len(trap.sessions),
        "between": steps if "worked" in failure else [],
        "worked": failure.get("worked", ""),
        "day": trap.day,
        "add": drafts.for_failure(failure),
    }
