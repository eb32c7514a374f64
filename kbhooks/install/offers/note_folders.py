"""Finding the notes that people have already, for `install` to offer as stores."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.environment import expand_place
from kbhooks.core.files import names_in, relative_to
from kbhooks.install.edits.base import Unreadable
from kbhooks.install.edits.jsonc import JsonText
from kbhooks.install.offers.repositories import is_knowledge_base
from kbhooks.project.config import DEFAULT_STORE
from kbhooks.project.config_schema import read_settings
from kbhooks.project.family import inner_repositories
from kbhooks.project.project import CONFIG_FILE, Project
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.records.parse import record_or_none
from kbhooks.records.stores.store import Store, note_names

# How the paths of other tools' folders end, as `_spelling` gives them. A bare `lessons` is often a course.
_FOLDERS = re.compile(
    r"/(solutions|adrs?|decisions|knowledge-db|kyb-data|basic-memory|notes|\.?memory-bank|\.?learnings"
    r"|lessons-learn(ed|t)|(docs|tasks|\.[^/]+)/lessons|\.serena/memories|\.cursor/rules)$"
)
_FILES = re.compile(r"([^.]+-)?(lessons(-learn(ed|t))?|learnings|gotchas|pitfalls)\.(md|markdown)")
_VAULT = ".obsidian"
# What marks a folder of any name: a vault, and a copy of Claude Code's auto-memory.
_MARKS = {_VAULT, "MEMORY.md"}
# With or without a dot in front.
_NOT_ENTERED = {
    *("node_modules", "vendor", "venv", "tox", "cache", "build", "dist", "target", "fixtures", "tests"),
    *("git", "kbhooks", "worktrees", "obsidian", "trash", "skills", "commands", "templates"),
}
_DEPTH = 3
_MOST_FOLDERS = 5000
_TOP = "."


def offers(project: Project) -> list[str]:
    """Each place as a config would list it."""
    found = [*note_folders(project.root, project.store_folder), *_in_repositories(project)]
    return list(dict.fromkeys([*found, *_auto_memory(project.root)]))


def _in_repositories(root: Project) -> Iterator[str]:
    """Those under a root. One with a config of its own has made its choice."""
    for one in inner_repositories(root):
        if not os.path.exists(os.path.join(one.root, CONFIG_FILE)):
            is_whole = one.lender and is_knowledge_base(one.root)
            for path in [_TOP] if is_whole else note_folders(one.root, DEFAULT_STORE):
                yield os.path.normpath(os.path.join(root.display(one.root), path))


def note_folders(root: str, own: str) -> list[str]:
    """The folders and files in `root` that hold notes in a known layout, as sorted relative paths."""
    top = Store(_TOP, root, left_out=(f"{own}/",))
    is_vault = top.is_vault and has_notes(top)
    found, waiting = [_TOP] if is_vault else [], [""]
    for prefix in waiting:
        for name in names_in(os.path.join(root, prefix)):
            inner, path = prefix + name, os.path.join(root, prefix, name)
            is_folder = os.path.isdir(path)
            is_taken = is_vault and (top.enters(inner) if is_folder else top.holds(inner))
            if is_taken or inner == own or name.lstrip(".") in _NOT_ENTERED or os.path.islink(path):
                continue
            is_known = _is_known_folder(path, inner) if is_folder else _FILES.fullmatch(_spelling(name))
            if is_known and has_notes(Store(name, path)):
                found.append(inner)
            elif is_folder and prefix.count("/") < _DEPTH and len(waiting) < _MOST_FOLDERS:
                # Another checkout's notes are its own.
                waiting += [] if os.path.lexists(os.path.join(path, ".git")) else [f"{inner}/"]
    return sorted(found)


def has_notes(store: Store) -> bool:
    return any(record_or_none(store, name) for name in note_names(store))


def listed_in(project: Project, config: str) -> list[str]:
    """The paths under `stores:` in one of the config files."""
    stores = read_settings([config] if os.path.exists(config) else [], project.root)["stores"]
    return [store["path"] for store in stores if "path" in store]


def is_outside(offer: str) -> bool:
    return offer.startswith("~/") or os.path.isabs(offer)


def described(offer: str) -> str:
    if is_outside(offer):
        return f"Claude Code's auto-memory ({offer})"
    return f"this repository's Obsidian vault ({_TOP})" if offer == _TOP else offer


def _is_known_folder(folder: str, inner: str) -> bool:
    if os.path.basename(folder) == "wiki":
        return os.path.isdir(os.path.join(os.path.dirname(folder), RAW_FOLDER))
    return bool(_FOLDERS.search(_spelling(f"/{inner}"))) or not _MARKS.isdisjoint(names_in(folder))


def _spelling(name: str) -> str:
    return name.lower().replace("_", "-").replace(" ", "-")


def _auto_memory(root: str) -> list[str]:
    """Claude Code's folder for this repository. Only its names are looked at before the user consents."""
    own = expand_place("${CLAUDE_CONFIG_DIR:-~/.claude}")
    folder = os.path.join(own, "projects", _project_key(root), "memory")
    # Not the team's settings, since a pull must not choose what is offered from outside.
    for settings in (os.path.join(own, "settings.json"), os.path.join(root, ".claude/settings.local.json")):
        with suppress(Unreadable, LookupError, TypeError, ValueError):
            moved = os.path.expanduser(JsonText(text_or_nothing(settings), "\n").value["autoMemoryDirectory"])
            folder = os.path.normpath(moved) if os.path.isabs(moved) and "\0" not in moved else folder
    if not note_names(Store("memory", folder)):
        return []
    in_home = relative_to(folder, os.path.expanduser("~"))
    return [relative_to(folder, root) or (f"~/{in_home}" if in_home else folder)]


def _project_key(root: str) -> str:
    """As Claude Code spells a path, in which JavaScript counts a character beyond U+FFFF as two."""
    return re.sub(r"[^a-zA-Z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", root)
