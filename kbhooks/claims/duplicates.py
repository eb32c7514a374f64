"""Records that say the same thing, and records that say different things about one subject."""

from __future__ import annotations

import itertools
import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from rapidfuzz.distance import OSA, LCSseq

from kbhooks.claims.words import NOT, UNITS, is_filler, is_number, term_of, terms, words

if TYPE_CHECKING:
    from kbhooks.records.record import Record

TWIN, RIVAL = "twin", "rival"
# The front matter key that lists the records which this one was judged to differ from.
DISTINCT = "distinct"

_TEXT_CHARS = 400
_LONG_LINE, _LONG_BODY = 40, 400
# Each record meets at most this many others in each of its blocks, which keeps the work linear.
_NEIGHBOURS = 6
_CHOOSING = frozenset(terms("adopt choose decide decision keep move prefer put store switch")) | {NOT}
# The words that join a decision's subject to its choice. Those with one value ask one question.
_JOINS = {word: word for word in ("as", "at", "for", "from", "in", "on", "to")} | {"into": "in"}
_JOINS |= dict.fromkeys(("by", "through", "using", "via", "with"), "with")
# The subject comes after the choice, as in `Redis for sessions` and `use SQLite as the database`.
_PURPOSE = "purpose"


class _Phrase:
    """A title or a summary."""

    def __init__(self, text: str) -> None:
        self.words = words(text[:_TEXT_CHARS])
        self.terms = frozenset(term_of(word) for word in self.words if not is_filler(word))

    @cached_property
    def names(self) -> set[str]:
        """Numbers that name a thing, as in `worker 3` and `step2`, rather than measure it."""
        padded = ["the", *self.words, ""]
        return {
            word
            for before, word, after in zip(padded, padded[1:], padded[2:], strict=False)
            if (
                word.isdecimal()
                and not is_filler(before)
                and term_of(before) not in _CHOOSING
                and after not in UNITS
            )
            or (word.isalnum() and not word.isdecimal() and not word.isalpha())
        }

    @cached_property
    def subject(self) -> tuple[str, list[str]] | None:
        """What a decision is about, where its title tells that from the choice: the join, and the terms."""
        joins = [(at, word) for at, word in enumerate(self.words[:-1]) if at and word in _JOINS]
        purposes = ("for", "as", "to") if self.words[:1] in (["use"], ["adopt"], ["choose"]) else ("for",)
        # Not `for 30 days`.
        found = [(_PURPOSE, self.words[at + 1 :]) for at, word in joins if word in purposes]
        found = [one for one in found if not is_number(one[1][0])]
        for join, part in found or [(_JOINS[word], self.words[:at]) for at, word in joins]:
            if named := [term for term in terms(" ".join(part)) if term not in _CHOOSING]:
                return join, named
        return None


class _Difference:
    """How two phrases differ, once typos and abbreviations are allowed for."""

    def __init__(self, one: _Phrase, other: _Phrase) -> None:
        left, right = set(one.terms - other.terms), set(other.terms - one.terms)
        for term in sorted(left):
            if match := next((candidate for candidate in sorted(right) if _alike(term, candidate)), None):
                left.remove(term)
                right.remove(match)
        self.left, self.right = left, right
        self.shared = len(one.terms) - len(left)
        self.likeness = self.shared / (self.shared + len(left) + len(right) or 1)
        self.other_name = bool(left & one.names and right & other.names)
        self.other_number = any(map(is_number, left)) and any(map(is_number, right))
        self.denied = NOT in left | right
        # One template with its blank filled differently: every other word is the same, in the same order.
        self.swapped = bool(left and right) and _frame(one, left) == _frame(other, right)
        self.swapped |= _are_reversed(one.words, other.words)

    @property
    def matters(self) -> bool:
        return self.other_name or self.other_number or self.denied or self.swapped

    @property
    def contradicts(self) -> bool:
        rest = [term for term in self.left | self.right if term != NOT and not is_number(term)]
        return (self.other_number or self.denied) and self.shared >= max(2, 2 * len(rest))


class _Profile:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.title = _Phrase(record.title)

    @cached_property
    def summary(self) -> _Phrase:
        return _Phrase(self.record.summary)

    @cached_property
    def lines(self) -> frozenset[int]:
        return frozenset(
            zlib.crc32(line.encode("utf-8", "replace")) for line in _long_lines(self.record.body)
        )

    @cached_property
    def rejected(self) -> frozenset[str]:
        lines = [line for line in self.record.body.split("\n") if "rejected" in line[:20].lower()]
        return _Phrase(" ".join([str(self.record.meta.get("rejected", "")), *lines])).terms


def twins(record: Record, others: Iterable[Record]) -> list[Record]:
    """The records that say what this one says."""
    return _related(record, others, TWIN)


def same_subject(record: Record, others: Iterable[Record]) -> list[Record]:
    """The decisions that choose otherwise on this one's subject, and the claims that contradict it."""
    return _related(record, others, RIVAL)


def related_pairs(records: list[Record]) -> Iterator[tuple[str, Record, Record]]:
    """TWIN or RIVAL, a record, and an earlier one of the list. It compares within blocks only."""
    profiles = [_Profile(record) for record in records]
    in_titles = Counter(term for profile in profiles for term in profile.title.terms)
    in_summaries = Counter(term for profile in profiles for term in profile.summary.terms)
    blocks: defaultdict[object, list[int]] = defaultdict(list)
    for place, profile in enumerate(profiles):
        met: set[int] = set()
        for key in _blocks(profile, in_titles, in_summaries):
            met.update(blocks[key][-_NEIGHBOURS:])
            blocks[key].append(place)
        for earlier in sorted(met):
            if relation := _relation(profile, profiles[earlier]):
                yield relation, profile.record, records[earlier]


def _blocks(profile: _Profile, in_titles: Counter[str], in_summaries: Counter[str]) -> Iterator[object]:
    """Keys that related records are likely to have in common: pairs of their rarest shared terms."""
    title = _rarest(profile.title.terms, in_titles)
    yield profile.title.terms
    yield from itertools.combinations(title[:4], 2)
    yield from (
        ("summary", *pair)
        for pair in itertools.combinations(_rarest(profile.summary.terms, in_summaries)[:3], 2)
    )
    # The smallest checksums are a MinHash of the body.
    yield from sorted(profile.lines)[:2]
    if profile.record.kind == "decision":
        yield from title[:4]


def _rarest(found: frozenset[str], counts: Counter[str]) -> list[str]:
    return [term for _, term in sorted((counts[term], term) for term in found if counts[term] > 1)]


def _related(record: Record, others: Iterable[Record], relation: str) -> list[Record]:
    profile = _Profile(record)
    return [
        other for other in others if other is not record and _relation(profile, _Profile(other)) == relation
    ]


def _long_lines(body: str) -> list[str]:
    """None for a body so short that it may be a stock phrase."""
    lines = [line for line in body.split("\n") if len(line) >= _LONG_LINE]
    return lines if sum(map(len, lines)) >= _LONG_BODY else []


def _relation(one: _Profile, other: _Profile) -> str:
    kinds = {one.record.kind, other.record.kind}
    # A page is meant to restate its sources.
    if "page" in kinds and len(kinds) > 1:
        return ""
    # Each of two repositories needs its own record, since neither reads the other's.
    scopes = one.record.origin.scope, other.record.origin.scope
    if all(scopes) and os.path.commonpath(scopes) not in scopes:
        return ""
    choose_otherwise = kinds == {"decision"} and _choose_otherwise(one, other)
    if not (choose_otherwise or _are_near(one, other)) or _judged_distinct(one.record, other.record):
        return ""
    title, summary = _Difference(one.title, other.title), _Difference(one.summary, other.summary)
    if title.other_name:
        return ""
    if not title.matters and _say_the_same(one, other, title, summary):
        return TWIN
    if title.contradicts or (title.likeness >= 0.6 and not title.matters and summary.contradicts):
        return "" if summary.other_name else RIVAL
    return RIVAL if choose_otherwise else ""


def _are_near(one: _Profile, other: _Profile) -> bool:
    """A quick test that rules out most pairs."""
    return (
        _overlap(one.title.terms, other.title.terms) >= 0.4
        or _overlap(one.summary.terms, other.summary.terms) >= 0.6
        or _overlap(one.lines, other.lines) >= 0.8
    )


def _say_the_same(one: _Profile, other: _Profile, title: _Difference, summary: _Difference) -> bool:
    if _overlap(one.lines, other.lines) >= 0.8 and summary.likeness >= 0.5:
        return True
    if summary.other_name or summary.contradicts:
        return False
    if title.likeness == 1 and title.shared >= 3:
        return True
    # A summary that only repeats the title is no second witness.
    witnesses = len((one.summary.terms & other.summary.terms) - one.title.terms - other.title.terms)
    if witnesses >= 4 and summary.likeness >= 0.75 and title.likeness >= 0.3:
        return not summary.swapped or title.likeness >= 0.75
    return title.likeness >= 0.75 and summary.likeness >= 0.4 and not summary.swapped


def _choose_otherwise(one: _Profile, other: _Profile) -> bool:
    """Whether two decisions answer one question. A word in common is not enough."""
    common = one.title.terms & other.title.terms - _CHOOSING
    if not common:
        return False
    left, right = one.title.terms - common - _CHOOSING, other.title.terms - common - _CHOOSING
    if all(map(is_number, left | right)):
        return True
    if one.title.subject and other.title.subject:
        if _ask_the_same(one.title.subject, other.title.subject):
            return True
    elif len(common) >= 2 >= min(len(left), len(right)) and len(left | right) <= 2 * len(common):
        return True
    # Otherwise it takes a second witness: the summaries, or one having rejected what the other chose.
    if min(len(left), len(right)) > 2 * len(common):
        return False
    shared = one.summary.terms & other.summary.terms - common
    are_alike = len(shared) >= 3 and _overlap(one.summary.terms, other.summary.terms) >= 0.5
    return are_alike or _rejects(one, right) or _rejects(other, left)


def _ask_the_same(one: tuple[str, list[str]], other: tuple[str, list[str]]) -> bool:
    """`the queue` is `the job queue`, but `log as` and `log to` are two questions."""
    if one[0] != other[0]:
        return _PURPOSE in (one[0], other[0]) and one[1] == other[1]
    short, long = sorted((one[1], other[1]), key=len)
    return long[-len(short) :] == short


def _rejects(profile: _Profile, choice: frozenset[str]) -> bool:
    return 2 * len(choice & profile.rejected) >= len(choice) > 0


def _judged_distinct(one: Record, other: Record) -> bool:
    pairs = ((one, other), (other, one))
    return any(name.rpartition("/")[2] == b.stem for a, b in pairs for name in a.texts(DISTINCT))


def _overlap(one: frozenset[object], other: frozenset[object]) -> float:
    shared = len(one & other)
    return shared and shared / (len(one) + len(other) - shared)


def _alike(one: str, other: str) -> bool:
    """A typo, or a short form such as `db` or `config`."""
    short, long = sorted((one, other), key=len)
    if short[0] != long[0] or len(short) < 2 or not (one + other).isalpha():
        return False
    if len(short) >= 5 and OSA.distance(short, long, score_cutoff=1) <= 1:
        return True
    is_initials = len(short) == 2 and len(long) >= 7 and LCSseq.similarity(short, long) == 2
    return is_initials or (len(short) >= 3 and len(long) >= len(short) + 3 and long.startswith(short))


def _frame(phrase: _Phrase, blanks: set[str]) -> list[str]:
    marked = ("" if term_of(word) in blanks else term_of(word) for word in phrase.words)
    return [word for word, _ in itertools.groupby(marked)]


def _are_reversed(one: list[str], other: list[str]) -> bool:
    """Whether two words changed places, as in `JSON to YAML` and `YAML to JSON`."""
    if len(one) != len(other):
        return False
    places = [place for place, word in enumerate(one) if word != other[place]]
    return len(places) == 2 and places[1] - places[0] > 1 and sorted(one) == sorted(other)
