"""From text to search terms. Notes and prompts go through the same code, so they always agree."""

from __future__ import annotations

from kbhooks.core.stems import stem
from kbhooks.recall.lexicon import STOP_WORDS

# Underscores stay so that an identifier arrives whole, and other scripts are split later.
_SIGNS = bytes(range(32)) + b"!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~\x7f"
_SPACED = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))
# Longer than any word or identifier: a hash, or encoded data.
_LONGEST_WORD = 48

_SCRIPTS_WITHOUT_SPACES = (
    ("\u0e00", "\u0eff"),  # Thai, Lao
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3040", "\u30ff"),  # Kana
    ("\u3400", "\u9fff"),  # Han
    ("\uac00", "\ud7af"),  # Hangul has spaces, but glues particles to its words.
    ("\U00020000", "\U0003ffff"),
)


class Analyzer(dict[bytes, str]):
    """Maps each word to its terms, each followed by a space. A word that it has met costs no Python code."""

    def __init__(self) -> None:
        # Each word or part of one that gave a term, in lower case, with that term.
        self.words: dict[str, str] = {}

    def terms(self, text: str) -> str:
        """The text's terms in order, each followed by a space."""
        return "".join(map(self.__getitem__, text.encode("utf-8", "replace").translate(_SPACED).split()))

    def __missing__(self, word: bytes) -> str:
        if word.isalpha() and word.islower() and len(word) <= _LONGEST_WORD:
            found = self._term(word.decode())
        elif not word.isascii():
            found = "".join(map(self._terms_of_piece, _pieces(word.decode())))
        elif word.istitle() and word.isalpha():
            found = self[word.lower()]
        else:
            found = self._terms_of_piece(word.decode())
        self[word] = found
        return found

    def _terms_of_piece(self, piece: str) -> str:
        if len(piece) > _LONGEST_WORD:
            return ""
        if piece.isalpha() and piece.islower():
            return self._term(piece.casefold())
        parts = [part.casefold() for part in _identifier_parts(piece)]
        whole = self._term("".join(parts)) if len(parts) > 1 else ""
        return whole + "".join(
            [self[part.encode()] if part.isascii() and part != piece else self._term(part) for part in parts]
        )

    def _term(self, word: str) -> str:
        if word in STOP_WORDS or (len(word) < 2 and not is_unspaced(word)):
            return ""
        term = self.words[word] = stem(word)
        return term + " "


def shape_of(initial: str, length: int) -> str:
    """The key under which the index keeps the words that have this first letter and this length."""
    return f"{initial}{length}"


def is_unspaced(text: str) -> bool:
    """Whether the text starts in a script whose words no space sets apart."""
    return text >= "\u0e00" and any(first <= text[0] <= last for first, last in _SCRIPTS_WITHOUT_SPACES)


def _identifier_parts(identifier: str) -> list[str]:
    """`parseHTTPHeader` and `parse_http_header` both give three parts."""
    parts = []
    for chunk in identifier.split("_"):
        start = 0
        if not (chunk.islower() or chunk.isupper()):
            for at in range(1, len(chunk)):
                # The last capital of a run starts a word, unless all that follows is a plural's s.
                if chunk[at].isupper() and (not chunk[at - 1].isupper() or _is_tail(chunk[at + 1 : at + 3])):
                    parts.append(chunk[start:at])
                    start = at
        parts.append(chunk[start:])
    return [part for part in parts if part]


def _is_tail(letters: str) -> bool:
    return letters[:1].islower() and letters != "s"


def _pieces(text: str) -> list[str]:
    """Words without their accents, and every pair of neighbouring characters where a script has no spaces."""
    from unicodedata import category, normalize

    pieces: list[str] = []
    word = run = ""
    for character in normalize("NFKC", text) + " ":
        in_word = character == "_" or category(character)[0] in "LNM"
        if in_word and is_unspaced(character):
            run += character
        elif run:
            pieces += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
            run = ""
        if in_word and not run:
            # Only Latin letters and ё are commonly typed without their marks.
            word += normalize("NFD", character)[0] if character < "\u0250" or character in "ёЁ" else character
        elif word:
            pieces.append(word)
            word = ""
    return pieces
