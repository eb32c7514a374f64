"""The records that one `confirm` or `retire` names."""

from collections.abc import Sequence

from kbhooks.actions.amendment import check_amendable
from kbhooks.core.errors import KbError
from kbhooks.project.project import Project
from kbhooks.recall.catalog import get_record
from kbhooks.records.record import Record


def records_to_judge(project: Project, ids: Sequence[str], successor: str = "") -> list[Record]:
    """Each once. Of several, all are checked here, so that a refusal leaves every one as it is."""
    records = {record.id: record for record in (get_record(project, one) for one in ids)}
    for record in records.values():
        if record.is_editable and len(ids) > 1:
            check_amendable(project, record)
    if successor and (replacing := get_record(project, successor).id) in records:
        raise KbError(f"{replacing} cannot replace itself", "name another record, or leave out --by")
    return list(records.values())
