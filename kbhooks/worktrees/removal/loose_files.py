"""What a worktree holds that no commit does, and how much of it can be kept when the worktree goes."""

import filecmp
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from kbhooks.core import limits
from kbhooks.core.files import relative_to
from kbhooks.git.queries import hidden_edits, unusual_entries
from kbhooks.git.run import Git
from kbhooks.project.project import Project
from kbhooks.worktrees.removal.rescue import is_rescued

# Where Git ignores them, these hold dependencies or what a build makes.
_REBUILT_FOLDERS = {
    *("node_modules", "bower_components", ".pnpm-store", "vendor", "Pods", ".venv", "venv", ".tox", ".nox"),
    *("build", "_build", ".build", "dist", "target", "obj", "DerivedData", "coverage", "htmlcov"),
    *("__pycache__", ".cache", ".parcel-cache", ".gradle", ".terraform", ".dart_tool", ".turbo"),
    *(".next", ".nuxt", ".svelte-kit", ".angular"),
}
# A folder with one of these says so itself, whatever its name.
_REBUILT_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt")


@dataclass
class LooseFiles:
    """Paths are relative to the worktree's top."""

    kept: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)
    # What Git shows as changed, among it the files that were deleted.
    changed: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    # The worktree's own changed files as Git names them, and the flag that hides each from `git status`.
    uncommitted: list[str] = field(default_factory=list)
    hidden: dict[str, str] = field(default_factory=dict)


def loose_files(project: Project, top: str) -> LooseFiles:
    """Uncommitted work has the first claim on the room, and then the smallest ignored files."""
    found = LooseFiles()
    ignored: list[str] = []
    _survey(top, "", found, ignored)
    room = limits.KEPT_BYTES
    for paths in (found.changed, ignored):
        sizes = {path: os.lstat(os.path.join(top, path)).st_size for path in paths if is_file(top, path)}
        for path in sorted(sizes, key=sizes.__getitem__):
            is_readable = os.path.islink(file := os.path.join(top, path)) or os.access(file, os.R_OK)
            if is_readable and sizes[path] <= room and len(found.kept) < limits.KEPT_FILES:
                found.kept.append(path)
                room -= sizes[path]
            elif not (is_readable and _is_elsewhere(project, top, path)):
                found.too_large.append(path)
    return found


def is_file(top: str, path: str) -> bool:
    """Or a link."""
    file = os.path.join(top, path)
    return os.path.islink(file) or os.path.isfile(file)


def _survey(top: str, prefix: str, found: LooseFiles, ignored: list[str]) -> None:
    folder = os.path.join(top, prefix)
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignored=matching")
    unusual = unusual_entries(folder)
    hidden = hidden_edits(folder, unusual)
    entries = [*Git(folder).paths(*status), *(f" M {path}" for path in hidden)]
    if not prefix:
        found.uncommitted, found.hidden = [entry[3:] for entry in entries if entry[:2] != "!!"], hidden
    for entry in entries:
        is_ignored, path = entry.startswith("!!"), prefix + entry[3:]
        files = _files_in(top, path.rstrip("/"), is_ignored) if path.endswith("/") else [path]
        (ignored if is_ignored else found.changed).extend(files)
    for _, mode, _, path in unusual:
        if mode == "160000" and os.path.exists(os.path.join(top, marker := f"{prefix}{path}/.git")):
            found.submodules.append(prefix + path)
            found.changed += [marker] if is_file(top, marker) else _files_in(top, marker, False)
            _survey(top, f"{prefix}{path}/", found, ignored)


def _files_in(top: str, folder: str, is_ignored: bool) -> Iterator[str]:
    for parent, folders, names in os.walk(os.path.join(top, folder)):
        inside = relative_to(parent, top) or ""
        is_rebuilt = not _REBUILT_FOLDERS.isdisjoint(inside.split("/")) or any(
            mark in names or mark in folders for mark in _REBUILT_MARKS
        )
        if is_ignored and is_rebuilt:
            folders.clear()
        else:
            links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
            yield from (f"{inside}/{name}" for name in (*names, *links))


def _is_elsewhere(project: Project, top: str, path: str) -> bool:
    """Whether the shared checkout gets this file, or has the same, as it has those of `start.copy`."""
    files = [os.path.join(folder, path) for folder in (top, project.root)]
    if is_rescued(project, path) and os.lstat(files[0]).st_size <= limits.SOURCE_BYTES:
        return True
    return all(map(os.path.isfile, files)) and filecmp.cmp(files[0], files[1], shallow=False)
