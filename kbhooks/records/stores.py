"""The folders and files that records are read from, and which of their files are notes."""

from __future__ import annotations

import os

from kbhooks.core.digest import digest
from kbhooks.core.environment import user_data_folder
from kbhooks.core.errors import KbError
from kbhooks.core.files import TEMPORARY_SUFFIX, names_in, relative_to
from kbhooks.project.config import place_of
from kbhooks.project.project import Project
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
_NOT_OF_THE_TOP = ("vendor", "venv")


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
        )

    def path_of(self, name: str) -> str:
        """The file that `name` stands for. Raises KbError if it leads out of bounds."""
        if self.file not in ("", name):
            raise KbError(f"the store {self.name} is a single file", "use a store that is a folder")
        path, is_direct = self.folder, True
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
    stores = [_store_at(project, "", project.store, project.root)]
    for entry in project.config.stores:
        if "url" in entry:
            clone = os.path.realpath(clone_folder(entry["url"]))
            stores.append(Store(entry["name"], _notes_folder(clone), bound=clone, place=entry["url"]))
        else:
            stores.append(_store_at(project, entry["name"], place_of(entry, project.root), project.root))
    return stores


def _store_at(project: Project, name: str, path: str, tree: str) -> Store:
    resolved = os.path.realpath(path) if os.path.islink(path) else path
    if path == tree:
        worktrees = os.path.join(tree, os.path.expanduser(project.config.worktrees))
        others = (*_NOT_OF_THE_TOP, project.store_folder, relative_to(os.path.normpath(worktrees), tree))
        return Store(name, path, left_out=tuple(f"{folder}/" for folder in others if folder))
    if relative_to(resolved, tree) is not None:
        return Store(name, path, bound=tree)
    return Store(name, _notes_folder(path) if name else path, bound=resolved, place=resolved)


def _notes_folder(folder: str) -> str:
    """A store that is a repository of its own may keep its records in a folder, as any other does."""
    inner = os.path.join(folder, "kb")
    is_project = any(os.path.exists(os.path.join(folder, mark)) for mark in (".git", ".kbhooks"))
    return inner if is_project and os.path.isdir(inner) and not os.path.islink(inner) else folder


def _may_read(project: Project, store: Store) -> bool:
    if not store.place:
        return True
    from kbhooks.project.trust import is_allowed

    return is_allowed(project, "store", store.place)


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
        inner = None if store.place else relative_to(store.path, project.root)
        path = os.path.normpath(os.path.join(project.tree, inner or ""))
        if inner is not None and not store.unlanded and os.path.exists(path) and not os.path.islink(path):
            stores.append(Store(store.name, path, bound=project.tree, left_out=store.left_out))
        elif not store.unlanded:
            stores.append(store)
    return stores
