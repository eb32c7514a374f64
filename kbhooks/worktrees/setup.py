"""What a fresh checkout lacks: the ignored files that the project needs, and its set-up command."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable

from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, write_atomic
from kbhooks.core.text import some_of
from kbhooks.git.worktree import Worktree
from kbhooks.project.packages import apart, packages_in, setup_command
from kbhooks.project.project import Project

# In a worktree's Git folder: a digest of the set-up command that succeeded there.
_SET_UP = "kbhooks-set-up"
_SETUP_SECONDS = 1800
_SHOWN_LINES = 30

# A hook asks `what_it_lacks`, so whatever starts a process is imported where it is needed.


def copy_included(project: Project, folder: str) -> list[str]:
    """Give a checkout its links and its copies of ignored files. Returns those that are new."""
    from kbhooks.worktrees.local_files import copy_ignored, link_shared

    return link_shared(project, folder, lambda _: None) + copy_ignored(project, folder)


def set_up(project: Project, tree: Worktree, again: str, tell: Callable[[str], None]) -> None:
    """Run `start.setup`, if the user allowed it and it has not succeeded in this worktree yet."""
    from kbhooks.project.own_code import run_setup
    from kbhooks.worktrees.consent import Request, ask_the_user, is_granted

    if not (command := _pending_setup(project, tree)):
        return
    if not is_granted(project, Request("setup", command)):
        tell(f"warning: the set-up command is not allowed on this machine, so it did not run: {command}")
        tell(f"hint: {ask_the_user(project)}, then: {again}")
        return
    tell(f"setting up: {command}")
    outcome = run_setup(project, tree.top, command, _SETUP_SECONDS)
    if outcome.exit_code:
        problem = f"the worktree is there, but its set-up command ended with exit code {outcome.exit_code}"
        raise KbError(problem + last_lines(outcome.output), f"put that right, then: {again}")
    write_atomic(os.path.join(tree.git_dir, _SET_UP), digest(command), durable=False)


def what_it_lacks(project: Project, tree: Worktree) -> str:
    """A line with the command that makes this worktree run; empty if it lacks nothing."""
    if _pending_setup(project, tree):
        return f"this worktree is not set up yet; run: kbhooks start {shlex.quote(tree.name)}"
    if project.config.start_setup:
        return ""
    packages = [package for package in packages_in(tree.top) if package.lacks]
    lacking, commands = [package.lacks for package in packages], [setup_command(packages)]
    if submodules := _empty_submodules(project, tree):
        lacking += submodules
        commands.insert(0, shlex.join(["git", "submodule", "update", "--init", "--recursive", *submodules]))
    if not lacking:
        return ""
    command = " && ".join(filter(None, commands))
    return f"this worktree lacks {some_of(lacking)}; run there: {apart()}{command}"


def old_dependencies(project: Project, before: str) -> str:
    """A line if a lock file changed since the shared checkout was at the commit `before`; else empty."""
    from kbhooks.git.run import LITERAL, Git

    packages = packages_in(project.root) if project.shared and before else []
    if not (locks := [lock for package in packages for lock in package.locks]):
        return ""
    listing = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, "HEAD", "--", *locks)
    changed = Git(project.root, LITERAL).ask(*listing).split("\0")[:-1]
    commands = [package.command(update=True) for package in packages if {*package.locks} & {*changed}]
    if not commands:
        return ""
    return (
        f"{some_of(changed)} changed, so the shared checkout's dependencies are old;"
        f" run there: {' && '.join(commands)}"
    )


def last_lines(output: str) -> str:
    """The end of a command's output, to follow a message."""
    return "".join(f"\n  {line[:300]}" for line in output.strip().splitlines()[-_SHOWN_LINES:])


def _pending_setup(project: Project, tree: Worktree) -> str:
    command = project.config.start_setup
    return (
        command if command and read_optional(os.path.join(tree.git_dir, _SET_UP)) != digest(command) else ""
    )


def _empty_submodules(project: Project, tree: Worktree) -> list[str]:
    """Those that the shared checkout has."""
    listed = re.findall(r'(?m)^\s*path\s*=\s*"?(.*?)"?\s*$', read_optional(f"{tree.top}/.gitmodules"))
    return [
        path
        for path in listed
        if os.path.exists(f"{project.root}/{path}/.git")
        and os.path.isdir(f"{tree.top}/{path}")
        and not os.path.exists(f"{tree.top}/{path}/.git")
    ]
