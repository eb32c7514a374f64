"""One turn at the head of the queue: build the base's next commit, check it, and move the base to it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from kbhooks.core.errors import KbError
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.git.fast_forward import InTheWay, Moved, advance, recover
from kbhooks.git.hooks import has_hook
from kbhooks.git.protected import run_protected
from kbhooks.git.queries import branch_tip, changes, contains, require_signature, resolve
from kbhooks.git.queue import Tell
from kbhooks.git.run import Git, GitError, uncommitted
from kbhooks.git.scratch import Scratch
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.records.history.forgotten import mark_versions
from kbhooks.worktrees import registry
from kbhooks.worktrees.carry import tell_replaced, untouched
from kbhooks.worktrees.commit import is_record, is_store_file, planted_changes
from kbhooks.worktrees.many.held_stores import place_to_run
from kbhooks.worktrees.merge.branch import rename_taken_ids, uncommitted_work
from kbhooks.worktrees.merge.checkout import Checkout
from kbhooks.worktrees.merge.checks import (
    prepare_for_hook,
    require_clean_commit,
    require_clean_records,
    run_check,
)
from kbhooks.worktrees.merge.corrections import merged_record
from kbhooks.worktrees.merge.merger import Conflict, Merger
from kbhooks.worktrees.merge.messages import merge_messages, squash_messages
from kbhooks.worktrees.merge.versions import Clash, Content
from kbhooks.worktrees.remote.leaks import Gate, Leaks, find_leaks
from kbhooks.worktrees.remote.upstream import Upstream, upstream_of
from kbhooks.worktrees.thread_file import read_thread

# How often a human's commit on the base may overtake a landing.
_ATTEMPTS = 5
_PLACE = "landing"


@dataclass
class Integration:
    project: Project
    # None if the worktree is gone, and only the base may be left to push.
    tree: Worktree | None
    name: str
    base: str
    # The command that tries this again.
    again: str
    squash: bool
    gate: Gate
    # The user's, for each merge or squash commit.
    message: str = ""

    # What it found: the commit that it took from the branch, and whether the base lacked it.
    tip: str = ""
    merged: bool = False
    renamed: dict[str, str] = field(default_factory=dict)

    def run(self, upstream: Upstream | None, tell: Tell) -> str:
        """Returns the base's new tip."""
        with self.merging() as merger:
            return self._publish(merger, upstream, tell) if upstream else self._land_here(merger, tell)

    @contextmanager
    def merging(self) -> Iterator[Merger]:
        project = self.project
        if base_tree := registry.tree_on(project, self.base):
            recover(base_tree)
        with (
            Scratch(registry.root_of(project), project.local_path(_PLACE)) as scratch,
            self._checkout as checkout,
        ):
            keeps_both = partial(_both_are_new_records, project)
            prepare = partial(prepare_for_hook, project, checkout)
            merger = Merger(scratch, keeps_both, checkout, prepare, mend=partial(_mended, project))
            yield merger
            self.renamed |= merger.renamed

    def _rename_taken_ids(self, tree: Worktree, onto: str) -> None:
        base_tree = registry.tree_on(self.project, self.base)
        # A record there that this worktree's version is to replace has not taken its id.
        is_own = base_tree and any(is_record(self.project, path) for path in untouched(tree, base_tree))
        self.renamed |= rename_taken_ids(
            self.project, tree, onto, None if is_own else base_tree, self.message
        )

    @cached_property
    def _checkout(self) -> Checkout:
        return Checkout(self.project, self.project.local_path(_PLACE), self.tree)

    def _own_or(self, messages: list[str]) -> list[str]:
        return [self.message] if self.message else messages

    def _move(self, old: str, new: str, tell: Tell) -> None:
        move_branch(self.project, self.base, old, new, self.tree, tell)

    def _land_here(self, merger: Merger, tell: Tell) -> str:
        for _ in range(_ATTEMPTS):
            local = branch_tip(self.project.root, self.base)
            commit = self._build(merger, local, "")
            try:
                self._move(local, commit, tell)
            except Moved:
                continue
            return commit
        raise Moved

    def _publish(self, merger: Merger, upstream: Upstream, tell: Tell) -> str:
        local = branch_tip(self.project.root, self.base)
        try:
            theirs = upstream.fetch()
        except GitError as error:
            offline = f"kbhooks land {shlex.quote(self.name)}"
            error.hint = f"{offline} lands on this machine; with {upstream.remote} in reach: {self.again}"
            raise
        build = partial(self._build, merger, local, upstream=upstream)
        commit = upstream.publish(theirs, build, partial(self._tree_to_push_from, merger), self.gate)
        try:
            self._move(local, commit, tell)
        except KbError as error:
            tell(f"warning: {self.base} is behind {upstream} here: {error.message}")
            tell("hint: once that is settled: kbhooks sync")
        return commit

    def _tree_to_push_from(self, merger: Merger, commit: str) -> Worktree:
        """A pre-push hook tests the files around it, so those must be the ones that are pushed."""
        root = registry.root_of(self.project)
        if not has_hook(root, "pre-push"):
            return root
        for tree in filter(None, (self.tree, root)):
            if (
                resolve(tree.top, "HEAD") == commit
                and not uncommitted_work(self.project, tree)
                and has_hook(tree, "pre-push")
            ):
                return tree
        tree = self._checkout.at(commit)
        merger.prepare()
        return tree

    def _build(self, merger: Merger, local: str, remote: str, upstream: Upstream | None = None) -> str:
        """The checked commit that holds the base as it is here, as it is on the remote, and the branch."""
        target = str(upstream or self.base)
        try:
            onto = merger.merge(remote, local, self._own_or(merge_messages("merge", self.base)))
        except Conflict as conflict:
            raise KbError(
                f"{self.base} and {target} have diverged, with {conflict.message}",
                f"ask the user to run `git merge {shlex.quote(target)}` on {self.base}, then: {self.again}",
            ) from None
        commit = self._merge_branch(merger, self.tree, onto, target) if self.tree else onto
        self.merged = commit != onto
        if commit not in (local, remote):
            try:
                self.check(merger, onto, commit, target)
            except KbError:
                # Lint's advice, to mend the file, would leave a secret in the earlier commit.
                if upstream:
                    upstream.require_fit(commit, remote, self.gate)
                raise
        return commit

    def _merge_branch(self, merger: Merger, tree: Worktree, onto: str, target: str) -> str:
        self._rename_taken_ids(tree, onto)
        self.tip = resolve(tree.top, "HEAD")
        if contains(tree.top, onto, self.tip):
            return onto
        require_signature(tree.top, self.tip)
        messages = merge_messages("land", self.name)
        leaks = Leaks()
        if self.squash:
            onto = self._past_what_is_published(tree, onto)
            subjects = Git(tree.top).out(
                "log", "--reverse", "--no-merges", "--format=%s", f"{onto}..{self.tip}"
            )
            # The squash leaves out what the branch took back, and its message must not bring that along.
            leaks = find_leaks(self.gate, [self.tip], [onto])
            subjects = mask_secrets(leaks.unnamed(subjects))
            goal = read_thread(self.project, tree).goal
            messages = squash_messages(self.name, goal, list(filter(None, subjects.split("\n"))))
        try:
            commit = merger.merge(onto, self.tip, self._own_or(messages), squash=self.squash, skip_empty=True)
        except Conflict as conflict:
            raise KbError(
                f"{self.name} does not merge into {target}, so nothing landed: {conflict.message}",
                f"{merge_command(tree, target)}, resolve the conflicts, commit, then: {self.again}",
            ) from None
        # A forgotten record that the branch still holds must be known again in the squash.
        for path, blob in leaks.forgotten:
            if resolve(tree.top, f"{commit}:{path}") == blob:
                mark_versions(tree, path, [commit])
        return commit

    def _past_what_is_published(self, tree: Worktree, onto: str) -> str:
        """A branch may have started from the remote's newer commits, which a squash must not swallow."""
        upstream = upstream_of(tree, self.base)
        fork = Git(tree.top).ask("merge-base", self.tip, upstream.known_tip()) if upstream else ""
        return fork if fork and contains(tree.top, fork, onto) else onto

    def check(self, merger: Merger, onto: str, commit: str, target: str) -> None:
        project, tree = self.project, self.tree
        records = [
            path
            for path, how in changes(project.root, onto, commit).items()
            if how != "D" and is_store_file(project, path)
        ]
        again = f"commit, and: {self.again}"
        if project.config.land_check and project.config.land_mode != "pull-request":
            merged = self._checkout.at(commit)
            require_clean_records(project.seen_from(merged), records, again)
            seeing = f"{merge_command(tree, target)} gives the same files; " if tree else ""
            run_check(project, self._checkout, f"{seeing}fix it, {again}")
        elif records:
            require_clean_commit(project, merger.scratch, self._checkout, commit, records, again)


def move_branch(
    project: Project,
    branch: str,
    old: str,
    new: str,
    source: Worktree | None = None,
    tell: Tell = lambda _: None,
) -> None:
    """Fast-forward a branch and the working tree that is on it. Raises Moved if it has left `old`.

    What was carried from there into the worktree `source`, and not touched since, gives way.
    """
    tree = registry.tree_on(project, branch)
    if old == new:
        return
    try:
        if tree:
            tell_replaced(
                advance(tree, old, new, replaceable=untouched(source, tree) if source else ()), tell
            )
        else:
            run_protected(
                registry.root_of(project),
                "update-ref",
                "-m",
                "kbhooks land",
                f"refs/heads/{branch}",
                new,
                old,
            )
    except InTheWay as error:
        planted = planted_changes(project.seen_from(error.tree), uncommitted(error.tree.top))
        if all(is_store_file(project, path) or path in planted for path in error.paths):
            place = shlex.quote(place_to_run(project, error.tree.top))
            error.hint = f"cd {place} && kbhooks commit, then run this again"
        raise
    except GitError:
        if branch_tip(project.root, branch) != old:
            raise Moved from None
        raise


def _both_are_new_records(project: Project, path: str, both_new: bool) -> bool:
    return both_new and is_record(project, path)


def _mended(project: Project, path: str, ours: bytes, base: Content, theirs: bytes) -> bytes:
    if not is_record(project, path):
        raise Clash
    return merged_record(path, ours, base, theirs)


def merge_command(tree: Worktree, target: str) -> str:
    return f"git -C {shlex.quote(tree.top)} merge --no-edit {shlex.quote(target)}"
