"""Taking a record out of use. Its file and its history stay."""

from contextlib import suppress
from typing import Any

from kbhooks.actions.amendment import amend, may_name, pass_verdict, with_latest
from kbhooks.actions.validation import refuse_secrets
from kbhooks.core.errors import KbError
from kbhooks.core.text import as_text
from kbhooks.labels.subject import Subjects
from kbhooks.project.project import Project
from kbhooks.recall.catalog import get_record, is_live
from kbhooks.records.dates import today
from kbhooks.records.history.succession import reference_to
from kbhooks.records.record import Record
from kbhooks.records.visible import full_id
from kbhooks.runtimes.agents import agent_marker, marked_runtime


def retire(project: Project, record_id: str, reason: str, by: str = "") -> Record:
    if not reason.strip():
        raise KbError("the reason is empty", "run this again with --reason 'why it no longer holds'")
    refuse_secrets({"reason": reason})
    record = get_record(project, record_id)
    successor = get_record(project, by) if by else None
    if successor and (successor.path, successor.part) == (record.path, record.part):
        raise KbError(f"{record.id} cannot replace itself", "name another record, or leave out --by")
    if successor and not is_live(project, successor):
        raise KbError(f"{successor.id} is retired itself", "name a live record, or leave out --by")
    if record.is_editable:
        marks = _marks(as_text(reason), successor)
        return with_latest(project, record_id, lambda latest: amend(project, latest, marks))

    def superseding(latest: Record) -> Record:
        subjects = Subjects(project)
        subject = subjects.of(latest) or subjects.checkouts.standing
        name = reference_to(project, record, latest.origin.store, subject)
        return amend(
            project, latest, {"supersedes": list(dict.fromkeys([*latest.texts("supersedes"), name]))}
        )

    # Another store has readers who do not read this project's verdicts.
    if successor and successor.origin.store and successor.is_editable:
        with_latest(project, by, superseding)
    named = successor if successor and may_name(project, record, successor) else None
    return pass_verdict(project, record, _marks(as_text(reason), named))


def mark_superseded(project: Project, old: Record, successor: Record) -> None:
    """Say so in the old record too, where that can be done. The successor's `supersedes` suffices."""

    def marked(latest: Record) -> Record:
        is_due = not latest.foreign and not latest.is_retired
        return amend(project, latest, _marks("", successor)) if is_due else latest

    with suppress(KbError, OSError):
        with_latest(project, full_id(old), marked)


def _marks(reason: str, successor: Record | None) -> dict[str, Any]:
    # So that `review` can tell on any machine that an agent retired a confirmed record.
    runtime = marked_runtime() or (agent_marker() and "unknown")
    marks = {"date": today(), "reason": reason, "by": successor and successor.id, "runtime": runtime}
    retired = {key: value for key, value in marks.items() if value}
    return {"status": "superseded" if successor else "retired", "retired": retired}
