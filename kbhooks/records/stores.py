"""The folders and files that records are read from, and which of their files are notes."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kbhooks.core.digest import digest
from kbhooks.core.environment import user_data_folder
from kbhooks.core.errors import KbError
from kbhooks.core.files import TEMPORARY_SUFFIX, names_in, read_optional, relative_to, stamp
from kbhooks.core.text import some_of
from kbhooks.git.worktree import worktree_at, worktree_of
from kbhooks.project.config import DEFAULT_STORE, Config, place_of, store_name
from kbhooks.project.family import (
    PACKAGES,
    inner_projects,
    is_root,
    known_packages,
    outer_projects,
    shared_folder,
)
from kbhooks.project.project import CONFIG_FILE, Project
from kbhooks.records.kinds import RAW_FOLDER, THREADS_FOLDER
from kbhooks.records.parts import Origin

UNLANDED_FOLDER = "unlanded"
# In the state folder: what `inner_survey` last gave.
SURVEY = "inner-stores.json"
_SURVEYED = ("name", "path", "bound", "place", "left_out", "is_vault", "mirrors")
# Up to this many notes, every call looks at every file.
SMALL_STORE = 2500

# Cursor's rules have a suffix of their own, so none of them is an index or a template.
_RULE_SUFFIX = ".mdc"
NOTE_SUFFIXES = (".md", ".markdown", _RULE_SUFFIX)
_SKIPPED_FOLDERS = {RAW_FOLDER, "templates", "node_modules"}
# Indexes, templates and files that an agent has already.
_SKIPPED_STEMS = {
    *("readme", "index", "memory", "log", "schema", "purpose", "template", "_template"),
    *("agent", "agents", "agents.override", "claude", "claude.local", "gemini"),
    *("changelog", "changes", "license", "licence", "copying"),
}
# What a store that is the whole repository passes over, besides the worktrees and the own store.
NOT_OF_THE_TOP = ("vendor", "venv")


class Store:
    def __init__(
        self,
        name: str,
        path: str,
        unlanded: str = "",
        *,
        bound: str = "",
        place: str = "",
        left_out: tuple[str, ...] = (),
    ) -> None:
        self.name = name
        # A folder, or one note.
        self.path = path
        is_file = path.lower().endswith(NOTE_SUFFIXES) and not (unlanded or os.path.isdir(path))
        # What the notes' names start from; and the name of the only note, if the store is a file.
        self.folder, self.file = os.path.split(path) if is_file else (path, "")
        # Folders within it that are not its own, each ending in a slash.
        self.left_out = left_out
        # The worktree whose changed records this is a copy of.
        self.unlanded = unlanded
        # No link in the store may lead out of this folder.
        self.bound = bound or self.folder
        # For a store outside the repository, what the user must allow: its URL or resolved path.
        self.place = place
        self.is_vault = bool(name) and _is_vault(path)
        # The top of the repository, root or package that holds it, if that is not the reader's own.
        self.home = ""
        # The folder of the shared checkout within which its rules and anchors apply; "" for everywhere.
        self.scope = ""
        # Its entry of `stores`, and the project whose config has that, and whose consent counts.
        self.entry: dict[str, str] = {}
        self.lister: Project | None = None
        # The folder of its mirrors, if its repository may have worktrees.
        self.mirrors = ""
        # What else it may be called. Other stores may share these.
        self.aliases: set[str] = set()

    @property
    def is_kb(self) -> bool:
        """Whether it is some project's kb/, whose layout is fixed."""
        parent, name = os.path.split(self.folder)
        marks = (os.path.join(parent, mark) for mark in (".git", ".kbhooks"))
        is_held = name == DEFAULT_STORE and any(map(os.path.exists, marks))
        return not self.name or "" in self.aliases or is_held

    @cached_property
    def raw(self) -> str:
        """The folder that `raw/` stands for in a name. A wiki may have it under another, or beside itself."""
        if self.is_kb or self.file or "url" in self.entry:
            return os.path.join(self.folder, RAW_FOLDER)
        from kbhooks.records.wiki.raw import raw_folder

        return raw_folder(self.folder, self.bound, bool(self.place))

    def holds(self, name: str) -> bool:
        """Whether a file with this path below `folder` may be one of its notes."""
        return self.file in ("", name) and not name.startswith(self.left_out) and is_note_name(name)

    def enters(self, name: str) -> bool:
        """Whether a folder with this path below `folder` may hold any of its notes."""
        return not (self.file or f"{name}/".startswith(self.left_out) or is_skipped_folder(name))

    def origin(self, name: str, revision: str = "") -> Origin:
        return Origin(
            self.folder + os.sep + name.replace("/", os.sep),
            self.name,
            self.unlanded,
            revision,
            self.is_vault,
            self.home,
            self.scope,
        )

    def path_of(self, name: str) -> str:
        """The file that `name` stands for. Raises KbError if it leads out of bounds."""
        if self.file not in ("", name):
            raise KbError(f"the store {self.name} is a single file", "use a store that is a folder")
        path, is_direct = self.folder, True
        if name.startswith(RAW_FOLDER + "/"):
            path, folder = os.path.split(self.raw)
            name = folder + name.removeprefix(RAW_FOLDER)
        for part in name.split("/"):
            path += os.sep + part
            is_direct = is_direct and part != ".." and not os.path.islink(path)
        if not is_direct:
            target = os.path.realpath(path)
            # Within the repository too there are files that must not reach a model, such as .env.
            disguised = name.lower().endswith(NOTE_SUFFIXES) and not target.lower().endswith(NOTE_SUFFIXES)
            if disguised or relative_to(target, os.path.realpath(self.bound)) is None:
                what = "that is not a note" if disguised else "outside the repository"
                raise KbError(f"{path} is a link to a file {what}", "put the file itself there")
        return path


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
    store = _store_at(project, "", project.own_store, project.tree)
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


def mirrors_folder(project: Project) -> str:
    """In Git's folder, out of the reach of `git clean`; or in the state folder, until they can move there."""
    spare = os.path.join(project.local, UNLANDED_FOLDER)
    if not project.worktree or (os.path.isdir(spare) and os.path.realpath(spare) == spare):
        return spare
    return os.path.join(project.worktree.own_folder, UNLANDED_FOLDER)


def clone_folder(url: str) -> str:
    return os.path.join(user_data_folder(), "stores", digest(url))


def note_names(store: Store) -> list[str]:
    """The path within the store of each file that may be a note, sorted. Linked folders are not entered."""
    names, folders = [], [""]
    while folders:
        prefix = folders.pop()
        try:
            entries = list(os.scandir(os.path.join(store.folder, prefix)))
        except OSError:
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                if store.holds(prefix + entry.name):
                    names.append(prefix + entry.name)
            elif store.enters(prefix + entry.name):
                folders.append(f"{prefix}{entry.name}/")
    return sorted(names)


def is_note_name(name: str) -> bool:
    """Whether a file with this path within a store may be a note."""
    folder, _, file = name.rpartition("/")
    return _is_note_file(file) and not (folder and is_skipped_folder(folder))


def is_note_or_source(name: str) -> bool:
    """Whether a file with this path within a store must outlive the worktree that it was written in."""
    is_source = name.startswith(RAW_FOLDER + "/") and not name.endswith((TEMPORARY_SUFFIX, "/"))
    return is_source or is_note_name(name)


def is_skipped_folder(name: str) -> bool:
    """Whether a folder with this path within a store holds no notes."""
    parts = name.lower().split("/")
    return parts[0] == THREADS_FOLDER or "/." in "/" + name or not _SKIPPED_FOLDERS.isdisjoint(parts)


def _is_note_file(file: str) -> bool:
    file = file.lower()
    stem = file.rpartition(".")[0]
    return (
        file.endswith(NOTE_SUFFIXES)
        and (stem not in _SKIPPED_STEMS or file.endswith(_RULE_SUFFIX))
        and not file.startswith((".", "adr-template"))
        and not stem.endswith(".excalidraw")
    )


def inner_survey(outer: Project) -> dict[str, Any]:
    """The `tops` and the `stores` of the projects below it, which hold while the stamps in `signs` do."""
    packages = known_packages(outer)
    if not (packages or is_root(outer)):
        return {"signs": {}, "tops": [], "stores": []}

    def look() -> dict[str, Any]:
        signs: dict[str, str] = {}
        inners = inner_projects(outer, signs)
        stores = [
            [inner.root, shared_folder(inner), *(getattr(one, field) for field in _SURVEYED)]
            for inner in inners
            for one in _held_by(inner, signs)
        ]
        return {"signs": signs, "tops": [one.root for one in inners], "stores": stores}

    return outer.cached(SURVEY, [outer.root, *packages], look)


def _settings_of_stores(project: Project) -> Config:
    """Enough of its config to find its stores. Most say nothing of those, and need no parser."""
    texts = {path: text for path in project.config_paths if (text := read_optional(path))}
    if not any(re.search(r"(?im)^[^#\n]*store|\0", text) for text in texts.values()):
        return Config({})
    from kbhooks.project.config_schema import read_settings

    return Config(read_settings(list(texts), project.root))


def _held_by(project: Project, signs: dict[str, str]) -> list[Store]:
    """Its own store, and those that it lists within itself. `signs` gets what vouches for them."""
    config, local = project.config_paths
    # One that is not there yet is left to the next session's start.
    rare = filter(os.path.exists, (local, os.path.join(project.local, PACKAGES)))
    signs |= {path: stamp(path) for path in (config, *rare)}
    project.config = _settings_of_stores(project)
    signs[project.store] = stamp(project.store)
    if not project.is_own():
        return []
    own = _store_at(project, "", project.store, project.root)
    if project.worktree:
        registry, mirrors = os.path.join(project.worktree.common_dir, "worktrees"), mirrors_folder(project)
        signs[registry] = stamp(registry)
        own.mirrors = mirrors if signs[registry] or names_in(mirrors) else ""
    listed = [_listed(project, entry) for entry in project.config.stores if "path" in entry]
    stores = [own, *(store for store in listed if not store.place)]
    # A pull may put a link in a store's place.
    signs |= {store.path: stamp(store.path) for store in stores[1:]}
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
    own = _store_at(lister, "", lister.store, lister.root)
    if lister is not reader:
        _lend(own, lister.root)
        own.lister = lister
    own.mirrors = mirrors_folder(lister) if lister is reader or lister.worktree else ""
    stores = [own, *(_listed(lister, entry) for entry in ([] if lister.lender else lister.config.stores))]
    default = lister.config.default_store
    is_listed = any(default in store.aliases for store in stores[1:])
    plain = [store for store in stores[1:] if not (store.place or store.home)]
    for held in _inner_stores(lister) if lister is reader or plain or (default and not is_listed) else ():
        for store in plain:
            _part(store, held)
        if lister is reader or (held.name == default and not is_listed):
            stores.append(held)
    for store in stores:
        store.home = store.home or ("" if store.place else lister.root)
        store.home = "" if store.home == reader.root else store.home
        # A knowledge base is about the other repositories.
        is_default = default in store.aliases if store.entry else store.name == default and not is_listed
        if is_default or not store.scope:
            store.scope = scope
    return stores


def _inner_stores(outer: Project) -> Iterator[Store]:
    for top, scope, name, path, bound, place, left_out, is_vault, mirrors in inner_survey(outer)["stores"]:
        store = Store("", path, bound=bound, place=place, left_out=tuple(left_out))
        store.name, store.is_vault, store.mirrors, store.scope = name, is_vault, mirrors, scope
        _lend(store, top)
        # The consent to a link that leads out of it is its own.
        store.lister = Project(top, worktree_at(top)) if place else None
        yield store


def _lend(store: Store, top: str) -> None:
    """Make it another project's store, under that project's name."""
    name, store.name = store.name, store_name(f"{os.path.basename(top)}-{store.name}")
    store.home = top
    store.aliases = {store.name, name, store.path}


def _part(store: Store, inner: Store) -> None:
    """What an inner project holds stays its own, although a store of the outer one covers it."""
    if store.path == inner.path:
        store.home, store.scope = inner.home, inner.scope
    elif name := relative_to(inner.path, store.path):
        store.left_out += (name if inner.file else f"{name}/",)


def _listed(project: Project, entry: dict[str, str]) -> Store:
    name, place = entry["name"].partition("~")[0], place_of(entry, project.root)
    if "url" in entry:
        clone = os.path.realpath(clone_folder(place))
        store = Store(name, _notes_folder(clone), bound=clone, place=place)
    else:
        store = _store_at(project, name, place, project.local if project.is_personal else project.root)
        holder = worktree_of(place)
        if holder and holder.top != project.root and relative_to(project.root, holder.top) is None:
            is_inner = not store.place
            store.home = holder.top if is_inner or Project(holder.top, holder).is_own() else ""
            # A repository that is listed whole is a knowledge base.
            store.scope = holder.top if is_inner and place != holder.top else ""
    store.entry, store.lister = entry, project
    store.aliases = {name, entry["name"], place, entry.get("path", place).rstrip("/")}
    return store


def _name_apart(stores: list[Store]) -> None:
    """Stores of one name get that of the folder above too, and a number if that is not enough."""
    names = Counter([DEFAULT_STORE, *(store.name for store in stores)])
    taken = set[str]()
    for store in stores:
        if names[store.name] > 1:
            parts = re.split("[/:]", (store.place or store.path).rstrip("/"))
            is_projects = store.name == DEFAULT_STORE and store.home
            above = store_name(parts[-2] if len(parts) > 1 else "")
            store.name = store_name(os.path.basename(store.home)) if is_projects else f"{above}-{store.name}"
        wanted, number = store.name, 1
        while store.name in taken:
            number += 1
            store.name = f"{wanted}~{number}"
        taken.add(store.name)


def _store_at(project: Project, name: str, path: str, tree: str) -> Store:
    resolved = os.path.realpath(path)
    if path == tree:
        worktrees = os.path.join(tree, os.path.expanduser(project.config.worktrees))
        others = (*NOT_OF_THE_TOP, project.store_folder, relative_to(os.path.normpath(worktrees), tree))
        return Store(name, path, left_out=tuple(f"{folder}/" for folder in others if folder))
    if relative_to(resolved, tree) is not None:
        return Store(name, _notes_folder(path) if name else path, bound=tree)
    return Store(name, _notes_folder(path) if name else path, bound=resolved, place=resolved)


def _notes_folder(folder: str) -> str:
    """A store that is a project of its own keeps its records in a folder, as any other does."""
    if not any(os.path.exists(os.path.join(folder, mark)) for mark in (".git", ".kbhooks")):
        return folder
    settings = read_optional(os.path.join(folder, CONFIG_FILE))
    inner = os.path.join(folder, DEFAULT_STORE)
    if re.search(r"(?im)^[\"']?store.folder", settings):
        from kbhooks.project.config_schema import settings_in

        inner = os.path.join(folder, settings_in(settings).get("store_folder", DEFAULT_STORE))
    return inner if os.path.isdir(inner) and os.path.realpath(inner) == inner else folder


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


def _is_vault(folder: str) -> bool:
    """An Obsidian vault, or a wiki beside its sources."""
    parent, name = os.path.split(folder)
    if name == "wiki" and os.path.isdir(os.path.join(parent, RAW_FOLDER)):
        return True
    return os.path.isdir(os.path.join(folder, ".obsidian"))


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
