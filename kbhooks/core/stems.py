"""The part that a word shares with its other forms."""

from __future__ import annotations

from Stemmer import Stemmer

# Without a cache, since each caller keeps its own.
_ENGLISH, _RUSSIAN = Stemmer("english", 0), Stemmer("russian", 0)


def stem(word: str) -> str:
    """Of a word in lower case."""
    return str((_ENGLISH if word.isascii() else _RUSSIAN).stemWord(word))
