"""Where each worktree stands. It changes none."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from kbhooks.core.errors import KbError
from kbhooks.git import queue
from kbhooks.git.run import GitError
from kbhooks.git.worktree import Worktree
from kbhooks.project.family import inner_repositories
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.worktrees import registry
from kbhooks.worktrees.merge.branch import uncommitted_work
from kbhooks.worktrees.merge.is_merged import base_tips, commits_ahead, has_committed
from kbhooks.worktrees.removal import removed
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


@dataclass
class RepositoryStatus:
    # Its path within the root; "" if it is the one in which the reader stands.
    name: str
    path: str
    worktrees: list[WorktreeStatus] = field(default_factory=list)
    # The records of each worktree that is gone.
    orphans: dict[str, list[str]] = field(default_factory=dict)
    # The command that brings back each worktree that was dropped unfinished.
    unfinished: dict[str, str] = field(default_factory=dict)
    faults: list[KbError] = field(default_factory=list)


def repository_statuses(project: Project) -> list[RepositoryStatus]:
    """Of a repository, or of each one under a root. There, what is wrong with one hides no other."""
    if not (repositories := inner_repositories(project)):
        return [_looked_at(project, RepositoryStatus("", project.root))]

    def look(repository: Project) -> RepositoryStatus:
        faults = [] if repository.lender else repository.config.errors()
        status = RepositoryStatus(project.display(repository.root), repository.root, faults=faults)
        try:
            _looked_at(repository, status)
        except KbError as error:
            faults.append(error)
        return status

    # The time goes on waiting for Git.
    with ThreadPoolExecutor() as pool:
        return list(pool.map(look, repositories))


def _looked_at(project: Project, status: RepositoryStatus) -> RepositoryStatus:
    status.worktrees = statuses(project)
    unlanded.refresh_all(project)
    status.orphans = unlanded.orphans(project)
    status.unfinished = {kept.name: kept.command for kept in removed.every(project) if kept.is_unfinished}
    return status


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
