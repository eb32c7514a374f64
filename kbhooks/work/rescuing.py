"""Bringing the records of a worktree that is gone back into a store, overwriting nobody's."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import count

from kbhooks.core.checkouts import Checkout
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, write_atomic
from kbhooks.core.git import git_paths
from kbhooks.core.project import STORE_FOLDER, Project
from kbhooks.records import unlanded
from kbhooks.records.stores import is_note_name
from kbhooks.work.revisions import answer, on_disk, stored


def orphans_of(project: Project, name: str) -> list[str]:
    """The mirrors left by worktrees of this name."""
    last = name.rpartition("/")[2]
    return [mirror for mirror in unlanded.orphans(project) if last in (mirror, mirror.partition("~")[0])]


def rescue(project: Project, mirrors: list[str], tree: Checkout) -> list[str]:
    """Move the mirrors' records into a working tree's store, uncommitted. Returns the paths written."""
    written = []
    for mirror in mirrors:
        folder = unlanded.mirror_folder(project, mirror)
        last = unlanded.last_commit(folder)
        known = [last, answer(tree.top, "merge-base", "HEAD", last)] if last else []
        for name in unlanded.mirrored(folder):
            content = on_disk(folder, name) or b""
            if path := _place(
                tree, f"{STORE_FOLDER}/{name}", content, [commit for commit in known if commit]
            ):
                written.append(path)
        unlanded.discard(project, mirror)
    return written


def rescue_ignored(source: Checkout, tree: Checkout) -> None:
    """Copy the records that Git ignores, as it does under `install --scope local`. No merge brings those."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", STORE_FOLDER)
    for path in git_paths(source.top, *listing):
        file = os.path.join(source.top, path)
        if is_note_name(path.partition("/")[2]) and not os.path.islink(file):
            _place(tree, path, on_disk(source.top, path) or b"", [])


def free_path(path: str, is_free: Callable[[str], bool]) -> str:
    """`id-2.md`, `id-3.md`: the first that is free."""
    stem, suffix = os.path.splitext(path)
    return next(filter(is_free, (f"{stem}-{number}{suffix}" for number in count(2))))


def _place(tree: Checkout, path: str, content: bytes, known: list[str]) -> str:
    """Write a record over a version that its worktree knew, else beside it. Empty if it is there already."""
    present = on_disk(tree.top, path)
    if present not in (None, content) and all(stored(tree.top, commit, path) != present for commit in known):
        path = free_path(path, lambda other: on_disk(tree.top, other) in (None, content))
    if on_disk(tree.top, path) == content:
        return ""
    file = os.path.join(tree.top, path)
    if relative_to(os.path.realpath(os.path.dirname(file)), tree.top) is None:
        raise KbError(f"{file} lies behind a link that leads out of the repository", "kbhooks doctor")
    write_atomic(file, content)
    return path
