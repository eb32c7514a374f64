"""Bringing the records and sources of a worktree into another tree's store, overwriting nobody's."""

import os

from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, write_atomic
from kbhooks.git.files import on_disk
from kbhooks.git.queries import stored
from kbhooks.git.run import Git
from kbhooks.git.worktree import Worktree
from kbhooks.labels.sources import REGISTER
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.records.stores.store import is_note_or_source
from kbhooks.worktrees.many.held_stores import further_folders, held_folders, name_in_store
from kbhooks.worktrees.merge.clashes import following, free_path, retired_alike
from kbhooks.worktrees.remote.travellers import without_travellers


def _register(project: Project) -> str:
    return f"{project.store_folder}/{REGISTER}/"


def is_rescued(project: Project, path: str) -> bool:
    """Whether a path, relative to a working tree, is that of a record or a source."""
    return is_note_or_source(name_in_store(project, path))


def orphans_of(project: Project, name: str) -> list[str]:
    """The mirrors left by worktrees of this name."""
    last = name.rpartition("/")[2]
    return [mirror for mirror in unlanded.orphans(project) if last in (mirror, mirror.partition("~")[0])]


def rescue(project: Project, mirrors: list[str], tree: Worktree) -> list[str]:
    """Move the mirrors' files into a working tree's store, uncommitted. Returns the paths written."""
    written = []
    for mirror in mirrors:
        folder = unlanded.mirror_folder(project, mirror)
        last = unlanded.last_commit(folder)
        fork = Git(tree.top).ask("merge-base", "HEAD", last) if last else ""
        files = {
            f"{project.store_folder}/{name}": on_disk(folder, name) or b""
            for name in unlanded.mirrored(folder)
        }
        written += _place(project, tree, without_travellers(project, files), last, fork)
        unlanded.discard(project, mirror)
    return [path for path in written if not path.startswith(_register(project))]


def rescue_ignored(project: Project, source: Worktree, tree: Worktree) -> None:
    """Copy the records and sources that Git ignores. No merge brings those."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *held_folders(project))
    _place(project, tree, _records(project, source, Git(source.top).paths(*listing)), "", "")


def rescue_unmirrored(project: Project, source: Worktree, tree: Worktree) -> list[str]:
    """Copy what a worktree changed in the stores that have no mirror. Returns the paths written."""
    if not (folders := further_folders(project)):
        return []
    git, last = Git(source.top), source.head()
    fork = Git(tree.top).ask("merge-base", "HEAD", last)
    paths = git.paths(
        "diff", "-z", "--name-only", "--no-renames", "--diff-filter=d", fork or last, "--", *folders
    )
    paths += git.paths("ls-files", "-z", "--others", "--", *folders)
    written = _place(project, tree, without_travellers(project, _records(project, source, paths)), last, fork)
    return [path for path in written if not name_in_store(project, path).startswith(f"{REGISTER}/")]


def _records(project: Project, source: Worktree, paths: list[str]) -> dict[str, bytes]:
    plain = (path for path in paths if not os.path.islink(os.path.join(source.top, path)))
    return {path: on_disk(source.top, path) or b"" for path in plain if is_rescued(project, path)}


def _place(project: Project, tree: Worktree, files: dict[str, bytes], last: str, fork: str) -> list[str]:
    """Write each file over a version that its worktree knew, at either commit; else beside it."""
    places, renamed = {path: path for path in files}, {}

    def beside(path: str) -> str:
        return free_path(
            path, lambda other: other not in files and on_disk(tree.top, other) in (None, files[path])
        )

    written: dict[str, bytes] = {}
    for path, content in list(files.items()):
        present = on_disk(tree.top, path)
        if present is None or present == content:
            continue
        known = {commit: stored(tree.top, commit, path) for commit in (last, fork) if commit}
        if present in known.values():
            continue
        if path.startswith(_register(project)):
            del places[path]
        elif known.get(fork) is None:
            places[path] = renamed[path] = beside(path)
        else:
            written[path], files[path] = retired_alike(path, [present, content])
            places[path] = beside(path)
    for old, new in renamed.items():
        # An entry of the register is named for its source.
        if (entry := f"{_register(project)}{os.path.basename(old)}.yaml") in files:
            places[entry] = f"{_register(project)}{os.path.basename(new)}.yaml"
    files |= following(files, renamed)
    written |= {place: files[path] for path, place in places.items()}
    return [path for path, content in written.items() if _write(tree, path, content)]


def _write(tree: Worktree, path: str, content: bytes) -> bool:
    """False if it is there already."""
    if on_disk(tree.top, path) == content:
        return False
    file = os.path.join(tree.top, path)
    if relative_to(os.path.realpath(os.path.dirname(file)), tree.top) is None:
        raise KbError(f"{file} lies behind a link that leads out of the repository", "kbhooks doctor")
    write_atomic(file, content)
    return True
