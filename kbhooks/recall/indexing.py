"""Putting notes into the index and taking them out. A hook imports this only when a note has changed."""

from __future__ import annotations

from collections import Counter

from kbhooks.core import fastjson
from kbhooks.recall.database import HEAD, Index, mark, storable
from kbhooks.recall.terms import Analyzer, shape_of
from kbhooks.records.record import Record
from kbhooks.records.retirement import is_retired
from kbhooks.records.trigger import read_trigger

# A note's terms: those of its title, the rest of its head, its body, and its marks.
Texts = tuple[str, str, str, str]


class Writer:
    """Changes the index inside the caller's transaction, which must end with `finish`."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._analyzer = Analyzer()
        self._gained: Counter[str] = Counter()
        self._lost: Counter[str] = Counter()
        self._notes = 0

    def add(self, note: int, record: Record) -> None:
        """Make a record searchable under this number."""
        terms = self._analyzer.terms
        head = " ".join([record.summary, *record.tags, *record.keywords])
        marks = [mark("kind", record.kind), *(mark("tag", tag) for tag in record.tags)]
        for path in record.cited_paths():
            parts = path.split("/")[-9:]
            marks += (mark("path", path), *(mark("file", "/".join(parts[at:])) for at in range(len(parts))))
        # The spaces at the ends let a search for ` term ` find the first and the last too.
        texts = (f" {terms(record.title)} ", f" {terms(head)} ", f" {terms(record.body)} ", " ".join(marks))
        postings = _postings(texts)
        execute = self._index.connection.execute
        execute("INSERT INTO texts VALUES(?, ?, ?, ?, ?)", (note, *texts))
        execute("INSERT INTO postings(rowid, terms) VALUES(?, ?)", (note, " ".join(postings)))
        self._gained.update(postings)
        self._notes += 1

    def add_if_live(self, note: int, record: Record) -> None:
        """Index a store's record, with what the hooks must know of it without opening its file."""
        if is_retired(record, ()):
            return
        self.add(note, record)
        if record.kind == "preference":
            self.note_fact(note, "preference", record.date)
        for name in record.supersedes:
            self.note_fact(note, "supersedes", name)
        for path in record.cited_paths():
            self.note_fact(note, "cites", path)
        if "retracted" in record.meta:
            from kbhooks.records.retractions import retractions_of

            for claim in retractions_of(record):
                self.note_fact(note, "retracted", fastjson.dumps([claim.wrong, claim.right, record.stem]))
        try:
            trigger = read_trigger(record.meta)
        except ValueError:
            return  # It is still recalled; lint says what is wrong with its rule.
        for watch in trigger.watches() if trigger else ():
            self.note_fact(note, "watch", fastjson.dumps(watch))

    def note_fact(self, note: int, kind: str, key: str) -> None:
        self._index.rows("INSERT OR IGNORE INTO facts VALUES(?, ?, ?)", note, kind, storable(key))

    def remove(self, note: int) -> None:
        rows = self._index.rows
        for texts in rows("SELECT title, head, body, marks FROM texts WHERE id = ?", note):
            postings = _postings(texts)
            rows(
                "INSERT INTO postings(postings, rowid, terms) VALUES('delete', ?, ?)",
                note,
                " ".join(postings),
            )
            self._lost.update(postings)
            self._notes -= 1
        rows("DELETE FROM texts WHERE id = ?", note)
        rows("DELETE FROM facts WHERE note = ?", note)
        rows("DELETE FROM notes WHERE id = ?", note)

    def finish(self) -> None:
        """Bring the counts and the vocabulary in line with what was added and removed."""
        counts, connection = self._gained, self._index.connection
        counts.subtract(self._lost)
        terms = sorted(term for term in counts if term[0] != HEAD)
        connection.executemany(
            "INSERT INTO terms VALUES(?, ?, ?) ON CONFLICT(term) DO UPDATE"
            " SET notes = notes + excluded.notes, heads = heads + excluded.heads",
            [(term, counts[term], counts.get(HEAD + term, 0)) for term in terms],
        )
        connection.executemany("DELETE FROM terms WHERE term = ? AND notes < 1", zip(self._lost))
        self._index.rows("UPDATE totals SET notes = notes + ?", self._notes)
        self._save_spellings()
        self._gained, self._lost = Counter(), Counter()
        self._notes = 0

    def _save_spellings(self) -> None:
        shapes: dict[str, set[str]] = {}
        for word in self._analyzer.spellings:
            shapes.setdefault(shape_of(word[0], len(word)), set()).add(word)
        self._analyzer.spellings.clear()
        for shape, words in self._index.rows_in("SELECT * FROM spellings WHERE shape IN", list(shapes)):
            shapes[shape].update(words.split())
        self._index.connection.executemany(
            "REPLACE INTO spellings VALUES(?, ?)",
            [(shape, f" {' '.join(words)} ") for shape, words in shapes.items()],
        )


def _postings(texts: Texts) -> set[str]:
    title, head, body, marks = texts
    heads = (title + head).split()
    return {*heads, *map(HEAD.__add__, heads), *body.split(), *marks.split()}
