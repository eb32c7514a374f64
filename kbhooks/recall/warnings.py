"""Telling a reader that a record still makes a claim which was retracted."""

from __future__ import annotations

from kbhooks.core import fastjson
from kbhooks.recall.index import consult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.core.project import Project
    from kbhooks.records.record import Record


def retraction_warnings(project: Project, records: list[Record]) -> list[str]:
    """For each record, what it repeats that another took back; "" if nothing."""
    claims = consult(
        project, lambda index: index.rows("SELECT key FROM facts WHERE kind = 'retracted' LIMIT 300")
    )
    if not claims:
        return [""] * len(records)
    from kbhooks.records.retractions import repeats

    warnings = []
    for record in records:
        text = "\n\n".join([record.title, record.summary, record.body])
        found = (claim for claim in (fastjson.loads(key) for (key,) in claims) if repeats(text, *claim[:2]))
        wrong, right, source = next(found, ("", "", ""))
        warnings.append(f'"{wrong}" was retracted in {source}; now: "{right}"' if wrong else "")
    return warnings
