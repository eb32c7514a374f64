"""One store, and which of its files are notes."""

from __future__ import annotations

import os
import re
from functools import cached_property

from kbhooks.core.errors import KbError
from kbhooks.core.files import TEMPORARY_SUFFIX, relative_to
from kbhooks.project.config import DEFAULT_STORE, NOTE_SUFFIXES, RULE_SUFFIX
from kbhooks.project.project import Project
from kbhooks.records.kinds import RAW_FOLDER, THREADS_FOLDER, VERDICTS_FOLDER
from kbhooks.records.parts import Origin

# Up to this many notes, every call looks at every file.
SMALL_STORE = 2500

# By their endings. The Finder leaves a .DS_Store in each folder that it shows.
NEVER_SOURCES = (TEMPORARY_SUFFIX, "/", "/.DS_Store")
_SKIPPED_FOLDERS = {RAW_FOLDER, "templates", "node_modules"}
# Indexes, templates and files that an agent has already.
_SKIPPED_STEMS = {
    *("readme", "index", "memory", "log", "schema", "purpose", "template", "_template"),
    *("agent", "agents", "agents.override", "claude", "claude.local", "gemini"),
    *("changelog", "changes", "license", "licence", "copying"),
}
# What a store that is the whole repository passes over, besides the worktrees and the own store.
NOT_OF_THE_TOP = ("vendor", "venv")
_VERDICT_NAME = rf"(?:^|/){VERDICTS_FOLDER}/(?:[0-9a-f]{{10}}){{1,2}}-[0-9a-f]{{6}}[^/]*$"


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
                what = "that is not a record" if disguised else "outside the repository"
                raise KbError(f"{path} is a link to a file {what}", "put the file itself there")
        return path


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


def is_verdict_name(name: str) -> bool:
    """A verdict is mirrored, committed and merged as a note is, and is no record."""
    return VERDICTS_FOLDER in name and bool(re.search(_VERDICT_NAME, name))


def is_note_or_source(name: str) -> bool:
    """Whether a file with this path within a store must outlive the worktree that it was written in."""
    is_source = name.startswith(RAW_FOLDER + "/") and not name.endswith(NEVER_SOURCES)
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
        # Cursor's rules have a suffix of their own, so none of them is an index or a template.
        and (stem not in _SKIPPED_STEMS or file.endswith(RULE_SUFFIX))
        and not file.startswith((".", "adr-template"))
        and not stem.endswith(".excalidraw")
    )


def _is_vault(folder: str) -> bool:
    """An Obsidian vault, or a wiki beside its sources."""
    parent, name = os.path.split(folder)
    if name == "wiki" and os.path.isdir(os.path.join(parent, RAW_FOLDER)):
        return True
    return os.path.isdir(os.path.join(folder, ".obsidian"))
