"""The records that `list` and `stale` print."""

from __future__ import annotations

from typing import Any

from kbhooks.labels.filter import Filter
from kbhooks.labels.label import Labeller
from kbhooks.project.project import Project
from kbhooks.recall.catalog import Complaint, visible
from kbhooks.recall.fields import date_from_git, hit_fields


def list_fields(
    project: Project, wanted: Filter, skipped: Complaint, retired: bool = False
) -> list[dict[str, Any]]:
    """A hit's fields for each live record, or else each retired one, newest first."""
    seen = visible(project, bodies=False, skipped=skipped)
    labeller = Labeller(project, seen.is_live)
    records = (record for record in seen.records if wanted.admits(record) and seen.is_live(record) != retired)
    labels = {record: label for record in records if wanted.admits_label(label := labeller.label(record))}
    date_from_git(project, list(labels))
    newest_first = sorted(labels, key=lambda record: record.date, reverse=True)
    return [hit_fields(record, project, labels[record]) for record in newest_first]
