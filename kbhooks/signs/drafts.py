"""The `add` command for each sign, with capitals for what only the agent knows."""

from __future__ import annotations

from collections.abc import Sequence

from kbhooks.core.text import one_line
from kbhooks.session.signs import Sign

_TITLE_CHARS = 80
_BLANKS = [("why", "WHY"), ("cue", "WHEN")]


def add_command(kind: str, title: str, options: Sequence[tuple[str, str]]) -> str:
    """In single quotes, where the shell runs nothing, whatever is written into them."""
    title = one_line(title.lstrip("- "), _TITLE_CHARS)
    return " ".join(
        ["kbhooks add", kind, _quoted(title), *(f"--{name} {_quoted(text)}" for name, text in options)]
    )


def for_failure(failure: Sign, evidence: Sequence[str] = ()) -> str:
    command, line = without_filters(failure["command"]), failure["line"]
    options = [
        ("summary", f"`{command}` fails with: {line}"),
        ("apply", _fix(failure)),
        *[("symptom", line)] * failure["is_symptom"],
        *(("evidence", path) for path in evidence),
    ]
    return add_command("error", line, options + _BLANKS)


def for_correction(said: str) -> str:
    return add_command("preference", said, [("summary", said), *_BLANKS])


def for_investigation(evidence: Sequence[str]) -> str:
    """An exploration must cite what it is about."""
    cited = [("evidence", path) for path in evidence] or [("apply", "HOW")]
    return add_command(
        "exploration" if evidence else "solution", "TITLE", [("summary", "WHAT"), *cited, _BLANKS[1]]
    )


def without_filters(command: str) -> str:
    """Less the change of folder before it and the pipe after it, which belong to one run."""
    if command.startswith("cd ") and " && " in command:
        command = command.partition(" && ")[2]
    for ending in (" | tail", " | head", " 2>&1"):
        before, found, after = command.rpartition(ending)
        if found and {"&", ";", '"', "'"}.isdisjoint(after):
            command = before
    return command


def _fix(failure: Sign) -> str:
    worked = without_filters(failure.get("worked", ""))
    steps = [f"run `{without_filters(one)}`" for one in failure["ran"]] if worked else []
    if worked and (names := [path.rpartition("/")[2] for path in failure["edited"]]):
        steps.append(f"change {', '.join(names)}")
    if worked and worked != without_filters(failure["command"]):
        steps.append(f"run `{worked}` instead")
    return f"What worked: {', then '.join(steps)}." if steps else "FIX"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
