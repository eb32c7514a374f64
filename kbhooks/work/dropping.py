"""Giving up a worktree, or clearing away finished ones. Their records are kept."""

from __future__ import annotations

from dataclasses import dataclass, field

from kbhooks.core.checkouts import Checkout
from kbhooks.core.errors import KbError
from kbhooks.core.project import Project
from kbhooks.core.text import shell_word, some_of
from kbhooks.records import unlanded
from kbhooks.records.stores import worktree_name
from kbhooks.work import worktrees
from kbhooks.work.advancing import recovered_turn
from kbhooks.work.committing import is_record
from kbhooks.work.landed import base_tips, commits_ahead, has_committed, is_within
from kbhooks.work.queue import Tell
from kbhooks.work.readying import uncommitted_work
from kbhooks.work.rescuing import orphans_of, rescue, rescue_ignored
from kbhooks.work.revisions import branch_in, branch_tip, resolve
from kbhooks.work.threads import name_of


@dataclass
class Dropped:
    dropped: list[str] = field(default_factory=list)
    # Now in the shared checkout's store, uncommitted.
    records: list[str] = field(default_factory=list)
    # The branch that was left, because it has commits that never landed.
    branch: str = ""


def drop(project: Project, name: str, tell: Tell, *, force: bool) -> Dropped:
    root = worktrees.root_of(project)
    with recovered_turn(root, f"drop {name}", tell):
        if not worktrees.named(project, name) and (mirrors := _left_by(project, name)):
            worktrees.forget_missing(project, name)
            return Dropped([name], rescue(project, mirrors, root))
        tree = worktrees.choose(project, name, "drop")
        name, branch, tip = name_of(tree), branch_in(tree.git_dir), resolve(tree.top, "HEAD")
        if reason := worktrees.reason_to_stay(project, tree):
            raise KbError(
                f"{name} cannot be dropped: {reason}", f"cd {shell_word(root.top)}, and run this again"
            )
        is_ahead = commits_ahead(tree, base_tips(project, tree))
        at_stake = [path for path in uncommitted_work(tree) if not is_record(path)]
        at_stake += ["commits on no branch"] if is_ahead and not branch else []
        if at_stake and not force:
            raise KbError(
                f"dropping {name} would lose: {some_of(at_stake, 10)}",
                f"commit that to a branch, or let it go with: kbhooks drop --force {shell_word(name)}",
            )
        unlanded.mirror(project, tree)
        if not is_ahead and not uncommitted_work(tree):
            clear_away(project, tree, worktrees.base_of(project, tree))
            return Dropped([name])
        records = rescue(project, [worktree_name(tree)], root)
        worktrees.remove_worktree(project, tree)
        unlanded.discard(project, worktree_name(tree))
        if not is_ahead:
            worktrees.delete_branch(project, branch, tip)
        return Dropped([name], records, branch if is_ahead else "")


def drop_landed(project: Project, tell: Tell) -> Dropped:
    result = Dropped()
    with recovered_turn(worktrees.root_of(project), "drop --landed", tell):
        for tree in worktrees.worktrees(project):
            if not has_committed(tree) or commits_ahead(tree, base_tips(project, tree)):
                continue
            name, has_work = name_of(tree), uncommitted_work(tree)
            if reason := "it holds uncommitted work" if has_work else worktrees.reason_to_stay(project, tree):
                tell(f"{name} has landed, and stays because {reason}")
            else:
                clear_away(project, tree, worktrees.base_of(project, tree))
                result.dropped.append(name)
    return result


def clear_away(project: Project, tree: Checkout, base: str) -> None:
    """Remove a worktree whose work has landed, and its branch."""
    branch, tip = branch_in(tree.git_dir), resolve(tree.top, "HEAD")
    rescue_ignored(tree, worktrees.root_of(project))
    # If it landed only on the remote, its records are recalled from the mirror until a sync brings them.
    is_here = is_within(tree.top, tip, branch_tip(tree.top, base) or "main-worktree/HEAD")
    if is_here:
        unlanded.discard(project, worktree_name(tree))
    else:
        unlanded.mirror(project, tree)
    worktrees.remove_worktree(project, tree)
    worktrees.delete_branch(project, branch, tip)


def _left_by(project: Project, name: str) -> list[str]:
    unlanded.refresh(project)
    return orphans_of(project, name)
