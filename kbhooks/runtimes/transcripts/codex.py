"""Codex's transcripts: one rollout file for each thread."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from kbhooks.core.events import ToolCall
from kbhooks.runtimes.adapters.codex import ABILITIES
from kbhooks.runtimes.injected import split
from kbhooks.runtimes.transcripts.codex_script import nth_call
from kbhooks.runtimes.transcripts.step import Step, text_at, text_of, time_of

_REFUSED = re.compile(r"(?m)^Script error:\nCommand blocked by PreToolUse hook")
_PATCH_VERBS = {"add": "Add", "delete": "Delete", "update": "Update"}


def folders() -> list[str]:
    home = os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex")
    return [os.path.join(home, name) for name in ("sessions", "archived_sessions")]


class Reader:
    def __init__(self) -> None:
        # What every step of this thread has in common.
        self._thread = Step("prompt", ABILITIES, id="", time=0, session="", subagent="", start="", cwd="")
        # The latest script, and how many of its calls have completed.
        self._script = ""
        self._completed = 0

    def read(self, line: dict[str, Any]) -> Iterator[Step]:
        payload, thread = line["payload"], self._thread
        kind = (line.get("type"), payload.get("type"))
        if kind[0] == "session_meta" and not thread.session:
            thread.session = text_at(payload, "session_id") or text_at(payload, "id")
            thread.subagent = "" if text_at(payload, "id") == thread.session else text_at(payload, "id")
        if kind[0] in ("session_meta", "turn_context"):
            thread.cwd = text_at(payload, "cwd") or thread.cwd
            thread.start = thread.start or thread.cwd
        elif kind[0] == "compacted":
            yield replace(thread, kind="compaction", time=time_of(line))
        elif kind == ("event_msg", "turn_aborted"):
            yield replace(thread, kind="interruption", time=time_of(line))
        elif kind == ("event_msg", "item_completed"):
            item = payload["item"]
            for step in _item(replace(thread, id=text_at(item, "id"), time=time_of(line)), item):
                self._completed += int(step.kind == "call")
                yield step
        elif kind == ("response_item", "custom_tool_call"):
            self._script, self._completed = text_at(payload, "input"), 0
        elif kind == ("response_item", "custom_tool_call_output"):
            yield from self._refused(payload, time_of(line))

    def _refused(self, result: dict[str, Any], time: float) -> Iterator[Step]:
        """A call that a hook refused leaves no item. It is the script's first call that did not complete."""
        if _REFUSED.search(text_of(result["output"])) and (found := nth_call(self._script, self._completed)):
            cwd = os.path.normpath(os.path.join(self._thread.cwd, found[1]))
            yield replace(
                self._thread, kind="call", id=text_at(result, "call_id"), time=time, cwd=cwd, call=found[0]
            )


def _item(step: Step, item: dict[str, Any]) -> Iterator[Step]:
    if item["type"] == "UserMessage" and not step.subagent:
        yield replace(step, text=split(text_of(item["content"]))[0])
    elif item["type"] == "CommandExecution":
        code = item.get("exit_code")
        output = text_at(item, "aggregated_output")
        call = ToolCall(
            "shell",
            text=_shell_text(item["command"]),
            output=output,
            failed=None if code is None else code != 0,
        )
        cwd = text_at(item, "cwd")
        cwd = unquote(urlsplit(cwd).path) if cwd.startswith("file:") else cwd
        yield replace(step, kind="call", cwd=cwd or step.cwd, start=step.start or cwd, call=call)
    elif item["type"] == "FileChange":
        call = ToolCall(
            "patch", text=_patch(item["changes"]), failed=item.get("status", "completed") != "completed"
        )
        yield replace(step, kind="call", call=call)


def _shell_text(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    is_shell = len(command) > 1 and re.fullmatch(r"-l?c|-Command", command[-2])
    return str(command[-1]) if is_shell else shlex.join(command)


def _patch(changes: dict[str, Any]) -> str:
    """The patch that the hook would have seen, which the transcript has taken apart."""
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        verb = _PATCH_VERBS.get(text_at(change, "type"), "Update")
        lines.append(f"*** {verb} File: {path}")
        if target := text_at(change, "move_path"):
            lines.append(f"*** Move to: {target}")
        if verb == "Add":
            lines += ["+" + line for line in text_at(change, "content").splitlines()]
        if verb != "Delete":
            lines += text_at(change, "unified_diff").splitlines()
    return "\n".join([*lines, "*** End Patch\n"])
