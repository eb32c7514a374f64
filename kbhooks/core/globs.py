"""Patterns for text and paths. Brackets are literal, as in `pages/[id].tsx`."""

from __future__ import annotations

from fnmatch import fnmatchcase

_MOST_CHOICES = 64


def matches(pattern: str, text: str) -> bool:
    """Whether all of `text` matches: `*` is any run of characters, `?` any one, the rest literal."""
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def matches_path(pattern: str, path: str) -> bool:
    """Match a relative path much as .gitignore does.

    `*` stays within a name, `**` crosses folders and `{a,b}` is either. A pattern with no inner
    slash matches at any depth, and one that matches a folder matches all that it holds.
    """
    return any(_matches_plain_path(choice, path) for choice in choices(pattern))


def _matches_plain_path(pattern: str, path: str) -> bool:
    pattern = pattern.rstrip("/")
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if "/" not in pattern:
        parts.insert(0, "**")
    names = path.split("/")
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and matches(part, names[at])}
        if not reached:
            return False
    return True


def longest_literal(pattern: str) -> str:
    """Text that every match of the pattern holds, for ruling most patterns out with one `in`."""
    if "{" in pattern:
        pattern = pattern[: pattern.index("{")] + "*" + pattern[pattern.rfind("}") + 1 :]
    for separator in "?/":
        pattern = pattern.replace(separator, "*")
    return max((word for piece in pattern.split("*") for word in piece.split()), key=len, default="")


def choices(pattern: str) -> list[str]:
    """The pattern once for each way to fill in its `{a,b}`."""
    done: list[str] = []
    pending = [pattern]
    while pending and len(done) < _MOST_CHOICES:
        choice = pending.pop()
        inside, closed, after = choice.partition("}")
        before, opened, listed = inside.rpartition("{")
        if opened and closed and "," in listed:
            pending += [before + option + after for option in listed.split(",")]
        else:
            done.append(choice)
    return done
