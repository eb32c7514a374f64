"""`land: pull-request`: work and records reach the base on branches, and only the remote moves the base."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, field

from kbhooks.core.errors import KbError
from kbhooks.core.text import counted, some_of
from kbhooks.git.fast_forward import advance, recover, recovered_turn
from kbhooks.git.files import on_disk
from kbhooks.git.hooks import has_hook
from kbhooks.git.queries import contains, resolve
from kbhooks.git.queue import Tell
from kbhooks.git.run import uncommitted
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees import registry
from kbhooks.worktrees.commit import commit_own, planted_changes, require_settled
from kbhooks.worktrees.drop import Stays, clear_away
from kbhooks.worktrees.merge.branch import rename_taken_ids
from kbhooks.worktrees.merge.checks import require_clean_records
from kbhooks.worktrees.merge.is_merged import changes_nothing, has_committed, merged_in, note_merged
from kbhooks.worktrees.remote.base import FETCH_SECONDS, takes_pull_requests
from kbhooks.worktrees.remote.departure import shared_records, take_along
from kbhooks.worktrees.remote.leaks import Gate
from kbhooks.worktrees.remote.review import OWN_BRANCH, Review, close_merged, follow_travellers, note_pushed
from kbhooks.worktrees.remote.travellers import staying
from kbhooks.worktrees.remote.upstream import Upstream, own_branch, upstream_of
from kbhooks.worktrees.setup import set_up
from kbhooks.worktrees.start import start


@dataclass
class Offer:
    """A worktree's branch on its way to a pull request."""

    project: Project
    tree: Worktree
    base: str
    message: str
    # The command that tries this again.
    again: str
    renamed: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._review = Review(self.project)

    def holder(self, *, will_push: bool) -> str:
        """The commit of the remote's base that lacks nothing of the branch; empty if a push is due."""
        project, tree, review = self.project, self.tree, self._review
        follow_travellers(project, review)
        tip, newest = resolve(tree.top, "HEAD"), review.base_tip(self.base)
        pushed = review.last_pushed(tree.name, self.base)
        if changes_nothing(tree, tip, newest):
            # If it has undone what it pushed, the remote must hear of that.
            takes_back = pushed not in ("", tip) and contains(tree.top, tip, pushed)
            return "" if will_push and takes_back else newest
        if will_push and not (pushed or has_committed(tree)) and staying(project, shared_records(project)):
            return ""
        holder = review.holder(tree.name, tip, self.base)
        if holder and not contains(tree.top, holder, tip):
            note_merged(tree, tip, holder)
        return holder

    def push(self, branch: Upstream, gate: Gate, tell: Tell) -> None:
        """With the records that wait in the shared checkout."""
        project, tree, base_tip = self.project, self.tree, self._review.base_tip(self.base)
        if pushed := self._review.tip_of(branch):
            self._catch_up(branch, pushed)
        elif not self._review.last_pushed(tree.name, self.base):
            # Later on, a record of that id on the base may be this very one, as it was merged.
            self.renamed = rename_taken_ids(project, tree, base_tip, None, self.message)
        if paths := take_along(project, tree, shared_records(project), self.message, self.again, tell):
            tell(f"took along {counted(len(paths), 'file')} of the shared checkout: {some_of(paths, 10)}")
        tip = resolve(tree.top, "HEAD")
        sent = self._review.tip_of(upstream_of(branch.tree, self.base))
        branch.push(f"refs/heads/{tree.name}" if tree.branch() else tip, sent, tree, gate)
        note_pushed(tree, tip)
        if not sent:
            publish = shlex.join(["git", "push", "-u", branch.remote, self.base])
            tell(f"a pull request needs {self.base} on the remote too; ask the user to run: {publish}")

    def _catch_up(self, branch: Upstream, pushed: str) -> None:
        """With what a reviewer added."""
        tree, tip = self.tree, resolve(self.tree.top, "HEAD")
        if contains(tree.top, tip, pushed):
            return
        if has_committed(tree) and contains(tree.top, pushed, tip):
            advance(tree, tip, pushed)
            return
        there = f"git -C {shlex.quote(tree.top)}"
        raise KbError(
            f"nothing was pushed, since {branch} has commits that {tree.name} lacks",
            f"take them in: {there} merge --no-edit {shlex.quote(str(branch))}, then: {self.again};"
            " if you rewrote the branch, force the push yourself",
        )


@dataclass
class Committed:
    commit: str = ""
    paths: list[str] = field(default_factory=list)
    # If it went on a branch of its own: that, and the command that pushes it.
    branch: str = ""
    next: str = ""


def commit_off_the_base(
    project: Project, message: str, tell: Tell, only: list[str] | None = None
) -> Committed:
    """As `commit_own`, unless this is a base that only pull requests may move."""
    tree = project.worktree
    is_shared = tree and tree.top == project.root
    if not (tree and (is_shared or tree.branch()) and takes_pull_requests(project, tree.branch())):
        return Committed(*commit_own(project, message, only))
    if not tree.head():
        upstream = upstream_of(tree, tree.branch())
        if upstream and Review(project, FETCH_SECONDS).tip_of(upstream):
            pull = shlex.join(["git", "pull", upstream.remote, upstream.branch])
            raise KbError(f"{upstream} has commits, and there is none here", f"{pull} && kbhooks commit")
        # No pull request can make a first commit.
        return Committed(*commit_own(project, message, only))
    if not is_shared:
        raise KbError(
            f"this worktree is on {tree.branch()}, which only pull requests may change",
            "git switch -c NAME && kbhooks commit",
        )
    with recovered_turn(tree, "commit", tell):
        require_settled(tree, "kbhooks commit")
        records = {path: on_disk(tree.top, path) for path in only} if only else shared_records(project)
        files = records if only else records | planted_changes(project, uncommitted(tree.top))
        if files:
            close_merged(project, Review(project, FETCH_SECONDS), tell)
        own = next((one for one in _own_trees(project) if not merged_in(one, one.head())), None)
        paths = []
        if files := staying(project, files):
            require_clean_records(project, list(files.keys() & records.keys()), "kbhooks commit")
            own = own or start(project, OWN_BRANCH + os.urandom(3).hex(), tell)[0]
            recover(own)
            if has_hook(own, "pre-commit") or has_hook(own, "commit-msg"):
                set_up(project, own, "kbhooks commit", tell)
            paths = take_along(project, own, files, message, "kbhooks commit", tell)
        if own is None:
            return Committed()
        if not has_committed(own):
            _clear(project, own)
            return Committed()
        target = own_branch(tree, own.name, registry.base_of(project, own))
        is_pushed = target and target.known_tip() == own.head()
        push = "" if is_pushed else f"kbhooks land --push {own.name}"
        return Committed(own.head() if paths else "", paths, own.name, push)


def clear_own_branches(project: Project) -> None:
    """Those that were merged. Nobody works in their worktrees."""
    for tree in _own_trees(project):
        if merged_in(tree, tree.head()):
            _clear(project, tree)


def _own_trees(project: Project) -> list[Worktree]:
    return [tree for tree in registry.worktrees(project) if tree.branch().startswith(OWN_BRANCH)]


def _clear(project: Project, tree: Worktree) -> None:
    with suppress(Stays):
        clear_away(project, tree, registry.base_of(project, tree), None)
