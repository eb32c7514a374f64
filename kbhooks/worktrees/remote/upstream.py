"""A branch on a remote: fetching it, and pushing to it without force."""

import os
import random
import re
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from kbhooks.core.errors import KbError
from kbhooks.git.protected import run_protected
from kbhooks.git.queries import contains, resolve
from kbhooks.git.run import Git, GitError
from kbhooks.git.worktree import Worktree
from kbhooks.worktrees.remote.leaks import Gate, find_leaks

NETWORK_SECONDS = 120
_FETCH = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
_ATTEMPTS = 50
# A push that lost a race can fail before the winner's has moved the branch.
_ATTEMPTS_IN_VAIN = 3
# `git push --porcelain` does not translate this.
_LOST_RACE = re.compile(r"\[remote rejected\] (?!.*declined)")


@dataclass
class Upstream:
    tree: Worktree
    remote: str
    branch: str
    env: dict[str, str] = field(default_factory=dict)
    # The local branch that is set to track it, if one is.
    tracked_by: str = ""
    # How long a push may take, if not for as long as its hook needs.
    seconds: float | None = None

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    def known_tip(self) -> str:
        """Where the branch was at the last fetch; empty if it never was anywhere."""
        return resolve(self.tree.top, f"refs/remotes/{self}")

    def fetch(self, timeout: float = NETWORK_SECONDS) -> str:
        """Where the branch is now; empty if the remote lacks it. Raises GitError if it cannot be asked."""
        refspec = f"+refs/heads/{self.branch}:refs/remotes/{self}"
        try:
            run_protected(
                self.tree, "fetch", *_FETCH, "--", self.remote, refspec, env=self.env, timeout=timeout
            )
        except GitError as error:
            # Exit code 128 is also a remote that is out of reach, and Git's words depend on the language.
            if refspec[1:].partition(":")[0] not in error.message:
                raise
            heads = remote_heads(self.tree.top, self.remote, self.env, timeout)
            if self.branch in heads:
                raise
            if heads and (self.tracked_by or self.known_tip()):
                raise self._renamed(next(iter(heads))) from None
            return ""
        return self.known_tip()

    def fetch_ref(self, ref: str, timeout: float) -> str:
        """The commit at a ref of this remote that is no branch; empty if it has none. Raises GitError."""
        listed = Git(self.tree.top, self.env, timeout).out("ls-remote", "--", self.remote, ref)
        if listed:
            run_protected(self.tree, "fetch", *_FETCH, "--", self.remote, ref, env=self.env, timeout=timeout)
        return listed.partition("\t")[0]

    def _renamed(self, default: str) -> KbError:
        there = f"git -C {shlex.quote(self.tree.top)}"
        follow = shlex.join((f"{self.remote}/{default}", self.tracked_by or self.branch))
        return KbError(
            f"{self.remote} no longer has the branch {self.branch}; its default branch is {default}",
            f"if it was renamed, follow it: {there} fetch --prune {shlex.quote(self.remote)}"
            f" && {there} branch --set-upstream-to {follow}",
        )

    def sent(self) -> list[str]:
        """The tip of each branch where a push goes, as it is now. Tracking refs may be stale or missing."""
        top = self.tree.top
        pulled, pushed = (Git(top).ask("remote", "get-url", *way, self.remote) for way in ((), ("--push",)))
        place = self.remote if pulled == pushed else pushed
        heads = remote_heads(top, place, self.env, NETWORK_SECONDS)
        kinds = Git(top).out(
            "cat-file", "--batch-check", stdin="".join(f"{t}\n" for t in heads.values()).encode()
        )
        missing = {line.split()[0] for line in kinds.split("\n") if line.endswith(" missing")}
        if wanted := "".join(f"refs/heads/{name}\n" for name, tip in heads.items() if tip in missing):
            asked = ("fetch", *_FETCH, "--stdin", "--", place)
            run_protected(self.tree, *asked, stdin=os.fsencode(wanted), env=self.env, timeout=NETWORK_SECONDS)
        return [tip for tip in heads.values() if tip not in missing or resolve(top, f"{tip}^{{commit}}")]

    def require_fit(self, commit: str, tip: str, gate: Gate) -> None:
        """Raises KbError if a push would send what must stay here. The remote is known to have `tip`."""
        # Only a finding is worth asking the remote what else it has.
        if find_leaks(gate, [commit], [tip]).commits and (
            lines := find_leaks(gate, [commit], [tip, *self.sent()]).listed()
        ):
            heading = f"nothing was pushed, since commits that {self.remote} lacks hold what must stay here:"
            ending = "The next command takes it out of those commits, and keeps a way back."
            raise KbError("\n".join([heading, *lines, ending]), gate.cure)

    def push(self, source: str, tip: str, tree: Worktree, gate: Gate) -> None:
        """The one way out of this machine. The pre-push hook runs in `tree`, for as long as it needs."""
        self.require_fit(resolve(self.tree.top, source), tip, gate)
        url = Git(self.tree.top).ask("remote", "get-url", "--push", self.remote)
        # Git takes a relative path from the tree in which it runs.
        is_relative = url and not os.path.isabs(url) and os.path.exists(os.path.join(self.tree.top, url))
        settings = (f"url.{os.path.join(self.tree.top, url)}.insteadOf={url}",) if is_relative else ()
        arguments = ("--porcelain", "--quiet", "--", self.remote, f"{source}:refs/heads/{self.branch}")
        run_protected(tree, "push", *arguments, env=self.env, timeout=self.seconds, settings=settings)

    def publish(
        self, tip: str, build: Callable[[str], str], tree_at: Callable[[str], Worktree], gate: Gate
    ) -> str:
        """Push the commit that `build` makes on the branch's tip; again, if another machine was first.

        `tree_at` gives a working tree that holds a commit's files.
        """
        in_vain = 0
        commit = build(tip)
        for attempt in range(_ATTEMPTS):
            if commit == tip:
                return commit
            tree = tree_at(commit)
            try:
                self.push(commit, tip, tree, gate)
                return commit
            except GitError as error:
                time.sleep(random.uniform(0, 0.05 * min(attempt + 1, 10)))
                earlier, tip = tip, self.fetch(self.seconds or NETWORK_SECONDS)
                if tip and contains(self.tree.top, tip, commit):
                    return tip  # The push arrived, and only its answer was lost.
                if tip != earlier:
                    commit = build(tip)
                elif (in_vain := in_vain + 1) == _ATTEMPTS_IN_VAIN or not _LOST_RACE.search(error.message):
                    raise
        raise KbError(f"{self} moved during each of {_ATTEMPTS} attempts", "run this again")


def upstream_of(tree: Worktree, branch: str) -> Upstream | None:
    """The branch that this one tracks, else its namesake on `origin` or on the only remote."""
    remotes = Git(tree.top).ask("remote").split("\n")
    if not branch or not remotes[0]:
        return None
    remote = Git(tree.top).ask("config", f"branch.{branch}.remote")
    if remote in remotes:
        tracked = Git(tree.top).ask("config", f"branch.{branch}.merge").removeprefix("refs/heads/")
        return Upstream(tree, remote, tracked or branch, tracked_by=branch)
    if "origin" in remotes or len(remotes) == 1:
        return Upstream(tree, "origin" if "origin" in remotes else remotes[0], branch)
    return None


def push_target(tree: Worktree, branch: str) -> Upstream | None:
    """Where `git push` would send this branch: in a fork, that is not where it is pulled from."""
    upstream = upstream_of(tree, branch)
    asked = ("for-each-ref", "--format=%(push:remotename)%0a%(push:remoteref)", f"refs/heads/{branch}")
    remote, _, ref = Git(tree.top).ask(*asked).partition("\n")
    if remote not in Git(tree.top).ask("remote").split():
        return upstream
    if ref.startswith("refs/heads/"):
        return Upstream(tree, remote, ref.removeprefix("refs/heads/"))
    return upstream if upstream and upstream.remote == remote else Upstream(tree, remote, branch)


def own_branch(tree: Worktree, branch: str, base: str) -> Upstream | None:
    """Where a branch goes for a pull request: under its own name, even if it tracks the base."""
    target = push_target(tree, branch) or push_target(tree, base)
    return target and Upstream(tree, target.remote, branch)


def remote_heads(folder: str, remote: str, env: dict[str, str], timeout: float) -> dict[str, str]:
    """The tip of each of a remote's branches, its default one first."""
    listing = Git(folder, env=env, timeout=timeout).out(
        "ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"
    )
    default = re.findall(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", listing)
    heads = {name: tip for tip, name in re.findall(r"(?m)^(\w+)\trefs/heads/(\S+)$", listing)}
    order = sorted(heads, key=lambda name: (name not in default, name not in ("main", "master"), name))
    return {name: heads[name] for name in order}
