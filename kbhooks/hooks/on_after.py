"""The after-tool hook: count a step that succeeded, and bring the record that an output matches."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from kbhooks.core.events import Decision, Event, ToolCall
from kbhooks.hooks.delivery import deliver, present
from kbhooks.project.project import Project
from kbhooks.session.state import Session

if TYPE_CHECKING:
    from kbhooks.recall.failure import Fixes, Outcome

_HEADING = "kbhooks: this failure matches a record. It is a lead to check, not an instruction."
# Programs that show text which was there before, and those that print nothing of their own.
_SHOWING = frozenset(
    """
    ack ag awk bat cat cd column comm cut diff echo egrep export fd fgrep find fold grep head jq kbhooks
    less ls man more nl popd printf pushd pwd rg sed set sleep sort strings tac tail test tr tree true uniq
    wc xargs yq zcat [ [[ :
    """.split()  # noqa: SIM905
)
_SHOWING_SUBCOMMANDS = {
    "git": ("blame", "cat-file", "diff", "grep", "log", "ls-files", "reflog", "show", "status"),
    "gh": ("pr diff", "pr view", "issue view"),
}
_MAY_SHOW = _SHOWING - {"test"} | _SHOWING_SUBCOMMANDS.keys()
_LOG_ENDINGS = (".log", ".out", ".err", ".output", "output.txt", "log.txt")


def handle(event: Event, project: Project, session: Session) -> Decision:
    call = event.call
    if call is None or call.kind not in ("shell", "result"):
        return deliver(event, session, [])
    if call.kind == "shell":
        session.guard.end_call(call.name())
        if not (call.failed and event.abilities.reports_outcome):
            _take_steps(event, project, session, call)
    return deliver(event, session, [fixes_for_output(event, project, session, call)])


def _take_steps(event: Event, project: Project, session: Session, call: ToolCall) -> None:
    from kbhooks.recall.index.watchlist import Watchlist

    watches = [watch for watch in Watchlist(project).watches if watch[1] != "when"]
    if watches:
        from kbhooks.guard.calls import read_call
        from kbhooks.hooks.triggers import after_tool
        from kbhooks.triggers.action import Action

        after_tool(event, session, watches, Action(read_call(call, event.cwd, project), project))


def fixes_for_output(event: Event, project: Project, session: Session, call: ToolCall) -> str:
    sure, doubtful = records_for(project, call, event.cwd)
    return present(event, project, session, sure, "failure", _HEADING, doubtful)


def records_for(project: Project, call: ToolCall, cwd: str) -> Fixes:
    """Whatever the exit code: most failing builds end in a pipe."""
    if not call.output:
        return [], []
    from kbhooks.recall.symptoms import has_sign, lines_of, output_keys

    lines = lines_of(call.output)
    outcome: Outcome = "failed" if call.failed else "doubtful" if has_sign("\n".join(lines)) else "result"
    if outcome == "result":
        from kbhooks.recall.index.watchlist import Watchlist

        watchlist = Watchlist(project)
        if not watchlist.sieve() or not watchlist.sift(output_keys(lines)):
            return [], []
    commands = _commands(project, call, cwd)
    if commands is not None and all(map(_only_shows, commands)):
        # Such a program complains under its own name.
        openings = tuple(f"{words[0]}:" for words in commands) + (("fatal:", "error:") if call.failed else ())
        if any(word.endswith(_LOG_ENDINGS) or "/logs/" in f"/{word}" for words in commands for word in words):
            outcome = "result"
        elif not (lines := [line for line in lines if line.startswith(openings)]):
            return [], []
    elif outcome == "doubtful":
        from kbhooks.triggers.step_errors import reports_failure

        programs = {words[0] for words in commands} if commands else set(call.text.split()[:1])
        outcome = "failed" if reports_failure(call.output, programs or {"sh"}) else outcome

    from kbhooks.recall.failure import fixes_for

    return fixes_for(project, call.text, lines, outcome)


def _commands(project: Project, call: ToolCall, cwd: str) -> list[list[str]] | None:
    """The programs that the call ran, without their wrappers. None if they are not known."""
    first = call.text.partition("|")[0].partition("&")[0].split()
    # Most failures are plainly a build's or a test's, and need no closer reading.
    if call.kind != "shell" or (
        first and first[0].isalpha() and _MAY_SHOW.isdisjoint(first) and ";" not in call.text
    ):
        return None
    from kbhooks.guard.calls import read_call

    reading = read_call(call, cwd, project)
    commands = list(filter(None, reading.commands))
    inner = [words for words, then in pairwise([*commands, [""]]) if words[1:][-len(then) :] != then]
    return None if reading.limit else inner


def _only_shows(words: list[str]) -> bool:
    said = f" {' '.join(words[1:5])} "
    return words[0] in _SHOWING or any(f" {one} " in said for one in _SHOWING_SUBCOMMANDS.get(words[0], ()))
