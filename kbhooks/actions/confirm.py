"""A human's word for a record."""

from kbhooks.actions.amendment import amend, pass_verdict
from kbhooks.actions.confirmed.copies import let_go
from kbhooks.core.errors import KbError
from kbhooks.core.text import as_text, operand
from kbhooks.git.run import Git, GitError
from kbhooks.labels.wishes import note_wish
from kbhooks.project.project import Project
from kbhooks.recall.catalog import get_record, labeller
from kbhooks.records.dates import today
from kbhooks.records.record import Record
from kbhooks.records.visible import full_id
from kbhooks.records.write import ChangedMeanwhile
from kbhooks.runtimes.agents import agent_marker


def confirm(project: Project, record: Record, at_terminal: bool) -> Record:
    if (marker := agent_marker()) or not at_terminal:
        raise KbError(
            "only a human can confirm a record, and "
            + (f"{marker} is set" if marker else "this is no terminal"),
            f"ask the user to run this in a terminal of their own: kbhooks confirm {operand(record.id)}",
        )
    entry = {"by": _human(project), "date": today()}
    if record.is_editable:
        record = amend(project, record, {"confirmed": record.sealed("confirmed", entry)})
    else:
        latest = get_record(project, full_id(record))
        if latest.verdict_seal(entry) != record.verdict_seal(entry):
            raise ChangedMeanwhile(record)
        # Nobody can cite its lines again or reword it, so the human's word outweighs what is stale today.
        if excuses := labeller(project).excuses(latest):
            entry["despite"] = " ".join(excuses)
        record = pass_verdict(project, latest, {"confirmed": latest.sealed("confirmed", entry)})
    note_wish(project, record)
    let_go(project, record)
    return record


def _human(project: Project) -> str:
    try:
        return str(as_text(Git(project.tree).out("config", "user.name"))) or "a human"
    except GitError:
        return "a human"
