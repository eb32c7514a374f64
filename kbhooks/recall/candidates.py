"""The few notes that are worth scoring in full. The work is bounded, however large the store."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kbhooks.recall.index.database import HEAD, Index
from kbhooks.recall.lexicon import TELLING

if TYPE_CHECKING:
    from kbhooks.recall.query import Query

CANDIDATES = 14

_MOST_LISTS = 40
# How many postings are read: so many for each candidate, and one for every so many notes, up to a limit.
_POSTINGS_EACH = 40
_NOTES_PER_POSTING = 14
_MOST_POSTINGS = 7000
_HEAD_SHARE = 3
_SHARED_POSTINGS = 50


def candidates(index: Index, query: Query, count: int, marks: Sequence[str]) -> list[int]:
    """The numbers of up to `count` notes that have all the marks, and the most of the rarest terms."""
    left = _POSTINGS_EACH * count + min(index.notes // _NOTES_PER_POSTING, _MOST_POSTINGS)
    read, unread = [], []
    for length, term, weight in _lists(query):
        # Marks shorten a list, so with them it is worth a try however long it is.
        if length <= left or (marks and left):
            read.append((set(index.holding([term, *marks], left)), weight))
            left -= len(read[-1][0])
        else:
            unread.append((term, weight))
    if len(unread) > len(read):
        read += _shared(index, unread, marks, count)

    # Sets do the sifting: a note that is on just one long list is passed over, unless there is no other.
    seen: set[str] = set()
    worth: dict[str, float] = {}
    for notes, _ in read:
        worth |= dict.fromkeys(notes & seen if len(notes) > count else notes, 0.0)
        seen |= notes
    for notes, _ in read:
        if len(worth) < count:
            worth |= dict.fromkeys(_first_by_id(index, notes, count), 0.0)
    for notes, weight in read:
        for note in notes.intersection(worth):
            worth[note] += weight
    least = min(sorted(worth.values(), reverse=True)[:count], default=0)
    chosen = [note for note in worth if worth[note] > least]
    chosen += _first_by_id(index, {note for note in worth if worth[note] == least}, count - len(chosen))
    return list(map(int, chosen))


def _first_by_id(index: Index, notes: set[str], count: int) -> list[str]:
    """Among equals. A note's number depends on the order in which the files were met."""
    if len(notes) <= count:
        return list(notes)
    numbers = ",".join(notes)
    rows = index.rows(f"SELECT id FROM notes WHERE id IN ({numbers}) ORDER BY stem, name LIMIT ?", count)
    return [str(note) for (note,) in rows]


def _lists(query: Query) -> list[tuple[int, str, float]]:
    """Each list of postings: its length, its term, and what being on it is worth. The best value is first."""
    lists = [(notes, file, 2 * _HEAD_SHARE * TELLING) for file, notes in query.files.items()]
    for term, (notes, heads) in query.counts.items():
        lists.append((notes, term, query.weights[term]))
        if heads:
            lists.append((heads, HEAD + term, query.weights[term] * _HEAD_SHARE))
    return sorted(lists, key=lambda one: (one[0] + 20) / one[2] ** 2)[:_MOST_LISTS]


def _shared(
    index: Index, lists: list[tuple[str, float]], marks: Sequence[str], count: int
) -> list[tuple[set[str], float]]:
    """Where most lists are too long to read, the notes that are on several of them at once."""
    best: dict[str, tuple[str, float]] = {}
    for term, weight in lists:
        best.setdefault(term.removeprefix(HEAD), (term, weight))
    chosen, found = list(best.values())[:4], []
    while chosen:
        notes = index.holding([*(term for term, _ in chosen), *marks], max(count, _SHARED_POSTINGS))
        found.append((set(notes), sum(weight for _, weight in chosen)))
        if len(notes) >= count:
            break
        chosen.pop()
    return found
