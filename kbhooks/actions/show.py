"""What `show` reports of one record."""

import os
import shlex
from typing import Any

from kbhooks.claims.retractions import retractions_of
from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line, operand
from kbhooks.labels.citations import sources_to_renew
from kbhooks.labels.diff import evidence_report, has_changed
from kbhooks.labels.label import Labeller
from kbhooks.labels.proofs import proof_fields
from kbhooks.project.config import NOTE_SUFFIXES
from kbhooks.project.project import Project
from kbhooks.recall.catalog import labeller, records_near
from kbhooks.recall.fields import date_from_git, hit_fields, retirement_note
from kbhooks.records.record import CUES, WRITTEN_BY, Record
from kbhooks.records.visible import last_part, matching, pick

_RULE_KEYS = ("when", "then", "first", "after")


def show_fields(project: Project, record_id: str, as_of: str | None = None) -> dict[str, Any]:
    """A hit's fields, the body, and what lies behind the label."""
    if as_of:
        record = _as_of(project, record_id, as_of)
        retired = record.is_retired
    else:
        near = records_near(project, record_id)
        record = pick(list(near), record_id)
        retired = not near[record]
    date_from_git([record])
    labels = labeller(project)
    fields = hit_fields(record, project, labels.label(record))
    evidence = evidence_report(labels.subjects.of(record), record)
    sources = [name for entry in record.entries("sources") if (name := entry.get("id") or entry.get("at"))]
    return fields | {
        "body": record.body,
        "apply": record.apply,
        "retired": retired,
        "retirement": retirement_note(record) if retired else "",
        "problem": record.problem,
        "evidence": evidence,
        "repository": record.repository.get("name", ""),
        "sources": list(dict.fromkeys([*sources, *record.stated_sources])),
        "proof": proof_fields(project, record),
        "cues": record.texts(CUES),
        "symptoms": record.symptoms,
        "decided_by": record.text("decided_by"),
        WRITTEN_BY: {key: text for key, text in record.author._asdict().items() if text},
        "supersedes": record.texts("supersedes"),
        "rule": {key: record.meta[key] for key in _RULE_KEYS if key in record.meta and "when" in record.meta},
        "retracted": [{"wrong": r.wrong, "right": r.right, "date": r.date} for r in retractions_of(record)],
        "next": "" if retired or as_of else _next_step(labels, record, fields["label"], evidence),
    }


def _as_of(project: Project, record_id: str, when: str) -> Record:
    """The record at that time, under whichever name it had then. No other is read."""
    from kbhooks.actions.history import history_of
    from kbhooks.records.history.versions import records_as_of

    spelled = record_id.replace("\\", "/").strip().rpartition("/")[2].replace("\0", "")
    names = {spelled, spelled.rpartition("#")[0] or spelled}
    files = {
        *names,
        *(stem + suffix for stem in {*names, *map(last_part, names)} for suffix in NOTE_SUFFIXES),
    }
    now = matching(list(records_near(project, record_id)), record_id)
    store = now[0].origin.store if now else None
    if matching(records := records_as_of(project, when, files, store).named, record_id):
        return pick(records, record_id)
    entries = history_of(project, record_id)
    paths, stems = {entry.path for entry in entries}, {entry.id for entry in entries}
    for record in records_as_of(project, when, set(map(os.path.basename, paths)), store).named:
        if project.display(record.path) in paths and record.stem in stems:
            return record
    raise KbError(
        f"there was no record {one_line(record_id, 120)} as of {one_line(when, 60)}",
        f"kbhooks history {operand(record_id)}",
    )


def _next_step(labels: Labeller, record: Record, label: str, evidence: list[dict[str, Any]]) -> str:
    """The command that brings a stale or failing record back, once someone has seen that it still holds."""
    if not record.is_editable:
        return f"kbhooks confirm {operand(record.id)}" if label == "stale" else ""
    if label not in ("stale", "failing") or "stale" in record.statuses:
        return ""
    words = []
    if has_changed(evidence):
        for entry in evidence:
            words += [
                "--evidence",
                entry["now"] if entry["now"] and entry["state"] != "is gone" else "PATH:L1-L2",
            ]
    for source in sources_to_renew(labels.sources, record):
        words += ["--source", source]
    if label == "stale" and not words:
        return f"kbhooks correct {operand(record.id)} --wrong OLD_PATH --right NEW"
    return " ".join(["kbhooks verify", operand(record.id), *map(shlex.quote, words)])
