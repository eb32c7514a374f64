"""The tool calls in the JavaScript that Codex's models write, where their arguments are plain strings."""

import re

from kbhooks.core.events import ToolCall

_CALL = re.compile(r"\btools\.(apply_patch|exec_command)\(\s*")
_STRING = r"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"""
_ESCAPE = re.compile(r"(?s)\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}


def nth_call(script: str, number: int) -> tuple[ToolCall, str] | None:
    """The call at this place, counted from 0, and the folder that it names."""
    pieces = _CALL.split(script, number + 2)[2 * number + 1 :]
    if not pieces:
        return None
    tool, arguments = pieces[:2]
    if tool == "apply_patch":
        patch = _string(r"\A", arguments)
        return (ToolCall("patch", text=patch), "") if patch else None
    command, folder = (_string(rf"""\b{key}["']?\s*:\s*""", arguments) for key in ("cmd", "workdir"))
    return (ToolCall("shell", text=command), folder) if command else None


def _string(before: str, source: str) -> str:
    found = re.search(before + _STRING, source, re.DOTALL)
    return _ESCAPE.sub(_unescaped, found["text"]) if found else ""


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[1])
