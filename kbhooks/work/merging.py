"""Merging two commits in a scratch checkout, so that no working tree of anyone's sees half a merge."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable

from kbhooks.core.checkouts import Checkout
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, write_atomic
from kbhooks.core.git import GitError, git, git_paths, run_git
from kbhooks.core.text import some_of
from kbhooks.work.rescuing import free_path
from kbhooks.work.revisions import LITERAL, contains, identity_environment, make_commit, on_disk, resolve

# Given a conflicting path and whether both sides made it anew: whether both versions are kept.
KeepsBoth = Callable[[str, bool], bool]


class Conflict(KbError):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"conflicts in {some_of(paths, 20)}")


class Scratch:
    """A working tree that Git does not list, made on first use. Use it only in your turn of the queue."""

    def __init__(self, repository: Checkout, parent: str) -> None:
        self._parent = parent
        # A name of its own, because a killed lander's check may still be running in the last one.
        self._folder = os.path.join(parent, os.urandom(4).hex())
        self.checkout = Checkout(
            os.path.join(self._folder, os.path.basename(repository.top)),
            os.path.join(self._folder, ".git-folder"),
            repository.common_dir,
        )
        self._repository = repository.top
        # The records that a merge gave a new path, by their old one.
        self.renamed: dict[str, str] = {}

    def __enter__(self) -> Scratch:
        self.__exit__()
        return self

    def __exit__(self, *_: object) -> None:
        for name in names_in(self._parent):
            shutil.rmtree(os.path.join(self._parent, name), ignore_errors=True)

    def at(self, commit: str) -> str:
        """Check this commit out, and nothing else. Returns the folder."""
        tree = self.checkout
        is_used = os.path.isdir(tree.top)
        if not is_used:
            os.makedirs(tree.git_dir)
            write_atomic(os.path.join(tree.git_dir, "commondir"), os.fsencode(tree.common_dir), durable=False)
            write_atomic(
                os.path.join(tree.top, ".git"), b"gitdir: " + os.fsencode(tree.git_dir), durable=False
            )
        if os.path.isdir(os.path.join(tree.common_dir, "reftable")):
            os.makedirs(os.path.join(tree.git_dir, "reftable"), exist_ok=True)
            write_atomic(os.path.join(tree.git_dir, "HEAD"), "ref: refs/heads/.invalid\n", durable=False)
            git(tree.top, "update-ref", "--no-deref", "HEAD", commit)
        else:
            write_atomic(os.path.join(tree.git_dir, "HEAD"), commit + "\n", durable=False)
        git(tree.top, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        if is_used:
            git(tree.top, "clean", "-ffdq")
        return tree.top

    def merge(
        self, ours: str, theirs: str, message: str, keeps_both: KeepsBoth, *, squash: bool = False
    ) -> str:
        """A commit that holds both and descends from `ours`, which may be empty. Raises Conflict."""
        folder = self._repository
        if not ours or not theirs or contains(folder, ours, theirs):
            return ours or theirs
        if not contains(folder, theirs, ours):
            tree = self._merged_tree(ours, theirs, keeps_both)
        elif squash:
            tree = resolve(folder, f"{theirs}^{{tree}}")
        else:
            return theirs
        if squash and tree == resolve(folder, f"{ours}^{{tree}}"):
            return ours
        return make_commit(folder, tree, [ours] if squash else [ours, theirs], message)

    def _merged_tree(self, ours: str, theirs: str, keeps_both: KeepsBoth) -> str:
        folder = self.at(ours)
        options = ("--no-commit", "--no-ff", "--no-squash", "--allow-unrelated-histories", "--quiet")
        done = run_git(
            folder, "-c", "rerere.enabled=false", "merge", *options, theirs, env=identity_environment(folder)
        )
        if done.returncode:
            versions: dict[str, dict[str, str]] = {}
            for line in git_paths(folder, "ls-files", "--unmerged", "-z"):
                entry, path = line.split("\t", 1)
                versions.setdefault(path, {})[entry.split()[2]] = entry.split()[1]
            if not versions:
                said = os.fsdecode(done.stderr or done.stdout).strip()
                raise GitError(f"git merge failed: {said}", "put right what git names, then run this again")
            if stuck := [
                path for path, found in versions.items() if not keeps_both(path, {*found} == {"2", "3"})
            ]:
                git(folder, "merge", "--quit")
                raise Conflict(stuck)
            for path, found in versions.items():
                self._keep_both(path, [found[side] for side in "23" if side in found])
        tree = git(folder, "write-tree")
        git(folder, "merge", "--quit")
        return tree

    def _keep_both(self, path: str, blobs: list[str]) -> None:
        """Ours stays at the path and theirs takes the next free one. An edit beats a deletion."""
        folder = self.checkout.top
        git(folder, "update-index", "--force-remove", "--", path)
        beside = free_path(path, lambda other: on_disk(folder, other) is None)
        for blob, place in zip(blobs, (path, beside), strict=False):
            git(folder, "update-index", "--add", "--cacheinfo", "100644", blob, place)
            git(folder, "checkout-index", "--force", "--", place, env=LITERAL)
        if len(blobs) == 2:
            self.renamed[path] = beside
