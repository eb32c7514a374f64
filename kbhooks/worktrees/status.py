"""Where each worktree stands. It only reads."""

import os
from dataclasses import dataclass

from kbhooks.git import queue
from kbhooks.git.run import GitError
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees import registry
from kbhooks.worktrees.merge.branch import uncommitted_work
from kbhooks.worktrees.merge.is_merged import base_tips, commits_ahead, has_committed
from kbhooks.worktrees.thread_file import read_thread


@dataclass
class WorktreeStatus:
    name: str
    path: str
    branch: str
    base: str
    goal: str
    next: str
    ahead: int
    uncommitted: list[str]
    landed: bool
    # 1 while it is being landed; None if it is not in the queue.
    queue: int | None


def statuses(project: Project) -> list[WorktreeStatus]:
    waiting = queue.waiting(registry.root_of(project))
    return [_status(project, tree, waiting) for tree in registry.worktrees(project)]


def _status(project: Project, tree: Worktree, waiting: list[str]) -> WorktreeStatus:
    name, thread = tree.name, read_thread(project, tree)
    try:
        ahead, dirty = commits_ahead(tree, base_tips(project, tree)), uncommitted_work(project, tree)
    except GitError:
        if os.path.isdir(tree.top):
            raise
        ahead, dirty = 0, []  # It was landed and removed while we looked.
    return WorktreeStatus(
        name=name,
        path=tree.top,
        branch=tree.branch(),
        base=registry.base_of(project, tree),
        goal=thread.goal,
        next=thread.next_step,
        ahead=ahead,
        uncommitted=dirty,
        landed=not ahead and has_committed(tree),
        queue=waiting.index(name) + 1 if name in waiting else None,
    )
