"""Making the commit that `git merge` would, aside, and keeping both versions of a record that conflicts."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from kbhooks.core.errors import KbError
from kbhooks.core.files import write_atomic
from kbhooks.core.text import some_of
from kbhooks.git.files import on_disk
from kbhooks.git.hooks import accepted_message, has_hook, run_hook
from kbhooks.git.protected import nul_list
from kbhooks.git.queries import changes, contains, empty_tree, make_commit, resolve
from kbhooks.git.run import Git
from kbhooks.git.scratch import Scratch
from kbhooks.git.worktree import Worktree
from kbhooks.worktrees.merge.clashes import following, free_path, retired_alike


class Conflict(KbError):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"conflicts in {some_of(paths, 20)}")


@dataclass
class Merger:
    scratch: Scratch
    # Given a conflicting path and whether both sides made it anew: whether both versions are kept.
    keeps_both: Callable[[str, bool], bool]
    # Gives the scratch checkout what the owner's hooks need to run there.
    prepare: Callable[[Worktree], None] = lambda _: None
    # The records that a merge gave a new path, by their old one.
    renamed: dict[str, str] = field(default_factory=dict)

    def merge(
        self,
        ours: str,
        theirs: str,
        messages: list[str],
        *options: str,
        squash: bool = False,
        skip_empty: bool = False,
    ) -> str:
        """A commit that holds both and descends from `ours`, which may be empty. Raises Conflict.

        It gets the first of the messages that the owner's hooks accept. With `skip_empty`, a merge that
        changes nothing makes none.
        """
        repository = self.scratch.repository
        if not ours or not theirs or contains(repository.top, ours, theirs):
            return ours or theirs
        if not contains(repository.top, theirs, ours):
            tree = self._merged_tree(ours, theirs, options, squash)
        elif squash:
            tree = resolve(repository.top, f"{theirs}^{{tree}}")
        else:
            return theirs
        if skip_empty and tree == resolve(repository.top, f"{ours}^{{tree}}"):
            return ours
        message = accepted_message(repository, messages, "squash" if squash else "merge")
        return make_commit(repository.top, tree, [ours] if squash else [ours, theirs], message)

    def _merged_tree(self, ours: str, theirs: str, options: tuple[str, ...], squash: bool) -> str:
        tree, conflicts = self.scratch.worktree, self.scratch.merge(ours, theirs, *options)
        are_new = {path for path, blobs in conflicts.items() if {*blobs} == {"2", "3"}}
        if stuck := [path for path in conflicts if not self.keeps_both(path, path in are_new)]:
            raise Conflict(stuck)
        moves = {path: self._keep_both(path, blobs) for path, blobs in conflicts.items()}
        if moves := {old: new for old, new in moves.items() if new != old}:
            self.renamed |= moves
            fork = Git(tree.top).ask("merge-base", ours, theirs) or empty_tree(tree.top)
            # Only what came with a new record can mean it. A link to an older one means the record as such.
            their_paths = (moves.get(path, path) for path in changes(tree.top, fork, theirs))
            files = {path: on_disk(tree.top, path) or b"" for path in their_paths}
            self._stage(following(files, {path: moves[path] for path in are_new}))
        if not squash and has_hook(tree, "pre-merge-commit"):
            self.prepare(tree)
            run_hook(tree, "pre-merge-commit")
        return Git(tree.top).out("write-tree")

    def _keep_both(self, path: str, blobs: dict[str, str]) -> str:
        """Ours stays at the path, and theirs goes to the one that is returned. An edit beats a deletion."""
        top = self.scratch.worktree.top
        versions = [
            Git(top).run("cat-file", "--filters", f"--path={path}", blobs[side]).stdout
            for side in "23"
            if side in blobs
        ]
        places = [path, free_path(path, lambda other: on_disk(top, other) is None)][: len(versions)]
        Git(top).out("update-index", "--force-remove", "--", path)
        self._stage(
            dict(zip(places, retired_alike(path, versions) if "1" in blobs else versions, strict=True))
        )
        return places[-1] if places else path

    def _stage(self, files: dict[str, bytes]) -> None:
        top = self.scratch.worktree.top
        for path, content in files.items():
            write_atomic(os.path.join(top, path), content, durable=False)
        Git(top).out("update-index", "--add", "-z", "--stdin", stdin=nul_list(list(files)))
