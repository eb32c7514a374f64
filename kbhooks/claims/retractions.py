"""Claims that `correct` took back, and recognising one when it turns up again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kbhooks.claims.words import NOT, NUMBER_WORDS, UNITS, fold, is_number, opening_of, terms

if TYPE_CHECKING:
    from kbhooks.records.record import Record

KEY = "retracted"

_SENTENCE_ENDS = (". ", "! ", "? ", "。")
_BLOCK_STARTS = ("- ", "* ", "#", "|", "title:", "summary:")
# How far around a match, in terms, a denial or the corrected wording still belongs to it.
_NEARBY = 8


class Retraction:
    """One entry of a record's `retracted` list. `right` and `date` may be empty."""

    def __init__(self, wrong: str, right: str = "", date: str = "", record_id: str = "") -> None:
        self.wrong = wrong
        self.right = right
        self.date = date
        self.record_id = record_id
        self._claim = _Claim(wrong, right)

    def anchors(self) -> list[str]:
        """Stems of plain letters, one of which every copy has; none if there are no such."""
        return self._claim.anchors()

    def lines_in(self, text: str) -> list[int]:
        """The lines, counted from 1, on which the text makes the wrong claim, in these or like words."""
        if not self._claim.may_be_in(fold(text)):
            return []
        lines, first = [], 1
        for paragraph in text.split("\n\n"):
            if self._claim.may_be_in(fold(paragraph)):
                lines += [first + offset for offset in self._claim.lines_in(paragraph)]
            first += paragraph.count("\n") + 2
        return sorted(set(lines))


def retractions_of(record: Record) -> list[Retraction]:
    entries = record.meta.get(KEY)
    found = []
    for entry in entries if isinstance(entries, list) else [entries]:
        fields = {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
        wrong, right, date = (fields.get(key, "") for key in ("wrong", "right", "date"))
        if isinstance(wrong, str) and wrong.strip():
            found.append(Retraction(wrong, str(right), str(date), record.id))
    return found


def repeats(text: str, wrong: str, right: str = "") -> bool:
    """Whether the text makes the wrong claim. Give `right`, or the corrected claim may pass for a copy."""
    return bool(Retraction(wrong, right).lines_in(text))


class _Claim:
    def __init__(self, wrong: str, right: str) -> None:
        said, corrected = terms(wrong), set(terms(right))
        self._literal = " ".join(fold(wrong).split())
        self._denied = NOT in said
        self._terms = set(said) - {NOT}
        self._span = 2 * len(said) + 2
        self._sentences = len({sentence for _, _, sentence in _located(wrong)})
        self._correction = corrected - set(said)
        # Where only the order or a small word was corrected, nothing but the very words is a copy.
        if corrected == set(said):
            self._terms = set()
        # A copy has every number, and what the correction changed unless it changed nearly everything.
        changed = self._terms - corrected
        numbers = {term for term in self._terms if is_number(term)}
        self._required = numbers | (changed if len(changed) <= 2 else set())
        self._needed = len(self._terms) - len(self._terms) // 4
        self._stems = [term for term in self._terms - numbers if term not in UNITS]
        self._spellings = [_spellings(number) for number in numbers]

    def anchors(self) -> list[str]:
        plain = sorted((stem for stem in self._stems if stem.isascii() and stem.isalpha()), key=len)
        count = len(self._terms) - self._needed + 1
        required = [stem for stem in plain if stem in self._required]
        return required[-1:] or (plain[-count:] if len(plain) >= count else [])

    def may_be_in(self, folded: str) -> bool:
        """A quick test that rules out most text."""
        if not self._terms:
            return all(word in folded for word in self._literal.split())
        spare = len(self._terms) - self._needed
        for stem in self._stems:
            if opening_of(stem) not in folded:
                spare -= 1
            if spare < 0:
                return False
        return all(any(form in folded for form in forms) for forms in self._spellings)

    def lines_in(self, paragraph: str) -> Iterator[int]:
        if not self._terms:
            lines = (" ".join(line.split()) for line in fold(paragraph).split("\n"))
            yield from (at for at, line in enumerate(lines) if self._literal in line)
            return
        located, resume = _located(paragraph), 0
        for start, (term, line, _) in enumerate(located):
            if start >= resume and term in self._terms and (end := self._end_of_match(located, start)):
                resume = end
                if self._is_asserted(located, start, end):
                    yield line

    def _end_of_match(self, located: list[tuple[str, int, int]], start: int) -> int:
        seen, end = set(), 0
        for at, (term, _, sentence) in enumerate(located[start : start + self._span], start):
            if sentence - located[start][2] >= self._sentences:
                break
            if term in self._terms and term not in seen:
                seen.add(term)
                end = at + 1
        return end if len(seen) >= self._needed and self._required <= seen else 0

    def _is_asserted(self, located: list[tuple[str, int, int]], start: int, end: int) -> bool:
        """False where the sentence says the opposite, or gives the correction too."""
        first, last = located[start][2], located[end - 1][2]

        def around(before: int, after: int) -> set[str]:
            nearby = located[max(0, start - before) : end + after]
            return {term for term, _, sentence in nearby if first <= sentence <= last}

        if (NOT in around(_NEARBY, 1) if self._denied else NOT in around(1, 0)) != self._denied:
            return False
        return not self._correction or not self._correction <= around(_NEARBY, _NEARBY)


def _located(text: str) -> list[tuple[str, int, int]]:
    """Each term with the number of its line and of its sentence."""
    located, sentence = [], 0
    for number, line in enumerate(text.split("\n")):
        if line.lstrip().startswith(_BLOCK_STARTS):
            sentence += 1
        line += " "
        for mark in _SENTENCE_ENDS:
            line = line.replace(mark, "\n")
        for place, piece in enumerate(line.split("\n")):
            if place:
                sentence += 1
            located += [(term, number, sentence) for term in terms(piece)]
    return located


def _spellings(number: str) -> list[str]:
    """Text, one of which starts any way of writing the number."""
    if not number.isdecimal() or len(number) > 12:
        return [number[0]]
    leading = int(number[: len(number) % 3 or 3])
    spoken = leading // 100 or (leading if leading < 20 else leading // 10 * 10)
    return [
        str(leading),
        *(word for word, value in NUMBER_WORDS.items() if value in (spoken, int(number[:2]))),
    ]
