"""Whether a branch's work is on the base, however it got there: merged, rebased or squashed."""

from __future__ import annotations

import re

from kbhooks.core.checkouts import Checkout
from kbhooks.core.git import git
from kbhooks.core.project import STORE_FOLDER, Project
from kbhooks.records.kinds import THREADS_FOLDER
from kbhooks.work.remotes import upstream_of
from kbhooks.work.revisions import LITERAL, answer, branch_tip, changes, contains, resolve
from kbhooks.work.worktrees import base_of, root_of

_PATCHES = ("-r", "-p", "-U1", "--full-index", "--no-renames")
# More would not fit on a command line.
_MOST_PATHSPECS = 200


def base_tips(project: Project, tree: Checkout) -> list[str]:
    """The worktree's base here, and on the remote as last fetched."""
    root, base = root_of(project), base_of(project, tree)
    upstream = upstream_of(root, base)
    tips = [
        branch_tip(root.top, base) if base else resolve(root.top, "HEAD"),
        upstream and upstream.known_tip(),
    ]
    return list(dict.fromkeys(tip for tip in tips if tip))


def commits_ahead(tree: Checkout, bases: list[str]) -> int:
    """How many commits wait to land."""
    ahead = int(answer(tree.top, "rev-list", "--count", "HEAD", "--not", *bases, "--") or 0)
    return ahead if ahead and not any(is_within(tree.top, "HEAD", base) for base in bases) else 0


def has_committed(tree: Checkout) -> bool:
    """Whether anyone has committed in this worktree. One that was only just started is not finished."""
    actions = answer(tree.top, "reflog", "--format=%gs", "HEAD", "--").split("\n")
    return any(action.startswith(("commit", "cherry-pick", "revert", "am:")) for action in actions)


def is_within(folder: str, tip: str, base: str) -> bool:
    """Whether each file that the branch changed has had that content, or that very change, on the base."""
    if contains(folder, base, tip):
        return True
    fork = answer(folder, "merge-base", tip, base)
    if not fork or fork == base:
        return False
    threads = f"{STORE_FOLDER}/{THREADS_FOLDER}/"
    changed = [path for path in changes(folder, fork, tip) if not path.startswith(threads)]
    if not changed or not changes(folder, fork, base).keys() >= set(changed):
        return False
    limit = ("--", *changed) if len(changed) <= _MOST_PATHSPECS else ("--", ".", f":!{threads}")
    env = LITERAL if len(changed) <= _MOST_PATHSPECS else {}
    commits = git(folder, "rev-list", "--no-merges", "--full-history", f"{fork}..{base}", *limit, env=env)
    history = git(
        folder,
        "diff-tree",
        "--stdin",
        "--no-commit-id",
        *_PATCHES,
        *limit,
        stdin=f"{commits}\n".encode(),
        env=env,
    )
    seen = {mark for marks in _marks(history) for mark in marks}
    own = _marks(git(folder, "diff-tree", *_PATCHES, fork, tip, *limit, env=env))
    return all(not seen.isdisjoint(marks) for marks in own)


def _marks(patches: str) -> list[set[str]]:
    """Each file's outcome, and its change without line numbers. `git patch-id` would ignore spaces."""
    found = []
    for patch in re.split(r"(?m)^(?=diff --git )", patches)[1:]:
        head, _, hunks = patch.partition("\n@@")
        marks = {re.sub(r"(?m)^index \w+\.\.", "index ", head).strip()}
        if hunks:
            marks.add(re.sub(r"(?m)^(index|@@) .*", "", f"{head}\n@@{hunks}").rstrip("\n"))
        found.append(marks)
    return found
