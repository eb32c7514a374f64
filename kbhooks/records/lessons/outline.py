"""Where the lessons of a file begin and end. docs/reference/formats.md gives the rules."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kbhooks.records.foreign import FIX_HEADINGS
from kbhooks.records.lessons.fields import FILING, FIX, LEARNED, NAMES, STORY, name_at
from kbhooks.records.markdown import blocks, plain_name

# What people call a list of lessons.
COLLECTION = re.compile(
    r"\b(?:lessons|learnings|gotchas|pitfalls|mistakes|errors|corrections"
    r"|troubleshooting|known issues|tips)\b"
)
DATE = r"\d{4}-\d\d-\d\d"

_BULLET = re.compile(r" *(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?")
_BOLD_LEAD = re.compile(r"(\*\*|__)(.{3,200}?)\1", re.S)
_NUMBER = r"(?:(?:lesson|learning|rule|gotcha|mistake|issue) *#?|#|[a-z]{1,4}-?)?\d+(?:[.):]| [-–—]) "
_TICKET = r"\[[A-Z]+-[\w-]+\]"
_BEFORE_TITLE = re.compile(
    rf"(?i)(?:session )?[\[(]?{DATE}(?: \d\d?:\d\d(?: [ap]m)?)?[\])]?|{_NUMBER}|{_TICKET}|lesson:"
)
_ABOUT_THE_FILE = re.compile(
    r"(?:(?:entry|lesson) )?(?:format|template)|(?:table of )?contents|index"
    r"|how to (?:use|add)(?: this.*| an? \w+)?|purpose|.*yyyy mm dd.*"
)
# These name a field, but may also stand before a lesson's title, as in `Bug: Uploads fail`.
_SORTS = {*STORY, *LEARNED, "error", "rule"}
# A heading of more words than this states a lesson, and a shorter one may name a topic.
_TOPIC_WORDS = 3
# Not every language has spaces.
TOPIC_CHARS = 30
_HEADING_CHARS = 300
# An item with fewer characters cannot stand alone.
_SHORTEST_ITEM = 30
# A longer opening is more than a word on how the file is kept.
_INTRODUCTION_CHARS = 600


class Lesson(NamedTuple):
    # As it is written; "" for an item.
    heading: str
    text: str
    # The headings above it, the nearest first.
    above: tuple[str, ...]


class _Block(NamedTuple):
    line: int
    is_item: bool
    # Its first line without the bullet; "" unless it is an item or a paragraph.
    opening: str


class _Section:
    def __init__(self, heading: str, level: int, start: int) -> None:
        self.heading = heading
        self.name = plain_name(bare_title(heading))
        self.level = level
        # Its lines after the heading. Its own blocks end where the first section within it starts.
        self.start = start
        self.own_end = self.end = start
        self.blocks: list[_Block] = []
        self.sections: list[_Section] = []

    def fields(self) -> list[str]:
        """The field that each section in it is; "" for one that has a title of its own."""
        names = [name_at(f"# {one.heading}") for one in self.sections]
        titled = {
            at
            for at, one in enumerate(self.sections)
            if names[at] in _SORTS and one.heading.partition(":")[2].strip("*_ ")
        }
        repeats = len({names[at] for at in titled}) < len(titled) and set(names).isdisjoint(FIX_HEADINGS)
        return [
            "" if at in titled and (repeats or self.sections[at].has_a_fix()) else name
            for at, name in enumerate(names)
        ]

    def has_a_fix(self) -> bool:
        openings = [*(one.opening for one in self.blocks), *(f"# {one.heading}" for one in self.sections)]
        return not FIX.isdisjoint(map(name_at, openings))


class Outline:
    def __init__(self, body: str) -> None:
        self._lines = body.split("\n")
        self._top = self._read(body)
        while (
            len(self._top.sections) == 1 and self._top.sections[0].level == 1 and not self._items(self._top)
        ):
            self._top = self._top.sections[0]

    def is_one_note(self, if_in_doubt: bool) -> bool:
        """Whether its sections are the parts of one story, such as a problem and its fix."""
        fields = [name for name in self._top.fields() if name and name not in FILING]
        if if_in_doubt and (fields or self._has_fields(self._top)):
            return True
        # `Notes` or `References` may stand beside a list as well.
        return len(fields) * 2 >= len(self._top.sections) and not (_SORTS | FIX).isdisjoint(fields)

    def lessons(self) -> list[Lesson]:
        return [one for one in self._within(self._top, ()) if _says_something(one.text)]

    def _read(self, body: str) -> _Section:
        path = [top := _Section("", 0, 0)]

        def close(level: int, line: int) -> None:
            if not path[-1].sections:
                path[-1].own_end = line
            while path and path[-1].level >= level:
                path.pop().end = line

        for at, token in enumerate(tokens := blocks(body)):
            if not token.map:
                continue
            line, is_item = token.map[0], token.type == "list_item_open"
            # A rule straight under a line of text is not meant to make a heading of it.
            if token.type == "heading_open" and not token.level and token.markup != "-":
                close(level := int(token.tag[1]), line)
                path[-1].sections.append(section := _Section(tokens[at + 1].content, level, token.map[1]))
                path.append(section)
            elif (
                token.type == "paragraph_open"
                and not token.level
                and re.match(rf"\[?{DATE}", self._lines[line])
            ):
                # A log with a line for each lesson is one paragraph to Markdown.
                dated = (one for one in range(*token.map) if re.match(rf"\[?{DATE}", self._lines[one]))
                path[-1].blocks += (_Block(one, True, self._lines[one]) for one in dated)
            elif token.level == is_item and not token.type.endswith("list_open"):
                has_words = is_item or token.type in ("paragraph_open", "heading_open")
                path[-1].blocks.append(
                    _Block(line, is_item, _unbulleted(self._lines[line]) if has_words else "")
                )
        close(0, len(self._lines))
        return top

    def _within(self, section: _Section, above: tuple[str, ...]) -> Iterator[Lesson]:
        is_top = section is self._top or (section.level == 1 and bool(COLLECTION.search(section.name)))
        if not is_top and _ABOUT_THE_FILE.fullmatch(section.name):
            return
        if not is_top and self._is_lesson(section):
            # A short heading with nothing under it is a topic that waits for its lessons.
            alone = section.heading if len(section.name) >= _SHORTEST_ITEM else ""
            yield Lesson(section.heading, self._text(section.start, section.end) or alone, above)
            return
        inner = above if is_top else (section.heading, *above)
        starts = self._items(section) if is_top or self._is_list(section) else []
        # Beside sections, a few short bullets at the top tell how the file is kept.
        if is_top and section.sections and not self._is_list(section):
            starts = []
        opening = self._text(section.start, starts[0] if starts else section.own_end)
        heads_a_list = is_top or starts or COLLECTION.search(section.name)
        introduces = heads_a_list or opening.endswith(":") or opening.startswith(">")
        if len(opening) > _INTRODUCTION_CHARS or not introduces:
            yield Lesson(section.heading, opening, above)
        for start, end in pairwise([*starts, section.own_end]):
            yield Lesson("", self._item_text(start, end), inner)
        for part in section.sections:
            yield from self._within(part, inner)

    def _is_lesson(self, section: _Section) -> bool:
        """Whether all of it is one lesson, with any sections in it."""
        if not section.sections:
            return not self._is_list(section)
        fields = list(map(bool, section.fields()))
        if fields[0] or sum(fields) * 2 >= len(fields):
            return True
        is_statement = len(section.name.split()) > _TOPIC_WORDS and not COLLECTION.search(section.name)
        is_numbered = all(_BEFORE_TITLE.match(one.heading) for one in section.sections)
        return self._has_fields(section) or (is_statement and bool(section.blocks) and not is_numbered)

    def _has_fields(self, section: _Section) -> bool:
        return any(name_at(block.opening) in NAMES - FILING for block in section.blocks)

    def _is_list(self, section: _Section) -> bool:
        """Whether its items are lessons, and not the details of one."""
        starts = self._items(section)
        if not starts:
            return False
        if not section.name or (COLLECTION.search(section.name) and section is not self._top):
            return not self._has_fields(section) or (len(starts) > 1 and not section.name)
        opens_with_item = section.blocks[0].line == starts[0] or section is self._top
        if self._has_fields(section) or not opens_with_item:
            return False
        bold = sum(bool(_BOLD_LEAD.match(_unbulleted(self._lines[line]))) for line in starts)
        if bold * 2 > len(starts) > 1:
            return not re.match(_NUMBER, section.heading.lower())
        # One bullet is enough, or its id would change when a second comes.
        is_topic = len(section.name.split()) <= _TOPIC_WORDS and not _BEFORE_TITLE.match(section.heading)
        return is_topic and len(bare_title(section.heading)) <= TOPIC_CHARS and section is not self._top

    def _items(self, section: _Section) -> list[int]:
        """The first line of each item: a bullet, a paragraph that opens in bold, or a round of fields."""
        starts: list[int] = []
        seen: set[str] = set()
        in_paragraph = False
        for block in section.blocks:
            if name := name_at(block.opening):
                if name not in FILING and (not starts or (name in seen and (name not in FIX or seen <= FIX))):
                    starts.append(block.line)
                    seen, in_paragraph = set(), not block.is_item
                seen.add(name)
                continue
            # A title in bold with nothing under it heads the bullets that follow, even if it is one itself.
            heads = _is_titled(block.opening) and block.opening.rstrip().endswith("**")
            if heads or (not in_paragraph if block.is_item else _is_titled(block.opening)):
                starts.append(block.line)
                is_indented = "".join(self._lines[block.line + 1 : block.line + 2]).startswith(" ")
                seen, in_paragraph = set(), not block.is_item or (heads and not is_indented)
        lengths = [len(self._text(*span)) for span in pairwise([*starts, section.own_end])]
        return starts if sum(length >= _SHORTEST_ITEM for length in lengths) * 2 > len(lengths) else []

    def _text(self, start: int, end: int) -> str:
        """Without the rules that part one lesson from the next."""
        while end > start and not self._lines[end - 1].strip("-*_ \t"):
            end -= 1
        return "\n".join(self._lines[start:end]).strip("\n")

    def _item_text(self, start: int, end: int) -> str:
        first, _, rest = self._text(start, end).partition("\n")
        return f"{_unbulleted(first)}\n{textwrap.dedent(rest)}".strip()


def bare_title(heading: str) -> str:
    """Without its number, date and marks of emphasis."""
    title = re.sub(rf" *[(\[]{DATE}[)\]]$", "", heading[:_HEADING_CHARS].replace("**", "").strip(". "))
    while before := _BEFORE_TITLE.match(title):
        title = title[before.end() :].lstrip(" :|·-–—")
    return title.rstrip(":. ")


def bold_lead(text: str) -> str:
    """The words in bold that open an item, unless they name a field."""
    lead = _BOLD_LEAD.match(text)
    return " ".join(lead[2].split()) if lead and not name_at(text.partition("\n")[0]) else ""


def _is_titled(opening: str) -> bool:
    """A word or two before a colon are more likely a field of a name that is not known here."""
    lead = bold_lead(opening)
    return len(lead.split()) > _TOPIC_WORDS or (bool(lead) and ":" not in opening[: len(lead) + 5])


def _unbulleted(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line.strip()


def _says_something(text: str) -> bool:
    """Not so a comment, `(none yet)`, a table of contents or a template to copy."""
    if re.fullmatch(r"```\w*\n##[^`]*```", text):
        return False
    said = re.sub(r"(?is)table of contents|<!--.*?(?:-->|\Z)|\[[^\[\]\n]*\]\(#[^()\n]*\)", "", text).strip(
        " \n-*_>"
    )
    is_placeholder = re.fullmatch(
        r"(?i)\(.*\)|.{0,50}\b(?:none|no \w+|nothing)\b.{0,30}\byet\b(?:\W*| \W.*)|none\.?|tbd|todo", said
    )
    return bool(plain_name(said)) and not is_placeholder
