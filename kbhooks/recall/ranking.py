"""Which notes answer a query, and how well."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from kbhooks.recall.database import Index
    from kbhooks.recall.query import Query

CANDIDATES = 12


class Match:
    def __init__(self, note: int, stem: str, score: float, terms: list[str]) -> None:
        self.note = note
        self.stem = stem
        self.score = score
        self.terms = terms
        self.coverage = len(terms)


def rank(index: Index, query: Query, count: int = CANDIDATES, marks: Iterable[str] = ()) -> list[Match]:
    rough: dict[str, float] = {}
    for term in query.counts:
        for form in (term, "^" + term):
            for note in index.holding([form, *marks], 2000):
                rough[note] = rough.get(note, 0) + query.weights[term]
    best = [int(note) for note in sorted(rough, key=rough.__getitem__, reverse=True)[:count]]
    total = sum(query.weights.values())
    matches = []
    for note, stem, title, head, body in index.rows_in(
        "SELECT id, stem, title, head, body FROM texts JOIN notes USING(id) WHERE id IN", best
    ):
        terms = [term for term in query.counts if f" {term} " in title + head + body]
        matches.append(Match(note, stem, rough[str(note)] / total**0.5 / 3.5, terms))
    return sorted(matches, key=lambda match: -match.score)
