"""All that `kbhooks start` does, in order."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from kbhooks.core.checkouts import Worktree
from kbhooks.core.git import uncommitted
from kbhooks.core.project import Project
from kbhooks.core.text import some_of
from kbhooks.records import unlanded
from kbhooks.work.carrying import carry, to_carry
from kbhooks.work.preparing import set_up
from kbhooks.work.queue import Tell
from kbhooks.work.resuming import write_down
from kbhooks.work.revisions import missing_identity
from kbhooks.work.starting import restore, start


@dataclass
class Opening:
    name: str
    goal: str
    # The paths to carry along, where none means all; None to carry nothing.
    carry: tuple[str, ...] | None
    session: str | None
    offline: bool
    restore: bool


def open_worktree(
    project: Project, opening: Opening, announce: Callable[[Worktree, bool], None], tell: Tell
) -> None:
    """`announce` gets the worktree, and whether it is new, before the set-up command has a chance to fail."""
    dirty = {} if opening.carry is None else to_carry(project, opening.carry, opening.session)
    # Carried changes were made against the shared checkout's commit, so they must not meet a newer one.
    make = restore if opening.restore else partial(start, fetch=not (opening.offline or dirty))
    tree, is_new = make(project, opening.name, tell)
    if dirty:
        carry(project, tree, dirty, opening.session, tell)
    if opening.goal:
        write_down(tree, [("goal", opening.goal)])
    # So that no hook has to.
    unlanded.refresh(project)
    announce(tree, is_new)
    if left := [path for path in uncommitted(project.root) if path not in dirty]:
        tell(f"left behind, uncommitted in the shared checkout: {some_of(left, 20)}")
        if opening.carry == () and opening.session:
            tell(
                "--carry takes what this session's calls changed; to copy another file, name it after --carry"
            )
    set_up(project, tree, f"kbhooks start {shlex.quote(tree.name)}", tell)
    _tell_the_way_back(project, tree, tree.name, tell)


def _tell_the_way_back(project: Project, tree: Worktree, name: str, tell: Tell) -> None:
    if identity := missing_identity(tree.top):
        options = " ".join(f"-c {shlex.quote(f'user.{key}={value}')}" for key, value in identity.items())
        tell(f"Git has no identity in this shell; commit with: git {options} commit")
    if project.config.land_mode == "pull-request":
        tell(f"work and commit in that folder, then push the branch: kbhooks land --push {shlex.quote(name)}")
    else:
        tell(f"work and commit in that folder, then: kbhooks land {shlex.quote(name)}")
