"""The records that `list` and `stale` print."""

from typing import Any

from kbhooks.core.secrets.scanner import mask_fields, mask_secrets
from kbhooks.labels.filter import Filter
from kbhooks.labels.label import Label, Labeller
from kbhooks.project.project import Project
from kbhooks.recall.catalog import Complaint, visible
from kbhooks.recall.fields import date_from_git, hit_fields
from kbhooks.records.history.ages import ages
from kbhooks.records.record import Record


def list_fields(
    project: Project, wanted: Filter, skipped: Complaint, retired: bool = False, since: str = ""
) -> list[dict[str, Any]]:
    """A hit's fields for each live record, or else each retired one, newest first. They come masked."""
    seen = visible(project, bodies=False, skipped=skipped)
    labeller = Labeller(project, seen.is_live)
    records = [record for record in seen.records if wanted.admits(record) and seen.is_live(record) != retired]
    if since:
        recent = {record for record, age in ages(records, since).items() if age.changed >= since}
        records = [record for record in records if record in recent]
    labels = {record: label for record in records if wanted.admits_label(label := labeller.label(record))}
    date_from_git(list(labels))
    newest_first = sorted(labels, key=lambda record: record.date, reverse=True)
    return [_masked(record, project, labels[record]) for record in newest_first]


def _masked(record: Record, project: Project, label: Label) -> dict[str, Any]:
    """Scanning each record again would be most of the work. The index knows which need it."""
    fields = hit_fields(record, project, label)
    if label.detail:
        fields["label_detail"] = mask_secrets(label.detail)
    return fields if record.is_plain else dict(mask_fields(fields))
