"""The write hook: before a tool runs, ask the guard and the triggered rules, then note what it will do."""

from __future__ import annotations

from kbhooks.core.events import Decision
from kbhooks.core.project import STORE_FOLDER
from kbhooks.core.session import add_once
from kbhooks.guard.calls import read_call
from kbhooks.guard.policy import judge
from kbhooks.hooks.delivery import deliver
from kbhooks.recall.lookups import Lookups, note_touched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.core.events import Event
    from kbhooks.core.project import Project
    from kbhooks.core.session import Session
    from kbhooks.guard.calls import Reading
    from kbhooks.guard.policy import Verdict


def handle(event: Event, project: Project, session: Session) -> Decision:
    if event.call is None or event.call.kind == "other":
        session.calls += 1
        _hand_over(event, project, session)
        return deliver(event, session, [])

    reading = read_call(event.call, event.cwd, project.config.guard_programs)
    verdict = judge(project, reading)
    guard = _guard(project, session, reading, verdict)
    if guard and guard.action == "refuse":
        return guard
    texts = [guard.text] if guard else []

    lookups = Lookups(project)
    if lookups.watches:
        from kbhooks.hooks.triggered import before_tool
        from kbhooks.rules.triggers import Action

        ruling = before_tool(event, project, session, lookups, Action(reading, project, verdict))
        if ruling.action == "refuse":
            return ruling
        texts.append(ruling.text)

    session.calls += 1
    _note_work(project, session, reading, verdict)
    if question := _question(event, project, reading):
        return question
    return deliver(
        event, session, [*texts, _citing_records(event, project, session, lookups, reading, verdict)]
    )


def _guard(project: Project, session: Session, reading: Reading, verdict: Verdict) -> Decision | None:
    """A refusal, a warning, or None if the guard has nothing to say."""
    mode = project.guard_mode
    if mode == "off" or (verdict.shared is None and not verdict.state):
        return None
    lifted = session.guard_lifted or ["here"] in (arguments[:1] for arguments in reading.own_commands)
    if lifted and mode != "strict" and not verdict.state:
        return None

    from kbhooks.core.journal import log_usage
    from kbhooks.hooks import messages

    target = verdict.shared or ".kbhooks/local"
    log_usage(project, "guard", action="warn" if mode == "warn" else "refuse", session=session.token)
    if mode == "warn":
        return Decision("inform", messages.worktree_warning(session.token, target))
    return Decision(
        "refuse",
        messages.STATE_REFUSAL if verdict.state else messages.worktree_fix(project, session.token, target),
    )


def _note_work(project: Project, session: Session, reading: Reading, verdict: Verdict) -> None:
    # Writing a record is paying, not owing.
    session.writes += any(not relative.startswith(STORE_FOLDER + "/") for _, relative in verdict.changed)
    if session.by_hand:
        from kbhooks.records import unlanded

        # This call may remove the worktree that holds the only copy.
        unlanded.refresh(project)
    for path, relative in verdict.changed:
        if relative.startswith(STORE_FOLDER + "/") and relative.lower().endswith(".md"):
            session.wrote_record(path)
            add_once(session.by_hand, path)
            note_touched(project, path)
    if not session.is_stored:
        return
    for arguments in filter(None, reading.own_commands):
        from kbhooks.core.caller import note_sighting

        note_sighting(project, session.token, arguments)
    if reading.blind and project.guard_mode != "off":
        if session.dirty_before is None:
            from kbhooks.hooks.blind_writes import note_what_was_dirty

            note_what_was_dirty(project, session)
        session.begin_blind_spell()


def _question(event: Event, project: Project, reading: Reading) -> Decision | None:
    if not (event.abilities.asks and reading.own_commands):
        return None
    from kbhooks.hooks.messages import QUESTIONS

    for arguments in reading.own_commands:
        command = arguments[0] if arguments and "--help" not in arguments else ""
        if command in QUESTIONS and (command != "here" or project.guard_mode == "refuse"):
            return Decision("ask", QUESTIONS[command])
    return None


def _citing_records(
    event: Event, project: Project, session: Session, lookups: Lookups, reading: Reading, verdict: Verdict
) -> str:
    edited = [(path, ids) for path, relative in verdict.changed if (ids := lookups.citing(relative))]
    read = [
        ids
        for path in reading.reads
        if (place := project.place_of(path)) and (ids := lookups.citing(place[1]))
    ]
    if not edited and not read:
        return ""
    from kbhooks.hooks.citations import note_edit, show_citing

    for path, ids in edited:
        note_edit(project, session, lookups, path, ids)
    return show_citing(event, project, session, lookups, [*(ids for _, ids in edited), *read])


def _hand_over(event: Event, project: Project, session: Session) -> None:
    """Find the records for a subagent now: only the call that starts it names its task."""
    if event.call and event.call.text and project.config.subagents:
        from kbhooks.recall.search import recall

        session.handover.append([record.id for record in recall(project, event.call.text)])
