"""The fields by which commands and tools report a record."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.records.labels import Label, label_of

if TYPE_CHECKING:
    from typing import Any

    from kbhooks.core.project import Project
    from kbhooks.records.record import Record


def hit_fields(record: Record, project: Project, label: Label | None = None) -> dict[str, Any]:
    """Pass the label if it is known already."""
    label = label or label_of(record, project)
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
    extras = {
        "label_detail": label.detail,
        "store": record.store,
        "unlanded": record.unlanded,
        "revision": record.revision,
    }
    return fields | {name: value for name, value in extras.items() if value}
