"""A human's word for a record."""

from kbhooks.actions.amendment import amend
from kbhooks.actions.confirmed.copies import let_go
from kbhooks.core.errors import KbError
from kbhooks.core.text import as_text, operand
from kbhooks.git.run import Git, GitError
from kbhooks.labels.wishes import note_wish
from kbhooks.project.project import Project
from kbhooks.records.dates import today
from kbhooks.records.record import Record
from kbhooks.runtimes.agents import agent_marker


def confirm(project: Project, record: Record, at_terminal: bool) -> Record:
    if (marker := agent_marker()) or not at_terminal:
        raise KbError(
            "only a human can confirm a record, and "
            + (f"{marker} is set" if marker else "this is no terminal"),
            f"ask the user to run this in a terminal of their own: kbhooks confirm {operand(record.id)}",
        )
    entry = {"by": _human(project), "date": today()}
    record = amend(project, record, {"confirmed": record.sealed("confirmed", entry)})
    note_wish(project, record)
    let_go(project, record)
    return record


def _human(project: Project) -> str:
    try:
        return str(as_text(Git(project.tree).out("config", "user.name"))) or "a human"
    except GitError:
        return "a human"
