"""The tool calls in the JavaScript that Codex's models write, where their arguments are plain strings."""

import re

_CALL = re.compile(r"\btools\.(apply_patch|exec_command|shell_command|write_stdin)\(\s*")
_STRING = r"""(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"""
_ESCAPE = re.compile(r"(?s)\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_KEY = r"""\b{}["']?\s*:\s*"""


def calls_in(script: str) -> list[tuple[str, dict[str, str]]]:
    """Each tool and its arguments, as a model that calls it directly would give them."""
    pieces = _CALL.split(script)
    return [(tool, _arguments(source)) for tool, source in zip(pieces[1::2], pieces[2::2], strict=True)]


def _arguments(source: str) -> dict[str, str]:
    process = re.search(_KEY.format("session_id") + r"(\d+)", source)
    texts = {key: _string(_KEY.format(key), source) for key in ("cmd", "command", "workdir")}
    return texts | {"input": _string(r"\A", source), "session_id": process[1] if process else ""}


def _string(before: str, source: str) -> str:
    found = re.search(before + _STRING, source, re.DOTALL)
    return _ESCAPE.sub(_unescaped, found["text"]) if found else ""


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[1])
