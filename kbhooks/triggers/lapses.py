"""Recorded rules that no longer do what their authors meant, for `doctor` and the start of a session."""

from __future__ import annotations

from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line, operand
from kbhooks.project.project import Project
from kbhooks.recall.index.access import ask_as_it_is
from kbhooks.recall.index.database import Index
from kbhooks.recall.index.watchlist import Watchlist
from kbhooks.records.stores.joined import stores_of
from kbhooks.triggers.renames import lost_paths


def lapses(project: Project) -> list[KbError]:
    faults = []
    # Outside Git, the records may all be in other stores.
    if not (project.has_store() or project.is_personal) and (
        project.worktree or len(stores_of(project)) == 1
    ):
        faults.append(
            KbError(
                f"{project.store_folder}/ is missing, with its rules",
                "restore it with Git, or run: kbhooks install",
            )
        )
    for rule, pattern in lost_paths(project, Watchlist(project)):
        path = one_line(pattern, 120)
        faults.append(
            KbError(
                f"the rule {rule} is about {path}, which is gone",
                f"correct the path in the record (`**/{path.lstrip('/')}` keeps it from coming back),"
                f' or run: kbhooks retire {operand(rule)} --reason "its path is gone"',
            )
        )
    for rule, reason in ask_as_it_is(project, _unreadable):
        faults.append(
            KbError(f"the rule {rule} does nothing, since {reason}", "correct the record; see: kbhooks lint")
        )
    return faults


def _unreadable(index: Index) -> list[tuple[str, str]]:
    return index.rows("SELECT DISTINCT stem, key FROM facts JOIN notes ON id = note WHERE kind = 'bad rule'")
