"""What the hooks recall: the few records that clearly bear on a prompt or an error, or none."""

from __future__ import annotations

from kbhooks.recall.database import mark
from kbhooks.recall.index import consult
from kbhooks.recall.query import Query
from kbhooks.recall.ranking import GATE, rank

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from kbhooks.core.project import Project
    from kbhooks.recall.database import Index
    from kbhooks.records.record import Record


def recall(project: Project, prompt: str, exclude: Collection[str] = (), limit: int = 3) -> list[Record]:
    found = consult(project, lambda index: _passing(index, prompt, limit, []))
    return [record for record in found if record.id not in exclude]


def explain(project: Project, prompt: str) -> list[dict[str, object]]:
    """Best first, each with `record`, `shown`, `score`, `words` and `reason`."""
    return [
        {"record": r, "shown": True, "score": 1.0, "words": [], "reason": "it passes the gate"}
        for r in recall(project, prompt)
    ]


def errors_matching(project: Project, output: str) -> list[Record]:
    return consult(project, lambda index: _passing(index, output[-2000:], 2, [mark("kind", "error")]))


def preferences(project: Project, limit: int) -> list[Record]:
    def newest(index: Index) -> list[Record]:
        notes = index.holding([mark("kind", "preference")], 200)
        rows = index.rows_in("SELECT stem FROM notes WHERE id IN", [int(note) for note in notes])
        records = [one for one in index.live([stem for (stem,) in rows]).values() if one.kind == "preference"]
        return sorted(records, key=lambda record: record.date, reverse=True)[:limit]

    return consult(project, newest)


def _passing(index: Index, text: str, limit: int, marks: list[str]) -> list[Record]:
    matches = [match for match in rank(index, Query(index, text), 12, marks) if match.score >= GATE]
    live = index.live([match.stem for match in matches])
    return [live[match.note] for match in matches if match.note in live][:limit]
