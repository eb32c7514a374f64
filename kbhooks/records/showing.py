"""What `show` and `list` report."""

from __future__ import annotations

import shlex
from typing import Any

from kbhooks.core.files import relative_to
from kbhooks.core.git import Git, GitError
from kbhooks.core.project import Project
from kbhooks.core.text import operand
from kbhooks.records.catalog import Complaint, all_records, get_record, is_live, live
from kbhooks.records.changes import evidence_report
from kbhooks.records.citing import current_source
from kbhooks.records.labels import Labeller
from kbhooks.records.proofs import proof_fields
from kbhooks.records.record import Record
from kbhooks.records.retirement import is_retired
from kbhooks.records.retractions import retractions_of
from kbhooks.records.views import hit_fields

_RULE_KEYS = ("when", "then", "first", "after")


def show_fields(project: Project, record_id: str, as_of: str | None = None) -> dict[str, Any]:
    """A hit's fields, the body, and what lies behind the label."""
    if as_of:
        from kbhooks.records.history import record_as_of

        record = record_as_of(project, record_id, as_of)
    else:
        record = get_record(project, record_id)
    _date_from_git(project, [record])
    labeller = Labeller(project)
    fields = hit_fields(record, project, labeller.label(record))
    retired = is_retired(record, ()) if as_of else not is_live(project, record)
    evidence = evidence_report(project, record, labeller.evidence())
    sources = [name for entry in record.entries("sources") if (name := entry.get("id") or entry.get("at"))]
    return fields | {
        "body": record.body,
        "apply": record.apply,
        "retired": retired,
        "retirement": retirement_note(record) if retired else "",
        "problem": record.problem,
        "evidence": evidence,
        "sources": sources,
        "proof": proof_fields(project, record),
        "decided_by": record.text("decided_by"),
        "supersedes": record.texts("supersedes"),
        "rule": {key: record.meta[key] for key in _RULE_KEYS if key in record.meta and "when" in record.meta},
        "retracted": [{"wrong": r.wrong, "right": r.right, "date": r.date} for r in retractions_of(record)],
        "next": "" if retired or as_of else _next_step(project, record, fields["label"], evidence),
    }


def list_fields(
    project: Project,
    *,
    kind: str = "",
    tag: str = "",
    labels: tuple[str, ...] = (),
    retired: bool = False,
    skipped: Complaint | None = None,
) -> list[dict[str, Any]]:
    """A hit's fields for each live record, or else each retired one, newest first."""
    everything = all_records(project, retired=True, skipped=skipped)
    records = live(everything)
    if retired:
        in_use = set(records)
        records = [record for record in everything if record not in in_use]
    labeller = Labeller(project)
    wanted = [
        (record, labeller.label(record))
        for record in records
        if (not kind or record.kind == kind) and (not tag or tag.lower() in map(str.lower, record.tags))
    ]
    wanted = [(record, label) for record, label in wanted if not labels or label.name in labels]
    _date_from_git(project, [record for record, _ in wanted])
    wanted.sort(key=lambda pair: pair[0].date, reverse=True)
    return [hit_fields(record, project, label) for record, label in wanted]


def retirement_note(record: Record) -> str:
    """When and why, as far as the record itself says."""
    marks = record.entry("retired")
    note = "retired" + (f" on {marks['date']}" if marks.get("date") else "")
    note += f", replaced by {marks['by']}" if marks.get("by") else ""
    reason = (
        marks.get("reason", "") if marks else "; ".join(record.statuses if is_retired(record, ()) else ())
    )
    return note + (f": {reason}" if reason else "")


def _next_step(project: Project, record: Record, label: str, evidence: list[dict[str, Any]]) -> str:
    """The command that brings a stale or failing record back, once someone has seen that it still holds."""
    if label not in ("stale", "failing") or (record.foreign and record.store) or "stale" in record.statuses:
        return ""
    words = []
    if any(entry["state"] not in ("unchanged", "moved", "exists") for entry in evidence):
        for entry in evidence:
            words += [
                "--evidence",
                entry["now"] if entry["now"] and entry["state"] != "is gone" else "PATH:L1-L2",
            ]
    elif label == "stale":
        for source in record.entries("sources"):
            words += ["--source", current_source(project, source)]
    return " ".join(["kbhooks verify", operand(record.id), *map(shlex.quote, words)])


def _date_from_git(project: Project, records: list[Record]) -> None:
    """Give each record that has no date of its own that of the last commit which changed it."""
    undated = {path: one for one in records if not one.date and (path := relative_to(one.path, project.root))}
    if not undated or not project.worktree:
        return
    places = list(undated) if len(undated) < 100 else sorted({path.partition("/")[0] for path in undated})
    log = ("log", "-z", "--format=%x01%cs", "--name-only", "--no-renames", "--")
    try:
        entries = Git(project.root, timeout=10).paths(*log, *(f":(literal){place}" for place in places))
    except GitError:
        return
    day = ""
    for entry in entries:
        if entry.startswith("\x01"):
            day = entry[1:]
        elif record := undated.pop(entry.removeprefix("\n"), None):
            record.date = day
