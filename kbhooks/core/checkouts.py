"""What a repository's own files say about its working trees. Starts no process."""

from __future__ import annotations

import os

from kbhooks.core.files import names_in, read_optional


class Checkout:
    """One working tree of a Git repository. All three paths are resolved."""

    def __init__(self, top: str, git_dir: str, common_dir: str) -> None:
        self.top = top
        self.git_dir = git_dir
        self.common_dir = common_dir

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    def branch(self) -> str | None:
        """The branch that is checked out; None on a detached HEAD."""
        return head_branch(self.git_dir)

    def head(self) -> str:
        """The commit that is checked out; empty before the first one, and in a reftable repository."""
        branch = self.branch()
        if branch is None:
            return read_optional(os.path.join(self.git_dir, "HEAD")).strip()
        loose = read_optional(os.path.join(self.common_dir, "refs", "heads", branch)).strip()
        if loose:
            return loose
        packed = read_optional(os.path.join(self.common_dir, "packed-refs"), 1 << 30)
        end = packed.find(f" refs/heads/{branch}\n")
        return packed[packed.rfind("\n", 0, end) + 1 : end] if end > 0 else ""

    def has_commits(self) -> bool:
        # Reftable keeps refs in a binary format; there an index is the nearest sign of a commit.
        if self.head():
            return True
        return all(os.path.exists(os.path.join(self.git_dir, name)) for name in ("reftable", "index"))

    def main_tree(self) -> str | None:
        """The repository's main working tree; None if the repository is bare."""
        if not self.is_linked:
            return None if _core_setting(self.common_dir, "bare") == "true" else self.top
        if elsewhere := _core_setting(self.common_dir, "worktree"):
            return os.path.realpath(os.path.join(self.common_dir, elsewhere))
        parent, name = os.path.split(self.common_dir)
        return parent if name == ".git" and _core_setting(self.common_dir, "bare") != "true" else None

    def linked_trees(self) -> list[Checkout]:
        """Every linked worktree of this repository that is still on disk."""
        registry = os.path.join(self.common_dir, "worktrees")
        trees = []
        for name in names_in(registry):
            git_dir = os.path.join(registry, name)
            pointer = os.path.join(git_dir, read_optional(os.path.join(git_dir, "gitdir")).strip())
            if os.path.isfile(pointer):
                trees.append(Checkout(os.path.realpath(os.path.dirname(pointer)), git_dir, self.common_dir))
        return trees


def checkout_at(folder: str) -> Checkout | None:
    """The working tree whose top is exactly this resolved folder."""
    marker = os.path.join(folder, ".git")
    if os.path.isfile(os.path.join(marker, "HEAD")):
        git_dir = os.path.realpath(marker) if os.path.islink(marker) else marker
        return Checkout(folder, git_dir, git_dir)
    pointer = read_optional(marker, 8192)
    if not pointer.startswith("gitdir:"):
        return None
    git_dir = os.path.realpath(os.path.join(folder, pointer[7:].strip()))
    common = read_optional(os.path.join(git_dir, "commondir")).strip()
    return Checkout(folder, git_dir, os.path.normpath(os.path.join(git_dir, common)))


def checkout_of(path: str) -> Checkout | None:
    """The innermost working tree that holds this resolved path, which need not exist."""
    for folder in folders_up(path):
        if checkout := checkout_at(folder):
            return checkout
    return None


def folders_up(path: str) -> list[str]:
    """The path and each of its parents, nearest first."""
    chain = [path]
    while (parent := os.path.dirname(chain[-1])) != chain[-1]:
        chain.append(parent)
    return chain


def head_branch(git_dir: str) -> str | None:
    head = read_optional(os.path.join(git_dir, "HEAD")).strip()
    return head[16:] if head.startswith("ref: refs/heads/") else None


def _core_setting(git_dir: str, key: str) -> str:
    value, in_core = "", False
    for line in read_optional(os.path.join(git_dir, "config")).split("\n"):
        line = line.strip()
        if line.startswith("["):
            in_core = line.lower().startswith("[core]")
        elif in_core and line.partition("=")[0].strip().lower() == key:
            value = line.partition("=")[2].strip().strip('"')
    return value
