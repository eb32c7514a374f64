"""Glob matching without `re`, in time bounded by pattern length times text length."""

from __future__ import annotations

_MOST_CHOICES = 64


def matches(pattern: str, text: str) -> bool:
    """Whether all of `text` matches: `*` is any run of characters, `?` any one, the rest literal."""
    first, *rest = pattern.split("*")
    if not rest:
        return len(first) == len(text) and _fits(first, text, 0)
    *middle, last = rest
    position, end = len(first), len(text) - len(last)
    if position > end or not _fits(first, text, 0) or not _fits(last, text, end):
        return False
    for piece in middle:
        position = _find(piece, text, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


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


def _fits(piece: str, text: str, at: int) -> bool:
    if "?" not in piece:
        return text.startswith(piece, at)
    return all(
        wanted in ("?", found) for wanted, found in zip(piece, text[at : at + len(piece)], strict=True)
    )


def _find(piece: str, text: str, start: int, end: int) -> int:
    anchor = max(piece.split("?"), key=len)
    offset = piece.index(anchor)
    at = text.find(anchor, start + offset, end)
    while at >= 0 and at - offset + len(piece) <= end:
        if _fits(piece, text, at - offset):
            return at - offset
        at = text.find(anchor, at + 1, end)
    return -1
