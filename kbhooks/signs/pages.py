"""Which of the files that a call writes are notes, in whatever store."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, stamp
from kbhooks.project.project import Project, find_project
from kbhooks.recall.index.stamps import note_touch
from kbhooks.records.stores.joined import own_store, stores_in_tree
from kbhooks.records.stores.store import Store
from kbhooks.session.state import Session


class Page(NamedTuple):
    # As seen from the working tree that holds the note, where there is one.
    project: Project
    store: Store
    name: str


def note_pages(project: Project, session: Session, paths: list[str]) -> None:
    """The session is about to write these files by hand."""
    for path in pages_among(project, paths):
        session.write_back.wrote_record(path)
        session.write_back.by_hand.setdefault(path, stamp(path))
        note_touch(project, path)


def pages_among(project: Project, paths: list[str]) -> dict[str, Page]:
    """Those that are notes of a store which this project reads."""
    return {path: page for path, page in stored_among(project, paths).items() if page.store.holds(page.name)}


def stored_among(project: Project, paths: list[str]) -> dict[str, Page]:
    """With a store's index and sources too, unless the store is a whole project, which has other Markdown."""
    pages, stores = {}, {project.tree: (project, _stores(project))}
    homes = {project.root, *(store.home for store in stores[project.tree][1])}
    for path in paths:
        # A worktree has its own copy of the stores, and a repository under a root has its own worktrees.
        there = find_project(os.path.dirname(path))
        there = there if there and there.root in homes else project
        if there.tree not in stores:
            stores[there.tree] = there, _stores(there)
        found = (
            Page(reader, store, name)
            for reader, held in (stores[there.tree], stores[project.tree])
            for store in held
            if (name := relative_to(path, os.path.realpath(store.folder)))
            and (store.holds(name) or not (store.file or store.left_out))
        )
        if page := max(found, key=lambda one: one.store.holds(one.name), default=None):
            pages[path] = page
    return pages


def _stores(project: Project) -> list[Store]:
    with suppress(KbError):
        return [own_store(project), *stores_in_tree(project)]
    return stores_in_tree(project)
