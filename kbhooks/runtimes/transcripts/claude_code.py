"""Claude Code's transcripts: one file for a session, and one for each of its subagents."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kbhooks.runtimes.adapters.claude_code import ABILITIES, parse
from kbhooks.runtimes.injected import split
from kbhooks.runtimes.transcripts.step import Step, text_at, text_of, time_of

_INTERRUPTED = "[Request interrupted by user"
_DECLINED = "The user doesn't want to proceed"
_REASON = re.compile(r"(?s)(?:the user said|reason for the rejection):(.*?)(?:\nNote: The user's next|\Z)")
_MOST_OPEN_CALLS = 32


def folders() -> list[str]:
    return [os.path.join(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"), "projects")]


class Reader:
    def __init__(self) -> None:
        self._start = ""
        # Calls whose result has not come yet.
        self._open: dict[str, Step] = {}

    def read(self, line: dict[str, Any]) -> Iterator[Step]:
        if line.get("type") == "attachment" and line["attachment"].get("type") == "queued_command":
            # What was typed while the agent worked.
            line = line | line["attachment"] | {"type": "user"}
            line["message"] = {"content": line["prompt"]}
        if line.get("type") not in ("user", "assistant"):
            return
        content = line["message"]["content"]
        blocks = content if isinstance(content, list) else []
        self._start = self._start or text_at(line, "cwd")
        step = Step(
            "prompt",
            ABILITIES,
            id=text_at(line, "uuid"),
            time=time_of(line),
            session=text_at(line, "sessionId"),
            subagent=text_at(line, "agentId") or ("subagent" if line.get("isSidechain") else ""),
            start=self._start,
            cwd=text_at(line, "cwd") or self._start,
        )
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if line["type"] == "assistant":
            for block in blocks:
                if block.get("type") == "tool_use":
                    yield from self._call(step, block)
        elif results:
            for block in results:
                yield from self._result(step, block)
        elif _is_the_humans(line) and (said := _said(step, line, text_of(content).strip())):
            yield from self.finish()
            yield said

    def finish(self) -> Iterator[Step]:
        while self._open:
            yield self._open.pop(next(iter(self._open)))

    def _call(self, step: Step, block: dict[str, Any]) -> Iterator[Step]:
        # Put to the hook's own adapter, so that a tool means the same here as it does there.
        payload = {
            "hook_event_name": "PreToolUse",
            "session_id": "past",
            "cwd": step.cwd,
            "tool_name": block["name"],
            "tool_input": block["input"],
        }
        event = parse("write", payload)
        if not event or not event.call:
            return
        key = text_at(block, "id")
        if key in self._open or len(self._open) >= _MOST_OPEN_CALLS:
            yield from self.finish()
        self._open[key] = replace(step, kind="call", id=step.id + key, call=event.call)

    def _result(self, step: Step, block: dict[str, Any]) -> Iterator[Step]:
        output = text_of(block.get("content"))
        opened = self._open.pop(text_at(block, "tool_use_id"), None)
        if opened and opened.call:
            # Any other error is a refusal, by a hook or by the user: the command never ran.
            if not block.get("is_error") or output.startswith("Exit code"):
                opened.call.failed = bool(block.get("is_error"))
                opened.call.output = output.partition("\n")[2] if opened.call.failed else output
            yield opened
        if block.get("is_error") and output.startswith(_DECLINED):
            reason = _REASON.search(output)
            yield replace(step, kind="interruption", text=split(reason[1])[0] if reason else "")


def _is_the_humans(line: dict[str, Any]) -> bool:
    """Expanded commands and skills are meta. Other agents' messages name their origin."""
    return not line.get("isMeta") and (line.get("origin") or {}).get("kind", "human") == "human"


def _said(step: Step, line: dict[str, Any], text: str) -> Step | None:
    if line.get("isCompactSummary"):
        return replace(step, kind="compaction")
    if step.subagent:
        return None
    if text.startswith(_INTERRUPTED):
        return replace(step, kind="interruption")
    return replace(step, text=typed) if (typed := split(text)[0]) else None
