"""Whether a branch's work is on the base, however it got there: merged, rebased or squashed."""

import os
import tempfile

from kbhooks.git.queries import branch_tip, changes, contains, resolve
from kbhooks.git.run import LITERAL, Git, GitError
from kbhooks.git.scratch import Scratch
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees.registry import base_of, root_of
from kbhooks.worktrees.remote.upstream import upstream_of

_MOST_TRIALS = 50


def base_tips(project: Project, tree: Worktree) -> list[str]:
    """The worktree's base here, and on the remote as last fetched."""
    root, base = root_of(project), base_of(project, tree)
    upstream = upstream_of(root, base)
    tips = [
        branch_tip(root.top, base) if base else resolve(root.top, "HEAD"),
        upstream and upstream.known_tip(),
    ]
    return list(dict.fromkeys(tip for tip in tips if tip))


def commits_ahead(tree: Worktree, bases: list[str]) -> int:
    """How many commits wait to land."""
    tip = resolve(tree.top, "HEAD")
    ahead = int(Git(tree.top).out("rev-list", "--count", tip, "--not", *bases, "--")) if tip else 0
    return ahead if ahead and not any(has_landed(tree, tip, base) for base in bases) else 0


def has_committed(tree: Worktree) -> bool:
    """Whether anyone has committed in this worktree. One that was only just started is not finished."""
    actions = Git(tree.top).ask("reflog", "--format=%gs", "HEAD", "--").split("\n")
    return any(action.startswith(("commit", "cherry-pick", "revert", "am:")) for action in actions)


def has_landed(tree: Worktree, tip: str, base: str) -> bool:
    """Whether merging `tip` into one of the base's commits changes nothing, and no later one undid that.

    This is for clearing away. When Git cannot tell, the answer is no.
    """
    if contains(tree.top, base, tip):
        return True
    if not (fork := Git(tree.top).ask("merge-base", tip, base)):
        return False
    if not (paths := changes(tree.top, fork, tip)):
        return True
    limit = os.fsencode("".join(f"{line}\n" for line in ("--", *paths)))
    listing = ("rev-list", "--topo-order", f"--max-count={_MOST_TRIALS}", f"{tip}..{base}", "--stdin")
    try:
        touching = Git(tree.top, env=LITERAL).out(*listing, stdin=limit).split()
        return bool(touching) and _is_held(tree, tip, list(dict.fromkeys([base, *touching])))
    except GitError:
        return False


def _is_held(tree: Worktree, tip: str, newest_first: list[str]) -> bool:
    """A conflict means that a commit has gone on from the change, or never had it: an older one tells."""
    with tempfile.TemporaryDirectory() as folder, Scratch(tree, folder, is_trial=True) as scratch:
        for commit in newest_first:
            if not scratch.merge(commit, tip):
                return not scratch.has_merged_changes()
            # What merges cleanly beside the conflicts is a part that this commit lacks.
            scratch.merge(commit, tip, "-Xours")
            if scratch.has_merged_changes():
                return False
    return False
