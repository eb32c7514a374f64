"""Projects within projects: a root of many repositories, and the packages of a monorepo.

A root is a plain folder with `.kbhooks/`. A package is such a folder within a working tree.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from kbhooks.core.files import folders_up, names_in, relative_to, stamp
from kbhooks.core.system import user_number
from kbhooks.git.worktree import Worktree, worktree_at, worktree_of
from kbhooks.project.config import place_of
from kbhooks.project.project import SETTINGS_FOLDER, Project, find_project

# How far below a root its repositories are looked for, and in how many plain folders.
_DEPTH = 3
_MOST_FOLDERS = 200
_NO_REPOSITORIES = ("node_modules", "vendor", "venv")


def outer_projects(project: Project) -> list[Project]:
    """Those that it lies in, nearest first. A repository within another repository stands alone."""
    above = project.lender or (None if project.is_personal else _outer(project))
    return [above, *outer_projects(above)] if above else []


def repository_of(path: str, worktree: Worktree | None = None) -> Project | None:
    """The repository that holds this resolved path, if kbhooks has a say there.

    One that is not set up itself goes by the package that the path lies in, or else by its root.
    """
    if not (worktree := worktree or worktree_of(path)):
        return None
    own = Project(worktree.top, worktree)
    if own.is_own():
        return own
    in_shared = os.path.normpath(os.path.join(own.root, relative_to(path, own.tree) or ""))
    packages = (one for one in folders_up(in_shared) if relative_to(one, own.root))
    lender = next(_installed(packages), None) or _root_above(own.root)
    return Project(worktree.top, worktree, lender) if lender else None


def inner_repositories(root: Project) -> list[Project]:
    """The shared checkout of each repository under a root, by path."""
    tops = _inner_tops(root, {}) if is_root(root) else []
    return [found for top in tops if (found := repository_of(top))]


def inner_stores(root: Project) -> list[list[str]]:
    """The top, the name and the path of each store that a repository under this root holds within itself."""
    if not is_root(root):
        return []

    def look() -> dict[str, object]:
        signs: dict[str, str] = {}
        stores = []
        for top in _inner_tops(root, signs):
            inner = Project(top, worktree_at(top))
            signs |= {path: stamp(path) for path in (top, inner.config_paths[0])}
            if inner.is_own():
                listed = [(one["name"], place_of(one, top)) for one in inner.without_trace().config.stores]
                stores.append([top, "", inner.store])
                stores += [[top, name, place] for name, place in listed if relative_to(place, top)]
        return {"signs": signs, "stores": stores}

    return list(root.cached("repositories.json", [root.root], look)["stores"])


def is_root(project: Project) -> bool:
    return not (project.worktree or project.is_personal)


def _inner_tops(root: Project, signs: dict[str, str]) -> list[str]:
    """`signs` gets the stamp of each folder that was looked through."""
    tops, folders = [], [(root.root, 1)]
    for count, (folder, depth) in enumerate(folders):
        if count == _MOST_FOLDERS:
            break
        signs[folder] = stamp(folder)
        for name in names_in(folder):
            path = os.path.join(folder, name)
            if name[0] == "." or name in _NO_REPOSITORIES or os.path.islink(path) or not os.path.isdir(path):
                continue
            if worktree := worktree_at(path):
                tops += [] if worktree.is_linked else [path]
            elif depth < _DEPTH and path != root.store:
                folders.append((path, depth + 1))
    return sorted(tops)


def _outer(project: Project) -> Project | None:
    if project.worktree:
        return _root_above(project.root)
    parent = os.path.dirname(project.root)
    found = find_project(parent) if parent != project.root else None
    return found if found and _is_users(found.root) else None


def _root_above(top: str) -> Project | None:
    return next(_installed(iter(folders_up(top)[1:])), None)


def _installed(folders: Iterator[str]) -> Iterator[Project]:
    for folder in folders:
        if os.path.isdir(os.path.join(folder, SETTINGS_FOLDER)):
            if worktree_at(folder) or not _is_users(folder):
                return
            yield Project(folder, None)


def _is_users(folder: str) -> bool:
    """Anybody can put settings into a folder such as /tmp, above the user's own repositories."""
    settings = os.path.join(folder, SETTINGS_FOLDER)
    return os.stat(settings if os.path.isdir(settings) else folder).st_uid == user_number()
