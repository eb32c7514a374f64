"""The checkouts that a reader can look into, and how a record names one of them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property, partial

from kbhooks.core.digest import checksum
from kbhooks.core.files import relative_to, stamp
from kbhooks.git.worktree import Worktree, worktree_at, worktree_of
from kbhooks.project.family import inner_repositories, outer_projects, repository_of
from kbhooks.project.project import SETTINGS_FOLDER, Project


class Checkouts:
    def __init__(self, reader: Project) -> None:
        self._reader = reader
        self._at: dict[tuple[str, str], Project] = {}
        self._named: dict[str, Project | None] = {}

    @cached_property
    def standing(self) -> Project:
        """Where the reader works: under a root or with only the user's own stores, that is the repository."""
        reader, tree = self._reader, self._own_tree
        return self._of(tree) if tree and relative_to(tree.top, reader.tree) is not None else reader

    def at(self, top: str, worktree_key: str = "") -> Project:
        """The project with this top: in the worktree of this key, or else in the reader's own tree of it."""
        if (top, worktree_key) not in self._at:
            main = worktree_of(top)
            tree = main and self._tree(main, worktree_key)
            if main and tree and main.top != top:
                top_there = os.path.join(tree.top, os.path.relpath(top, main.top))
                self._at[top, worktree_key] = self._plain(top_there if os.path.isdir(top_there) else top)
            else:
                self._at[top, worktree_key] = self._of(tree) if tree else self._plain(top)
        return self._at[top, worktree_key]

    def holding(self, path: str) -> Project | None:
        """The working tree that holds a resolved path."""
        return self._of(tree) if (tree := worktree_of(path)) else None

    def named(self, noted: dict[str, str], home: str, worktree_key: str = "") -> Project | None:
        """The one that `note_of` gave this for; None if the reader is neither in it nor under its root."""
        if (key := f"{noted}{home}{worktree_key}") not in self._named:
            found = (top for top in self._tops(noted.get("name", ""), home) if self._fits(top, noted))
            top = next(found, "")
            project = self.at(top, worktree_key) if top else None
            if project and noted.get("folder"):
                folder = os.path.realpath(os.path.join(project.tree, noted["folder"]))
                is_there = relative_to(folder, project.tree) and os.path.isdir(folder)
                project = self._plain(folder) if is_there else None
            self._named[key] = project
        return self._named[key]

    @cached_property
    def _own_tree(self) -> Worktree | None:
        return self._reader.worktree or worktree_of(self._reader.start)

    def _tree(self, main: Worktree, key: str) -> Worktree:
        own = self._own_tree if self._own_tree and self._own_tree.common_dir == main.common_dir else main
        return next((tree for tree in (main.linked_trees() if key else ()) if tree.key == key), own)

    def _of(self, tree: Worktree) -> Project:
        """One that is not set up keeps its state with the reader, so that nothing appears in it."""
        if self._reader.worktree and tree.top == self._reader.tree:
            return self._reader
        return repository_of(tree.top, tree) or Project(tree.top, tree, self._reader)

    def _plain(self, folder: str) -> Project:
        if folder == self._reader.tree:
            return self._reader
        is_own = os.path.isdir(os.path.join(folder, SETTINGS_FOLDER))
        return Project(folder, None, None if is_own else self._reader)

    def _tops(self, name: str, home: str) -> Iterator[str]:
        """The likeliest first."""
        yield from filter(None, [self._own_tree and self._own_tree.top, self._reader.tree, home])
        for project in (self._reader, *outer_projects(self._reader)):
            inner = (one.root for one in inner_repositories(project))
            yield from (project.root, *sorted(inner, key=lambda top: os.path.basename(top) != name))

    def _fits(self, top: str, noted: dict[str, str]) -> bool:
        from kbhooks.git.identity import Identity

        tree = worktree_at(top)
        identity = Identity((tree and tree.main_tree()) or top, tree)

        def first_commits(folder: str) -> list[str]:
            key = [folder, *(stamp(os.path.join(folder, name)) for name in ("config", "shallow"))]
            kept = self._reader.cached(
                os.path.join("first-commits", checksum(folder)),
                [*key, str(bool(tree and tree.has_commits()))],
                lambda: {"commits": identity.first_commits()},
            )
            return list(kept.get("commits", ()))

        return identity.fits(noted, partial(first_commits, tree.common_dir if tree else top))


def note_of(project: Project) -> dict[str, str]:
    """How a record that is kept elsewhere names this project."""
    from kbhooks.git.identity import Identity

    tree = project.worktree or worktree_of(project.tree)
    if tree is None:
        return Identity(project.tree, None).note()
    within = {"folder": relative_to(project.tree, tree.top), "worktree": tree.key}
    noted = Identity(tree.main_tree() or tree.top, tree).note()
    return noted | {key: value for key, value in within.items() if value}
