"""Checks on the repository: whether Git lets `start` and `land` work, and shows the files that we read."""

import os
import re
import shlex
import tempfile
import time
from collections.abc import Iterator

from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line
from kbhooks.doctor.check import FAULT, OK, Check
from kbhooks.git.queries import resolve
from kbhooks.git.run import Git, refusal
from kbhooks.git.scratch import Scratch
from kbhooks.git.worktree import Worktree
from kbhooks.install.install import require_checked_out
from kbhooks.project.project import Project
from kbhooks.runtimes.agents import agent_marker
from kbhooks.worktrees import consent, registry
from kbhooks.worktrees.commit import require_settled
from kbhooks.worktrees.merge.is_merged import base_tips
from kbhooks.worktrees.start import worktrees_folder

_OLDEST_GIT = (2, 30)
_STALE_LOCK_SECONDS = 60
_NO_DOWNLOAD = {"GIT_LFS_SKIP_SMUDGE": "1"}


def refusal_of_git(project: Project) -> Check | None:
    """A fault that leaves nothing else about the repository to be asked."""
    try:
        if project.worktree:
            version = Git(project.tree).out("version")
            if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
                raise KbError(f"{version} is too old", "install Git {}.{} or newer".format(*_OLDEST_GIT))
            Git(project.tree).out("rev-parse", "--git-dir")
            Git(registry.root_of(project).top).out("rev-parse", "--git-dir")
    except KbError as error:
        return _fault(error)
    return None


def check_repository(project: Project) -> Iterator[Check]:
    if not project.worktree:
        return
    faults: list[Check] = []
    for check in (_check_sparse, _check_shared_checkout, _check_filters, _check_worktrees, _check_config):
        try:
            faults += map(_fault, check(project, registry.root_of(project)))
        except KbError as error:
            faults.append(_fault(error))
    yield from faults or [Check(OK, "git", "nothing is in the way of `start` and `land`")]


def _fault(error: KbError) -> Check:
    return Check(FAULT, "git", one_line(error.message), error.hint)


def _check_sparse(project: Project, root: Worktree) -> list[KbError]:
    require_checked_out(project, [])
    return []


def _check_shared_checkout(project: Project, root: Worktree) -> list[KbError]:
    require_settled(root, "kbhooks doctor")
    # An agent's sandbox guards the folder, and may let just these commands out.
    if not agent_marker() and not os.access(root.common_dir, os.W_OK):
        raise KbError(f"{root.common_dir} is read-only", f"chmod -R u+w {shlex.quote(root.common_dir)}")
    lock = os.path.join(root.git_dir, "index.lock")
    is_stale = os.path.exists(lock) and time.time() - os.path.getmtime(lock) > _STALE_LOCK_SECONDS
    return [refusal(root.top, "merge", f"it would be locked out by '{lock}'")] if is_stale else []


def _check_filters(project: Project, root: Worktree) -> Iterator[KbError]:
    """A required filter that fails outside the shared checkout stops every new worktree."""
    settings = Git(root.top).ask("config", "--type=bool", "--get-regexp", r"^filter\..*\.required$")
    for name in dict.fromkeys(re.findall(r"(?m)^filter\.([\w-]+)\.required true$", settings)):
        paths = Git(root.top).paths("ls-files", "-z", "--", f":(attr:filter={name})")
        if paths and (head := resolve(root.top, "HEAD")) and resolve(root.top, f"HEAD:{paths[0]}"):
            with tempfile.TemporaryDirectory() as folder, Scratch(root, folder, is_trial=True) as scratch:
                done = Git(scratch.at(head).top, env=_NO_DOWNLOAD).run(
                    "cat-file", "--filters", f"HEAD:{paths[0]}"
                )
            if done.returncode:
                yield KbError(
                    f"no worktree can be made, as the filter {name} fails: {os.fsdecode(done.stderr)}",
                    "install or unlock that filter, or set `guard: warn` in .kbhooks/local/config.yaml",
                )


def _check_worktrees(project: Project, root: Worktree) -> Iterator[KbError]:
    yield from map(registry.of_another_copy, root.trees_of_another_copy())
    for tree in registry.worktrees(project):
        Git(tree.top).out("rev-parse", "--git-dir")
        bases = base_tips(project, tree)[:1]
        is_tasks = registry.is_for_a_task(project, tree)
        if (
            is_tasks
            and bases
            and resolve(tree.top, "HEAD")
            and not Git(tree.top).ask("merge-base", "HEAD", *bases)
        ):
            yield refusal(root.top, "merge", f"for {tree.name}, it is refusing to merge unrelated histories")


def _check_config(project: Project, root: Worktree) -> Iterator[KbError]:
    for request in consent.landing_commands(project) if project.config.land_mode == "merge" else []:
        if not consent.is_granted(project, request):
            yield KbError(f"nothing lands until it is allowed to {request.describe()}", "kbhooks allow")
    if project.config.land_mode == "pull-request" and not Git(root.top).ask("remote"):
        yield KbError("it lands by pull request, and there is no remote", "git remote add origin URL")
    worktrees_folder(project, lambda _: None)
