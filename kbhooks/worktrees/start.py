"""Making a worktree to work in. Doing it twice does no harm, and finishes what a killed run left."""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.files import names_in, relative_to
from kbhooks.core.text import counted, some_of
from kbhooks.git.fast_forward import recovered_turn
from kbhooks.git.hooks import hooks_folder, share_hooks
from kbhooks.git.protected import outlast_worktree_changes
from kbhooks.git.queries import branch_tip, contains, missing_identity
from kbhooks.git.queue import Tell, exclusive
from kbhooks.git.run import Git, uncommitted
from kbhooks.git.submodules import check_out_submodules
from kbhooks.git.worktree import Worktree
from kbhooks.install.drift import prepare_worktree
from kbhooks.project.config import Config
from kbhooks.project.editable import danger_of, stray_environments
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.records.ids import slug
from kbhooks.worktrees import consent, registry
from kbhooks.worktrees.carry import carry, to_carry
from kbhooks.worktrees.creation import add_worktree, made_worktree, require_free_folder, whole_worktree
from kbhooks.worktrees.local_files import copy_ignored, link_shared
from kbhooks.worktrees.many.choice import note_package
from kbhooks.worktrees.remote.base import FETCH_SECONDS, newest_base
from kbhooks.worktrees.remote.review import Review, close_merged
from kbhooks.worktrees.removal import removed
from kbhooks.worktrees.removal.rescue import orphans_of, rescue
from kbhooks.worktrees.setup import set_up, what_it_lacks
from kbhooks.worktrees.thread import write_down

_NAME = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")
_NAME_BYTES = 100


@dataclass
class StartOptions:
    name: str
    goal: str
    # The paths to carry along, where none means all; None to carry nothing.
    carry: tuple[str, ...] | None
    session: str | None
    offline: bool
    restore: bool


def open_worktree(
    project: Project, options: StartOptions, announce: Callable[[Worktree, bool], None], tell: Tell
) -> None:
    """`announce` gets the worktree, and whether it is new, before the set-up command has a chance to fail."""
    if not options.offline:
        close_merged(project, Review(project, FETCH_SECONDS), tell)
    dirty = {} if options.carry is None else to_carry(project, options.carry, options.session)
    # Carried changes were made against the shared checkout's commit, so they must not meet a newer one.
    make = restore if options.restore else partial(start, fetch=not (options.offline or dirty))
    tree, is_new = make(project, options.name, tell)
    if dirty:
        carry(project, tree, dirty, options.session, tell)
    if options.goal:
        write_down(project, tree, [("goal", options.goal)])
    # So that no hook has to.
    unlanded.refresh(project)
    announce(tree, is_new)
    if left := [path for path in uncommitted(project.root) if path not in dirty]:
        tell(f"left behind, uncommitted in the shared checkout: {some_of(left, 20)}")
        if options.carry == () and options.session:
            tell(
                "--carry takes what this session's calls changed; to copy another file, name it after --carry"
            )
    set_up(project, tree, f"kbhooks start {shlex.quote(tree.name)}", tell)
    if not project.config.start_setup and (lacking := what_it_lacks(project, tree)):
        tell(lacking)
    for environment in stray_environments(project, tree.top):
        tell(f"warning: {danger_of(environment)}; use an environment of this worktree's own")
    _tell_the_way_back(project, tree, tree.name, tell)


def _tell_the_way_back(project: Project, tree: Worktree, name: str, tell: Tell) -> None:
    if identity := missing_identity(tree.top):
        options = " ".join(f"-c {shlex.quote(f'user.{key}={value}')}" for key, value in identity.items())
        tell(f"Git has no identity in this shell; commit with: git {options} commit")
    if project.config.land_mode == "pull-request":
        tell(f"work and commit in that folder, then push the branch: kbhooks land --push {shlex.quote(name)}")
    else:
        tell(f"work and commit in that folder, then: kbhooks land {shlex.quote(name)}")


def start(project: Project, name: str, tell: Tell, *, fetch: bool = True) -> tuple[Worktree, bool]:
    """The worktree of this name, and whether it is new."""
    root = registry.root_of(project)
    _check_name(project, name)
    # Refuses one that belongs to another copy of the repository.
    registry.named(project, name)
    tree = registry.tree_on(project, name)
    if tree and tree.top == root.top:
        raise KbError(f"the shared checkout itself is on {name}", "kbhooks start ANOTHER-NAME")
    folder = tree.top if tree else _folder_for(project, name, tell)
    is_new = whole_worktree(root, folder) is None
    if is_new:
        _create(project, name, folder, tell, fetch)
    tree = made_worktree(root, folder)
    _add_local_files(project, tree, tell)
    if is_new:
        note_package(project, tree)
        _take_up_orphans(project, name, tree, tell)
    return tree, is_new


def restore(project: Project, name: str, tell: Tell) -> tuple[Worktree, bool]:
    """As `start`, but the worktree that kbhooks last removed under this name."""
    root = registry.root_of(project)
    with recovered_turn(root, f"restore {name}", tell):
        kept = removed.find(project, name)
        if kept is None:
            if tree := registry.named(project, name):
                return tree, False
            names = [one.name for one in removed.every(project)]
            problem = f"no removed worktree {name} is kept" + (
                f"; there are: {some_of(names, 20)}" if names else ""
            )
            raise KbError(problem, f"to make a new one: kbhooks start {shlex.quote(name)}")
        branch, folder = kept.branch and name, os.path.normpath(os.path.join(root.top, kept.place))
        if (
            registry.named(project, name)
            or registry.tree_on(project, name)
            or branch_tip(root.top, name) not in ("", kept.commit)
        ):
            removed.set_aside(project, kept)
            tell(f"the name {name} is in use again, so what was removed comes back as {kept.name}")
            branch = kept.name
        if branch != kept.branch or names_in(folder) or os.path.isfile(folder):
            folder = _folder_for(project, kept.name, tell)
        with exclusive(root, "worktrees"):
            outlast_worktree_changes(root)
            require_free_folder(project, kept.name, folder)
            origin = (kept.origin if branch == kept.branch else registry.MADE) or registry.TAKEN_UP
            tree = add_worktree(
                project, branch, folder, "" if branch_tip(root.top, branch) else kept.commit, origin
            )
            if kept.base is not None:
                tree.note_base(kept.base)
        removed.put_back(project, kept, tree)
    note_package(project, tree)
    _add_local_files(project, tree, tell)
    return tree, True


def _add_local_files(project: Project, tree: Worktree, tell: Tell) -> None:
    root = registry.root_of(project)
    prepare_worktree(project, tree.top)
    share_hooks(root, tree)
    if names_in(hooks := hooks_folder(root)) and not names_in(hooks_folder(tree)):
        tell(f"warning: the Git hooks in {hooks} do not run there, as core.hooksPath is relative")
        tell(f"hint: git -C {shlex.quote(root.top)} config core.hooksPath {shlex.quote(hooks)}")
    if submodules := list(check_out_submodules(root, tree)):
        tell(f"checked out {counted(len(submodules), 'submodule')}: {some_of(submodules)}")
    if linked := link_shared(project, tree.top, tell):
        tell(f"linked to the shared checkout's, so a change there is everyone's: {some_of(linked)}")
    if copied := copy_ignored(project, tree.top):
        tell(f"copied {counted(len(copied), 'ignored file')}: {some_of(copied)}")


def _folder_for(project: Project, name: str, tell: Tell) -> str:
    return os.path.join(worktrees_folder(project, tell), *name.split("/"))


def _take_up_orphans(project: Project, name: str, tree: Worktree, tell: Tell) -> None:
    # This makes an orphan of what an earlier worktree of the name left in the mirror.
    unlanded.claim(project, tree)
    if records := rescue(project, orphans_of(project, name), tree):
        unlanded.mirror(project, tree)
        tell(f"brought back {counted(len(records), 'record')} of an earlier {name}: {some_of(records)}")


def _check_name(project: Project, name: str) -> None:
    fits = _NAME.fullmatch(name) and len(os.fsencode(name)) <= _NAME_BYTES and not name.startswith("refs/")
    if not fits or not Git(project.root).ask("check-ref-format", "--branch", name):
        suggestion = slug(name) if slug(name) != name else "fix-login"
        raise UsageError(f"{name[:120]!r} cannot name a branch and a folder", f"kbhooks start {suggestion}")


def worktrees_folder(project: Project, tell: Tell) -> str:
    folder = consent.configured_worktrees_folder(project)
    inside = relative_to(folder, project.root)
    if inside is None and not consent.is_granted(project, consent.Request("worktrees", folder)):
        default = os.path.join(project.root, Config({}).worktrees)
        problem = f"{folder} is outside the repository, and not allowed for worktrees on this machine"
        if os.path.islink(default):
            raise KbError(problem, consent.ask_the_user(project))
        tell(f"warning: {problem}; to use it, {consent.ask_the_user(project)}")
        return default
    if inside is not None and (not inside or ".git" in inside.lower().split("/") or "\n" in inside):
        raise KbError(f"worktrees cannot be made in {folder}", "set `worktrees:` to a folder of their own")
    return folder


def _create(project: Project, name: str, folder: str, tell: Tell, fetch: bool) -> None:
    root, base = registry.root_of(project), registry.shared_branch(project)
    # Git cannot make two worktrees at once: each run reads the other's unfinished files.
    lock = exclusive(root, "worktrees")
    commit = newest_base(project, base, tell, fetch)
    with lock:
        outlast_worktree_changes(root)
        if whole_worktree(root, folder):
            return
        tip = branch_tip(root.top, name)
        origin = (registry.origin_of(project, name) or registry.TAKEN_UP) if tip else registry.MADE
        require_free_folder(project, name, folder)
        # A branch of ours with nothing of its own starts afresh, unless others know it by that name.
        if tip and not (
            origin == registry.MADE and contains(root.top, commit, tip) and not _is_published(root, name)
        ):
            commit = ""
        add_worktree(project, name, folder, commit, origin).note_base(base)
        if not commit:
            tell(f"the branch {name} was there already, and is taken up as it is")


def _is_published(root: Worktree, branch: str) -> bool:
    return bool(Git(root.top).out("for-each-ref", "--count=1", f"refs/remotes/*/{branch}"))
