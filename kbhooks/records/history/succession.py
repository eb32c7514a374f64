"""Which record an entry of `supersedes` means, whichever stores its reader has and whatever it calls them."""

from __future__ import annotations

import os
from functools import cached_property

from kbhooks.core.files import relative_to
from kbhooks.project.checkouts import Checkouts
from kbhooks.project.config import DEFAULT_STORE
from kbhooks.project.project import Project
from kbhooks.records.ids import A_PLACE_IN
from kbhooks.records.kinds import KINDS
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import Store


class Succession:
    def __init__(self, project: Project) -> None:
        self._project = project

    def means(self, successor: Record, name: str, record: Record) -> bool:
        """A name is looked up in the successor's own store first, then in those that its writer could see."""
        if successor.origin.store == record.origin.store:
            return name in record.names() or name == f"{DEFAULT_STORE}/{_within(record).lower()}"
        prefix, _, rest = name.partition("/")
        is_in_full = rest == _within(record).lower()
        if not (name in record.names() or (is_in_full and prefix in self._store_names(record))):
            return False
        if self._is_in_own_store(successor, name, record):
            return False
        top, writer = self._top(record), self._top(successor)
        if successor.repository:
            subject = Checkouts(self._project).named(successor.repository, successor.origin.home)
            if top and not subject:
                return False
            writer = subject.root if subject else ""
        if not top:
            return True
        if not writer:
            # Any project may have written it. There, `add` marked what it could rewrite.
            return not record.is_editable or "/" in name
        if is_in_full:
            return prefix != DEFAULT_STORE or top == writer
        is_shared = record.origin.home and not record.origin.scope
        return bool(is_shared) or relative_to(writer, top) is not None or bool(relative_to(top, writer))

    @cached_property
    def _stores(self) -> dict[str, Store]:
        return {store.name: store for store in reversed(stores_of(self._project))}

    def _store_names(self, record: Record) -> set[str]:
        store, top = self._stores.get(record.origin.store), self._top(record)
        names = {*store.aliases} if store else set()
        if store and top and (not store.name or store.path == os.path.join(top, DEFAULT_STORE)):
            names |= {DEFAULT_STORE, os.path.basename(top)}
        return {name.lower() for name in names}

    def _top(self, record: Record) -> str:
        """Of the project whose store has it; "" for a store that is no project's."""
        store = self._stores.get(record.origin.store)
        return record.origin.home or ("" if store and store.place else self._project.root)

    def _is_in_own_store(self, successor: Record, name: str, namesake: Record) -> bool:
        store = self._stores.get(successor.origin.store)
        bare = name.strip("[]").removeprefix(A_PLACE_IN).partition("#")[0]
        if not successor.repository:
            bare = bare.removeprefix(DEFAULT_STORE + "/") if not store or not store.place else bare
        folders = {"", *(os.path.dirname(one.name) for one in (successor, namesake))}
        folders |= {kind.folder for kind in KINDS.values()}
        names = {f"{bare}.md"} if "/" in bare else {os.path.join(one, f"{bare}.md") for one in folders}
        tops = {successor.path.removesuffix(successor.name), *([store.folder] if store else [])}
        return any(os.path.isfile(os.path.join(top, one)) for one in names - {successor.name} for top in tops)


def reference_to(project: Project, record: Record, store_name: str, subject: Project) -> str:
    """What a record about `subject`, in the store of this name, must list to supersede this one."""
    origin = record.origin
    if origin.store == store_name:
        return record.id.removeprefix(f"{store_name or DEFAULT_STORE}/")
    if not store_name and not origin.home:
        return record.id
    store = next(one for one in stores_of(project) if one.name == origin.store)
    if store.path == subject.store:
        return f"{DEFAULT_STORE}/{_within(record)}"
    return f"{store.entry.get('name') or store.name or os.path.basename(project.root)}/{_within(record)}"


def _within(record: Record) -> str:
    return os.path.join(os.path.dirname(record.name), record.stem)
