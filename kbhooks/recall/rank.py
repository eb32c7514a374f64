"""Which notes answer a query, and how well. docs/reference/recall.md explains the score."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbhooks.recall.candidates import CANDIDATES, candidates
from kbhooks.recall.index.database import Index
from kbhooks.recall.lexicon import EVERYDAY

if TYPE_CHECKING:
    from kbhooks.recall.query import Query

# With more terms than this, it is quicker to split a body than to search it for each.
_SEARCHED_ONE_BY_ONE = 30

# BM25F: what a mention in the title or the rest of the head counts, in mentions in a body of usual length.
_TITLE = 4
_SUMMARY = 4
_SATURATION = 4
_USUAL_HEAD = 300
_USUAL_BODY = 2000
_COVERAGE_POWER = 0.1
# Each further term counts this share of the one before. A long note has some of any long prompt's words.
_FADING = 0.9

# The score to reach rises with the store, from the first figure at one note to the second at the third.
_SMALL_BAR, _LARGE_BAR, _LARGE_STORE = 1.0, 5.25, 1500
# It rises further by a share of what the note in this place scores, which shows what chance alone gives.
_CHANCE_PLACE = 10
_CHANCE_SHARE = 0.28
# Beyond this it is not chance: many notes are about the same thing.
_MOST_CHANCE = 5
# And by a share for each doubling of a prompt that has more terms than this.
_SHORT_PROMPT, _PER_DOUBLING = 10, 0.3
_NOTE_CHARS, _SHELF = 60, 28
# A file's records reach the bar by that alone, unless more than this many cite it.
_FEW_CITING = 8
_MOST_OF_IT = 0.75
_SURE = 1.25


class Match:
    def __init__(self, note: int, stem: str) -> None:
        self.note = note
        self.stem = stem
        # In units of the bar, so that 1 is just good enough to be shown unasked.
        self.score = 0.0
        # The weighted share of the query that the note holds, from 0 to 1.
        self.coverage = 0.0
        # The query is about what the title or summary says, and does not just share words with the body.
        self.is_direct = False
        # The query is little but the note's whole title, or names a file that few others cite.
        self.is_named = False
        self.terms: list[str] = []
        # For each of them: how much the note is about it, in mentions in a body of usual length.
        self.mentions: dict[str, float] = {}
        self.headed: set[str] = set()

    @property
    def is_sure(self) -> bool:
        """Any other gets one line. A single shared word is no reason, unless it is most of the query."""
        return self.is_named or (
            self.score >= _SURE and (len(self.terms) > 1 or self.coverage >= _MOST_OF_IT)
        )

    @property
    def is_weak(self) -> bool:
        """It would not be shown unasked, and lacks much of what was asked for."""
        return self.score < 1 and self.coverage < _MOST_OF_IT


def rank(index: Index, query: Query, count: int = CANDIDATES, marks: Sequence[str] = ()) -> list[Match]:
    """Up to `count` notes that have all the marks, best first."""
    rows = index.rows_in(
        "SELECT id, stem, title, head, body, marks FROM texts JOIN notes USING(id) WHERE id IN",
        candidates(index, query, count, marks),
    )
    matches = [_match(query, *row[:5]) for row in rows]
    scores = sorted([match.score for match in matches], reverse=True)
    chance = min(scores[_CHANCE_PLACE - 1], _MOST_CHANCE) if len(scores) >= _CHANCE_PLACE else 0
    for match, row in zip(matches, rows, strict=True):
        match.score /= (
            _bar(index.notes, len(query.sequence), match.is_direct, len(row[4])) + _CHANCE_SHARE * chance
        )
        if match.is_named:
            match.score = max(match.score, 1)
        cited = [file for file in query.files if file in row[5]]
        if cited and not _is_of_a_namesake(index, query, match.note):
            citing = min(map(query.files.__getitem__, cited))
            match.score += min(1, _FEW_CITING / citing) ** 0.5
            match.is_named |= citing <= _FEW_CITING
            match.coverage = 1
            match.terms += cited[:1]
    for match in matches:
        # Sums over a set differ in their last digits from run to run, and that must not break a tie.
        match.score = round(match.score, 9)
    return sorted(matches, key=lambda match: (-match.score, match.stem))


def _is_of_a_namesake(index: Index, query: Query, note: int) -> bool:
    """Whether the file that it cites is another repository's than the one in the prompt."""
    from kbhooks.recall.anchors.lookup import is_about_others

    places = index.places("id", [note])
    return any(is_about_others(index.project, query.text, store.scope) for _, store, _, _ in places)


def _match(query: Query, note: int, stem: str, title: str, head: str, body: str) -> Match:
    weights, titled = query.weights, set(title.split())
    mentions = dict.fromkeys(titled.intersection(weights), float(_TITLE))
    in_head, per_head = head.split(), _SUMMARY / (0.5 + 0.5 * len(head) / _USUAL_HEAD)
    for term in weights.keys() & in_head:
        mentions[term] = mentions.get(term, 0.0) + min(in_head.count(term), 2) * per_head
    headed = {term for term in mentions if weights[term] > EVERYDAY}
    per_body = 1 / (0.3 + 0.7 * len(body) / _USUAL_BODY)
    for term in query.counts if len(query.counts) <= _SEARCHED_ONE_BY_ONE else weights.keys() & body.split():
        if count := body.count(f" {term} "):
            mentions[term] = mentions.get(term, 0.0) + count * per_body
    for term in _quoted(query.sequence, mentions, body):
        mentions[term] += _SUMMARY
    gains = {term: weights[term] * count / (count + _SATURATION) for term, count in mentions.items()}

    match = Match(note, stem)
    match.terms = [term for term in weights if term in gains]
    match.mentions, match.headed = mentions, headed
    for terms, total in query.passages:
        if shared := terms.intersection(gains):
            coverage = sum(map(weights.__getitem__, shared)) / total
            earned = sorted(map(gains.__getitem__, shared), reverse=True)
            # One word alone is weak evidence, unless it is all that the prompt says.
            score = (
                sum([gain * _FADING**at for at, gain in enumerate(earned)]) - earned[0] * (1 - coverage) / 2
            )
            score *= coverage**_COVERAGE_POWER * (1 + 2 * len(shared & titled) / (len(titled) + 2))
            if score > match.score:
                match.score, match.coverage = score, coverage
                match.is_direct = len(shared & headed) > 1 or coverage > 0.5
                match.is_named = len(titled) > 1 and titled <= shared and len(titled) * 2 >= len(terms)
    return match


def _quoted(sequence: list[str], mentions: dict[str, float], body: str) -> set[str]:
    """The terms of each run of three that the body has word for word, as it would an error message."""
    quoted: set[str] = set()
    run = 0
    for end, term in enumerate(sequence if len(mentions) > 2 else ()):
        run = run + 1 if term in mentions else 0
        if run > 2 and f" {' '.join(sequence[end - 2 : end + 1])} " in body:
            quoted.update(sequence[end - 2 : end + 1])
    return quoted


def _bar(notes: int, terms: int, is_direct: bool, body_chars: int) -> float:
    """The score that chance is unlikely to reach, given how many notes and terms had a try."""
    # In a tiny store every word is rare, and a long note has as many of them as a shelf of short ones.
    growth = min(1, math.log(max(notes, 1, min(body_chars / _NOTE_CHARS, _SHELF))) / math.log(_LARGE_STORE))
    if not is_direct:
        growth = (1 + growth) / 2
    doublings = math.log2(max(1, terms / _SHORT_PROMPT))
    return (_SMALL_BAR + (_LARGE_BAR - _SMALL_BAR) * growth) * (1 + _PER_DOUBLING * doublings)
