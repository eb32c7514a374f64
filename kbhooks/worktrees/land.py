"""Taking a worktree's branch into its base: queue, merge aside, check, and only then move anything."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field

from kbhooks.core.errors import KbError
from kbhooks.core.text import counted, some_of
from kbhooks.git.fast_forward import advance, recover, recovered_turn
from kbhooks.git.hooks import share_hooks
from kbhooks.git.queries import branch_tip, contains, resolve
from kbhooks.git.queue import Tell
from kbhooks.git.run import not_checked_out, uncommitted, widening
from kbhooks.git.worktree import Worktree
from kbhooks.project import logs
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.worktrees import consent, registry
from kbhooks.worktrees.commit import is_record, is_store_file, require_settled
from kbhooks.worktrees.drop import Stays, clear_away, clear_left_behind, leave_behind
from kbhooks.worktrees.many.held_stores import held_folders
from kbhooks.worktrees.merge.branch import commit_records, uncommitted_work
from kbhooks.worktrees.merge.for_review import Delivery
from kbhooks.worktrees.merge.into_base import Integration
from kbhooks.worktrees.merge.is_merged import base_tips
from kbhooks.worktrees.remote.leaks import Gate, gate_of
from kbhooks.worktrees.remote.pull_request import Offer
from kbhooks.worktrees.remote.scrub import Scrubbed, scrub
from kbhooks.worktrees.remote.upstream import Upstream, own_branch, push_target, upstream_of
from kbhooks.worktrees.removal.rescue import orphans_of, rescue_ignored
from kbhooks.worktrees.setup import old_dependencies
from kbhooks.worktrees.start import start


@dataclass
class LandOptions:
    squash: bool = False
    push: bool = False
    into: str = ""
    # The caller's, which keeps no worktree by standing in it.
    session: str | None = None
    # For each commit that the landing makes, in place of kbhooks' own.
    message: str = ""
    uncommitted: bool = False

    def command(self, name: str, action: str = "") -> str:
        """What to type to try again, or to do `action` in place of the push."""
        words = ["--squash"] if self.squash else []
        if action or self.push:
            words.append(action or "--push")
        if self.uncommitted:
            words.append("--uncommitted")
        if self.into:
            words += ["--into", self.into]
        if self.message:
            words += ["-m", self.message]
        return shlex.join(["kbhooks", "land", *words, name])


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
    # How to clear the worktree away if it is kept, and else how to bring it back.
    next: str = ""
    # What `--uncommitted` brought into the shared checkout.
    uncommitted: list[str] = field(default_factory=list)


def land(project: Project, name: str | None, options: LandOptions, tell: Tell) -> Landing:
    root = registry.root_of(project)
    name = _name(project, name, options)
    clear_left_behind(project, name, options.session, tell)
    with recovered_turn(root, name, tell):
        tree = registry.named(project, name) or _bring_back(project, name, options, tell)
        base = options.into or (registry.base_of(project, tree) if tree else registry.shared_branch(project))
        _check_base(project, name, base, tree)
        landing = Landing(name, base)
        _require_config(project)
        if options.uncommitted:
            _bring_for_review(project, tree, landing, options, tell)
            return landing
        if tree:
            _ready(project, tree, options)
        if project.config.land_mode == "pull-request":
            _offer(project, tree, landing, options, tell)
        else:
            _mention_uncommitted_records(project, root, tell)
            _require_consent(project, options.command(name))
            before = root.head()
            _integrate(project, tree, landing, options, tell)
            if old := old_dependencies(project, before):
                tell(old)
    return landing


def scrub_unsent(
    project: Project, name: str | None, options: LandOptions, tell: Tell
) -> tuple[Scrubbed, str]:
    """Take out what `land --push` would refuse to send. Also returns the command that pushes."""
    root = registry.root_of(project)
    name = _name(project, name, options)
    with recovered_turn(root, name, tell):
        tree = registry.named(project, name)
        base = options.into or (registry.base_of(project, tree) if tree else registry.shared_branch(project))
        _check_base(project, name, base, tree)
        tips = [resolve(tree.top, "HEAD") if tree else branch_tip(root.top, name)]
        if project.config.land_mode == "pull-request":
            target = _own_remote_branch(project, name, base)
        else:
            target = _remote_branch(project, base)
            tips.append(branch_tip(root.top, base))
        sent, gate = target.sent(), _gate(project, name, base, options, target)
        scrubbed = scrub(
            gate, list(dict.fromkeys(filter(None, tips))), sent, list(dict.fromkeys([name, base]))
        )
    unlanded.refresh_all(project)
    return scrubbed, options.command(name, "--push")


def _name(project: Project, name: str | None, options: LandOptions) -> str:
    is_gone = name and not registry.named(project, name) and _is_remembered(project, name, options)
    return name if name and is_gone else _choose(project, name).name


def _choose(project: Project, name: str | None) -> Worktree:
    if name and not registry.named(project, name) and branch_tip(project.root, name):
        branch = shlex.quote(name)
        raise KbError(
            f"{name} is a branch and no worktree, so nothing landed",
            f"to land on it: kbhooks land --into {branch};"
            f" to land it: kbhooks start {branch} && kbhooks land {branch}",
        )
    return registry.choose(project, name, "land")


def _is_remembered(project: Project, name: str, options: LandOptions) -> bool:
    """Whether this is the base itself, or a worktree that is gone and left something or was landed."""
    return (
        name == _base(project, options)
        or _left_work(project, name)
        or (_was_landed(project, name) and not branch_tip(project.root, name))
    )


def _base(project: Project, options: LandOptions) -> str:
    return options.into or registry.shared_branch(project)


def _left_work(project: Project, name: str) -> bool:
    is_listed = any(tree.branch() == name for tree in registry.root_of(project).registered_trees())
    return is_listed or bool(orphans_of(project, name) or registry.origin_of(project, name))


def _was_landed(project: Project, name: str) -> bool:
    log = logs.entries(project, logs.USAGE)
    return any(entry.get("what") == "land" and entry.get("name") == name for entry in log)


def _bring_back(project: Project, name: str, options: LandOptions, tell: Tell) -> Worktree | None:
    """A new worktree with what the old one left to land; None if it left nothing."""
    base, tip = _base(project, options), branch_tip(project.root, name)
    if name == base:
        return None
    if orphans_of(project, name) or (tip and not contains(project.root, base or "HEAD", tip)):
        return start(project, name, tell, fetch=False)[0]
    if tip and _was_landed(project, name):
        registry.forget_missing(project, name)
        registry.delete_branch(project, name, tip)
    return None


def _require_config(project: Project) -> None:
    for error in project.config.errors("land"):
        raise KbError(f"nothing landed: {error.message}", error.hint)
    if left_out := [] if project.lender else not_checked_out(project.root, project.config_paths[0]):
        raise KbError(
            f"nothing landed: this sparse checkout leaves out {left_out[0]}, which may ask for a check",
            widening(project.root, left_out),
        )


def _check_base(project: Project, name: str, base: str, tree: Worktree | None) -> None:
    hint = f"kbhooks land --into BRANCH {shlex.quote(name)}"
    if not base:
        raise KbError("the shared checkout is on no branch, so there is none to land on", hint)
    if not branch_tip(project.root, base):
        raise KbError(f"there is no branch {base}", hint)
    if tree and tree.branch() == base:
        raise KbError(f"this worktree is on {base} itself, so there is nothing to land it on", hint)


def _mention_uncommitted_records(project: Project, root: Worktree, tell: Tell) -> None:
    """Before the check, since a link to one of them would fail it."""
    if left := sum(is_record(project, path) for path in uncommitted(root.top, *held_folders(project))):
        tell(f"{counted(left, 'record')} uncommitted in the shared checkout; run there: kbhooks commit")


def _ready(project: Project, tree: Worktree, options: LandOptions) -> None:
    again = options.command(tree.name)
    recover(tree)
    share_hooks(registry.root_of(project), tree)
    require_settled(tree, again)
    # The last tip is the remote's, if there is one.
    bases = base_tips(project, tree)
    is_bare = not options.into and contains(tree.top, bases[-1] if options.push else bases[0], "HEAD")
    # Looking at every file is much of a landing's cost.
    dirty = uncommitted_work(project, tree, *(() if is_bare else held_folders(project)))
    if work := [path for path in dirty if is_bare and not is_store_file(project, path)]:
        git_there = f"git -C {shlex.quote(tree.top)}"
        raise KbError(
            f"nothing is committed to land; uncommitted: {some_of(work, 10)}",
            f"{git_there} add -A && {git_there} commit -m MESSAGE, then: {again}",
        )
    commit_records(project, tree, dirty, again, options.message)


def _require_consent(project: Project, again: str) -> None:
    for request in consent.landing_commands(project):
        if not consent.is_granted(project, request):
            raise KbError(
                f"nothing landed: it is not yet allowed on this machine to {request.describe()}",
                f"{consent.ask_the_user(project)}, then: {again}",
            )


def _integrate(
    project: Project, tree: Worktree | None, landing: Landing, options: LandOptions, tell: Tell
) -> None:
    upstream = _remote_branch(project, landing.base) if options.push else None
    job = Integration(
        project,
        tree,
        landing.name,
        landing.base,
        options.command(landing.name),
        options.squash,
        _gate(project, landing.name, landing.base, options, upstream),
        options.message,
    )
    landing.commit = job.run(upstream, tell)
    landing.merged, landing.renamed, landing.pushed = job.merged, job.renamed, str(upstream or "")
    if tree:
        _finish(project, tree, job.tip, landing, options)


def _bring_for_review(
    project: Project, tree: Worktree | None, landing: Landing, options: LandOptions, tell: Tell
) -> None:
    again, landing.commit = options.command(landing.name), branch_tip(project.root, landing.base)
    if tree is None:
        return
    if project.config.land_mode != "pull-request":
        _require_consent(project, again)
    gate = _gate(project, landing.name, landing.base, options, None)
    job = Integration(project, tree, landing.name, landing.base, again, False, gate)
    delivery = Delivery(job, tree)
    landing.uncommitted, landing.renamed = delivery.bring(tell), job.renamed
    landing.kept, landing.next = delivery.clear_away(options.session)


def _offer(
    project: Project, tree: Worktree | None, landing: Landing, options: LandOptions, tell: Tell
) -> None:
    """`land: pull-request`: the base moves only on the remote."""
    if tree is None:
        if options.push and landing.name == landing.base:
            raise KbError(
                f"this repository lands by pull request, so kbhooks does not push {landing.base}",
                "kbhooks sync says what to do with commits that are only here",
            )
        landing.commit = branch_tip(project.root, landing.base)
        return
    offer = Offer(project, tree, landing.base, options.message, options.command(landing.name))
    if holder := offer.holder(will_push=options.push):
        landing.commit = holder
        _finish(project, tree, resolve(tree.top, "HEAD"), landing, options)
    elif options.push:
        branch = _own_remote_branch(project, landing.name, landing.base)
        offer.push(branch, _gate(project, landing.name, landing.base, options, branch), tell)
        landing.pushed, landing.renamed = str(branch), offer.renamed
        landing.kept = "it waits for its pull request"
    else:
        raise KbError(
            f"this repository lands by pull request, so {landing.base} is not moved here",
            f"push the branch ({options.command(landing.name, '--push')}) and open a pull request; "
            "once it is merged: kbhooks sync",
        )


def _gate(project: Project, name: str, base: str, options: LandOptions, target: Upstream | None) -> Gate:
    root = registry.root_of(project)
    upstream = upstream_of(root, base)
    # A fork may lag behind the project, whose commits are not ours to judge or to rewrite.
    pulled = upstream.known_tip() if upstream and target and upstream.remote != target.remote else ""
    return gate_of(project, root, options.command(name, "--scrub"), (pulled,) if pulled else ())


def _own_remote_branch(project: Project, name: str, base: str) -> Upstream:
    if branch := own_branch(registry.root_of(project), name, base):
        return branch
    raise KbError(f"there is no remote to push {name} to", "git remote add origin URL")


def _remote_branch(project: Project, base: str) -> Upstream:
    if upstream := push_target(registry.root_of(project), base):
        return upstream
    raise KbError(f"{base} has no remote to push to", "git remote add origin URL, or leave out --push")


def _finish(project: Project, tree: Worktree, tip: str, landing: Landing, options: LandOptions) -> None:
    """The work is on the base. Whatever goes wrong from here on only leaves the worktree standing."""
    logs.log_usage(project, "land", name=landing.name)
    root = registry.root_of(project)
    try:
        try:
            if resolve(tree.top, "HEAD") != tip:
                raise Stays("it has new commits", options.command(landing.name))
            landing.next = clear_away(project, tree, landing.base, options.session, closes_thread=True)
            return
        except Stays as stays:
            landing.kept, landing.next = stays.message, stays.hint
        rescue_ignored(project, tree, root)
        # Further work there should start from what landed, above all after a squash.
        if rewrite := not contains(tree.top, landing.commit, tip):
            registry.keep_commit(root, tip)
        with suppress(KbError):
            advance(tree, tip, landing.commit, rewrite=rewrite)
        unlanded.mirror(project, tree)
        if resolve(tree.top, "HEAD") in (tip, landing.commit):
            leave_behind(project, tree)
    except (KbError, OSError) as error:
        if not landing.kept:
            landing.kept = f"it could not be removed: {error}"
            landing.next = f"kbhooks drop {shlex.quote(landing.name)}"
