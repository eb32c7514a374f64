"""Everything that a command prints goes through here, so that no note can drive the terminal."""

from __future__ import annotations

import io
import os
import sys

from kbhooks.core import fastjson
from kbhooks.core.errors import KbError
from kbhooks.core.text import printable

_COLOURS = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "bold": 1, "dim": 2}

# A line is text, or pieces of text each with a colour's name or "".
Line = str | list[tuple[str, str]]


def use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def say(line: Line = "", *, stderr: bool = False) -> None:
    stream = sys.stderr if stderr else sys.stdout
    in_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    pieces = [(line, "")] if isinstance(line, str) else line
    text = "".join(
        f"\x1b[{_COLOURS[colour]}m{printable(piece)}\x1b[0m" if colour and in_colour else printable(piece)
        for piece, colour in pieces
    )
    print(text, file=stream, flush=True)


def say_json(value: object) -> None:
    print(fastjson.dumps(value), flush=True)


def warn(message: str) -> None:
    say([("warning:", "yellow"), (f" {message}", "")], stderr=True)


def complain(error: KbError) -> None:
    say([("error:", "red"), (f" {error.message}", "")], stderr=True)
    if error.hint:
        say([("hint:", "cyan"), (f" {error.hint}", "")], stderr=True)


def at_terminal() -> bool:
    """Whether a question can be asked and answered."""
    return sys.stdin.isatty() and sys.stdout.isatty()
