"""Records that cite a file: named at the stop when the session's edits made them stale."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.project.project import Project, find_project
from kbhooks.session.state import Session

if TYPE_CHECKING:
    from kbhooks.recall.index.watchlist import Watchlist

_MOST_WATCHED = 200


def note_edit(project: Project, session: Session, watchlist: Watchlist, path: str, ids: list[str]) -> None:
    """Watch the records that were sound before this edit."""
    new = [one for one in ids if one not in session.rules.citing][
        : max(0, _MOST_WATCHED - len(session.rules.citing))
    ]
    if new and (place := project.place_of(path)):
        stale = _stale(project, watchlist, place[0], new)
        session.rules.citing |= {one: "" if one in stale else place[0] for one in new}


def made_stale(project: Project, session: Session, watchlist: Watchlist) -> list[str]:
    """The watched records that are stale now. Each is given once."""
    session.rules.edited_cited_file = False
    found = []
    for tree in sorted(set(session.rules.citing.values()) - {""}):
        found += _stale(
            project, watchlist, tree, [one for one, where in session.rules.citing.items() if where == tree]
        )
    session.rules.citing |= dict.fromkeys(found, "")
    return found


def _stale(project: Project, watchlist: Watchlist, tree: str, ids: list[str]) -> list[str]:
    from kbhooks.recall.render import indexed_labeller

    # A worktree that has landed is gone, and its edits are then in the base.
    labeller = indexed_labeller(find_project(tree) or project)
    return [record.id for record in watchlist.fetch(ids) if labeller.label(record).name == "stale"]
