"""Whether a branch's work is on the base, however it got there: merged, rebased or squashed."""

import os
import re
import tempfile
from contextlib import suppress

from kbhooks.core.files import read_optional, write_atomic
from kbhooks.git.queries import branch_tip, changes, contains, resolve
from kbhooks.git.run import LITERAL, Git, GitError
from kbhooks.git.scratch import Scratch
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees.registry import base_of, root_of
from kbhooks.worktrees.remote.upstream import upstream_of

_MOST_TRIALS = 50
# In the repository's own folder: for a commit whose pull request was merged, one of the base that has it.
_MERGED = "merged"
# What a forge puts around a commit's subject in the message of a squash.
_DECORATION = re.compile(r"^[\s*-]+|\s*(\(#\d+\))?\s*$")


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


def merged_in(tree: Worktree, tip: str) -> str:
    """The commit of the base in which this one was seen merged; empty if it never was."""
    return read_optional(os.path.join(tree.own_folder, _MERGED, tip)) if tip.isalnum() else ""


def note_merged(tree: Worktree, tip: str, holder: str) -> None:
    """The evidence is on the remote, and may not last."""
    write_atomic(os.path.join(tree.own_folder, _MERGED, tip), holder)


def has_landed(tree: Worktree, tip: str, base: str) -> bool:
    """Whether merging `tip` into one of the base's commits changes nothing, and no later one undid that.

    This is for clearing away. When Git cannot tell, the answer is no.
    """
    if any(contains(tree.top, base, commit) for commit in (tip, merged_in(tree, tip)) if commit):
        return True
    if changes_nothing(tree, tip, base):
        return True
    try:
        commits = touching(tree, tip, base)
        return bool(commits) and _is_held(tree, tip, list(dict.fromkeys([base, *commits])))
    except GitError:
        return False


def changes_nothing(tree: Worktree, tip: str, base: str) -> bool:
    """Whether the branch has commits of its own, and these undo each other."""
    fork = Git(tree.top).ask("merge-base", tip, base)
    return fork not in ("", tip) and not changes(tree.top, fork, tip)


def touching(tree: Worktree, tip: str, base: str) -> list[str]:
    """The base's newest commits that the branch lacks, and that change a file which it changed."""
    fork = Git(tree.top).ask("merge-base", tip, base)
    if not (paths := changes(tree.top, fork, tip) if fork else {}):
        return []
    limit = os.fsencode("".join(f"{line}\n" for line in ("--", *paths)))
    listing = ("rev-list", "--topo-order", f"--max-count={_MOST_TRIALS}", f"{tip}..{base}", "--stdin")
    return Git(tree.top, env=LITERAL).run(*listing, stdin=limit).stdout.decode().split()


def is_squashed_in(tree: Worktree, tip: str, base: str) -> bool:
    """Whether one of the base's commits is this branch, with changes by a reviewer that we never saw.

    It must have or overwrite each change of the branch. So might a rival's work, so it must also bear a mark.
    """
    with tempfile.TemporaryDirectory() as folder, Scratch(tree, folder, is_trial=True) as scratch:
        for commit in touching(tree, tip, base):
            with suppress(GitError):
                if _bears_mark(tree, tip, commit):
                    scratch.merge(commit, tip, "-Xours")
                    if not scratch.has_merged_changes():
                        return True
    return False


def _bears_mark(tree: Worktree, tip: str, commit: str) -> bool:
    """A subject of the branch in its message, or most of the text that the branch added."""
    git = Git(tree.top)
    fork = git.out("merge-base", tip, commit)

    def said(form: str, *commits: str) -> set[str]:
        lines = git.out("log", f"--format={form}", *commits, "--").casefold().split("\n")
        return {_DECORATION.sub("", line) for line in lines} - {""}

    def added(old: str, new: str) -> set[str]:
        return set(
            re.findall(r"(?m)^>(.*\S)", git.out("diff-tree", "-p", "--output-indicator-new=>", old, new))
        )

    ours = added(fork, tip)
    is_kept = 2 * sum(map(len, ours & added(f"{commit}^", commit))) > sum(map(len, ours))
    return is_kept or not said("%s", f"{fork}..{tip}").isdisjoint(said("%B", "-1", commit))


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
