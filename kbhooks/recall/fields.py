"""The fields by which commands and tools report a record."""

from __future__ import annotations

from typing import Any

from kbhooks.labels.label import Label
from kbhooks.project.project import Project
from kbhooks.recall.catalog import labeller
from kbhooks.records.history.ages import ages
from kbhooks.records.record import Record

_EXTRAS = ("label_detail", "store", "unlanded", "revision")


def hit_fields(record: Record, project: Project, label: Label | None = None) -> dict[str, Any]:
    """Pass the label if it is known already."""
    label = label or labeller(project).label(record)
    fields = {
        "id": record.id,
        "kind": record.kind,
        "title": record.title,
        "summary": record.summary,
        "label": label.name,
        "path": project.display(record.path),
        "date": record.date,
        "tags": record.tags,
    }
    origin = record.origin
    extras = label.detail, origin.store, origin.unlanded, origin.revision
    if any(extras):
        fields |= {name: value for name, value in zip(_EXTRAS, extras, strict=True) if value}
    return fields


def date_from_git(records: list[Record]) -> None:
    """Give each record that has no date of its own that of its last change, if Git has it."""
    for record, age in ages(one for one in records if not (one.date or one.origin.unlanded)).items():
        record.date = age.changed if age.added_by else ""


def retirement_note(record: Record) -> str:
    """When and why, as far as the record itself says."""
    marks = record.entry("retired")
    note = "retired" + (f" on {marks['date']}" if marks.get("date") else "")
    note += f", replaced by {marks['by']}" if marks.get("by") else ""
    reason = marks.get("reason", "") if marks else "; ".join(record.statuses if record.is_retired else ())
    return note + (f": {reason}" if reason else "")
