"""Paying a write-back by naming the record that was enough."""

from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line, operand
from kbhooks.recall.catalog import records_near
from kbhooks.recall.fields import retirement_note
from kbhooks.records.record import Record
from kbhooks.records.visible import pick
from kbhooks.session.caller import Caller


def reuse(caller: Caller, record_id: str) -> Record:
    near = records_near(caller.project, record_id)
    record = pick(list(near), record_id)
    if not near[record]:
        successor = one_line(record.entry("retired").get("by", ""))
        raise KbError(
            f"{record.id} is {one_line(retirement_note(record), 200)}",
            f"kbhooks reuse {operand(successor)}" if successor else "kbhooks add --help",
        )
    caller.pay("reuse", record.id)
    return record
