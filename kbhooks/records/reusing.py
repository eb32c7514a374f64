"""Paying a write-back by naming the record that was enough."""

from __future__ import annotations

from kbhooks.core.caller import pay
from kbhooks.core.errors import KbError
from kbhooks.core.project import Project
from kbhooks.core.text import one_line, operand
from kbhooks.records.catalog import get_record, is_live
from kbhooks.records.record import Record
from kbhooks.records.showing import retirement_note


def reuse(project: Project, record_id: str, token: str | None) -> Record:
    record = get_record(project, record_id)
    if not is_live(project, record):
        successor = one_line(record.entry("retired").get("by", ""))
        raise KbError(
            f"{record.id} is {one_line(retirement_note(record), 200)}",
            f"kbhooks reuse {operand(successor)}" if successor else "kbhooks add --help",
        )
    pay(project, token, "reuse", record=record.id)
    return record
