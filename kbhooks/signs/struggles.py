"""Following each failure of a session until its command passes. The hooks and `suggest` share this."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kbhooks.core.events import ToolCall
from kbhooks.core.secrets.scanner import excerpt
from kbhooks.project.project import Project
from kbhooks.session.signs import Sign

if TYPE_CHECKING:
    from kbhooks.signs.error_line import ErrorLine

_MOST_OPEN = 8
_MOST_STEPS = 3
_COMMAND_CHARS = 300


def note_failure(failing: dict[str, Sign], line: ErrorLine, command: str) -> Sign:
    """The commands that were tried before this failure did not help. An edit may have been half the fix."""
    first = failing.pop(line.key, None) or {
        "command": shown_command(command),
        "line": _shown_line(line.text),
        "has_cause": line.has_cause,
        "is_finding": line.is_finding,
        "is_misuse": line.is_misuse,
        "is_symptom": line.is_symptom,
        "edited": [],
        # In how many other sessions it was met, and the record that it matches.
        "earlier": 0,
        "record": "",
    }
    failing[line.key] = first | {"ran": [], "paid": False}
    for key in list(failing)[:-_MOST_OPEN]:
        del failing[key]
    return failing[line.key]


def note_work(failing: dict[str, Sign], edited: list[str], command: str = "") -> None:
    """These files were written, or this command ran whose effects cannot be seen."""
    ran = [shown_command(command)] if command else []
    for key, failure in failing.items():
        failing[key] = failure | {
            "edited": list(dict.fromkeys([*failure["edited"], *edited]))[-_MOST_STEPS:],
            "ran": list(dict.fromkeys([*failure["ran"], *ran]))[-_MOST_STEPS - 1 :],
            "paid": failure["paid"] and not edited,
        }


def note_success(failing: dict[str, Sign], project: Project, call: ToolCall, cwd: str) -> dict[str, Sign]:
    """The failures that this call ends, each with the command that `worked`."""
    from kbhooks.signs.drafts import is_step_of
    from kbhooks.signs.tries import dodges, retries

    fixed = {}
    for key, failure in list(failing.items()):
        # Behind a pipe, the same line may be all that shows the same failure.
        if failure["line"] not in call.output and retries(project, failure["command"], call.text, cwd):
            worked = shown_command(call.text)
            ran = [
                one
                for one in failure["ran"]
                if one not in (worked, failure["command"]) and not dodges(worked, one)
            ]
            # With nothing done in between, one step of a chain passes because another one had failed.
            if ran or failure["edited"] or not is_step_of(failure["command"], worked):
                fixed[key] = failing.pop(key) | {"worked": worked, "ran": ran[-_MOST_STEPS:]}
    return fixed


def is_ordinary(failure: Sign) -> bool:
    """Red, an edit, green: how any change is made."""
    return not failure["has_cause"] and bool(failure["is_finding"] or failure["edited"])


def _shown_line(line: str) -> str:
    """Some clients give a hold to the model as the user's words, and anybody may have written an output."""
    line = excerpt(line).replace(os.path.expanduser("~") + os.sep, "~" + os.sep)
    if "<" not in line:
        return line
    from kbhooks.recall.quotes import quoted

    return quoted(line)


def shown_command(command: str) -> str:
    """On one line, and without the text of a here-document."""
    kept, end = [], ""
    for line in map(str.strip, command.replace("\\\n", " ").split("\n")):
        if end:
            end = "" if line == end else end
        elif line:
            line, _, opening = line.partition("<<")
            end = "".join(opening.lstrip("- ").split()[:1]).strip("'\"") * (opening[:1] != "<")
            kept.append(line if line.endswith(("&", "|", ";")) else f"{line};")
    return excerpt(" ".join(kept).removesuffix(";"), _COMMAND_CHARS)
