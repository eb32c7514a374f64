"""All the stores of one reader, each under a name of its own, and the one to write to."""

from __future__ import annotations

import os
import re
from collections import Counter

from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, relative_to
from kbhooks.core.text import some_of
from kbhooks.project.config import DEFAULT_STORE, place_of, store_name
from kbhooks.project.family import (
    outer_projects,
    shared_folder,
)
from kbhooks.project.project import Project
from kbhooks.records.stores.places import (
    inner_stores,
    lend,
    listed_store,
    mirrors_folder,
    store_at,
)
from kbhooks.records.stores.store import (
    NOT_OF_THE_TOP,
    Store,
)


def stores_of(project: Project) -> list[Store]:
    """The base's kb/, each configured store that may be read, then the worktrees' unlanded records."""
    stores = _declared(project)
    mirrors = [mirror for store in stores if store.mirrors for mirror in _mirrors(store)]
    return [store for store in stores if _may_read(project, store)] + mirrors


def waiting_stores(project: Project) -> list[Store]:
    """The stores outside the repository that the user has not allowed on this machine."""
    return [store for store in _declared(project) if not _may_read(project, store)]


def own_store(project: Project) -> Store:
    """kb/ in the tree where the caller stands, which is where a new record goes."""
    store = store_at(project, "", project.own_store, project.local if project.is_personal else project.tree)
    if not _may_read(project, store):
        raise KbError(f"{project.own_store} is a link to a folder outside the repository", "kbhooks doctor")
    return store


def store_to_write(project: Project, name: str = "") -> Store:
    """The store that `--store` names. Without a name, that of `default-store`, or else the caller's own."""
    stores = [store for store in _declared(project) if store.name]
    name = name or project.config.default_store
    if not name and project.is_personal:
        project.config.require_sound()
        name = next((store.name for store in stores if not store.file), stores[0].name)
    named = [store for store in stores if store.name == name]
    named = named or [store for store in stores if name.rstrip("/") in store.aliases]
    is_own = name == f"./{project.store_folder}" or (
        name in (DEFAULT_STORE, project.store_folder) and not named
    )
    if not name or (is_own and not project.is_personal):
        return own_store(project)
    names = some_of([store.name for store in named or stores])
    if not named:
        hint = f"use one of {names}" if stores else "list it under `stores:` in .kbhooks/config.yaml"
        raise KbError(f"there is no store {name}", hint)
    store = named[0]
    if len(named) > 1:
        raise KbError(f"the store {name} could be {names}", f"run this again with --store {store.name}")
    if not _may_read(project, store):
        raise KbError(f"the store {store.name} has not been allowed on this machine", "kbhooks allow")
    if store.file:
        raise KbError(f"the store {store.name} is a single file", "name a folder's store with --store")
    if not os.path.isdir(store.bound):
        raise KbError(f"the store {store.name} is not on this machine yet", "kbhooks sync")
    return store


def stores_in_tree(project: Project) -> list[Store]:
    """The stores as the reader's own working tree has them, without other worktrees' records."""
    stores = []
    for store in stores_of(project):
        # A package is in each working tree.
        package = project.worktree and relative_to(store.home, project.root)
        is_apart = store.place or (store.home and not package)
        inner = None if is_apart else relative_to(store.path, project.root)
        path = os.path.normpath(os.path.join(project.tree, inner or ""))
        if inner is not None and not store.unlanded and os.path.exists(path) and not os.path.islink(path):
            stores.append(copy := Store(store.name, path, bound=project.tree, left_out=store.left_out))
            copy.home, copy.scope = os.path.join(project.tree, package) if package else "", store.scope
        elif not store.unlanded:
            stores.append(store)
    return stores


def _declared(project: Project) -> list[Store]:
    """Its own, those of its config, those of the projects under it, and those of the projects above."""
    listers = [project, *outer_projects(project)]
    stores: dict[str, Store] = {}
    for lister in listers:
        for store in _stores_in(lister, project, "" if lister is listers[-1] else shared_folder(lister)):
            if (known := stores.setdefault(store.path, store)) is not store:
                known.aliases |= store.aliases
                known.scope = min(known.scope, store.scope, key=len)
                known.mirrors = known.mirrors or store.mirrors
    _name_apart([store for store in stores.values() if store.name])
    return list(stores.values())


def _stores_in(lister: Project, reader: Project, scope: str) -> list[Store]:
    """Those that this project gives the reader. `scope` is for all that are not an inner project's."""
    own = store_at(lister, "", lister.store, lister.local if lister.is_personal else lister.root)
    if lister is not reader:
        lend(own, lister.root)
        own.lister = lister
    own.mirrors = mirrors_folder(lister) if lister is reader or lister.worktree else ""
    stores = [
        own,
        *(listed_store(lister, entry) for entry in ([] if lister.lender else lister.config.stores)),
    ]
    default = lister.config.default_store
    is_listed = any(default in store.aliases for store in stores[1:])
    plain = [store for store in stores[1:] if not (store.place or store.home)]
    for held in inner_stores(lister) if lister is reader or plain or (default and not is_listed) else ():
        for store in plain:
            _part(store, held)
        if lister is reader or (held.name == default and not is_listed):
            stores.append(held)
    stores += filter(None, map(_rest_of, stores[1:]))
    for store in stores:
        store.home = store.home or ("" if store.place else lister.root)
        store.home = "" if store.home == reader.root else store.home
        # A knowledge base is about the other repositories.
        is_default = default in store.aliases if store.entry else store.name == default and not is_listed
        if is_default or not store.scope:
            store.scope = scope
    return stores


def _rest_of(store: Store) -> Store | None:
    """An inner project that is listed whole gives its other notes too, besides those of its own store."""
    whole = place_of(store.entry, store.lister.root) if store.entry and store.lister else ""
    if store.place or not (whole and (own := relative_to(store.path, whole))):
        return None
    left_out = tuple(f"{folder}/" for folder in (own, *NOT_OF_THE_TOP))
    rest = Store(f"{store.name}-notes", whole, bound=store.bound, left_out=left_out)
    rest.home, rest.scope = store.home, store.scope
    return rest


def _part(store: Store, inner: Store) -> None:
    """What an inner project holds stays its own, although a store of the outer one covers it."""
    if store.path == inner.path:
        store.home, store.scope = inner.home, inner.scope
    elif name := relative_to(inner.path, store.path):
        store.left_out += (name if inner.file else f"{name}/",)


def _name_apart(stores: list[Store]) -> None:
    """Stores of one name get that of the folder above too, and a number if that is not enough."""
    names = Counter([DEFAULT_STORE, *(store.name for store in stores)])
    taken = set[str]()
    for store in stores:
        if names[store.name] > 1:
            parts = re.split("[/:]", (store.place or store.path).rstrip("/"))
            is_projects = store.name == DEFAULT_STORE and store.home
            is_inner = store.home and relative_to(store.path, store.home)
            above = store_name(os.path.basename(store.home) if is_inner else "".join(parts[-2:-1]))
            store.name = store_name(os.path.basename(store.home)) if is_projects else f"{above}-{store.name}"
        wanted, number = store.name, 1
        while store.name in taken:
            number += 1
            store.name = f"{wanted}~{number}"
        taken.add(store.name)


def _may_read(project: Project, store: Store) -> bool:
    if not store.place:
        return True
    from kbhooks.project.trust import is_allowed

    return is_allowed(store.lister or project, "store", store.place)


def _mirrors(store: Store) -> list[Store]:
    names = names_in(parent := store.mirrors)
    if not names or os.path.realpath(parent) != parent:
        return []
    mirrors = []
    for name in names:
        if name[0] != "." and os.path.isdir(at := os.path.join(parent, name)) and not os.path.islink(at):
            mirrors.append(mirror := Store("", at, name))
            mirror.name, mirror.home, mirror.scope = store.name, store.home, store.scope
    return mirrors
