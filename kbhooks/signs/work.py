"""Before a tool runs: whether it changes the project, which is what a session owes for, or only looks."""

from __future__ import annotations

import os
import time

from kbhooks.core.errors import KbError
from kbhooks.core.events import ToolCall
from kbhooks.guard.policy import Verdict
from kbhooks.guard.shell.reading import Reading
from kbhooks.project.project import SETTINGS_FOLDER, Project
from kbhooks.session.parts import CLOCK_SLACK, last_change
from kbhooks.session.signs import FILE_COMMANDS
from kbhooks.session.state import Session

_GIT_SECONDS = 2


def _is_work(project: Project, name: str) -> bool:
    """Writing a record is paying, not owing."""
    return not name.startswith((project.store_folder + "/", SETTINGS_FOLDER + "/local/"))


def note_call(project: Project, session: Session, call: ToolCall, reading: Reading, verdict: Verdict) -> None:
    edited = [path for path, relative in verdict.changed if _is_work(project, relative)]
    debt, signs = session.write_back, session.signs
    signs.look(
        [path for path in reading.reads if path.startswith((project.root + os.sep, project.tree + os.sep))]
    )
    if edited or _commits_a_tools_work(project, session, reading, verdict):
        debt.note_change()
        signs.looks = 0
    if reading.blind and not debt.tools_since:
        debt.tools_since = time.time()
    if signs.failing and (edited or reading.blind):
        from kbhooks.signs.struggles import note_work

        says_it_all = call.kind == "shell" and call.text.startswith(FILE_COMMANDS)
        note_work(signs.failing, edited, call.text if says_it_all or not edited else "")


def _commits_a_tools_work(project: Project, session: Session, reading: Reading, verdict: Verdict) -> bool:
    """No hook sees what a package manager or a generator writes, but Git does."""
    debt = session.write_back
    trees = {top for (_, _, by, top), _ in verdict.findings if by == "git commit" and top}
    if not trees or debt.writes or debt.has_stopped:
        return False
    from kbhooks.signs.output import only_shows

    # The tool has not run yet. After edits that are paid for, it is more likely their tests.
    if (
        reading.blind
        and not debt.has_changed
        and any("git" not in words and not only_shows(words) for words in reading.commands)
    ):
        return True
    from kbhooks.git.run import uncommitted

    try:
        return bool(debt.tools_since) and any(
            last_change(os.path.join(tree, name)) >= debt.tools_since - CLOCK_SLACK
            for tree in trees
            for name in uncommitted(tree, timeout=_GIT_SECONDS)
            if _is_work(project, name)
        )
    except KbError:
        return True
