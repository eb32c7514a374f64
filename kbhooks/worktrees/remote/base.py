"""How the base here stands to its remote branch, and the way to bring the two together."""

import re
import shlex

from kbhooks.core.errors import KbError
from kbhooks.core.text import counted
from kbhooks.git.queries import branch_tip, resolve
from kbhooks.git.queue import Tell
from kbhooks.git.run import Git, GitError
from kbhooks.project.project import Project
from kbhooks.worktrees.registry import root_of
from kbhooks.worktrees.remote.upstream import Upstream, push_target, upstream_of

FETCH_SECONDS = 10
# Git knows only a remote's default branch, and a clone made by `git init` not even that.
_LONG_LIVED = re.compile(r"main|master|trunk|dev|develop(ment)?|next|staging|stable|production|releases?\b.*")


def takes_pull_requests(project: Project, branch: str) -> bool:
    """Whether only the remote may move this branch. Any other is somebody's own, to commit on."""
    if project.config.land_mode != "pull-request":
        return False
    git = Git(project.root)
    defaults = git.ask("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()
    names = git.ask("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()
    bases = [*defaults, *filter(_LONG_LIVED.fullmatch, names)]
    return not branch or not bases or branch in bases


def way_to_join(project: Project, branch: str, upstream: Upstream) -> str:
    """The hint for a branch that has commits which its remote branch lacks."""
    there = f"git -C {shlex.quote(project.root)}"
    if takes_pull_requests(project, branch) and (tip := branch_tip(project.root, branch)):
        name = f"unsent-{tip[:7]}"
        return (
            f"ask the user to give those commits a pull request: {there} branch -f {name}"
            f" && kbhooks start {name} && kbhooks land --push {name},"
            f" and once it is merged: {there} reset --keep {shlex.quote(str(upstream))}"
        )
    if project.config.land_mode == "merge" and push_target(upstream.tree, branch) == upstream:
        return f"kbhooks land --push {shlex.quote(branch)}"
    return "ask the user to run: git pull --rebase"


def newest_base(project: Project, base: str, tell: Tell, fetch: bool) -> str:
    """The commit that new work starts from. It is the base's own unless the remote may be asked."""
    root = root_of(project)
    ours = branch_tip(root.top, base) if base else resolve(root.top, "HEAD")
    if not ours:
        raise KbError("a worktree needs a first commit to start from", "kbhooks commit")
    upstream = upstream_of(root, base)
    if upstream is None or not upstream.known_tip():
        return ours
    theirs = (_fetched(upstream, tell) if fetch else upstream.known_tip()) or ours
    counts = Git(root.top).out("rev-list", "--left-right", "--count", f"{ours}...{theirs}")
    ahead, behind = map(int, counts.split())
    by_request = bool(ahead) and takes_pull_requests(project, base)
    takes_theirs = fetch and behind and (by_request or not ahead)
    starting = f"starting from {upstream if takes_theirs else base}"
    if ahead and (behind or by_request):
        how = "has diverged from" if behind else "is ahead of"
        tell(f"warning: {base} {how} {upstream}, with {counted(ahead, 'commit')} of its own; {starting}")
        tell(f"hint: {way_to_join(project, base, upstream)}")
    elif behind:
        tell(
            f"{base} is {counted(behind, 'commit')} behind {upstream}; {starting}; to catch up: kbhooks sync"
        )
    return theirs if takes_theirs else ours


def _fetched(upstream: Upstream, tell: Tell) -> str:
    try:
        return upstream.fetch(FETCH_SECONDS)
    except GitError:
        tell(f"{upstream.remote} cannot be reached; starting from what is here")
    except KbError as error:
        tell(f"warning: {error.message}\nhint: {error.hint}")
    return upstream.known_tip()
