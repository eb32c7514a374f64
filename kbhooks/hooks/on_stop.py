"""The stop hook: hold the stop once for what is owed, and mention what the session leaves behind."""

from __future__ import annotations

from kbhooks.core.events import HOLD_OPENING, PASS, Decision, Event
from kbhooks.project.project import Project
from kbhooks.session.parts import add_once
from kbhooks.session.receipts import take_receipt
from kbhooks.session.state import Session
from kbhooks.session.visits import end_spans, visited, watched

# Git is asked in so many other repositories at one stop. The rest wait for the next.
_MOST_CHECKED = 16


def handle(event: Event, project: Project, session: Session) -> Decision:
    # A hold that cannot be remembered would come back at every stop.
    if event.subagent or not session.is_stored:
        return PASS
    session.shown.handover = []
    end_spans(session)
    if event.may_hold and not event.jobs:
        # Nothing goes on in the background, so the subagents are gone.
        abroad = visited(session, list(session.presence.stands_abroad.values()))
        for presence in (session.presence, *(session.within(one).presence for one in abroad)):
            presence.stands_in = {agent: tree for agent, tree in presence.stands_in.items() if not agent}
    event.may_hold &= not _waits_for_a_job(event, session)
    take_receipt(project, session, event.cwd)
    demands: list[str] = []
    remarks: list[str] = []
    if session.write_back.records or session.write_back.unlinted:
        from kbhooks.hooks.written_records import faults_in_written, left_uncommitted

        demands += faults_in_written(project, session, may_hold=event.may_hold)
        remarks += left_uncommitted(project, session)
    if session.rules.edited_cited_file:
        remarks += _made_stale(project, session)
    if event.may_hold:
        demands += _overdue_steps(project, session)
        for repository, there in [(project, session), *watched(session)[:_MOST_CHECKED]]:
            said = _gained_changes(event, project, repository, there)
            (remarks if repository.guard_mode == "warn" else demands).extend(said)
            if not event.jobs and not _is_due_a_check(repository, there):
                session.guard.watches = [one for one in session.guard.watches if one != repository.local]
        (remarks if project.write_back_mode == "remind" else demands).extend(
            _write_back(event, project, session)
        )

    if demands:
        return _hold(event, project, session, [*demands, *remarks])
    if session.presence.untold and not event.jobs:
        from kbhooks.signs.unlanded_work import unlanded_work

        remarks += unlanded_work(project, session, event.cwd)
    if not remarks:
        return PASS
    # Said to the human where the runtime can, and to the agent at its next step.
    text = "kbhooks: " + "\n".join(remarks)
    session.shown.pending.append(text)
    return Decision("inform", text)


def _hold(event: Event, project: Project, session: Session, texts: list[str]) -> Decision:
    from kbhooks.hooks.messages import ANSWER_AGAIN
    from kbhooks.project.logs import log_usage

    log_usage(project, "held", session=session.token)
    ending = [ANSWER_AGAIN] if event.abilities.loses_answer else []
    return Decision("hold", "\n".join([HOLD_OPENING, *texts, *ending]))


def _waits_for_a_job(event: Event, session: Session) -> bool:
    """Then the agent will be woken, and stop again. Not so for a server, or a job that outlasted a prompt."""
    session.write_back.jobs = list(event.jobs)
    if not event.jobs:
        return False
    from kbhooks.signs.jobs import will_end

    return any(
        job not in session.write_back.lasting_jobs and will_end(command)
        for job, command in event.jobs.items()
    )


def _write_back(event: Event, project: Project, session: Session) -> list[str]:
    debt, owes = session.write_back, session.owes()
    debt.has_stopped |= debt.has_changed or debt.writes > 0
    if not owes:
        return []
    from kbhooks.hooks.messages import where_kbhooks_is
    from kbhooks.signs.hold import write_back

    text = "\n".join([write_back(project, session, event.cwd), *where_kbhooks_is()])
    session.settle(paid=False)
    return [text]


def _overdue_steps(project: Project, session: Session) -> list[str]:
    if not session.rules.awaiting:
        return []
    from kbhooks.hooks.triggers import overdue
    from kbhooks.recall.index.watchlist import Watchlist
    from kbhooks.triggers.renames import follow_renames

    watchlist = Watchlist(project)
    follow_renames(project, watchlist, [project.tree, *session.presence.worked_in])
    return overdue(project, session, watchlist)


def _is_due_a_check(repository: Project, there: Session) -> bool:
    return there.guard.has_unseen_writes() and not there.guard.lifted and repository.guard_mode != "off"


def _gained_changes(event: Event, project: Project, repository: Project, there: Session) -> list[str]:
    if not _is_due_a_check(repository, there):
        return []
    from kbhooks.hooks import messages, unseen_writes

    names = unseen_writes.gained_changes(repository, there)
    place = messages.Place(project, repository, event.cwd)
    if names is None:
        text = f"Git did not say in time whether your commands changed {place.checkout}."
        return [f"{text} Look with `git status` there."] if add_once(there.shown.reported, text) else []
    return [messages.gained_changes(place, there.token, names)] if names else []


def _made_stale(project: Project, session: Session) -> list[str]:
    from kbhooks.core.text import some_of
    from kbhooks.hooks.anchors import made_stale
    from kbhooks.recall.index.watchlist import Watchlist

    ids = made_stale(project, session, Watchlist(project))
    advice = "`kbhooks show ID` says what changed; correct or retire what no longer holds."
    return [f"This session's edits made records stale: {some_of(ids)}. {advice}"] if ids else []
