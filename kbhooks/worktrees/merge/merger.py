"""Making the commit that `git merge` would, aside, and keeping both versions of a record that conflicts."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, write_atomic
from kbhooks.core.text import some_of
from kbhooks.git.files import on_disk
from kbhooks.git.hooks import accepted_message, has_hook, hooks_folder, run_hook
from kbhooks.git.protected import nul_list
from kbhooks.git.queries import changes, contains, empty_tree, make_commit, require_signature, resolve
from kbhooks.git.run import Git
from kbhooks.git.scratch import Conflicts, Scratch
from kbhooks.git.worktree import Worktree
from kbhooks.worktrees.merge.clashes import following, free_path, retired_alike

_HOOK = "pre-merge-commit"


class Conflict(KbError):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"conflicts in {some_of(paths, 20)}")


@dataclass
class Merger:
    scratch: Scratch
    # Given a conflicting path and whether both sides made it anew: whether both versions are kept.
    keeps_both: Callable[[str, bool], bool]
    # For a merge that needs all the files, if not `scratch`.
    checkout: Scratch | None = None
    # Gives that what the owner's hooks need to run there.
    prepare: Callable[[], None] = lambda: None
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
            require_signature(repository.top, theirs)
            tree = self.merged_tree(ours, theirs, *options, with_hook=not squash)
        elif squash:
            tree = resolve(repository.top, f"{theirs}^{{tree}}")
        else:
            return theirs
        if skip_empty and tree == resolve(repository.top, f"{ours}^{{tree}}"):
            return ours
        message = accepted_message(repository, messages, "squash" if squash else "merge")
        return make_commit(repository.top, tree, [ours] if squash else [ours, theirs], message)

    def merged_tree(self, ours: str, theirs: str, *options: str, with_hook: bool = False) -> str:
        """Files are checked out only for a merge driver, for the owner's hook, or to keep two versions."""
        checkout = self.checkout or self.scratch
        needs_files = with_hook and _may_have_hook(checkout.repository, ours, theirs)
        if not needs_files and (merged := self.scratch.merge_without_files(ours, theirs, *options)):
            if not merged[1]:
                return merged[0]
            self._require_solvable(merged[1])
        conflicts = checkout.merge(ours, theirs, *options)
        tree, are_new = checkout.worktree, self._require_solvable(conflicts)
        moves = {path: _keep_both(tree.top, path, blobs) for path, blobs in conflicts.items()}
        if moves := {old: new for old, new in moves.items() if new != old}:
            self.renamed |= moves
            fork = Git(tree.top).ask("merge-base", ours, theirs) or empty_tree(tree.top)
            # Only what came with a new record can mean it. A link to an older one means the record as such.
            their_paths = (moves.get(path, path) for path in changes(tree.top, fork, theirs))
            files = {path: on_disk(tree.top, path) or b"" for path in their_paths}
            _stage(tree.top, following(files, {path: moves[path] for path in are_new}))
        if needs_files and has_hook(tree, _HOOK):
            self.prepare()
            run_hook(tree, _HOOK)
        return Git(tree.top).out("write-tree")

    def _require_solvable(self, conflicts: Conflicts) -> set[str]:
        """Returns the paths that both sides made anew."""
        are_new = {path for path, blobs in conflicts.items() if {*blobs} == {"2", "3"}}
        if stuck := [path for path in conflicts if not self.keeps_both(path, path in are_new)]:
            raise Conflict(stuck)
        return are_new


def _may_have_hook(repository: Worktree, *commits: str) -> bool:
    """Where the hooks are committed, as husky's are, either side may bring this one."""
    folder = relative_to(hooks_folder(repository), repository.top)
    paths = [f"{folder}/{_HOOK}", f"{os.path.dirname(folder)}/{_HOOK}"] if folder else []
    is_tracked = folder and not folder.startswith(".git/")
    return has_hook(repository, _HOOK) or bool(
        is_tracked
        and any(resolve(repository.top, f"{commit}:{path}") for commit in commits for path in paths)
    )


def _keep_both(top: str, path: str, blobs: dict[str, str]) -> str:
    """Ours stays at the path, and theirs goes to the one that is returned. An edit beats a deletion."""
    versions = [
        Git(top).run("cat-file", "--filters", f"--path={path}", blobs[side]).stdout
        for side in "23"
        if side in blobs
    ]
    places = [path, free_path(path, lambda other: on_disk(top, other) is None)][: len(versions)]
    Git(top).out("update-index", "--force-remove", "--", path)
    _stage(top, dict(zip(places, retired_alike(path, versions) if "1" in blobs else versions, strict=True)))
    return places[-1] if places else path


def _stage(top: str, files: dict[str, bytes]) -> None:
    for path, content in files.items():
        write_atomic(os.path.join(top, path), content, durable=False)
    Git(top).out("update-index", "--add", "-z", "--stdin", stdin=nul_list(list(files)))
