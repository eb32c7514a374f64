"""A working tree that Git does not list, so that nobody's own sees half a merge."""

from __future__ import annotations

import os
import shutil

from kbhooks.core.files import names_in, write_atomic
from kbhooks.git.hooks import share_hooks, share_keys
from kbhooks.git.queries import identity_environment
from kbhooks.git.run import Git, refusal
from kbhooks.git.worktree import REFTABLE_HEAD, Worktree

_SETTINGS = ("rerere.enabled=false", "core.fsmonitor=", "merge.autoStash=false")
_TRIAL_SETTINGS = (
    "core.sparseCheckout=true",
    "core.sparseCheckoutCone=false",
    f"core.hooksPath={os.devnull}",
)


class Scratch:
    """Made on first use in `parent`, which nobody else may be using and which it empties.

    A trial checks out only the files that steer a merge, and writes nothing into the repository.
    """

    def __init__(self, repository: Worktree, parent: str, *, is_trial: bool = False) -> None:
        self.repository = repository
        self._parent = parent
        self._is_trial = is_trial
        # A name of its own, because a killed lander's check may still be running in the last one.
        folder = os.path.join(parent, os.urandom(4).hex())
        self.worktree = Worktree(
            os.path.join(folder, os.path.basename(repository.top)),
            os.path.join(folder, ".git-folder"),
            repository.common_dir,
        )
        self._env = (
            {"GIT_OBJECT_DIRECTORY": os.path.join(self.worktree.git_dir, "objects")} if is_trial else {}
        )

    def __enter__(self) -> Scratch:
        self.__exit__()
        return self

    def __exit__(self, *_: object) -> None:
        for name in names_in(self._parent):
            shutil.rmtree(os.path.join(self._parent, name), ignore_errors=True)

    def at(self, commit: str) -> Worktree:
        """Check this commit out, and nothing else."""
        tree = self.worktree
        is_used = os.path.isdir(tree.top)
        if not is_used:
            self._make()
        if tree.is_reftable:
            self._run("update-ref", "--no-deref", "HEAD", commit)
        else:
            self._write("HEAD", commit)
        if is_used:
            self._run("merge", "--quit")
        self._run("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        if not self._is_trial:
            if is_used:
                self._run("clean", "-ffdq")
            share_hooks(self.repository, tree)
        return tree

    def merge(self, ours: str, theirs: str, *options: str) -> dict[str, dict[str, str]]:
        """Leave the merge in the index. Returns each conflict's blobs by stage. Raises GitError."""
        top = self.at(ours).top
        self._env |= identity_environment(top)
        done = self._git.run("merge", "--no-commit", "--no-ff", "--no-squash", "--quiet", *options, theirs)
        conflicts: dict[str, dict[str, str]] = {}
        for line in Git(top).paths("ls-files", "--unmerged", "-z") if done.returncode else ():
            entry, path = line.split("\t", 1)
            conflicts.setdefault(path, {})[entry.split()[2]] = entry.split()[1]
        if done.returncode and not conflicts:
            raise refusal(self.repository.top, "merge", os.fsdecode(done.stderr or done.stdout).strip())
        return conflicts

    def has_merged_changes(self) -> bool:
        """Whether the merge changed a file that it left no conflict in."""
        changed = (
            "diff-index",
            "--cached",
            "--name-only",
            "--ignore-submodules=none",
            "--diff-filter=u",
            "HEAD",
        )
        return bool(self._git.out(*changed))

    def _make(self) -> None:
        tree = self.worktree
        self._write("commondir", tree.common_dir)
        write_atomic(os.path.join(tree.top, ".git"), b"gitdir: " + os.fsencode(tree.git_dir), durable=False)
        share_keys(tree)
        if tree.is_reftable:
            os.makedirs(os.path.join(tree.git_dir, "reftable"))
            self._write("HEAD", f"ref: {REFTABLE_HEAD}")
        if self._is_trial:
            self._write("info/sparse-checkout", ".gitattributes")
            self._write("objects/info/alternates", os.path.join(tree.common_dir, "objects"))

    def _write(self, name: str, line: str) -> None:
        write_atomic(os.path.join(self.worktree.git_dir, name), os.fsencode(line + "\n"), durable=False)

    @property
    def _git(self) -> Git:
        settings = (*_SETTINGS, *_TRIAL_SETTINGS) if self._is_trial else _SETTINGS
        return Git(self.worktree.top, self._env, settings=settings)

    def _run(self, *arguments: str) -> None:
        """A hint must name the repository, since this working tree will be gone."""
        if (done := self._git.run(*arguments)).returncode:
            raise refusal(self.repository.top, arguments[0], os.fsdecode(done.stderr).strip())
