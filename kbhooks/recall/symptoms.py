"""An error's line as words, without its paths, numbers and ids. The lists of words are model-written."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

_SIGNS_OF_FAILURE = (
    *("error", "err!", "fail", "fatal", "panic", "exception", "traceback", "abort", "denied", "refused"),
    *("cannot", "can't", "could not", "couldn't", "unable", "not found", "no such", "not permitted"),
    *("invalid", "unknown", "unrecognized", "unexpected", "undefined", "missing", "timed out", "timeout"),
    *("already", "does not", "is not", "too many", "rejected", "conflict", "locked", "killed", "✗", "×", "✘"),
    *(": ***", "no module named", "unbound variable"),
)
# Words that errors of any cause are made of.
STOCK = frozenset(
    """
    a access an and are argument as assertion at attribute bash be been but by call called can cannot code
    command could create defined denied directory does eacces enoent eperm err errno exist exists exit
    exited expected fail failed failing failure fatal file find for found from got has have import in
    invalid is it last line load missing module most name named no not npm object occurred of on open
    operation or os package permission permitted process properties property read reading recent resolve
    returned run running script sh status such test tests that the this to traceback type unable undefined
    unexpected unknown value warning was while with zsh
    """.split()  # noqa: SIM905
)
_TELLING_WEIGHT = 3
_AROUND = str.maketrans(dict.fromkeys("\"'`()[]{}<>,;=|‘’“”", " "))
_WITHIN = str.maketrans(dict.fromkeys("!#$%&*+-.:?@^~", " "))
_LINE_CHARS = 500
_MOST_LINES = 600


def lines_of(output: str) -> list[str]:
    """Each line once. Of a very long output, its two ends and between them those that report a failure."""
    if "\x1b" in output:
        from kbhooks.core.text import without_colour

        output = without_colour(output)
    lines = list(dict.fromkeys([line[:_LINE_CHARS].strip() for line in output.splitlines()]))
    third = _MOST_LINES // 3
    if len(lines) > _MOST_LINES:
        lines[third:-third] = list(filter(has_sign, lines[third:-third]))[:third]
    return lines


def has_sign(text: str) -> bool:
    return any(map(text.lower().__contains__, _SIGNS_OF_FAILURE))


def words_of(line: str) -> list[str]:
    return [word for chunk in line.translate(_AROUND).split() for word in _words_of_chunk(chunk)]


def _pairs(words: list[str]) -> list[str]:
    return list(map(" ".join, pairwise(words)))


def output_keys(lines: list[str]) -> set[str]:
    return {key for words in map(words_of, lines) for key in (*words, *_pairs(words))}


def symptom_keys(symptom: str) -> list[str]:
    """The few keys by which a recorded line is looked up: those with the most to tell."""
    keys = dict.fromkeys(key for words in map(words_of, lines_of(symptom)) for key in _pairs(words) or words)
    return sorted(keys, key=lambda key: (-weight(set(key.split())), -len(key)))[:4]


def weight(words: set[str]) -> int:
    return len(words) + (_TELLING_WEIGHT - 1) * len(telling(words))


def telling(words: set[str]) -> set[str]:
    return {word for word in words - STOCK if not word.endswith(("error", "exception"))}


def file_words(line: str) -> set[str]:
    """The words of the last part of each path: all that tells one `No such file` from another."""
    paths = (chunk.replace("\\", "/") for chunk in line.translate(_AROUND).lower().split())
    names = " ".join(path.rstrip("/").rpartition("/")[2] for path in paths if "/" in path)
    return {word for word in names.translate(_WITHIN).split() if len(word) > 1 and not _has_digit(word)}


@cache
def _words_of_chunk(chunk: str) -> tuple[str, ...]:
    if chunk.isalpha():
        return (chunk.lower(),)
    if "/" in chunk or "\\" in chunk or ("." in chunk.rstrip(".") and _has_digit(chunk)):
        return ()
    pieces = [piece for piece in chunk.split(":") if not _has_digit(piece) or _is_code(piece)]
    return tuple(word for word in " ".join(pieces).lower().translate(_WITHIN).split() if word[0].isalnum())


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_code(word: str) -> bool:
    """`TS2322` or `E501` names an error, and is the same each time."""
    letters = word.rstrip("0123456789")
    return letters.isalpha() and letters.isupper() and len(letters) < 4 and 2 < len(word) - len(letters) < 6
