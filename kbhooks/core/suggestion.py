"""What a mistyped word was meant to be."""

from __future__ import annotations

from collections.abc import Collection

from kbhooks.core.errors import UsageError
from kbhooks.core.text import one_line


def closest(word: str, choices: list[str], least: int = 70) -> str:
    """The choice that a mistyped or cut-off word most likely stands for; "" if none is near.

    `least` is the likeness that it takes, in percent. Among few choices, less is enough.
    """
    from rapidfuzz import fuzz, process

    word = word[:200].lower()
    if best := process.extractOne(word, choices, scorer=fuzz.ratio, processor=str.lower, score_cutoff=least):
        return best[0]
    return min(
        (choice for choice in choices if len(word) > 2 and word in choice.lower()), key=len, default=""
    )


def one_of(what: str, given: str, choices: Collection[str], *, is_option: bool = False) -> str:
    """The choice that was given, in any letter case. Raises UsageError, with a suggestion."""
    if given.lower() in choices:
        return given.lower()
    close = closest(given, list(choices))
    raise UsageError(
        f"there is no {what} {one_line(given, 60)}" + (f"; did you mean {close}?" if close else ""),
        (f"use --{what} {close}, or another of " if close and is_option else "use one of ")
        + ", ".join(choices),
    )
