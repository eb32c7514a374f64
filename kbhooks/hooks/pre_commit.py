"""Git's pre-commit hook: the last check of the guard, for commits that no write hook saw."""

from __future__ import annotations

import os

from kbhooks.core.errors import KbError
from kbhooks.git.run import OWN_COMMIT_MARKER
from kbhooks.project.project import Project
from kbhooks.runtimes.agents import agent_marker, session_ids
from kbhooks.session.holder import other_holder
from kbhooks.session.state import peek, token_of
from kbhooks.session.storage import is_at_work, known_tokens


def refusal_of_commit(project: Project) -> KbError | None:
    """Why this commit may not be made, if it is an agent's in the shared checkout."""
    guarded = project.tree == project.shared and _is_refused(project)
    if not guarded or not agent_marker() or os.environ.get(OWN_COMMIT_MARKER):
        return None
    if not (project.worktree and project.worktree.has_commits()) or _guard_is_lifted(project):
        return None
    hint = "kbhooks start NAME --carry    # then commit there; for records alone: kbhooks commit"
    if project.guard_mode != "strict":
        hint += "\nhint: kbhooks here --reason 'WHY'    # only if the user asked for a commit here"
    return KbError("an agent's commit in the shared checkout, which other agents are using", hint)


def _is_refused(project: Project) -> bool:
    if project.guard_mode != "auto":
        return project.guard_mode in ("strict", "refuse")
    # A shell that does not name a known session may be the holder's.
    callers = {token_of(session_id) for session_id in session_ids()} & {*known_tokens(project)}
    return bool(callers) and all(other_holder(project, peek(project, token)) for token in callers)


def _guard_is_lifted(project: Project) -> bool:
    if project.guard_mode == "strict":
        return False
    # Some runtimes do not tell their shell its session. Then any live session's `here` must do,
    # or the one that ran it would be locked out.
    tokens = [token_of(session_id) for session_id in session_ids()] or [
        token for token in known_tokens(project) if is_at_work(project, token)
    ]
    return any(peek(project, token).guard.lifted for token in tokens)
