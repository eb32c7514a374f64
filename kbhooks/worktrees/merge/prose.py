"""Merging two edits of a text more finely than Git does: by lines, then by sentences, then by words."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from kbhooks.claims.words import NOT, terms
from kbhooks.worktrees.merge.versions import Clash

# Where a text is cut, coarsest first. Each piece keeps the space that follows it.
_WORDS = r"(?<=\s)(?=\S)"
_CUTS = (r"(?<=\n)", r"(?<=[.!?] )|(?<=[\n。])", _WORDS)
_LIST_ITEM = r"\s*(?:[-*+]|\d+[.)]) "
_SECTION = r"(?m)^(?:\*\*[^*\n]+:\*\*|#+ .*)"


class _Edit(NamedTuple):
    start: int
    end: int
    pieces: list[str]
    side: int


def merged_prose(ours: str, base: str, theirs: str) -> str:
    """With the changes that each side made since `base`. Raises Clash."""
    text = _merged(f"{ours}\n", f"{base}\n", f"{theirs}\n", _CUTS).removesuffix("\n")
    sections, *sides = (re.findall(_SECTION, one) for one in (text, ours, theirs))
    if any(sections.count(mark) > max(side.count(mark) for side in sides) for mark in sections):
        raise Clash
    return text


def _merged(ours: str, base: str, theirs: str, cuts: tuple[str, ...]) -> str:
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    if not base:
        return _both_added(ours, theirs)
    # Two people who each turn a sentence round, in different words, would turn it back.
    if not cuts or (cuts[0] == _WORDS and len({terms(one).count(NOT) for one in (ours, base, theirs)}) > 1):
        raise Clash
    old, *sides = ([piece for piece in re.split(cuts[0], one) if piece] for one in (base, ours, theirs))
    edits = sorted(
        _Edit(start, end, new[first:last], side)
        for side, new in enumerate(sides)
        for how, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
        if how != "equal"
    )
    settled = []
    # Neighbouring words are one statement: "ten minutes" and "five hours" do not make "ten hours".
    for group in _groups(edits, with_neighbours=cuts[0] == _WORDS):
        start, end = group[0].start, max(edit.end for edit in group)
        one, other = (_edited(old, start, end, [e for e in group if e.side == side]) for side in (0, 1))
        settled.append(_Edit(start, end, [_merged(one, "".join(old[start:end]), other, cuts[1:])], 0))
    return _edited(old, 0, len(old), settled)


def _groups(edits: list[_Edit], *, with_neighbours: bool) -> Iterator[list[_Edit]]:
    """The runs of edits that overlap, or that insert at one place."""
    group: list[_Edit] = []
    for edit in edits:
        end = max((one.end for one in group), default=-1)
        meets = edit.start == end and (with_neighbours or group[-1].start == edit.end)
        if group and not (edit.start < end or meets):
            yield group
            group = []
        group.append(edit)
    yield group


def _edited(old: list[str], start: int, end: int, edits: list[_Edit]) -> str:
    pieces = []
    for edit in edits:
        pieces += [*old[start : edit.start], *edit.pieces]
        start = edit.end
    return "".join([*pieces, *old[start:end]])


def _both_added(ours: str, theirs: str) -> str:
    """Items of a list and whole sections can follow each other. Other text may be two answers."""
    if ours.endswith("\n") and theirs.endswith("\n"):
        if re.match(_LIST_ITEM, ours) and re.match(_LIST_ITEM, theirs):
            return ours + theirs
        for first, second in ((ours, theirs), (theirs, ours)):
            if re.match(_SECTION, second.lstrip()):
                return first + second
    raise Clash
