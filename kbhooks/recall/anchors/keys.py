"""The keys under which the index keeps a record's anchors, and those that an action looks for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations
from zlib import crc32

# The kinds of fact that hold keys: a file given as evidence, what a record is about, what a long one names
# in passing, words of a symptom, and a piece of a glob. With each, the most records that may share a key.
CITES, LEADING, PASSING, SYMPTOM, GLOB = "cites", "leading", "passing", "symptom", "glob"
MOST_SHARING = {CITES: 1000, GLOB: 200, LEADING: 6, PASSING: 2, SYMPTOM: 40}

FILE, FILE_NAME, IDENTIFIER, COMMAND = "f:", "n:", "i:", "c:"
# How a file's name starts and ends, for a glob that has no whole name in it.
NAME_START, SUFFIX = "s:", "e:"
START_CHARS = 3

# A command is known by its program and this many of its first arguments, in any order.
_ARGUMENTS = 3
_TRIED_ARGUMENTS = 7
# A file is known by at most this many of its path's last parts.
PATH_PARTS = 9
_LINE_BYTES = 300
# After a keyword; a constant at the top level; or a method, as in Java or TypeScript.
_DEFINITION = (
    rb"[\s\w#]*?\b(?:def|class|function|func(?: \(.*?\))?|fn|fun"
    rb"|type|interface|struct|enum|trait|module|define)"
    rb"[ *]+(?:self\.)?(\w+)"
    rb"|(?:(?:export|pub|const|let|var|val|static) )*(\w+) *(?::[^=]*)?=[^=]"
    rb"|\s*(?!if |for |while |switch |return |else )(?:[\w<>\[\],*&:]+ )*\*?(\w+)\([^;]*\)[^;=]*\{\s*$"
)
_SIGNS = bytes(range(32)) + b"!\"#$%&')*+,-/:;<=>?@[\\]^`{|}~\x7f"
_SPACED = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))


class Opened:
    """A file that a call reads or changes, as the records of one scope know it."""

    def __init__(
        self, names: dict[str, str], code: bytes, is_edited: bool, lines: tuple[int, int] | None
    ) -> None:
        # Its paths, each with the folder that it starts from. They are also the keys
        # of the records that cite it.
        self.names = names
        self.fullest, self.shortest = max(names, key=len), min(names, key=len)
        self.is_edited = is_edited
        # The first and last that are read, where the tool tells.
        self.lines = lines
        self.code = code
        # Those of its keys that a record may have, and for an identifier the line that defines it.
        self.keys: list[str] = []
        self.definitions: dict[str, int] = {}

    def note_definitions(self, keys: list[str]) -> None:
        """Of the identifiers that it holds, only those that it defines are its keys."""
        wanted = {key.removeprefix(IDENTIFIER).encode(): key for key in sorted(keys)}
        for number, line in enumerate(self.code.split(b"\n") if wanted else (), 1):
            found = any(map(line.__contains__, wanted)) and re.match(_DEFINITION, line[:_LINE_BYTES])
            if found and (key := wanted.get(found[found.lastindex or 0])):
                self.definitions.setdefault(key, number)
        self.keys += self.definitions


def key_number(key: str) -> int:
    return crc32(key.encode("utf-8", "replace"))


def path_keys(path: str) -> list[str]:
    """Every way to name the file or a folder above it, the fullest first; then the ends of its name."""
    parts = path.split("/")[-PATH_PARTS:]
    keys = [FILE + "/".join(parts[start:end]) for end in range(len(parts), 0, -1) for start in range(end)]
    return [*keys, NAME_START + parts[-1][:START_CHARS], SUFFIX + parts[-1].rpartition(".")[2]]


def identifier_keys(code: bytes) -> list[str]:
    """Each name in the code that is made of several words, or is called: alone, and after its owner."""
    names = set[str]()
    for word in set(code.translate(_SPACED).replace(b"(", b"( ").decode("utf-8", "replace").split()):
        parts = word.rstrip("(").split(".")
        names.update(filter(is_compound, parts), (parts[-1], ".".join(parts[-2:])) if word[-1] == "(" else ())
    return [IDENTIFIER + name for name in names if name]


def is_compound(word: str) -> bool:
    """`snake_case`, `camelCase` or `TwoWords`."""
    return "_" in word.strip("_") or not (
        word.islower() or word.isupper() or word.istitle() or word.isdigit()
    )


def command_key(program: str, arguments: list[str] | tuple[str, ...]) -> str:
    return COMMAND + " ".join([program, *sorted([one.partition("=")[0] for one in arguments[:_ARGUMENTS]])])


def command_keys(program: str, arguments: list[str]) -> Iterator[str]:
    """The key of each shorter command that this one holds."""
    for count in range(_ARGUMENTS + 1):
        yield from (command_key(program, some) for some in combinations(arguments[:_TRIED_ARGUMENTS], count))
