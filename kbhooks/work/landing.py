"""Taking a worktree's branch into its base: queue, merge aside, check, and only then move anything."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field

from kbhooks.core import journal
from kbhooks.core.checkouts import Checkout
from kbhooks.core.errors import KbError
from kbhooks.core.files import remove
from kbhooks.core.git import uncommitted
from kbhooks.core.project import STORE_FOLDER, Project
from kbhooks.core.text import counted, shell_word, some_of
from kbhooks.records import unlanded
from kbhooks.work import consent, worktrees
from kbhooks.work.advancing import advance, recover, recovered_turn
from kbhooks.work.committing import is_record, is_store_file, require_settled
from kbhooks.work.dropping import clear_away
from kbhooks.work.integrating import Integration
from kbhooks.work.landed import base_tips, commits_ahead, is_within
from kbhooks.work.queue import Tell
from kbhooks.work.readying import commit_records, uncommitted_work
from kbhooks.work.remotes import Upstream, upstream_of
from kbhooks.work.rescuing import orphans_of, rescue_ignored
from kbhooks.work.revisions import branch_in, branch_tip, contains, resolve
from kbhooks.work.starting import start
from kbhooks.work.threads import name_of, thread_path


@dataclass
class Wishes:
    squash: bool = False
    push: bool = False
    into: str = ""

    def command(self, name: str) -> str:
        """What to type to try again."""
        options = (
            ["--squash"] * self.squash + ["--push"] * self.push + ["--into", self.into] * bool(self.into)
        )
        return " ".join(map(shell_word, ["kbhooks", "land", *options, name]))


@dataclass
class Landing:
    name: str
    base: str
    # The base's tip afterwards; empty if the branch was only pushed, for a pull request.
    commit: str = ""
    # False if the base had it all before.
    merged: bool = False
    # The remote branch that has it now, if that was asked for.
    pushed: str = ""
    renamed: dict[str, str] = field(default_factory=dict)
    # Why the worktree is still there; empty if it is gone.
    kept: str = ""


def land(project: Project, name: str | None, wishes: Wishes, tell: Tell) -> Landing:
    root = worktrees.root_of(project)
    is_gone = name and not worktrees.named(project, name) and _is_remembered(project, name)
    name = name if name and is_gone else name_of(worktrees.choose(project, name, "land"))
    with recovered_turn(root, name, tell):
        tree = worktrees.named(project, name) or _bring_back(project, name, tell)
        base = wishes.into or (worktrees.base_of(project, tree) if tree else worktrees.shared_branch(project))
        _check_base(project, name, base, tree)
        landing = Landing(name, base)
        _mention_uncommitted_records(root, tell)
        if tree:
            _ready(project, tree, wishes)
        if project.config.land_mode == "pull-request":
            _offer(project, tree, landing, wishes)
        else:
            _require_consent(project, wishes.command(name))
            _integrate(project, tree, landing, wishes, tell)
    return landing


def _is_remembered(project: Project, name: str) -> bool:
    """Whether a worktree that is gone left a branch or records, or was landed."""
    if orphans_of(project, name) or branch_tip(project.root, name):
        return True
    return _was_landed(project, name)


def _was_landed(project: Project, name: str) -> bool:
    log = journal.entries(project, journal.USAGE)
    return any(entry.get("what") == "land" and entry.get("name") == name for entry in log)


def _bring_back(project: Project, name: str, tell: Tell) -> Checkout | None:
    """A new worktree with what the old one left to land; None if it left nothing."""
    base, tip = worktrees.shared_branch(project), branch_tip(project.root, name)
    if orphans_of(project, name) or (tip and not is_within(project.root, tip, base or "HEAD")):
        return start(project, name, tell, fetch=False)[0]
    if tip and _was_landed(project, name):
        worktrees.forget_missing(project, name)
        worktrees.delete_branch(project, name, tip)
    return None


def _check_base(project: Project, name: str, base: str, tree: Checkout | None) -> None:
    hint = f"kbhooks land --into BRANCH {shell_word(name)}"
    if not base:
        raise KbError("the shared checkout is on no branch, so there is none to land on", hint)
    if not branch_tip(project.root, base):
        raise KbError(f"there is no branch {base}", hint)
    if tree and branch_in(tree.git_dir) == base:
        raise KbError(f"this worktree is on {base} itself, so there is nothing to land it on", hint)


def _mention_uncommitted_records(root: Checkout, tell: Tell) -> None:
    """Before the check, since a link to one of them would fail it."""
    if left := sum(map(is_record, uncommitted(root.top, STORE_FOLDER))):
        tell(f"{counted(left, 'record')} uncommitted in the shared checkout; run there: kbhooks commit")


def _ready(project: Project, tree: Checkout, wishes: Wishes) -> None:
    again = wishes.command(name_of(tree))
    recover(tree)
    require_settled(tree, again)
    dirty = uncommitted_work(tree)
    work = [path for path in dirty if not is_store_file(path)]
    # The last tip is the remote's, if there is one.
    bases = base_tips(project, tree)
    if work and not wishes.into and not commits_ahead(tree, bases[-1:] if wishes.push else bases[:1]):
        git_there = f"git -C {shell_word(tree.top)}"
        raise KbError(
            f"nothing is committed to land; uncommitted: {some_of(work, 10)}",
            f"{git_there} add -A && {git_there} commit -m MESSAGE, then: {again}",
        )
    commit_records(tree, dirty, again)


def _require_consent(project: Project, again: str) -> None:
    for request in consent.landing_commands(project):
        if not consent.is_granted(project, request):
            raise KbError(
                f"nothing landed: it is not yet allowed on this machine to {request.describe()}",
                f"{consent.ASK_THE_USER}, then: {again}",
            )


def _integrate(project: Project, tree: Checkout | None, landing: Landing, wishes: Wishes, tell: Tell) -> None:
    upstream = _upstream(project, landing.base) if wishes.push else None
    job = Integration(project, tree, landing.name, landing.base, wishes.command(landing.name), wishes.squash)
    landing.commit = job.run(upstream, tell)
    landing.merged, landing.renamed, landing.pushed = job.merged, job.renamed, str(upstream or "")
    if tree:
        _finish(project, tree, job.tip, landing)


def _offer(project: Project, tree: Checkout | None, landing: Landing, wishes: Wishes) -> None:
    """`land: pull-request`: the base moves only on the remote."""
    if tree is None:
        landing.commit = branch_tip(project.root, landing.base)
        return
    tip, name = resolve(tree.top, "HEAD"), shell_word(landing.name)
    if holder := next((base for base in base_tips(project, tree) if is_within(tree.top, tip, base)), ""):
        landing.commit = holder
        _finish(project, tree, tip, landing)
    elif wishes.push:
        branch = Upstream(tree, _upstream(project, landing.base).remote, landing.name)
        branch.push(tip)
        landing.pushed, landing.kept = str(branch), "it waits for its pull request"
    else:
        raise KbError(
            f"this repository lands by pull request, so {landing.base} is not moved here",
            f"push the branch (kbhooks land --push {name}, or git push) and open a pull request; "
            "once it is merged: kbhooks sync",
        )


def _upstream(project: Project, base: str) -> Upstream:
    if upstream := upstream_of(worktrees.root_of(project), base):
        return upstream
    raise KbError(f"{base} has no remote to push to", "git remote add origin URL, or leave out --push")


def _finish(project: Project, tree: Checkout, tip: str, landing: Landing) -> None:
    """The work is on the base. Whatever goes wrong from here on only leaves the worktree standing."""
    journal.log_usage(project, "land", name=landing.name)
    try:
        work = uncommitted_work(tree)
        if work or resolve(tree.top, "HEAD") != tip:
            landing.kept = f"it holds uncommitted work: {some_of(work)}" if work else "it has new commits"
        else:
            remove(os.path.join(tree.top, thread_path(tree)))
            landing.kept = worktrees.reason_to_stay(project, tree)
        if not landing.kept:
            clear_away(project, tree, landing.base)
            return
        rescue_ignored(tree, worktrees.root_of(project))
        # Further work there should start from what landed, above all after a squash.
        with suppress(KbError):
            advance(tree, tip, landing.commit, rewrite=not contains(tree.top, landing.commit, tip))
        unlanded.mirror(project, tree)
    except (KbError, OSError) as error:
        landing.kept = landing.kept or f"it could not be removed: {error}"
