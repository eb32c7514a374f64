"""Finding what the human told the agent in past sessions and would want kept."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from kbhooks.core.files import relative_to
from kbhooks.core.secrets.scanner import excerpt
from kbhooks.insight.instructions import Instruction, instructions_in
from kbhooks.insight.transcripts import day_of
from kbhooks.runtimes.transcripts.step import Step

# A word leads only to the latest groups that have it, which keeps the time linear.
_GROUPS_FOR_A_WORD = 50
_LEAST_LIKENESS = 0.65
# Nobody types so much twice in the same words. It is a saved prompt, or a script's.
_TEMPLATE_CHARS = 200


@dataclass
class _Saying:
    instruction: Instruction
    session: str
    time: float
    after: str
    # Stands for the opening of a long prompt, and is 0 for a short one.
    opening: int


class Corrections:
    def __init__(self) -> None:
        self._session = ""
        self._last_call: Step | None = None
        self._interrupted = False
        self._sayings: list[_Saying] = []
        self._openings: Counter[int] = Counter()

    def take(self, step: Step) -> None:
        if step.session != self._session:
            self._session, self._last_call, self._interrupted = step.session, None, False
        if step.subagent:
            return
        if step.call and (step.call.kind != "read" or not self._last_call):
            self._last_call = step
        self._interrupted = self._interrupted or step.kind == "interruption"
        if step.text:
            opening = hash(step.text[:_TEMPLATE_CHARS]) if len(step.text) > _TEMPLATE_CHARS else 0
            self._openings[opening] += bool(opening)
            found = instructions_in(step.text, after_work=bool(self._last_call), interrupts=self._interrupted)
            after = self._last_action() if found else ""
            self._sayings += [_Saying(one, step.session, step.time, after, opening) for one in found]
            self._interrupted = False

    def found(self) -> list[dict[str, Any]]:
        """What was said in the most sessions first, then the most often, then the latest."""
        entries = []
        for group in _grouped([one for one in self._sayings if self._openings[one.opening] < 2]):
            sessions = len({one.session for one in group})
            # The wording that stands best alone, and of those the latest.
            best = max(reversed(group), key=lambda one: (-one.instruction.sessions_needed, one.time))
            if sessions >= best.instruction.sessions_needed:
                entries.append(
                    {
                        "said": excerpt(best.instruction.text),
                        "after": best.after,
                        "times": len(group),
                        "sessions": sessions,
                        "day": day_of(max(one.time for one in group)),
                    }
                )
        return sorted(entries, key=lambda one: (one["sessions"], one["times"], one["day"]), reverse=True)

    def _last_action(self) -> str:
        if not (self._last_call and (call := self._last_call.call)):
            return ""
        paths = call.paths or re.findall(r"(?m)^\*\*\* \w+ File: (.*)", call.text * (call.kind == "patch"))
        names = ", ".join(relative_to(path, self._last_call.start) or path for path in paths)
        return excerpt(f"{'read' if call.kind == 'read' else 'edit'} {names}" if names else call.text)


def _grouped(sayings: list[_Saying]) -> list[list[_Saying]]:
    """Each saying joins the group whose first wording is most like its own."""
    groups: list[list[_Saying]] = []
    by_word: dict[str, dict[int, None]] = defaultdict(dict)
    # The shortest go first: they are the core that longer wordings share.
    for saying in sorted(sayings, key=lambda one: len(one.instruction.words)):
        own = saying.instruction
        near = sorted({number for word in own.topic for number in by_word[word]})
        likeness, number = max(((own.likeness(groups[at][0].instruction), at) for at in near), default=(0, 0))
        if likeness < _LEAST_LIKENESS:
            number = len(groups)
            groups.append([])
        groups[number].append(saying)
        for word in groups[number][0].instruction.topic:
            latest = by_word[word]
            latest[number] = latest.pop(number, None)
            if len(latest) > _GROUPS_FOR_A_WORD:
                del latest[next(iter(latest))]
    return groups
