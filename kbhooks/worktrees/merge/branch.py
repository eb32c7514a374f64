"""Getting a worktree's branch ready to land: its records committed, under ids that nobody else has."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from kbhooks.core.files import TEMPORARY_SUFFIX, move, write_atomic
from kbhooks.git.files import on_disk
from kbhooks.git.queries import changes, hidden_edits, resolve, stored, unusual_entries
from kbhooks.git.run import Git, uncommitted
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees.commit import commit_files, describe, is_record, is_store_file
from kbhooks.worktrees.many.held_stores import held_folders
from kbhooks.worktrees.merge.checks import require_clean_records
from kbhooks.worktrees.merge.clashes import following, free_path
from kbhooks.worktrees.merge.corrections import merged_record
from kbhooks.worktrees.merge.versions import Clash, alike
from kbhooks.worktrees.thread_file import thread_path


def uncommitted_work(project: Project, tree: Worktree, *pathspecs: str) -> list[str]:
    """A worktree's uncommitted files, hidden or not, but for its thread and what a killed write left."""
    return work_among(
        project,
        tree,
        uncommitted(tree.top, *pathspecs) | hidden_edits(tree.top, unusual_entries(tree.top, *pathspecs)),
    )


def work_among(project: Project, tree: Worktree, paths: Iterable[str]) -> list[str]:
    thread = thread_path(project, tree)
    return [path for path in paths if path != thread and not path.endswith(TEMPORARY_SUFFIX)]


def commit_records(project: Project, tree: Worktree, dirty: list[str], again: str, message: str) -> None:
    """Commit the store's files among these. The thread stays behind: the base holds no work in progress."""
    files = [path for path in dirty if is_store_file(project, path)]
    # A secret must not get into a commit, where deleting it later would not help.
    require_clean_records(project.seen_from(tree), files, again)
    thread = thread_path(project, tree) if resolve(tree.top, f"HEAD:{thread_path(project, tree)}") else ""
    if files or thread:
        subject = describe(project, files) if files else "chore: keep the thread off the base"
        commit_files(tree, files, message or subject, again=again, untrack=thread)


def rename_taken_ids(
    project: Project, tree: Worktree, base: str, base_tree: Worktree | None, message: str = ""
) -> dict[str, str]:
    """Rename each new record whose id another has taken on the base. Returns the new paths by the old.

    A merge would do so too. Done on the branch, it also spares an agent who merges by hand.
    """
    fork = Git(tree.top).ask("merge-base", "HEAD", base)
    new_records = (
        sorted(path for path in _added(project, tree, fork, "HEAD") if is_record(project, path))
        if fork
        else []
    )
    taken = _added(project, tree, fork, base) if new_records else set()

    def is_contested(path: str, content: bytes | None) -> bool:
        committed = stored(tree.top, base, path) if path in taken else None
        with suppress(Clash):
            # The merge makes one file of two verdicts on one record, or of one record by two writers.
            if committed and content and merged_record(path, committed, None, content):
                on_base = on_disk(base_tree.top, path) if base_tree else committed
                return not (alike(on_base, committed) or alike(on_base, content))
        return not {committed, on_disk(base_tree.top, path) if base_tree else None} <= {None, content}

    def is_free(content: bytes | None, path: str) -> bool:
        return on_disk(tree.top, path) is None and not is_contested(path, content)

    renamed = {}
    for path in new_records:
        content = on_disk(tree.top, path)
        if content is not None and is_contested(path, content):
            renamed[path] = free_path(path, partial(is_free, content))
            move(os.path.join(tree.top, path), os.path.join(tree.top, renamed[path]))
    if renamed:
        # A file with uncommitted work is not ours to commit.
        own = (changes(tree.top, fork, "HEAD").keys() - uncommitted_work(project, tree)) | {*renamed.values()}
        relinked = following({path: on_disk(tree.top, path) or b"" for path in own}, renamed)
        for path, content in relinked.items():
            write_atomic(os.path.join(tree.top, path), content)
        commit_files(
            tree,
            [*renamed, *renamed.values(), *relinked],
            message or "docs: rename records whose ids were taken",
            again=f"kbhooks land {shlex.quote(tree.name)}",
        )
    return renamed


def _added(project: Project, tree: Worktree, old: str, new: str) -> set[str]:
    return {
        path for path, letter in changes(tree.top, old, new, *held_folders(project)).items() if letter == "A"
    }
