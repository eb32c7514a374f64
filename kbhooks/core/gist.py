"""What a text says, whatever a formatter makes of its layout.

Stored gists depend on every character that `passages` gives for Markdown.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from kbhooks.core.digest import digest
from kbhooks.core.files import with_line_feeds

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = r"(?s)---[ \t]*\n(.*?\n)---[ \t]*(?=\n|\Z)"
# Chinese and Japanese may be wrapped between any two signs.
_UNSPACED = "[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]"
_SCRIPT_TOKEN = r"""(?s)//[^\n]*|/\*.*?\*/|(["'`])((?:\\.|(?!\1)[^\\])*)\1|[\w$]+|[-+*=<>!&|?.]+|\S"""


class Passage(NamedTuple):
    """A paragraph, a heading, a table's row, a line of code or the front matter, and its lines."""

    first: int
    last: int
    text: str


def is_markdown(path: str) -> bool:
    return _form_of(path) is _markdown


def gist(text: str) -> str:
    """A digest of Markdown. With its count in front, no scanner takes it for a secret."""
    said = _markdown(text)
    return f"{len(said)}-{digest(json.dumps(said))}"


def says_the_same(path: str, one: bytes | None, other: bytes | None) -> bool:
    """Whether two contents of this file differ in no more than their layout."""
    form = _form_of(path)
    if one == other or not (form and one and other):
        return one == other
    try:
        return form(with_line_feeds(one.decode())) == form(with_line_feeds(other.decode()))
    except ValueError:
        return False


def passages(text: str) -> list[Passage]:
    from kbhooks.core import safeyaml

    found = []
    if front := re.match(_FRONT_MATTER, text):
        with suppress(safeyaml.YamlError):
            if isinstance(fields := safeyaml.load(front[1]), dict):
                said = json.dumps([fields, re.findall(r"(?m)^[ \t]*# (.*\S)", front[1])], sort_keys=True)
                found.append(Passage(1, front[0].count("\n") + 1, said))
                text = "\n" * front[0].count("\n") + text[front.end() :]
    lines, tokens = text.split("\n"), list["Token"]()
    _parser().block.parse(text, _parser(), {}, tokens)
    opened, covered = "", 0
    for token in tokens:
        if token.nesting > 0 and token.tag in ("li", "ol", "blockquote", *(f"h{n}" for n in range(1, 7))):
            opened += f"<{token.tag}{token.attrs.get('start', '')}>"
        # A row's cells come again, after the row.
        if token.map and token.map[0] >= covered:
            for first, last, said in _leaves(token, token.map[0] + 1, token.map[1], lines):
                found.append(Passage(first, last, f"{token.level}{opened} {said}"))
                opened, covered = "", last
    # What the parser passes over, such as text that is nested too deeply, counts as it stands.
    read = {number for one in found for number in range(one.first, one.last + 1)}
    rest = ((number, line) for number, line in enumerate(lines, 1) if number not in read)
    return sorted(found + [Passage(at, at, line) for at, line in rest if re.search(r"[^\W_]", line)])


def _leaves(token: Token, first: int, last: int, lines: list[str]) -> Iterator[tuple[int, int, str]]:
    if token.type == "inline":
        yield first, last, _inline(token.content)
    elif token.type == "tr_open":
        # From the line, since the parser drops the cells that the head lacks.
        yield first, first, "|".join(map(_inline, lines[first - 1].strip("> \t|").split("|")))
    elif token.type == "hr":
        yield first, last, "\0rule"
    elif token.type == "definition":
        yield first, last, "\0".join(token.meta[key] for key in ("id", "url", "title"))
    elif token.type in ("fence", "code_block", "html_block"):
        if token.type == "fence":
            yield first, first, f"\0fence {token.info.strip()}"
        code = token.content.removesuffix("\n").split("\n")
        for number, line in enumerate(code, first + (token.type == "fence")):
            yield number, number, f"\0code {line.rstrip()}"


def _inline(text: str) -> str:
    said = "".join(map(_piece, _parser().inline.parse(text, _parser(), {}, [])))
    return re.sub(f" (?={_UNSPACED})|(?<={_UNSPACED}) ", "", " ".join(said.split()))


def _piece(token: Token) -> str:
    if token.type in ("text", "text_special", "html_inline"):
        return token.content
    if token.type in ("softbreak", "hardbreak"):
        return " "
    # In code, each space counts.
    content = token.content.replace(" ", "\0s").replace("\t", "\0t")
    return f"\0{token.type}{json.dumps(token.attrs)}{content}\0"


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")


def _markdown(text: str) -> list[str]:
    return [passage.text for passage in passages(text)]


def _yaml(text: str) -> object:
    from kbhooks.core import safeyaml

    return safeyaml.load(text), [comment.strip() for comment in re.findall(r"(?m)(?:^|[ \t])#(.*)", text)]


def _script(text: str) -> str:
    """JSON, and JavaScript as plain as ours: it has no regular expression, and needs no semicolon."""
    tokens = (
        "\1" + re.sub(r"""\\(["'])|(\\.)""", r"\1\2", found[2])
        if found[1] in ('"', "'")
        else found[0].strip()
        for found in re.finditer(_SCRIPT_TOKEN, text)
    )
    said = "\0".join(token for token in tokens if token != ";")
    # A comma at the end of a list, and the brackets around an arrow function's one parameter.
    return re.sub(r",\0(?=[)\]}])|\(\0([\w$]+\0)\)\0(?==>)", r"\1", said)


_FORMS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys((".md", ".markdown", ".mdc"), _markdown),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".js", ".json"), _script),
}


def _form_of(path: str) -> Callable[[str], object] | None:
    return _FORMS.get(os.path.splitext(path)[1].lower())
