"""A session comes into a worktree that may have been made with no word to the agent, and no set-up."""

from __future__ import annotations

import os
from contextlib import suppress

from kbhooks.project.claude_code import WORKTREES, is_in_clients_worktree
from kbhooks.project.project import Project


def on_arrival(project: Project) -> str:
    """What the agent must do to make the worktree run; empty if nothing."""
    if not project.worktree or project.tree == project.root:
        return ""
    from kbhooks.worktrees.setup import what_it_lacks

    if is_in_clients_worktree(project):
        # An installation in user scope has no line in the repository's .gitignore.
        with suppress(OSError), open(os.path.join(project.root, WORKTREES, ".gitignore"), "x") as file:
            file.write("*\n")
    lacking = what_it_lacks(project, project.worktree)
    return lacking and f"kbhooks: {lacking}"
