"""The headings, paragraphs, tags and links of a note's body, as markdown-it-py reads them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from kbhooks.core.files import with_line_feeds

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_OPENING_CHARS = 20_000

# Lines such as `Date: 2026-03-02` that come before a document's first real paragraph.
_LABELS = ("date", "status", "deciders", "author", "tags", "created", "updated", "last updated")
# A paragraph may start with these and still say nothing: tags, a broken table, HTML, images and badges.
_NOT_PROSE = ("#", "|", "---", "===", "***", "<", "![", "[![")
_WIKI_LINK = r"\[\[([^\[\]\s][^\[\]\n]{0,300})\]\](?!\()"
# A table of TOML or an attribute of C++: by its dots, or else by the words around it.
_QUALIFIED = r"[a-z_][a-z\d_-]*(?:(?:\.|::)[a-z_][a-z\d_-]*)+"
_ATTACHMENTS = (
    ".md",
    ".markdown",
    ".txt",
    ".pdf",
    ".png",
    ".jpg",
    ".jpeg",
    ".gif",
    ".svg",
    ".webp",
    ".canvas",
)
_AFTER_A_TABLE = r"\s+(?:(?:table|section|array|block|entr[yi]|header|target|attribute)e?s?\b|[\w.-]+ ?= ?\S)"
_NOT_A_FILE = r"[A-Za-z][\w+.-]*:(?!L?\d+(?:-L?\d+)?$)|#|//|www\.|~|.*[{$]"

_PLACE_IN_FILE = r"[#?].*|:L?\d+(?:-L?\d+)?$"


class Link(NamedTuple):
    # Where it starts in the body, and its target as written there.
    offset: int
    written: str
    # A file's path, or a wiki link's name, without the heading or lines that it points at.
    target: str
    is_wiki: bool

    @property
    def may_be_code(self) -> bool:
        """`[[a.b.c]]` is a link if a note has that very name, as in Dendron, and else a table of TOML."""
        is_qualified = self.is_wiki and re.fullmatch(_QUALIFIED, self.written)
        return bool(is_qualified) and not self.written.endswith(_ATTACHMENTS)


class _Heading(NamedTuple):
    level: int
    text: str
    line: int


def first_heading(body: str) -> str:
    return next((heading.text for heading in _headings(body) if heading.level == 1), "")


def plain_name(heading: str) -> str:
    """In lower case, without its signs, emoji and leading number."""
    return " ".join(re.findall(r"[^\W_]+", heading.lower())).lstrip("0123456789 ")


def under_heading(body: str, names: tuple[str, ...], whole: bool = False) -> str:
    """The first section, `##` or deeper, that has one of these lower-case names; else one that starts so.

    With `whole`, it is the first whose `plain_name` is one of them.
    """
    if "##" not in body or not re.search(rf"(?i)##[^a-z\n#]*(?:{'|'.join(names)})", body):
        return ""
    headings = [heading for heading in _headings(body) if heading.level > 1]
    titled = [(plain_name(one.text) if whole else one.text.strip("#*: ").lower(), one) for one in headings]
    openings = () if whole else tuple(name + after for name in names for after in " :")
    exact = (heading for name, heading in titled if name in names)
    found = next(chain(exact, (heading for name, heading in titled if name.startswith(openings))), None)
    if found is None:
        return ""
    ends = (
        heading.line for heading in headings if heading.line > found.line and heading.level <= found.level
    )
    return "\n".join(body.split("\n")[found.line + 1 : next(ends, None)])


def first_paragraph(text: str) -> str:
    """The first paragraph of prose, on one line. One that ends in a colon takes in the list after it."""
    text, lines = text[:_OPENING_CHARS], list[str]()
    in_paragraph = _lines_of(
        text, lambda token: token.type == "paragraph_open" or (token.markup == "-" and token.tag == "h2")
    )
    for number, line in enumerate(map(str.strip, text.split("\n"))):
        if number not in in_paragraph or not line or line.startswith(_NOT_PROSE):
            if lines and (line or not lines[-1].endswith(":")):
                break
        elif lines or line.partition(":")[0].strip("*_- ").lower() not in _LABELS:
            lines.append(_bare(line, lines))
    paragraph = " ".join(lines).lstrip("> ")
    return paragraph[:-1] + "." if paragraph.endswith(":") else paragraph


def running_text(body: str) -> str:
    """The body with an empty line for each line of its code blocks, headings and tables."""
    others = _lines_of(
        body, lambda token: token.type in ("fence", "code_block", "heading_open", "table_open")
    )
    return "\n".join("" if number in others else line for number, line in enumerate(body.split("\n")))


def inline_tags(body: str) -> list[str]:
    """Each `#tag` or `#nested/tag` outside code."""
    words = prose(body).split() if re.search(r"#[\w/-]", body) else []
    tags = (word[1:].rstrip(".,;:!?)") for word in words if word[0] == "#")
    return [tag for tag in tags if re.sub("[/_-]", "", tag).isalnum() and not tag.isdecimal()]


def prose(body: str) -> str:
    """The body with its code and comments blanked out. Every other character keeps its place."""
    pieces, position = [], 0
    for start, end in _quiet_spans(body):
        pieces += [body[position:start], re.sub("[^\r\n]", " ", body[start:end])]
        position = end
    return "".join(pieces) + body[position:]


def links(body: str) -> list[Link]:
    """The links to files and notes. Those to the web, and to a heading of this note, are left out."""
    if "](" not in body and "[[" not in body and "]: " not in body:
        return []
    text, found = prose(body), []
    for match in re.finditer(_WIKI_LINK, text):
        name = re.split(r"\\?\||[#^]", match[1])[0].strip()
        # Not `[[1, 2]]`, `[[:alpha:]]` or `rows[[0]]`.
        is_name = re.search(r"[^\W\d]", name) and not name.startswith((":", "'", '"'))
        if is_name and not _follows_a_word(text, match.start()) and not _is_code(match, body):
            found.append(Link(match.start(), match[1], name, True))
    for offset, written in _destinations(body, text):
        if written and not re.match(_NOT_A_FILE, written):
            target = unquote(re.sub(_PLACE_IN_FILE, "", written)).replace("\\", "/")
            found.append(Link(offset, written, target, False))
    return sorted(found)


@cache
def _parser() -> MarkdownIt:
    # Loaded late: a record that comes from the index needs no parser.
    from markdown_it import MarkdownIt

    class AsWritten(MarkdownIt):
        def normalizeLink(self, url: str) -> str:
            return url

    return AsWritten("commonmark", {"inline_definitions": True}).enable("table")


@lru_cache(maxsize=4)
def blocks(text: str) -> list[Token]:
    """Without the markup within lines, which takes far longer and is seldom wanted."""
    tokens: list[Token] = []
    # On a Mac, the key that types # often makes the space after it a no-break one.
    _parser().block.parse(with_line_feeds(text).replace("#\xa0", "# "), _parser(), {}, tokens)
    return tokens


def _lines_of(text: str, is_wanted: Callable[[Token], bool]) -> set[int]:
    return {line for token in blocks(text) if token.map and is_wanted(token) for line in range(*token.map)}


@lru_cache(maxsize=2)
def _headings(body: str) -> list[_Heading]:
    """Those of the note itself, and not of a quotation or a list in it.

    The parser gets only the lines that can be a heading or hide one, which is several times quicker.
    """
    lines, numbers, outline = body.split("\n"), list[int](), list[str]()
    for number, line in enumerate(lines):
        if line.startswith("==") and number:
            numbers += [number - 1] * 3
            outline += [lines[number - 1], line, ""]
        elif line.startswith(("#", "<!--")) or "```" in line or "~~~" in line or "-->" in line:
            numbers += [number] * 2
            outline += [line, ""]
    return [
        _Heading(int(token.tag[1]), content.content, numbers[token.map[0]])
        for token, content in pairwise(blocks("\n".join(outline)))
        if token.type == "heading_open" and token.map and not token.level
    ]


def _placed(body: str) -> Iterator[tuple[Token, int, int]]:
    """Each block, with the offsets between which its lines stand."""
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", body)), len(body)]
    return ((token, starts[token.map[0]], starts[token.map[1]]) for token in blocks(body) if token.map)


def _inside(token: Token, *marks: str) -> list[Token]:
    """The markup within a block's lines, if one of the marks makes it worth reading."""
    is_worth_it = token.type == "inline" and any(mark in token.content for mark in marks)
    return _parser().inline.parse(token.content, _parser(), {}, []) if is_worth_it else []


def _quiet_spans(body: str) -> Iterator[tuple[int, int]]:
    """Markup within a line comes without its place, so it is looked for, in order."""
    at = 0
    for token, start, end in _placed(body):
        at = max(at, start)
        if token.type in ("fence", "code_block") or (
            token.type == "html_block" and token.content.lstrip().startswith("<!--")
        ):
            yield at, (at := end)
        for inner in _inside(token, "`", "<!--"):
            ticks = rf"(?<![\\`]){inner.markup}(?!`).*?(?<!`){inner.markup}(?!`)"
            is_code = inner.type == "code_inline"
            is_quiet = is_code or (inner.type == "html_inline" and inner.content.startswith("<!--"))
            if is_quiet and (
                match := re.compile(ticks if is_code else "<!--.*?-->", re.S).search(body, at, end)
            ):
                yield match.start(), (at := match.end())


def _destinations(body: str, text: str) -> Iterator[tuple[int, str]]:
    """Each link's, image's and definition's target, with its place in `text`, which is the body's prose."""
    for token, start, end in _placed(body):
        if (
            token.type == "definition"
            and token.meta["label"][0] != "^"
            and re.search(r"[./].*\w$", token.meta["url"])
        ):
            yield start, token.meta["url"]
        after: dict[str, int] = {}
        for inner in _inside(token, "]("):
            written = str(inner.attrs.get("href") or inner.attrs.get("src") or "")
            places = (
                text.find(opening + written, after.get(written, start), end)
                for opening in ("](", "](<", "]( ")
            )
            if written and (at := next((at for at in places if at >= 0), 0)):
                after[written] = at + 1
                # `handlers[name](event)` is code that someone did not quote.
                if not _follows_a_word(text, text.rfind("[", max(start, at - 500), at)):
                    yield at, written


def _is_code(brackets: re.Match[str], body: str) -> bool:
    """`[[bin]]` where the text is about a table."""
    start, end = brackets.span()
    line = body[max(0, start - 200) : start].rpartition("\n")[2] + body[end : end + 200].partition("\n")[0]
    is_key = re.fullmatch(r"[a-z_][a-z\d_]*", brackets[1])
    return bool(is_key and ("toml" in line.lower() or re.match(_AFTER_A_TABLE, body[end : end + 200])))


def _follows_a_word(text: str, at: int) -> bool:
    return at > 0 and text[at - 1].isascii() and text[at - 1].isalnum()


def _bare(line: str, before: list[str]) -> str:
    """The line without its bullet, and without the `[category]` that opens an observation."""
    bullet, _, rest = line.partition(" ")
    if bullet not in ("-", "*", "+") and not (
        bullet[:-1].isdecimal() and bullet[-1] == "." and len(bullet) < 4
    ):
        return line.removeprefix("> ")
    if before and before[-1][-1:] not in ":.;,!?":
        before[-1] += ";"
    category, bracket, observation = rest.partition("] ")
    return observation if bracket and category[:1] == "[" and category[1:].isalpha() else rest
