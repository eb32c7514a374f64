"""All that a command prints goes through here, so that no note drives the terminal or shows a secret."""

from __future__ import annotations

import io
import os
import sys

from kbhooks.core import fastjson
from kbhooks.core.errors import KbError
from kbhooks.core.text import printable
from kbhooks.records.secrets import mask_fields, mask_secrets

_COLOURS = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "bold": 1, "dim": 2}

# A line is text, or pieces of text each with a colour's name or "".
Line = str | list[tuple[str, str]]


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def say(line: Line = "", *, stderr: bool = False, masked: bool = True) -> None:
    """A command that a human is asked to allow is not `masked`: a mask could hide what it does."""
    stream = sys.stderr if stderr else sys.stdout
    in_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    pieces = [(line, "")] if isinstance(line, str) else line
    text = ""
    for piece, colour in pieces:
        shown = mask_secrets(printable(piece)) if masked else printable(piece)
        text += f"\x1b[{_COLOURS[colour]}m{shown}\x1b[0m" if colour and in_colour else shown
    print(text, file=stream, flush=True)


def say_json(value: object) -> None:
    print(fastjson.dumps(mask_fields(value)), flush=True)


def warn(message: str) -> None:
    say([("warning:", "yellow"), (f" {message}", "")], stderr=True)


def complain(error: KbError) -> None:
    say([("error:", "red"), (f" {error.message}", "")], stderr=True)
    if error.hint:
        say([("hint:", "cyan"), (f" {error.hint}", "")], stderr=True)


def at_terminal() -> bool:
    """Whether a question can be asked and answered."""
    return sys.stdin.isatty() and sys.stdout.isatty()
