"""Mending a prompt's typos against the words that the notes have."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.core.stems import stem
from kbhooks.recall.lexicon import TELLING, general_weight
from kbhooks.recall.terms import is_unspaced, shape_of

if TYPE_CHECKING:
    from kbhooks.recall.index.database import Index

_MOST_TYPOS = 12
# In a shorter word, another letter nearly always makes another word.
_SUBSTITUTABLE = 6


def mended(index: Index, unknown: dict[str, str], complete: bool) -> dict[str, tuple[str, int, int]]:
    """For each unknown term, given with its word, the row of the commonest term that it may stand for."""
    typos = [
        (term, word) for term, word in unknown.items() if word.isalpha() and general_weight(term) == TELLING
    ]
    del typos[_MOST_TYPOS:]
    shapes = {
        shape_of(word[0], len(word) + more) for _, word in typos if len(word) > 3 for more in (-1, 0, 1)
    }
    spellings = dict(index.rows_in("SELECT * FROM spellings WHERE shape IN", list(shapes)))
    guesses = {term: sorted(set(map(stem, _neighbours(word, spellings)))) for term, word in typos}
    wanted = [guess for some in guesses.values() for guess in some]
    rows = {row[0]: row for row in index.rows_in("SELECT * FROM terms WHERE term IN", wanted)}
    better = {}
    for term, word in typos:
        known = [rows[guess] for guess in guesses[term] if guess in rows]
        if not known and complete and (len(word) > 2 or is_unspaced(word)):
            known = index.rows(
                "SELECT * FROM terms WHERE term > ? AND term < ? LIMIT 200", term, term + "\U0010ffff"
            )
        if known:
            better[term] = max(known, key=lambda row: row[1] + row[2])
    return better


def _neighbours(word: str, spellings: dict[str, str]) -> list[str]:
    """The words that are one slip away. A slip spares one half of a word, and that half is searched for."""
    if len(word) < 4:
        return []
    half = len(word) // 2
    found = [word[1] + word[0] + word[2:]]
    for more in (-1, 0, 1):
        words = spellings.get(shape_of(word[0], len(word) + more), "")
        size = len(word) + more
        for piece, offset in ((" " + word[:half], 1), (word[half + 1 :] + " ", -half - 1 - more)):
            at = words.find(piece)
            while at >= 0:
                other = words[at + offset : at + offset + size]
                if _is_one_slip(word, other):
                    found.append(other)
                at = words.find(piece, at + 1)
    return found


def _is_one_slip(word: str, other: str) -> bool:
    """Whether one letter was dropped, added or mistyped, or two were swapped."""
    at = 1
    while at < len(word) and word[at] == other[at : at + 1]:
        at += 1
    if len(word) != len(other):
        return word[at:] == other[at + 1 :] or word[at + 1 :] == other[at:]
    if word[at + 1 :] == other[at + 1 :]:
        return len(word) >= _SUBSTITUTABLE
    return word[at : at + 2] == other[at : at + 2][::-1] and word[at + 2 :] == other[at + 2 :]
