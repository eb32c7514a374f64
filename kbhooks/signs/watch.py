"""After a command: note a failure or its end as a sign, and say what earlier sessions know of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.core.events import ToolCall
from kbhooks.project.logs import log_usage
from kbhooks.project.project import Project
from kbhooks.session.parts import add_once
from kbhooks.session.signs import ORDINARY, Sign
from kbhooks.session.state import Session
from kbhooks.signs import struggles
from kbhooks.signs.output import Output

if TYPE_CHECKING:
    from kbhooks.records.record import Record


def watch(
    project: Project, session: Session, call: ToolCall, cwd: str, output: Output, records: list[Record]
) -> str:
    """`records` are those that the output surely matches."""
    line = output.error_line()
    if line is None:
        has_passed = output.outcome != "failed" and not (call.in_background or records)
        return _passed(project, session, call, cwd) if has_passed else ""
    signs, is_new = session.signs, line.key not in session.signs.failing
    failure = struggles.note_failure(signs.failing, line, call.text)
    if not is_new and not records:
        return ""
    from kbhooks.signs.repeats import count_failure

    earlier = count_failure(project, session.token, line.key, failure["line"]) if line.may_return else 0
    failure = signs.failing[line.key] = failure | {
        "earlier": earlier,
        "record": records[0].id if records else "",
    }
    if records:
        if add_once(signs.met, records[0].id):
            log_usage(project, "met", id=records[0].id, failure=line.key, session=session.token)
        may_show = line.is_misuse or "`" in records[0].apply
        return _proposal(project, session, records[0], failure, cwd) if may_show else ""
    if not earlier or line.key in signs.raised:
        return ""
    from kbhooks.signs.drafts import failed_before

    # Nobody may know a fix, so it holds less and less often: after 1, 2, 4 and 8 earlier sessions.
    signs.note(line.key, failure | {"aside": earlier.bit_count() > 1})
    return (
        f"kbhooks: {failed_before(earlier)}, and no record says why. Once you know, record it with --symptom."
    )


def _passed(project: Project, session: Session, call: ToolCall, cwd: str) -> str:
    signs, said = session.signs, []
    for key, failure in struggles.note_success(signs.failing, project, call, cwd).items():
        if failure["record"]:
            from kbhooks.recall.index.watchlist import Watchlist

            said += [
                _proposal(project, session, one, failure, cwd)
                for one in Watchlist(project).fetch([failure["record"]])
            ]
        elif not (failure["paid"] or _is_recorded_by_now(project, failure)):
            signs.note(
                ORDINARY if struggles.is_ordinary(failure) and not failure["earlier"] else key, failure
            )
    return "\n".join(filter(None, said))


def _is_recorded_by_now(project: Project, failure: Sign) -> bool:
    from kbhooks.recall.failure import fixes_for

    return bool(fixes_for(project, failure["command"], [failure["line"]], "doubtful")[0])


def _proposal(project: Project, session: Session, record: Record, failure: Sign, cwd: str) -> str:
    from kbhooks.signs.drafts import CAME_BACK
    from kbhooks.signs.prevention import rule_for

    key = f"rule:{record.id}"
    is_told = key in (*session.signs.fresh, *session.signs.raised)
    if is_told or not (rule := rule_for(project, record, failure, cwd)):
        return ""
    session.signs.note(key, {"rule": rule, "aside": True})
    return f"kbhooks: {CAME_BACK}\n  {rule} --session {session.token}"
