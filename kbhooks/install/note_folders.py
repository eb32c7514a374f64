"""Finding the notes that a repository has already, for `install` to offer as stores."""

import os

from kbhooks.core.files import names_in
from kbhooks.project.project import STORE_FOLDER
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.records.stores import Store, note_names

# What other tools call their folders.
_NAMES = ("solutions", "adr", "adrs", "decisions", "knowledge-db", "kyb-data", "basic-memory", "notes")
# What marks a folder of any name: an Obsidian vault, and Claude Code's auto-memory.
_MARKS = {".obsidian", "MEMORY.md"}
_ENTERED_DOT_FOLDERS = {".claude"}
_NOT_ENTERED = {"node_modules", "vendor", "venv", "build", "dist", "target", "fixtures", "tests", "worktrees"}
_DEPTH = 3
_MOST_FOLDERS = 5000


def note_folders(root: str) -> list[str]:
    """The folders below `root` that hold notes in a known layout, as sorted relative paths."""
    found: list[str] = []
    waiting = [""]
    for prefix in waiting:
        for name in names_in(os.path.join(root, prefix)):
            folder = os.path.join(root, prefix, name)
            if prefix + name == STORE_FOLDER or not _may_enter(folder, name):
                continue
            if _looks_like_store(folder, name) and note_names(Store(name, folder)):
                found.append(prefix + name)
            elif prefix.count("/") < _DEPTH and len(waiting) < _MOST_FOLDERS:
                waiting.append(f"{prefix}{name}/")
    return sorted(found)


def _may_enter(folder: str, name: str) -> bool:
    is_hidden = name.startswith(".") and name not in _ENTERED_DOT_FOLDERS
    return not is_hidden and name not in _NOT_ENTERED and os.path.isdir(folder) and not os.path.islink(folder)


def _looks_like_store(folder: str, name: str) -> bool:
    if name == "wiki":
        return os.path.isdir(os.path.join(os.path.dirname(folder), RAW_FOLDER))
    return name.lower() in _NAMES or not _MARKS.isdisjoint(names_in(folder))
