"""Brace expansion: `{a,b}` and `{1..3}`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kbhooks.guard.shell.lexer import Part, Word
    from kbhooks.guard.shell.state import Run

_MOST_WORDS = 256
_MOST_PIECES = 4096


def expand_braces(run: Run, word: Word) -> list[Word]:
    """The first few hundred words that this one stands for."""
    pieces: list[str | Part] = []
    for part in word:
        pieces += part[1] if part[0] == "text" and not part[2] else [part]
    if not run.allows(len(pieces) <= _MOST_PIECES):
        return [word]
    waiting, done = [pieces], list["Word"]()
    while waiting and run.allows(len(done) < _MOST_WORDS):
        pieces = waiting.pop()
        run.spend(1, 8 * len(pieces))
        if found := _first_group(pieces):
            start, end, choices = found
            run.spend(0, len(choices) * len(pieces))
            waiting += [[*pieces[:start], *choice, *pieces[end + 1 :]] for choice in reversed(choices)]
        else:
            done.append(_word(pieces))
    return done


def _first_group(pieces: list[str | Part]) -> tuple[int, int, list[list[str | Part]]] | None:
    """Where the leftmost group that expands opens and closes, and its choices."""
    unclosed: list[list[int]] = []
    first = None
    for at, piece in enumerate(pieces):
        if piece == "{":
            unclosed.append([at])
        elif piece == "," and unclosed:
            unclosed[-1].append(at)
        elif piece == "}" and unclosed:
            marks = [*unclosed.pop(), at]
            if (len(marks) > 2 or _sequence(pieces, *marks)) and (not first or marks[0] < first[0]):
                first = marks
    if not first:
        return None
    if len(first) == 2:
        return first[0], first[1], [[*item] for item in _sequence(pieces, *first)]
    return first[0], first[-1], [pieces[first[at] + 1 : first[at + 1]] for at in range(len(first) - 1)]


def _sequence(pieces: list[str | Part], start: int, end: int) -> list[str]:
    if end - start > 32:
        return []
    text = "".join(piece if isinstance(piece, str) else "?" for piece in pieces[start + 1 : end])
    low, _, high = text.partition("..")
    if low.isdecimal() and high.isdecimal():
        width = len(low) if low.startswith("0") else 0
        return [str(number).zfill(width) for number in _between(int(low), int(high))]
    if len(low) == len(high) == 1 and (low + high).isalpha():
        return [chr(code) for code in _between(ord(low), ord(high))]
    return []


def _between(first: int, last: int) -> range:
    step = 1 if first <= last else -1
    # One more than is used, so that the caller sees the cut.
    return range(first, last + step, step)[: _MOST_WORDS + 1]


def _word(pieces: list[str | Part]) -> Word:
    word: Word = []
    for piece in pieces:
        if not isinstance(piece, str):
            word.append(piece)
        elif word and word[-1][0] == "text" and not word[-1][2]:
            word[-1] = "text", word[-1][1] + piece, False
        else:
            word.append(("text", piece, False))
    return word
