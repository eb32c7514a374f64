"""Making a worktree to work in. Doing it twice does no harm, and finishes what a killed run left."""

from __future__ import annotations

import os
import re
import shutil

from kbhooks.core.checkouts import Checkout, checkout_at
from kbhooks.core.config import Config
from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.files import names_in, read_optional, relative_to
from kbhooks.core.git import GitError, git, run_git
from kbhooks.core.project import Project
from kbhooks.core.text import counted, some_of
from kbhooks.install.planted import prepare_worktree
from kbhooks.records import unlanded
from kbhooks.records.identity import slug
from kbhooks.work import consent, worktrees
from kbhooks.work.preparing import copy_included
from kbhooks.work.queue import Tell, exclusive
from kbhooks.work.remotes import upstream_of
from kbhooks.work.rescuing import orphans_of, rescue
from kbhooks.work.revisions import answer, branch_tip, contains, resolve
from kbhooks.work.shielded import outlast_worktree_changes, shielded

_NAME = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")
_NAME_BYTES = 100
_FETCH_SECONDS = 10


def start(project: Project, name: str, tell: Tell, *, fetch: bool = True) -> tuple[Checkout, bool]:
    """The worktree of this name, and whether it is new."""
    root = worktrees.root_of(project)
    _check_name(project, name)
    tree = worktrees.tree_on(project, name)
    if tree and tree.top == root.top:
        raise KbError(f"the shared checkout itself is on {name}", "kbhooks start ANOTHER-NAME")
    folder = tree.top if tree else os.path.join(_worktrees_folder(project, tell), *name.split("/"))
    is_new = _whole_worktree(root, folder) is None
    if is_new:
        _create(project, name, folder, tell, fetch)
    tree = _whole_worktree(root, folder)
    if tree is None:
        raise KbError(f"git made no worktree at {folder}", "git worktree list")
    prepare_worktree(project, tree.top)
    if copied := copy_included(project, tree.top):
        tell(f"copied {counted(len(copied), 'ignored file')}: {some_of(copied)}")
    if is_new:
        _take_up_orphans(project, name, tree, tell)
    return tree, is_new


def _take_up_orphans(project: Project, name: str, tree: Checkout, tell: Tell) -> None:
    # This makes an orphan of what an earlier worktree of the name left in the mirror.
    unlanded.claim(project, tree)
    if records := rescue(project, orphans_of(project, name), tree):
        unlanded.mirror(project, tree)
        tell(f"brought back {counted(len(records), 'record')} of an earlier {name}: {some_of(records)}")


def _check_name(project: Project, name: str) -> None:
    fits = _NAME.fullmatch(name) and len(os.fsencode(name)) <= _NAME_BYTES and not name.startswith("refs/")
    if not fits or not answer(project.root, "check-ref-format", "--branch", name):
        suggestion = slug(name) if slug(name) != name else "fix-login"
        raise UsageError(f"{name[:120]!r} cannot name a branch and a folder", f"kbhooks start {suggestion}")


def _worktrees_folder(project: Project, tell: Tell) -> str:
    folder = consent.configured_worktrees_folder(project)
    inside = relative_to(folder, project.root)
    if inside is None and not consent.is_granted(project, consent.Request("worktrees", folder)):
        default = os.path.join(project.root, Config({}).worktrees)
        problem = f"{folder} is outside the repository, and not allowed for worktrees on this machine"
        if os.path.islink(default):
            raise KbError(problem, consent.ASK_THE_USER)
        tell(f"warning: {problem}; to use it, {consent.ASK_THE_USER}")
        return default
    if inside is not None and (not inside or ".git" in inside.lower().split("/") or "\n" in inside):
        raise KbError(f"worktrees cannot be made in {folder}", "set `worktrees:` to a folder of their own")
    return folder


def _whole_worktree(root: Checkout, folder: str) -> Checkout | None:
    tree = checkout_at(folder)
    is_ours = tree and tree.common_dir == root.common_dir
    return tree if tree and is_ours and not _is_half_made(tree) else None


def _is_half_made(tree: Checkout) -> bool:
    return read_optional(os.path.join(tree.git_dir, "locked")).strip() == "initializing"


def _create(project: Project, name: str, folder: str, tell: Tell, fetch: bool) -> None:
    root, base = worktrees.root_of(project), worktrees.shared_branch(project)
    # Git cannot make two worktrees at once: each run reads the other's unfinished files.
    lock = exclusive(root, "worktrees")
    commit = _newest_base(root, base, tell, fetch)
    with lock:
        outlast_worktree_changes(root)
        if _whole_worktree(root, folder):
            return
        _clear_the_ground(project, name, folder)
        _keep_ignored(root, folder, name)
        tip = branch_tip(root.top, name)
        # An old branch with nothing of its own starts afresh, unless others know it by that name.
        is_spent = tip and contains(root.top, commit, tip) and not _is_published(root, name)
        if tip and not is_spent:
            shielded(root, "worktree", "add", "--quiet", folder, name)
            tell(f"the branch {name} was there already, and is taken up as it is")
        else:
            shielded(root, "worktree", "add", "--quiet", "--no-track", "-B", name, folder, commit)
        if base and (tree := checkout_at(folder)):
            worktrees.note_base(tree, base)


def _newest_base(root: Checkout, base: str, tell: Tell, fetch: bool) -> str:
    """The base's tip, or its upstream's where that is further on."""
    commit = branch_tip(root.top, base) if base else resolve(root.top, "HEAD")
    if not commit:
        raise KbError("a worktree needs a first commit to start from", "kbhooks commit")
    upstream = upstream_of(root, base) if fetch else None
    if upstream is None or not upstream.known_tip():
        return commit
    try:
        theirs = upstream.fetch(_FETCH_SECONDS)
    except GitError:
        tell(f"{upstream.remote} cannot be reached; starting from what is here")
        theirs = upstream.known_tip()
    if theirs and theirs != commit and contains(root.top, theirs, commit):
        tell(f"starting from {upstream}, which is ahead of {base}")
        return theirs
    return commit


def _is_published(root: Checkout, branch: str) -> bool:
    return bool(git(root.top, "for-each-ref", "--count=1", f"refs/remotes/*/{branch}"))


def _clear_the_ground(project: Project, name: str, folder: str) -> None:
    tree = checkout_at(folder)
    if tree and tree.common_dir == worktrees.root_of(project).common_dir and _is_half_made(tree):
        # Its path was never printed, so nobody has worked in it.
        shutil.rmtree(folder)
        shutil.rmtree(tree.git_dir, ignore_errors=True)
    if os.path.islink(folder) or os.path.isfile(folder) or names_in(folder):
        raise KbError(f"{folder} is there already, and is not a worktree", "kbhooks start ANOTHER-NAME")
    worktrees.forget_missing(project, name, folder)


def _keep_ignored(root: Checkout, folder: str, name: str) -> None:
    inside = relative_to(folder, root.top)
    if not inside or not run_git(root.top, "check-ignore", "--quiet", "--", f"./{inside}/").returncode:
        return
    parent = inside.removesuffix(f"/{name}")
    # A folder that holds other things is not hidden as a whole.
    hidden = inside if names_in(os.path.join(root.top, parent)) else parent
    exclude = os.path.join(root.common_dir, "info", "exclude")
    os.makedirs(os.path.dirname(exclude), exist_ok=True)
    with open(exclude, "ab") as file:
        file.write(os.fsencode("\n/" + re.sub(r"[][*?\\]", r"\\\g<0>", hidden) + "/\n"))
