"""The end of a review: one commit in each repository, of the files that were decided on and no others."""

import os
from collections.abc import Iterator

from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.text import counted
from kbhooks.git.queue import Tell
from kbhooks.git.run import uncommitted
from kbhooks.git.worktree import Worktree, worktree_of
from kbhooks.project.family import repository_of
from kbhooks.project.project import Project
from kbhooks.records.stores.joined import stores_of
from kbhooks.review import progress
from kbhooks.worktrees.commit import commit_files, require_settled
from kbhooks.worktrees.remote.pull_request import Committed, commit_off_the_base
from kbhooks.worktrees.remote.standing import git_stores

_MESSAGE = "docs: review the records"


def commit_decided(project: Project, tell: Tell) -> Iterator[KbError]:
    """Yields each failure. Those files wait for the end of the next review."""
    by_tree: dict[str, tuple[Worktree, list[str]]] = {}
    for file, is_as_left in progress.decided(project).items():
        tree = worktree_of(os.path.dirname(file))
        if tree and is_as_left and not is_anothers(project, tree):
            by_tree.setdefault(tree.top, (tree, []))[1].append(file)
            continue
        if tree and not is_as_left and _dirty(tree, [file]):
            tell(f"{project.display(file)} has changed since you decided on it, so it is left uncommitted")
        progress.note_settled(project, [file])
    for tree, files in by_tree.values():
        try:
            done = _commit(project, tree, files, tell)
        except KbError as error:
            # A Git hook may mend a file and refuse, counting on the next try.
            progress.note_decided(project, files)
            way_on = "your decisions are saved, and the next `kbhooks review` tries the commit again"
            yield KbError(error.message, "; ".join(filter(None, [error.hint, way_on])))
            continue
        progress.note_settled(project, files)
        if done.commit:
            place = "" if tree.top == project.tree else f" in {project.display(tree.top)}"
            branch = done.branch and f" on the branch {done.branch}"
            tell(f"committed {counted(len(done.paths), 'file')} as {done.commit[:10]}{branch}{place}")
        if done.next:
            tell(f"to push {done.branch} for a pull request: {done.next}")


def is_anothers(project: Project, tree: Worktree) -> bool:
    """An agent may be at work in that worktree, so a commit there is left to its `land`."""
    standing = project.worktree or worktree_of(project.start)
    return tree.is_linked and tree.top not in (project.root, standing and standing.top)


def _dirty(tree: Worktree, files: list[str]) -> list[str]:
    """What Git ignores is not among them."""
    paths = {relative_to(file, tree.top) for file in files}
    return [path for path in uncommitted(tree.top) if path in paths]


def _commit(project: Project, tree: Worktree, files: list[str], tell: Tell) -> Committed:
    if not (paths := _dirty(tree, files)):
        return Committed()
    is_clone = any(os.path.realpath(store.bound) == tree.top for store in git_stores(stores_of(project)))
    if not is_clone and (repository := repository_of(files[0], tree)):
        return commit_off_the_base(repository, _MESSAGE, tell, paths)
    require_settled(tree, "kbhooks review")
    return Committed(*commit_files(tree, paths, _MESSAGE))
