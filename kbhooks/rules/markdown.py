"""The prose and the links of a note's body."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+\. +)?(`{3,}(?!.*`)|~{3,})")
_QUIET = re.compile(r"(?<!`)(`{1,3})[^`](?:[^\n]|\n(?!\n)){0,400}?(?<!`)\1(?!`)|<!--(?s:.){0,2000}?-->")
_LINK = re.compile(
    r"\[\[(?P<wiki>[^\[\]\s][^\[\]\n]{0,300})\]\](?!\()"
    r"|\]\( ?(?:<(?P<angled>[^<>\n]{1,500})>|(?P<plain>(?:[^()\s]|\([^()\s]{0,100}\)){1,500}))"
    r"""(?: +["'][^\n]{0,200}?["'])? ?\)"""
    r"""|^\[[^\[\]^\n]{1,100}\]: +(?P<defined>[^\s<]{0,500}[./][^\s]{0,500}\w)(?= *$| +["'(])""",
    re.MULTILINE,
)
_NOT_A_FILE = re.compile(r"[A-Za-z][\w+.-]*:(?!L?\d+(?:-L?\d+)?$)|#|//|www\.|~|.*[{$]")
_PLACE_IN_FILE = re.compile(r"[#?].*|:L?\d+(?:-L?\d+)?$")


class Link(NamedTuple):
    # Where it starts in the body, and its target as written there.
    offset: int
    written: str
    # A file's path, or a wiki link's name, without the heading or lines that it points at.
    target: str
    is_wiki: bool


def prose(body: str) -> str:
    """The body with its code and comments blanked out. Every other character keeps its place."""
    if "```" in body or "~~~" in body:
        body = "\n".join(_outside_fences(body))
    if "`" not in body and "<!--" not in body:
        return body
    return _QUIET.sub(lambda match: "\n".join(" " * len(line) for line in match[0].split("\n")), body)


def links(body: str) -> Iterator[Link]:
    """The links to files and notes. Those to the web, and to a heading of this note, are left out."""
    if "](" not in body and "[[" not in body and "]: " not in body:
        return
    text = prose(body)
    for match in _LINK.finditer(text):
        written = match[match.lastgroup or 0]
        if match.lastgroup == "wiki":
            name = re.split(r"\\?\||[#^]", written)[0].strip()
            # Not `[[1, 2]]`, `[[:alpha:]]` or `rows[[0]]`.
            is_code = text[match.start() - 1 : match.start()].isalnum() and text[match.start() - 1].isascii()
            if re.search(r"[^\W\d]", name) and not name.startswith((":", "'", '"')) and not is_code:
                yield Link(match.start(), written, name, True)
        elif not _NOT_A_FILE.match(written) and not _is_call(text, match.start()):
            target = unquote(_PLACE_IN_FILE.sub("", written)).replace("\\", "/")
            yield Link(match.start(), written, target, False)


def _is_call(text: str, at: int) -> bool:
    """`handlers[name](event)` is code that someone did not quote."""
    opening = text.rfind("[", max(0, at - 500), at)
    before = text[opening - 1] if opening > 0 else " "
    return text[at] == "]" and (opening < 0 or before == "\\" or (before.isascii() and before.isalnum()))


def _outside_fences(body: str) -> Iterator[str]:
    fence = ""
    for line in body.split("\n"):
        marks = match[1] if (match := _FENCE.match(line)) else ""
        yield " " * len(line) if fence or marks else line
        if not fence:
            fence = marks
        elif marks.startswith(fence) and line.rstrip().endswith(marks):
            fence = ""
