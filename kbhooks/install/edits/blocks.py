"""Our lines in a text file of the user's, between two markers."""

import re
from dataclasses import dataclass

from kbhooks.install.edits.base import Text, Unreadable

MARKDOWN = "<!-- {} -->"
HASH = "# {}"

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MARKER = re.compile(r"\s*(?:<!--|#)\s*kbhooks:(start|end)\s*(?:-->\s*)?")
_LAST_NEWLINE = re.compile(r"(\r\n?|\n)\Z")
_SHEBANG = "#!/bin/sh\n"


@dataclass(frozen=True)
class Block:
    """It goes at the end of the file, and from then on stays where the user puts it."""

    body: str
    comment: str = MARKDOWN

    def add(self, content: bytes | None) -> bytes | None:
        if not self.body:
            return content and self.remove(content)
        file = Text(content)
        # Markdown's formatters set a comment apart from the text.
        gap = [""] if self.comment == MARKDOWN else []
        lines = [self.comment.format("kbhooks:start"), *gap, *self.body.splitlines(), *gap]
        block = file.newline.join([*lines, self.comment.format("kbhooks:end"), ""])
        if parts := split(file.text):
            return file.encode(parts[0] + block + parts[2])
        return file.encode(self._insert(file.text, block, file.newline))

    def is_in(self, content: bytes) -> bool:
        return split(Text(content).text) is not None

    def remove(self, content: bytes, original: bytes | None = None) -> bytes | None:
        file = Text(content)
        if not (parts := split(file.text)):
            return content
        return file.encode(self._join(parts[0], parts[2])) or None

    def _insert(self, text: str, block: str, newline: str) -> str:
        # One newline whether or not the text ends in one, so that taking one away restores either.
        return text + newline + block if text else block

    def _join(self, above: str, below: str) -> str:
        shorter = _LAST_NEWLINE.sub("", above, 1)
        return (above if below and not _LAST_NEWLINE.search(shorter) else shorter) + below


@dataclass(frozen=True)
class ScriptBlock(Block):
    """It goes first in a shell script, which may well end in `exec` or `exit`."""

    comment: str = HASH

    def _insert(self, text: str, block: str, newline: str) -> str:
        first, *rest = _LINE.findall(text or _SHEBANG)
        if not first.startswith("#!"):
            return block + text
        return str(first) + ("" if _LAST_NEWLINE.search(first) else newline) + block + "".join(rest)

    def _join(self, above: str, below: str) -> str:
        return "" if above + below == _SHEBANG else above + below


def split(text: str) -> tuple[str, str, str] | None:
    """The text above our block, inside its markers, and below it. None if there is no block."""
    lines = _LINE.findall(text)
    markers = [(at, found[1]) for at, line in enumerate(lines) if (found := _MARKER.fullmatch(line))]
    if not markers:
        return None
    if [name for _, name in markers] != ["start", "end"]:
        seen = ", ".join(f"{name} on line {at + 1}" for at, name in markers[:4])
        problem = f"it needs one kbhooks:start marker and then one kbhooks:end marker, but has {seen}"
        raise Unreadable(problem, markers[0][0] + 1)
    (start, _), (end, _) = markers
    return "".join(lines[:start]), "".join(lines[start + 1 : end]), "".join(lines[end + 1 :])
