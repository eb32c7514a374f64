"""Bringing this machine up to date: the shared checkout with its remote, and each Git store with its own."""

from contextlib import nullcontext
from dataclasses import dataclass

from kbhooks.core.errors import KbError, explained
from kbhooks.core.text import counted, some_of
from kbhooks.git.fast_forward import InTheWay, recovered_turn
from kbhooks.git.queries import branch_tip, contains, require_signature
from kbhooks.git.queue import Tell
from kbhooks.git.run import Git, uncommitted
from kbhooks.guard.client_files import is_clients_own
from kbhooks.install.drift import planted_paths
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.records.stores.joined import stores_of, waiting_stores
from kbhooks.worktrees import consent, registry
from kbhooks.worktrees.commit import is_store_file
from kbhooks.worktrees.merge.into_base import move_branch
from kbhooks.worktrees.remote.arrival import making_way
from kbhooks.worktrees.remote.base import takes_pull_requests, way_to_join
from kbhooks.worktrees.remote.exchange import Exchange
from kbhooks.worktrees.remote.pull_request import clear_own_branches
from kbhooks.worktrees.remote.review import Review, close_merged
from kbhooks.worktrees.remote.standing import git_stores
from kbhooks.worktrees.remote.upstream import upstream_of
from kbhooks.worktrees.setup import old_dependencies


@dataclass
class Synced:
    """How it went with the shared checkout or with one store."""

    name: str
    outcome: str = ""
    problem: KbError | None = None


def sync(project: Project, repository: Project, tell: Tell, *, only_scrub: bool = False) -> list[Synced]:
    """One failure, such as a remote that is out of reach, does not stop the rest."""
    waiting = git_stores(waiting_stores(project))
    stores = {f"store {store.name}": store for store in (*git_stores(stores_of(project)), *waiting)}
    own = ["shared checkout"] if repository.worktree and not only_scrub else []
    results = [Synced(name) for name in (*own, *stores)]
    for result in results:
        try:
            if (store := stores.get(result.name)) is None:
                result.outcome = _fast_forward(repository, tell)
            elif store in waiting:
                raise KbError(f"{store.place} is not allowed on this machine", consent.ASK_THE_USER)
            else:
                result.outcome = Exchange(store, tell).scrub() if only_scrub else Exchange(store, tell).run()
        except KbError as error:
            result.problem = error
        except OSError as error:
            result.problem = explained(error)
    return results


def _fast_forward(project: Project, tell: Tell) -> str:
    root, branch = registry.root_of(project), registry.shared_branch(project)
    upstream = upstream_of(root, branch)
    if upstream is None:
        return "no remote branch to follow"
    with recovered_turn(root, "sync", tell):
        close_merged(project, Review(project), tell)
        ours, theirs = branch_tip(root.top, branch), upstream.fetch()
        is_behind = bool(theirs) and not contains(root.top, ours, theirs)
        if is_behind and not contains(root.top, theirs, ours):
            raise KbError(
                f"{branch} and {upstream} each have commits that the other lacks",
                way_to_join(project, branch, upstream),
            )
        # Also with nothing to fetch: `git pull` leaves the copy of a record that a review took out.
        _move(project, branch, ours, theirs if is_behind else ours, tell)
        clear_own_branches(project)
    if not is_behind:
        if theirs not in ("", ours) and takes_pull_requests(project, branch):
            tell(f"hint: {way_to_join(project, branch, upstream)}")
        return "up to date" if ours == theirs else f"ahead of {upstream}"
    if old := old_dependencies(project, ours):
        tell(old)
    unlanded.refresh(project, in_full=True)
    count = int(Git(root.top).ask("rev-list", "--count", f"{ours}..{theirs}"))
    return f"{counted(count, 'commit')} from {upstream}"


def _move(project: Project, branch: str, old: str, new: str, tell: Tell) -> None:
    tree = registry.tree_on(project, branch)
    has_copies = old and tree and tree.top == project.root and project.config.land_mode == "pull-request"
    planted = planted_paths(project) if has_copies else []
    aside = "ask the user to put them aside, as with `git stash push -u -- FILE`, then: kbhooks sync"
    if old != new:
        dirty = uncommitted(tree.top) if tree else {}
        own = {path for path in dirty if is_store_file(project, path) or path in planted}
        # An agent may write its client's memory here. The move stops by itself where that is in the way.
        top = tree.top if tree else ""
        own |= {path for path in dirty if is_clients_own(project, top, f"{top}/{path}")}
        if edited := [path for path, status in dirty.items() if status != "??" and path not in own]:
            raise KbError(
                f"it has uncommitted changes, so it was left as it is: {some_of(edited)}",
                aside
                if takes_pull_requests(project, branch)
                else "ask the user to commit them, then: kbhooks sync",
            )
        require_signature(project.root, new)
    try:
        with making_way(project, old, new, planted, tell) if has_copies else nullcontext():
            move_branch(project, branch, old, new)
    except InTheWay as error:
        if takes_pull_requests(project, branch):
            error.hint = aside
        raise
