"""Finding the places in past sessions where the human corrected the agent."""

import re
from typing import Any

from kbhooks.core.files import relative_to
from kbhooks.insight.transcripts import day_of, excerpt
from kbhooks.runtimes.transcripts.step import Step

_MOST_KEPT = 5000
_READ_CHARS = 400

# A correction wherever it comes in a session.
_PLAIN = re.compile(
    r"""(?ix)
    ^(?:no+|nope|wrong|nein|non|não|нет)\s*(?:[,.!:;\u2014]|-\ )+\s*
      (?!thank|that's\ (?:all|fine|it)|go\ ahead)\w
    | ^no\ (?:don't|do\ not|use|we|not|you|i\ meant)\b | ^(?:不对|不是|違う|ちがう|違います)
    | \b(?:that|this|it)(?:'s|\ is|\ was)\ (?:wrong|incorrect|not\ (?:right|correct|what|how))\b
    | \bi\ (?:already\ |just\ )?(?:told\ you|said|meant|asked\ (?:you|for))\b
    | \byou\ (?:forgot|broke|missed|keep|ignored|should(?:n't|\ not)?\ have|were\ supposed)\b
    | \bwhy\ (?:did|are)\ you\b | \bnot\ like\ that\b
    """
)
# An instruction at the start of a session, and a correction once the agent has done something.
_AFTER_WORK = re.compile(
    r"""(?ix)
    (?:^|[.!,;]\s+)(?:please\ |we\ )?(?:don't|dont|do\ not|never|always)\ (?!worry|know|mind|bother|forget)
    | ^(?:actually|wait|stop|undo|revert)\b(?!\ (?:the|for)\b)
    | \bfrom\ now\ on\b | \buse\ .{1,60}?(?:\ instead\b|,\ not\ ) | \bwrong\ (?:file|branch|folder|one)\b
    """
)
_STEERING = re.compile(r"(?i)(?:(?:sorry|ok|okay|yes|please|continue|go on|go ahead|carry on|resume)\W*)+")


class Corrections:
    def __init__(self) -> None:
        self._session = ""
        self._last_call: Step | None = None
        self._interrupted = False
        self._found: dict[str, dict[str, Any]] = {}

    def take(self, step: Step) -> None:
        if step.session != self._session:
            self._session, self._last_call, self._interrupted = step.session, None, False
        if step.subagent:
            return
        if step.call and (step.call.kind != "read" or not self._last_call):
            self._last_call = step
        self._interrupted = self._interrupted or step.kind == "interruption"
        if step.text:
            if self._corrects(step.text[:_READ_CHARS].replace("’", "'")):
                self._add(step)
            self._interrupted = False

    def found(self) -> list[dict[str, Any]]:
        """The most often repeated first, then the latest."""
        return sorted(self._found.values(), key=lambda entry: (entry["times"], entry["day"]), reverse=True)

    def _corrects(self, text: str) -> bool:
        if self._interrupted:
            return not _STEERING.fullmatch(text)
        return bool(_PLAIN.search(text) or (self._last_call and _AFTER_WORK.search(text)))

    def _add(self, step: Step) -> None:
        said = excerpt(step.text)
        key = re.sub(r"\W+", " ", said.lower()).strip()
        times = self._found.pop(key, {}).get("times", 0) + 1
        self._found[key] = {
            "said": said,
            "after": self._last_action(),
            "times": times,
            "day": day_of(step.time),
        }
        if len(self._found) > _MOST_KEPT:
            del self._found[next(iter(self._found))]

    def _last_action(self) -> str:
        if not (self._last_call and (call := self._last_call.call)):
            return ""
        paths = call.paths or re.findall(r"(?m)^\*\*\* \w+ File: (.*)", call.text * (call.kind == "patch"))
        names = ", ".join(relative_to(path, self._last_call.start) or path for path in paths)
        return excerpt(f"{'read' if call.kind == 'read' else 'edit'} {names}" if names else call.text)
