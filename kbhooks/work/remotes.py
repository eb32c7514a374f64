"""A branch on a remote: fetching it, and pushing to it without force."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from kbhooks.core.checkouts import Checkout
from kbhooks.core.errors import KbError
from kbhooks.core.git import GitError
from kbhooks.work.revisions import answer, contains, resolve
from kbhooks.work.shielded import shielded

_NETWORK_SECONDS = 120
_ATTEMPTS = 50
# A push that lost a race can fail before the winner's has moved the branch.
_ATTEMPTS_IN_VAIN = 3


@dataclass
class Upstream:
    tree: Checkout
    remote: str
    branch: str
    env: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    def known_tip(self) -> str:
        """Where the branch was at the last fetch; empty if it never was anywhere."""
        return resolve(self.tree.top, f"refs/remotes/{self}")

    def fetch(self, timeout: float = _NETWORK_SECONDS) -> str:
        """Where the branch is now; empty if the remote lacks it. Raises GitError if it cannot be asked."""
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        refspec = f"+refs/heads/{self.branch}:refs/remotes/{self}"
        try:
            shielded(self.tree, "fetch", *options, "--", self.remote, refspec, env=self.env, timeout=timeout)
        except GitError as error:
            if "couldn't find remote ref" in error.message:
                return ""
            raise
        return self.known_tip()

    def push(self, commit: str) -> None:
        refspec = f"{commit}:refs/heads/{self.branch}"
        shielded(
            self.tree, "push", "--quiet", "--", self.remote, refspec, env=self.env, timeout=_NETWORK_SECONDS
        )

    def publish(self, tip: str, build: Callable[[str], str]) -> str:
        """Push the commit that `build` makes on the branch's tip; again, if another machine was first."""
        in_vain = 0
        commit = build(tip)
        for attempt in range(_ATTEMPTS):
            try:
                if commit != tip:
                    self.push(commit)
                return commit
            except GitError as error:
                time.sleep(random.uniform(0, 0.05 * min(attempt + 1, 10)))
                earlier, tip = tip, self.fetch()
                if tip and contains(self.tree.top, tip, commit):
                    return tip  # The push arrived, and only its answer was lost.
                if tip != earlier:
                    commit = build(tip)
                elif (in_vain := in_vain + 1) == _ATTEMPTS_IN_VAIN or "declined" in error.message:
                    raise
        raise KbError(f"{self} moved during each of {_ATTEMPTS} attempts", "run this again")


def upstream_of(tree: Checkout, branch: str) -> Upstream | None:
    """The branch that this one tracks, else its namesake on `origin` or on the only remote."""
    remotes = answer(tree.top, "remote").split("\n")
    if not branch or not remotes[0]:
        return None
    remote = answer(tree.top, "config", f"branch.{branch}.remote")
    if remote in remotes:
        tracked = answer(tree.top, "config", f"branch.{branch}.merge").removeprefix("refs/heads/")
        return Upstream(tree, remote, tracked or branch)
    if "origin" in remotes or len(remotes) == 1:
        return Upstream(tree, "origin" if "origin" in remotes else remotes[0], branch)
    return None
