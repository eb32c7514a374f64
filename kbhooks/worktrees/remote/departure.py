"""Committing copies of the shared checkout's records on a worktree's branch."""

import os

from kbhooks.core.errors import KbError
from kbhooks.core.files import write_atomic
from kbhooks.git.fast_forward import restore
from kbhooks.git.files import copy_file, on_disk
from kbhooks.git.queries import resolve, stored
from kbhooks.git.queue import Tell
from kbhooks.git.run import uncommitted
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees.commit import commit_files, describe, is_store_file
from kbhooks.worktrees.many.held_stores import held_folders
from kbhooks.worktrees.merge.checks import errors_in
from kbhooks.worktrees.merge.is_merged import merged_in
from kbhooks.worktrees.merge.versions import Clash, Content, combined, put
from kbhooks.worktrees.remote.travellers import note_travellers, staying, under_way

_SYNC_FIRST = "the base has changed it; first: kbhooks sync"


def shared_records(project: Project) -> dict[str, Content]:
    """The uncommitted changes in the shared checkout's store."""
    dirty = uncommitted(project.root, *(f":(literal){folder}" for folder in held_folders(project)))
    return {path: on_disk(project.root, path) for path in dirty if is_store_file(project, path)}


def take_along(
    project: Project, tree: Worktree, files: dict[str, Content], message: str, again: str, tell: Tell
) -> list[str]:
    """Commit those of these files that no other branch has, and that are sound here. Returns the paths."""
    files = staying(project, files)
    busy = uncommitted(tree.top)
    versions, reasons = _versions(project, tree, files, busy)
    copies = {
        path: data for path, data in versions.items() if path in busy or data != on_disk(tree.top, path)
    }
    try:
        for path, content in copies.items():
            if content is not None:
                # For its mode, and since it may be a link.
                copy_file(project.root, tree.top, path)
            put(tree.top, path, content)
        # One that stays behind may break the links of another.
        while faults := _faults(project, tree, copies):
            restore(tree, list(faults))
            reasons |= faults
            copies = {path: content for path, content in copies.items() if path not in faults}
        subject = describe(project, list(copies), not all(is_store_file(project, path) for path in copies))
        paths = commit_files(tree, list(copies), message or subject, again=again)[1]
    except (KbError, OSError):
        _keep_mending(project, tree, copies)
        restore(tree, list(copies))
        raise
    taken = {path: content for path, content in files.items() if path not in reasons}
    note_travellers(project, tree.name, resolve(tree.top, "HEAD"), taken)
    for path, reason in reasons.items():
        tell(f"{path} waits in the shared checkout: {reason}")
    return paths


def _versions(
    project: Project, tree: Worktree, files: dict[str, Content], busy: dict[str, str]
) -> tuple[dict[str, Content], dict[str, str]]:
    """Each file as the branch should have it, or else why it cannot."""
    known = under_way(project)
    versions, reasons = {}, {}
    for path, content in files.items():
        one = known.get(path)
        if one and merged_in(tree, one.commit):
            reasons[path] = _SYNC_FIRST
        elif one and one.branch != tree.name:
            reasons[path] = f"{one.branch} has an earlier version, and takes this one with its next push"
        # The same content is what a run that was killed left there.
        elif path in busy and on_disk(tree.top, path) != content:
            reasons[path] = f"{tree.name} has uncommitted changes to it"
        else:
            last = stored(project.root, one.commit if one else "HEAD", path)
            try:
                versions[path] = combined(on_disk(tree.top, path), last, content)
            except Clash:
                reasons[path] = f"{tree.name} has another version; if the base has that too: kbhooks sync"
    return versions, reasons


def _faults(project: Project, tree: Worktree, copies: dict[str, Content]) -> dict[str, str]:
    present = (path for path, content in copies.items() if content is not None)
    findings = errors_in(project.seen_from(tree), [path for path in present if is_store_file(project, path)])
    return {one.path: f"on {tree.name}, {one.rule}: {one.message}" for one in findings if one.path in copies}


def _keep_mending(project: Project, tree: Worktree, copies: dict[str, Content]) -> None:
    """A hook of pre-commit's mends a file and refuses, counting on the next try to have the mended one."""
    for path, copied in copies.items():
        mended = on_disk(tree.top, path)
        is_mended = mended != copied and mended != stored(tree.top, "HEAD", path)
        if mended and is_mended and on_disk(project.root, path) == copied:
            write_atomic(os.path.join(project.root, path), mended)
