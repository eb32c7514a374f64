"""Searching on request. Unlike a hook, it shows its best hits however weak they are, and says so."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kbhooks.core.errors import UsageError
from kbhooks.core.text import as_text
from kbhooks.labels.filter import Filter
from kbhooks.labels.label import Labeller
from kbhooks.project.project import Project
from kbhooks.recall.candidates import CANDIDATES
from kbhooks.recall.catalog import labeller
from kbhooks.recall.fields import hit_fields
from kbhooks.recall.index.access import ask_index, problems
from kbhooks.recall.index.database import MEMORY, Index, mark, storable
from kbhooks.recall.query import Query
from kbhooks.recall.rank import Match, rank
from kbhooks.recall.render import listing, retracted_claims, warning_for
from kbhooks.recall.search import Hit, hits_among
from kbhooks.recall.semantic.model import model_folder

if TYPE_CHECKING:
    from kbhooks.recall.index.update import Progress

# A label is known only once the file is read, so a filter on it looks through this many matches.
_SIFTED = 2000
_FUSED = 100
# With the model, a hit that is weak by its words is weak unless it scores this.
_LEAST_FUSED = 0.4
# A hit that holds less of the query than this share of what the best one holds is left out.
_TAIL = 0.4
_WEAK = "These are weak matches; there may be no record of this."


@dataclass
class Search:
    query: str
    filter: Filter
    limit: int = 5
    as_of: str | None = None
    history: bool = False

    def __post_init__(self) -> None:
        if self.as_of is not None and self.history:
            raise UsageError("--as-of and --history exclude each other", "give one of them")
        self.query = as_text(self.query)

    def marks(self) -> list[str]:
        return [
            mark(field, value)
            for field, value in (("kind", self.filter.kind), ("tag", self.filter.tag))
            if value
        ]

    def admits(self, hit: Hit) -> bool:
        return self.filter.admits(hit.record) and self.filter.admits_label(hit.label)


class Found:
    def __init__(self, index: Index, hits: list[Hit], may_have_missed: bool = False) -> None:
        self._project = index.project
        self.hits = hits
        # No hit holds even half of the query, so it is worth looking for edits that were missed.
        self.may_have_missed = may_have_missed
        self.problems = problems(index)
        self.claims = retracted_claims(index)

    def fields(self) -> list[dict[str, Any]]:
        found = [hit_fields(hit.record, self._project, hit.label) for hit in self.hits]
        for fields, hit in zip(found, self.hits, strict=True):
            if hit.is_weak:
                fields["weak"] = True
            elif hit is self.hits[0] and hit.record.apply:
                fields["apply"] = hit.record.apply
            if warning := warning_for(hit.record, self.claims):
                fields["warning"] = warning
        return found

    def text(self) -> str:
        if not self.hits:
            return "no match"
        lines = listing([(hit.record, hit.label) for hit in self.hits], self.claims, not self.hits[0].is_weak)
        return f"{_WEAK}\n{lines}" if self.hits[0].is_weak else lines


def look_up(project: Project, search: Search, progress: Progress | None = None) -> Found:
    if search.as_of is not None or search.history:
        found = ask_index(project, lambda index: Found(index, []), seconds=None, progress=progress)
        found.hits = _in_the_past(project, search)
        return found
    if model_folder(project) is not None and (found_by_meaning := _by_meaning(project, search, progress)):
        return found_by_meaning
    found = ask_index(project, lambda index: _by_keywords(index, search), seconds=None, progress=progress)
    if found.may_have_missed:
        # In a large store, the note that is sought may have been edited in place by another program.
        found = ask_index(project, lambda index: _by_keywords(index, search), True, None, progress)
    return found


def _matches(index: Index, search: Search, count: int, mend: bool = True) -> list[Match]:
    count = max(count, _SIFTED) if search.filter.labels else count
    query = Query(index, search.query, mend=mend, complete=mend)
    matches = rank(index, query, count + CANDIDATES, search.marks())
    if search.filter.labels:
        return matches
    return [match for match in matches if match.coverage >= _TAIL * matches[0].coverage]


def _by_keywords(index: Index, search: Search) -> Found:
    matches = _matches(index, search, search.limit)
    hits = hits_among(index, matches, search.limit, search.admits)
    # An index in memory would have to be built again for a second look.
    return Found(index, hits, index.path != MEMORY and not any(match.coverage > 0.5 for match in matches))


def _by_meaning(project: Project, search: Search, progress: Progress | None) -> Found | None:
    from kbhooks.recall.semantic.rank import rerank

    def keyword_matches(index: Index) -> dict[str, Match]:
        matches = rank(index, Query(index, search.query), _FUSED)
        live = index.live([match.stem for match in matches])
        return {live[match.note].id: match for match in matches if match.note in live}

    by_id = ask_index(project, keyword_matches, True, None, progress)
    scores = {record_id: match.score for record_id, match in by_id.items()}
    limit = max(search.limit, _SIFTED) if search.filter else search.limit
    if (fused := rerank(project, search.query, scores, limit)) is None:
        return None

    def chosen(index: Index) -> Found:
        labels = Labeller(project, index.is_live)
        hits = (Hit(record, labels.label(record)) for record in index.named(list(fused)))
        found = Found(index, [hit for hit in hits if search.admits(hit)][: search.limit])
        for hit in found.hits:
            match = by_id.get(hit.record.id)
            hit.is_weak = fused[hit.record.id] < _LEAST_FUSED and (not match or match.is_weak)
        return found

    return ask_index(project, chosen, seconds=None)


def _in_the_past(project: Project, search: Search) -> list[Hit]:
    """The versions are picked first and searched second, so that no later or earlier word can match."""
    from kbhooks.recall.index.entries import IndexEntry, Reader
    from kbhooks.recall.index.writer import Writer
    from kbhooks.records.history.versions import all_versions, records_as_of

    records = all_versions(project) if search.as_of is None else records_as_of(project, search.as_of).live()
    records = [record for record in records if not record.is_collection]
    index = Index(project, [], MEMORY)
    with closing(index.connection):
        index.create()
        index.rows("BEGIN")
        index.read_totals()
        reader, writer = Reader({}), Writer(index)
        for note, record in enumerate(records):
            index.rows("INSERT INTO notes(id, stem) VALUES(?, ?)", note, storable(record.stem))
            writer.add(note, reader.describe(record, IndexEntry(None)))
        writer.finish()
        index.read_totals()
        # A word that a record did not have then must not be mended into one that it had.
        matches = _matches(index, search, search.limit, mend=False)
    labels = labeller(project)
    hits = (Hit(records[match.note], labels.label(records[match.note])) for match in matches)
    return [hit for hit in hits if search.admits(hit)][: search.limit]
