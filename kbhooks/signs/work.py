"""Before a tool runs: whether it changes the project, which is what a session owes for, or only looks."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice

from kbhooks.core.errors import KbError
from kbhooks.core.events import ToolCall
from kbhooks.core.files import relative_to
from kbhooks.guard.policy import Verdict
from kbhooks.guard.shell.reading import Reading
from kbhooks.project.config import NOTE_SUFFIXES
from kbhooks.project.project import Project, find_project
from kbhooks.session.parts import CLOCK_SLACK, last_change
from kbhooks.session.signs import FILE_COMMANDS
from kbhooks.session.state import Session

_GIT_SECONDS = 2
_MOST_EDITED = 100


def is_kept_by_kbhooks(path: str) -> bool:
    """Whether it is in the store or the state folder of the nearest project, which may be a package."""
    holder = find_project(os.path.dirname(path))
    return holder is not None and any(relative_to(path, one) for one in (holder.own_store, holder.local))


def _work_among(project: Project, paths: Iterable[str]) -> Iterator[str]:
    """Writing a note, in whichever store, is paying and not owing."""
    notes = []
    for path in filterfalse(is_kept_by_kbhooks, paths):
        if path.lower().endswith(NOTE_SUFFIXES):
            notes.append(path)
        else:
            yield path
    if notes:
        from kbhooks.signs.pages import stored_among

        yield from filterfalse(stored_among(project, notes).__contains__, notes)


def note_call(project: Project, session: Session, call: ToolCall, reading: Reading, verdict: Verdict) -> None:
    edited = list(islice(_work_among(project, (path for path, _ in verdict.changed)), _MOST_EDITED))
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
    trees = verdict.committed_in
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
        dirty = (
            os.path.join(tree, name) for tree in trees for name in uncommitted(tree, timeout=_GIT_SECONDS)
        )
        since = (path for path in dirty if last_change(path) >= debt.tools_since - CLOCK_SLACK)
        return bool(debt.tools_since) and any(_work_among(project, since))
    except KbError:
        return True
