"""Putting notes into the index and taking them out. A hook imports this only when a note has changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat
from typing import TYPE_CHECKING

from kbhooks.recall.index.database import HEAD, Index, storable
from kbhooks.recall.terms import shape_of

if TYPE_CHECKING:
    from kbhooks.recall.index.entries import IndexEntry


# A row of `texts`.
Row = tuple[int, str, str, str, str, int]

# Counting every body's terms would take longer than indexing them, and only a common term's count matters.
# So past this many notes, one in every few is counted, for all of them.
_COUNTED_IN_FULL = 1000
_SAMPLING = 16


class Writer:
    """Changes the index inside the caller's transaction, which must end with `finish`."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._execute = index.connection.cursor().execute
        self._words: dict[str, str] = {}
        # The notes that wait for `finish`, by number.
        self._waiting: dict[int, Row] = {}
        self._removed: list[Row] = []

    def add(self, note: int, entry: IndexEntry) -> None:
        """Keep an entry under this number."""
        self._words |= entry.words
        if entry.parsed:
            self._execute("INSERT INTO fields VALUES(?, ?)", (note, entry.parsed[0]))
            self._execute("INSERT INTO bodies VALUES(?, ?, ?)", (note, *entry.parsed[1:]))
        if entry.texts:
            self._waiting[note] = (note, *entry.texts, _share(note, self._index.notes + len(self._waiting)))
        for kind, key in entry.facts:
            self._execute("INSERT OR IGNORE INTO facts VALUES(?, ?, ?)", (note, kind, storable(key)))

    def remove(self, note: int) -> None:
        self._waiting.pop(note, None)
        self._removed += self._index.rows("SELECT * FROM texts WHERE id = ?", note)
        for rows in (
            "texts WHERE id",
            "fields WHERE id",
            "bodies WHERE id",
            "facts WHERE note",
            "notes WHERE id",
        ):
            self._execute(f"DELETE FROM {rows} = ?", (note,))

    def finish(self) -> None:
        """Bring the postings, the counts and the vocabulary in line with what was added and removed."""
        added, write = list(self._waiting.values()), self._index.connection.executemany
        write("INSERT INTO texts VALUES(?, ?, ?, ?, ?, ?)", added)
        if self._index.has_fts:
            removed = _postings(sorted(self._removed))
            write("INSERT INTO postings(postings, rowid, terms) VALUES('delete', ?, ?)", removed)
            write("INSERT INTO postings(rowid, terms) VALUES(?, ?)", _postings(added))
        self._save_counts(added)
        self._save_spellings()
        for saved in (self._waiting, self._removed, self._words):
            saved.clear()

    def _save_counts(self, added: list[Row]) -> None:
        counts = _counts(added)
        for gained, lost in zip(counts, _counts(self._removed), strict=True):
            gained.subtract(lost)
        terms = sorted({*self._words.values(), *counts[0], *counts[1]})
        self._index.connection.executemany(
            "INSERT INTO terms VALUES(?, ?, ?) ON CONFLICT(term) DO UPDATE"
            " SET notes = notes + excluded.notes, heads = heads + excluded.heads",
            zip(terms, *(map(counter.get, terms, repeat(0)) for counter in counts), strict=True),
        )
        self._execute("UPDATE totals SET notes = notes + ?", (len(added) - len(self._removed),))
        self._index.read_totals()

    def _save_spellings(self) -> None:
        shapes: dict[str, set[str]] = {}
        for word in filter(str.isalpha, self._words):
            if len(word) > 3:
                shapes.setdefault(shape_of(word[0], len(word)), set()).add(word)
        for shape, words in self._index.rows_in("SELECT * FROM spellings WHERE shape IN", list(shapes)):
            shapes[shape].update(words.split())
        self._index.connection.executemany(
            "REPLACE INTO spellings VALUES(?, ?)",
            [(shape, f" {' '.join(words)} ") for shape, words in shapes.items()],
        )


def _share(note: int, notes_before: int) -> int:
    """For how many notes this one's terms are counted."""
    if notes_before < _COUNTED_IN_FULL:
        return 1
    return 0 if note % _SAMPLING else _SAMPLING


def _postings(rows: list[Row]) -> Iterator[tuple[int, str]]:
    """All that each note is found by."""
    for note, title, head, body, marks, _ in rows:
        heads = f" {title}{head}".rstrip().replace(" ", f" {HEAD}")
        yield note, f"{heads} {title}{head}{body}{marks}"


def _counts(rows: list[Row]) -> tuple[Counter[str], Counter[str]]:
    """For each term, in how many of these notes it is, and in how many of their heads or marks."""
    in_notes: Counter[str] = Counter()
    for share in (1, _SAMPLING):
        texts = (title + head + body for _, title, head, body, _, own in rows if own == share)
        in_notes.update({term: count * share for term, count in _holders(texts).items()})
    return in_notes, _holders(title + head + marks for _, title, head, _, marks, _ in rows)


def _holders(texts: Iterator[str]) -> Counter[str]:
    return Counter(chain.from_iterable(map(set, map(str.split, texts))))
