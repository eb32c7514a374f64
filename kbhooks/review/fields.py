"""What is shown of an item, in JSON and at the terminal. Whoever prints it masks it."""

import difflib
from typing import Any

from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.labels.diff import IN_PLACE, evidence_report, shown_lines
from kbhooks.labels.evidence import Evidence
from kbhooks.recall.fields import hit_fields
from kbhooks.records.parts import split_citation
from kbhooks.review.decisions import own_file
from kbhooks.review.item import OVERRULED, Item
from kbhooks.review.overruled import confirmation_of, texts_of
from kbhooks.review.queue import Queue


def item_fields(queue: Queue, item: Item) -> dict[str, Any]:
    record, subjects = item.record, queue.labeller_of(item).subjects
    subject = subjects.of(record) if record.citations() else None
    evidence = evidence_report(subject, record)
    for entry in evidence:
        is_there = subject and entry["state"] in IN_PLACE
        entry["lines"] = _lines_at(subjects.evidence(subject), entry["now"]) if subject and is_there else []
    return hit_fields(item.listed, queue.project, item.label) | {
        "date": record.date or item.age.changed,
        "reasons": [{"name": reason.name, "detail": reason.detail} for reason in item.reasons],
        "author": record.author._asdict() | {"committer": item.age.added_by},
        "created": item.age.created,
        "changed": item.age.changed,
        "uncommitted": item.age.is_uncommitted,
        "retired": not item.is_live,
        "confirmed_by": confirmation_of(record),
        "evidence": evidence,
        "twins": [
            hit_fields(twin, queue.project) | {"confirmed_by": confirmation_of(twin)} for twin in item.twins
        ],
        "confirmed_diff": _since_confirmed(item) if item.has(OVERRULED) else [],
    }


def _lines_at(evidence: Evidence, at: str) -> list[str]:
    path, first, last = split_citation(at)
    lines = evidence.lines(path)
    if isinstance(lines, str) or not first:
        return []
    return shown_lines(lines[first - 1 : last], "...")


def _since_confirmed(item: Item) -> list[str]:
    old, new = (mask_secrets(item.project.decode(one)).splitlines() for one in texts_of(item, own_file(item)))
    diff = list(difflib.unified_diff(old, new, n=1, lineterm=""))[3:] if old else []
    return ["  ..." if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in diff]
