"""The folders and files that records are read from, and which of their files are notes."""

from __future__ import annotations

import os
import re
from functools import cached_property

from kbhooks.core.digest import digest
from kbhooks.core.environment import user_data_folder
from kbhooks.core.errors import KbError
from kbhooks.core.files import TEMPORARY_SUFFIX, names_in, read_optional, relative_to
from kbhooks.core.text import some_of
from kbhooks.git.worktree import worktree_of
from kbhooks.project.config import DEFAULT_STORE, place_of, store_name
from kbhooks.project.family import inner_stores, outer_projects
from kbhooks.project.project import CONFIG_FILE, Project
from kbhooks.records.kinds import RAW_FOLDER, THREADS_FOLDER
from kbhooks.records.parts import Origin

UNLANDED_FOLDER = "unlanded"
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
        # The folder within which its rules and anchors apply; "" for everywhere.
        self.scope = ""
        # Its entry of `stores`, and the project whose config has that, and whose consent counts.
        self.entry: dict[str, str] = {}
        self.lister: Project | None = None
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
    return [store for store in _declared(project) if _may_read(project, store)] + _mirrors(project)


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


def _declared(project: Project) -> list[Store]:
    """Its own, those of its config, those of the repositories under it, and those of the projects above."""
    stores = {project.store: _store_at(project, "", project.store, project.root)}
    outers = outer_projects(project)
    for lister in (project, *outers):
        for store in _stores_in(lister, project):
            known = stores.setdefault(store.path, store)
            known.aliases |= store.aliases
    _name_apart([store for store in stores.values() if store.name])
    return list(stores.values())


def _stores_in(lister: Project, reader: Project) -> list[Store]:
    stores = [] if lister.lender else [_listed(lister, entry) for entry in lister.config.stores]
    if lister is reader:
        stores += [_held(top, name, path) for top, name, path in inner_stores(lister)]
    else:
        stores.insert(0, _held(lister.root, "", lister.store))
        stores[0].scope = ""
    for store in stores:
        store.home = store.home or ("" if store.place else lister.root)
        store.home = "" if store.home == reader.root else store.home
        # A knowledge base is about the other repositories.
        if lister.config.default_store in store.aliases - {""}:
            store.scope = ""
    return stores


def _held(top: str, name: str, path: str) -> Store:
    """A store of another project, under that project's name."""
    store = Store(store_name("-".join([os.path.basename(top), name])), path, bound=top)
    store.home = store.scope = top
    store.aliases = {store.name, name, path}
    return store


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
    names = [DEFAULT_STORE, *(store.name for store in stores)]
    taken = set[str]()
    for store in stores:
        if names.count(store.name) > 1:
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
    resolved = os.path.realpath(path) if os.path.islink(path) else path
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


def _mirrors(project: Project) -> list[Store]:
    parent = mirrors_folder(project)
    names = names_in(parent)
    if not names or os.path.realpath(parent) != parent:
        return []
    folders = {name: os.path.join(parent, name) for name in names if not name.startswith(".")}
    return [
        Store("", at, name) for name, at in folders.items() if os.path.isdir(at) and not os.path.islink(at)
    ]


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
        inner = None if store.place or store.home else relative_to(store.path, project.root)
        path = os.path.normpath(os.path.join(project.tree, inner or ""))
        if inner is not None and not store.unlanded and os.path.exists(path) and not os.path.islink(path):
            stores.append(Store(store.name, path, bound=project.tree, left_out=store.left_out))
        elif not store.unlanded:
            stores.append(store)
    return stores
