"""`kbhooks find`."""

from __future__ import annotations

from kbhooks.recall.database import mark
from kbhooks.recall.index import consult
from kbhooks.recall.query import Query
from kbhooks.recall.ranking import rank

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.core.project import Project
    from kbhooks.recall.database import Index
    from kbhooks.records.record import Record


def find(
    project: Project,
    query: str,
    limit: int = 5,
    kind: str | None = None,
    tag: str | None = None,
    label: str | None = None,
    as_of: str | None = None,
    history: bool = False,
) -> list[Record]:
    marks = [mark(field, value) for field, value in (("kind", kind), ("tag", tag)) if value]

    def search(index: Index) -> list[Record]:
        matches = rank(index, Query(index, query), limit + 10, marks)
        live = index.live([match.stem for match in matches])
        return [live[match.note] for match in matches if match.note in live][:limit]

    return consult(project, search, seconds=None)
