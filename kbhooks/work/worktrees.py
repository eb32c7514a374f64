"""A repository's linked worktrees: finding one, its base, and removing it."""

from __future__ import annotations

import difflib
import os
import shutil

from kbhooks.core.checkouts import Checkout, checkout_at
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, read_optional, relative_to, write_atomic
from kbhooks.core.project import Project
from kbhooks.core.text import shell_word, some_of
from kbhooks.work.queue import exclusive
from kbhooks.work.revisions import branch_being_rebased, branch_in, branch_tip
from kbhooks.work.shielded import shielded
from kbhooks.work.threads import name_of

# In a worktree's Git folder: the branch that it was started from.
_BASE = "kbhooks-base"
_REMOVED = ".kbhooks-removed"


def root_of(project: Project) -> Checkout:
    """The shared checkout, or the worktree that stands in for it in a bare repository."""
    root = checkout_at(project.root)
    if root is None:
        raise KbError(f"{project.root} is not a Git repository", "git init, and make a first commit")
    return root


def worktrees(project: Project) -> list[Checkout]:
    """The worktrees in which work is done: all but one that stands in for the shared checkout."""
    root = root_of(project)
    stands_in = branch_in(root.git_dir) == branch_in(root.common_dir)
    return [tree for tree in root.linked_trees() if not (stands_in and tree.top == root.top)]


def named(project: Project, name: str) -> Checkout | None:
    """The worktree with this branch, else this name in Git's list, else this folder."""
    trees = worktrees(project)
    wanted = (
        (lambda tree: branch_in(tree.git_dir), name),
        (lambda tree: os.path.basename(tree.git_dir), name),
        (lambda tree: tree.top, os.path.realpath(name)),
    )
    return next((tree for read, value in wanted for tree in trees if read(tree) == value), None)


def own_worktree(project: Project) -> Checkout | None:
    """The worktree in which the caller stands."""
    return next((tree for tree in worktrees(project) if tree.top == project.tree), None)


def choose(project: Project, name: str | None, command: str) -> Checkout:
    """The worktree that was named, or else the caller's. `command` is for the hint."""
    if tree := named(project, name) if name else own_worktree(project):
        return tree
    names = [name_of(tree) for tree in worktrees(project)]
    close = difflib.get_close_matches(name, names, 1) if name else names
    problem = f"there is no worktree {name}" if name else "this is not a worktree, so one must be named"
    if not names:
        raise KbError(problem if name else "there is no worktree", "kbhooks start NAME")
    suggestion = shell_word(close[0]) if len(close) == 1 else "NAME"
    raise KbError(f"{problem}; there are: {some_of(names, 10)}", f"kbhooks {command} {suggestion}")


def shared_branch(project: Project) -> str:
    """The branch that the shared checkout is on, or a bare repository's default; empty if detached."""
    root = root_of(project)
    return branch_in(root.common_dir) or branch_being_rebased(root)


def base_of(project: Project, tree: Checkout) -> str:
    """The branch that a worktree lands on: the one it was started from, while that exists."""
    base, current = read_optional(os.path.join(tree.git_dir, _BASE)).strip(), shared_branch(project)
    return base if base and (base == current or branch_tip(project.root, base)) else current


def note_base(tree: Checkout, base: str) -> None:
    write_atomic(os.path.join(tree.git_dir, _BASE), base, durable=False)


def tree_on(project: Project, branch: str) -> Checkout | None:
    """The working tree that has this branch checked out."""
    root = root_of(project)
    trees = [root, *root.linked_trees()]
    return next((t for t in trees if (branch_in(t.git_dir) or branch_being_rebased(t)) == branch), None)


def reason_to_stay(project: Project, tree: Checkout) -> str:
    """Why a worktree must not be removed, whatever its files hold; empty if it may be."""
    inside = [other for other in tree.linked_trees() if relative_to(other.top, tree.top)]
    reasons = {
        "you are standing in it": relative_to(os.path.realpath(os.getcwd()), tree.top) is not None,
        "it holds the state of this bare repository": tree.top == project.root,
        "it is locked (git worktree unlock)": os.path.exists(os.path.join(tree.git_dir, "locked")),
        "its submodules may hold commits (git worktree remove --force)": os.path.isdir(
            os.path.join(tree.git_dir, "modules")
        ),
        "another worktree is inside it": bool(inside),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def remove_worktree(project: Project, tree: Checkout) -> None:
    """Delete a worktree with all that it holds. The branch stays."""
    root = root_of(project)
    parent, name = os.path.split(tree.top)
    with exclusive(root, "worktrees"):
        # Moved away in one step: half a deletion would look like uncommitted work.
        os.rename(tree.top, os.path.join(parent, f".{name[:100]}.{os.urandom(4).hex()}{_REMOVED}"))
        shielded(root, "worktree", "remove", "--force", tree.top)
    empty_trash(parent)


def empty_trash(folder: str) -> None:
    for name in names_in(folder):
        if name.endswith(_REMOVED):
            shutil.rmtree(os.path.join(folder, name), ignore_errors=True)


def forget_missing(project: Project, branch: str, folder: str = "") -> None:
    """Take off Git's list a worktree of this branch or folder that was deleted by other means."""
    root = root_of(project)
    registry = os.path.join(root.common_dir, "worktrees")
    for name in names_in(registry):
        git_dir = os.path.join(registry, name)
        pointer = os.path.normpath(
            os.path.join(git_dir, read_optional(os.path.join(git_dir, "gitdir")).strip())
        )
        top = os.path.dirname(pointer)
        if not os.path.exists(pointer) and (top == folder or branch_in(git_dir) == branch):
            shielded(root, "worktree", "remove", "--force", top)
            empty_trash(os.path.dirname(top))
        elif name == branch.rpartition("/")[2] and _is_half_removed(git_dir):
            shutil.rmtree(git_dir, ignore_errors=True)


def _is_half_removed(git_dir: str) -> bool:
    """Git locks an entry while it makes it, so one that lacks a part and is not locked was being deleted."""
    names = set(names_in(git_dir))
    return "locked" not in names and not {"HEAD", "gitdir"} <= names


def delete_branch(project: Project, branch: str, tip: str) -> None:
    """Unless it has moved on from `tip`, or a working tree is on it."""
    if branch and branch != shared_branch(project) and not tree_on(project, branch):
        shielded(root_of(project), "update-ref", "-d", f"refs/heads/{branch}", tip)
