"""Bringing this machine up to date: the shared checkout with its remote, and each Git store with its own."""

import shlex
from dataclasses import dataclass

from kbhooks.core.errors import KbError
from kbhooks.core.text import counted, some_of
from kbhooks.git.fast_forward import recovered_turn
from kbhooks.git.queries import branch_tip, contains, require_signature
from kbhooks.git.queue import Tell
from kbhooks.git.run import Git, uncommitted
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.worktrees import consent, registry
from kbhooks.worktrees.commit import is_store_file
from kbhooks.worktrees.merge.into_base import move_branch
from kbhooks.worktrees.remote.exchange import exchange
from kbhooks.worktrees.remote.upstream import push_target, upstream_of
from kbhooks.worktrees.setup import old_dependencies


@dataclass
class Synced:
    """How it went with the shared checkout or with one store."""

    name: str
    outcome: str = ""
    problem: KbError | None = None


def sync(project: Project, tell: Tell, *, only_scrub: bool = False) -> list[Synced]:
    """One failure, such as a remote that is out of reach, does not stop the rest."""
    urls = {f"store {store['name']}": store["url"] for store in project.config.stores if "url" in store}
    own = ["shared checkout"] if project.worktree and not only_scrub else []
    results = [Synced(name) for name in (*own, *urls)]
    for result in results:
        try:
            if result.name not in urls:
                result.outcome = _fast_forward(project, tell)
            elif consent.is_granted(project, consent.Request("store", urls[result.name])):
                result.outcome = exchange(project, urls[result.name], tell, only_scrub=only_scrub)
            else:
                raise KbError(f"{urls[result.name]} is not allowed on this machine", consent.ASK_THE_USER)
        except KbError as error:
            result.problem = error
    return results


def _fast_forward(project: Project, tell: Tell) -> str:
    root, branch = registry.root_of(project), registry.shared_branch(project)
    upstream = upstream_of(root, branch)
    if upstream is None:
        return "no remote branch to follow"
    with recovered_turn(root, "sync", tell):
        ours, theirs = branch_tip(root.top, branch), upstream.fetch()
        if not theirs or contains(root.top, ours, theirs):
            return "up to date" if ours == theirs else f"ahead of {upstream}"
        if not contains(root.top, theirs, ours):
            by_queue = project.config.land_mode == "merge" and push_target(root, branch) == upstream
            raise KbError(
                f"{branch} and {upstream} each have commits that the other lacks",
                f"kbhooks land --push {shlex.quote(branch)}"
                if by_queue
                else "ask the user to run: git pull --rebase",
            )
        tree = registry.tree_on(project, branch)
        dirty = uncommitted(tree.top) if tree else {}
        if edited := [
            path for path, status in dirty.items() if status != "??" and not is_store_file(project, path)
        ]:
            raise KbError(
                f"it has uncommitted changes, so it was left as it is: {some_of(edited)}",
                "ask the user to commit them, then: kbhooks sync",
            )
        require_signature(root.top, theirs)
        move_branch(project, branch, ours, theirs)
    if old := old_dependencies(project, ours):
        tell(old)
    unlanded.refresh(project, in_full=True)
    count = int(Git(root.top).ask("rev-list", "--count", f"{ours}..{theirs}"))
    return f"{counted(count, 'commit')} from {upstream}"
