"""What became of the branches that were pushed for pull requests. Only Git is asked, never a forge's API."""

import os
import re
import shlex
from contextlib import suppress

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, remove, write_atomic
from kbhooks.git.queries import branch_tip, contains, resolve, unfinished
from kbhooks.git.queue import Tell
from kbhooks.git.run import Git, GitError
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees import registry
from kbhooks.worktrees.merge.branch import uncommitted_work
from kbhooks.worktrees.merge.is_merged import (
    changes_nothing,
    has_committed,
    has_landed,
    is_squashed_in,
    merged_in,
    note_merged,
    touching,
)
from kbhooks.worktrees.remote.travellers import aboard, change_travellers, groups
from kbhooks.worktrees.remote.upstream import NETWORK_SECONDS, Upstream, own_branch, remote_heads, upstream_of
from kbhooks.worktrees.thread_file import place_in_tree

# The branch that `commit` makes. A random ending keeps it apart from teammates' and from merged ones.
OWN_BRANCH = "kbhooks-records-"
# In a worktree's Git folder: the commit that was last pushed. `git fetch --prune` forgets that.
_PUSHED = "kbhooks-pushed"
# How GitHub and Gitea end a squash's subject. They keep the pull request's last commit under this ref.
_NUMBER = re.compile(r"\(#(\d+)\)$")
_PULL_REF = "refs/pull/{}/head"
_MOST_NUMBERS = 3


class Review:
    """One look at the remotes. One that is out of reach counts as it was last seen."""

    def __init__(self, project: Project, timeout: float = NETWORK_SECONDS) -> None:
        self._project, self._root, self._timeout = project, registry.root_of(project), timeout
        self._heads: dict[str, dict[str, str] | None] = {}
        self._holders: dict[tuple[str, str, str], str] = {}

    def tip_of(self, branch: Upstream | None) -> str:
        """Where a remote branch is now; empty if there is none."""
        if branch is None:
            return ""
        if branch.remote not in self._heads:
            self._heads[branch.remote] = None
            with suppress(GitError):
                self._heads[branch.remote] = remote_heads(self._root.top, branch.remote, {}, self._timeout)
        heads = self._heads[branch.remote]
        if heads is not None and branch.branch not in heads:
            return ""
        if heads and heads[branch.branch] != branch.known_tip():
            with suppress(KbError):
                branch.fetch(self._timeout)
        return branch.known_tip()

    def base_tip(self, base: str) -> str:
        return self.tip_of(upstream_of(self._root, base)) or branch_tip(self._root.top, base)

    def last_pushed(self, name: str, base: str) -> str:
        """The branch on the remote, with what reviewers added, or as it was last seen there."""
        branch, tree = own_branch(self._root, name, base), registry.named(self._project, name)
        noted = read_optional(os.path.join(tree.git_dir, _PUSHED)) if tree else ""
        return self.tip_of(branch) or (branch and branch.known_tip()) or noted

    def is_deleted(self, name: str, base: str) -> bool:
        branch = own_branch(self._root, name, base)
        is_gone = branch and not self.tip_of(branch) and self._heads[branch.remote] is not None
        return bool(is_gone and self.last_pushed(name, base))

    def holder(self, name: str, tip: str, base: str) -> str:
        """The base's newest commit, if the branch was merged as far as `tip`; else empty."""
        if (key := (name, tip, base)) not in self._holders:
            newest = self.base_tip(base)
            self._holders[key] = newest if newest and self._is_merged(name, tip, base, newest) else ""
        return self._holders[key]

    def _is_merged(self, name: str, tip: str, base: str, newest: str) -> bool:
        root = self._root
        if has_landed(root, tip, newest):
            return not changes_nothing(root, tip, newest)
        pushed = self.last_pushed(name, base)
        if not pushed or not has_landed(root, tip, pushed):
            return False
        if pushed != tip and has_landed(root, pushed, newest):
            return not changes_nothing(root, pushed, newest)
        # Deleting the branch also took away what reviewers added since the last look.
        return self.is_deleted(name, base) and (
            is_squashed_in(root, pushed, newest) or self._was_pulled(pushed, base, newest)
        )

    def _was_pulled(self, tip: str, base: str, newest: str) -> bool:
        root, upstream = self._root, upstream_of(self._root, base)
        commits = touching(root, tip, newest)[::-1][:_MOST_NUMBERS]
        subjects = (Git(root.top).out("log", "-1", "--format=%s", commit, "--") for commit in commits)
        for number in filter(None, map(_NUMBER.search, subjects)):
            with suppress(GitError):
                head = upstream.fetch_ref(_PULL_REF.format(number[1]), self._timeout) if upstream else ""
                if head and contains(root.top, head, tip) and has_landed(root, head, newest):
                    return True
        return False


def note_pushed(tree: Worktree, tip: str) -> None:
    write_atomic(os.path.join(tree.git_dir, _PUSHED), tip, durable=False)


def close_merged(project: Project, review: Review, tell: Tell) -> None:
    """Note which pull requests were merged, and close their threads. Closed ones let their records go."""
    if project.config.land_mode != "pull-request":
        return
    root = registry.root_of(project)
    for tree in registry.worktrees(project):
        name, base, tip = tree.name, registry.base_of(project, tree), resolve(tree.top, "HEAD")
        if name == base or unfinished(tree) or not has_committed(tree) or merged_in(root, tip):
            continue
        # A worktree that was taken back to the base has nothing that the base lacks, and is not finished.
        if Git(tree.top).ask("reflog", "-1", "--format=%gs", "HEAD", "--").startswith(("reset", "checkout")):
            pushed = review.last_pushed(name, base)
            if not (pushed and review.holder(name, pushed, base)):
                continue
        if holder := review.holder(name, tip, base):
            if not uncommitted_work(project, tree):
                remove(place_in_tree(project, tree).file)
            note_merged(root, tip, holder)
            way = "" if name.startswith(OWN_BRANCH) else "; to clear its worktree away: kbhooks drop --landed"
            tell(f"{name} was merged{way}")
        elif review.is_deleted(name, base) and registry.is_for_a_task(project, tree):
            tell(
                f"{name} is gone from the remote, and {base} does not seem to have it;"
                f" to give it up: kbhooks drop {shlex.quote(name)}"
            )
    follow_travellers(project, review)


def follow_travellers(project: Project, review: Review) -> None:
    """By what was pushed, since the worktree may have gone on from there, or be gone."""
    root = registry.root_of(project)
    for (branch, commit), group in groups(project).items():
        if not branch or merged_in(root, commit):
            continue
        tree = registry.named(project, branch)
        base = registry.base_of(project, tree) if tree else registry.shared_branch(project)
        pushed = review.last_pushed(branch, base)
        is_older = pushed != commit and contains(root.top, commit, pushed)
        was_sent = pushed and not is_older and aboard(project, group, commit, pushed)
        if holder := review.holder(branch, pushed if was_sent else commit, base):
            note_merged(root, commit, holder)
        elif was_sent and review.is_deleted(branch, base):
            change_travellers(project, {path: one._replace(branch="") for path, one in group.items()})
