"""Where a repository's store, config and state are, seen from any of its folders or worktrees."""

from __future__ import annotations

import os

from kbhooks.core.checkouts import Checkout, checkout_at, folders_up, head_branch
from kbhooks.core.config import Config, config_paths, load_config
from kbhooks.core.environment import clone_is_agents_own
from kbhooks.core.errors import KbError
from kbhooks.core.files import private_folder, relative_to, write_atomic

STORE_FOLDER = "kb"
SETTINGS_FOLDER = ".kbhooks"
CONFIG_FILE = f"{SETTINGS_FOLDER}/config.yaml"
# In a checkout's `own_folder`: what is kept of each removed worktree.
REMOVED_FOLDER = "removed"


class Project:
    """A repository, or a plain folder, as one reader sees it. All paths are resolved."""

    def __init__(self, tree: str, checkout: Checkout | None) -> None:
        self.checkout = checkout
        # The working tree in which the reader stands.
        self.tree = tree
        # The main working tree; None outside Git and in a bare repository.
        self.shared = checkout.main_tree() if checkout else None
        # Holds the config, the state and the base's store.
        self.root = self.shared or (_stand_in_root(checkout) if checkout else tree)
        self.store = os.path.join(self.root, STORE_FOLDER)
        self.own_store = os.path.join(tree, STORE_FOLDER)
        self.local = os.path.join(self.root, SETTINGS_FOLDER, "local")
        self._config: Config | None = None

    @property
    def config(self) -> Config:
        """Never raises: what is wrong has its default, and is named in `faults`."""
        if self._config is None:
            self._config = load_config(self)
        return self._config

    @property
    def guard_mode(self) -> str:
        """strict, refuse, warn or off, as it applies here and now."""
        if not (self.checkout and self.shared):
            return "off"
        return self.config.guard_mode or ("off" if clone_is_agents_own() else "refuse")

    @property
    def write_back_mode(self) -> str:
        return self.config.write_back or ("remind" if clone_is_agents_own() else "require")

    def place_of(self, path: str) -> tuple[str, str] | None:
        """The tree of this project that holds a resolved path, and the path within it."""
        if self.checkout is None:
            inside = relative_to(path, self.root)
            return None if inside is None else (self.root, inside)
        for folder in folders_up(path):
            owner = self.checkout if folder == self.tree else checkout_at(folder)
            if owner and owner.common_dir == self.checkout.common_dir:
                return folder, relative_to(path, folder) or ""
        return None

    def has_store(self) -> bool:
        return os.path.isdir(self.store) or os.path.isdir(self.own_store)

    def is_set_up(self) -> bool:
        """Whether kbhooks is meant to work here. The state folder alone outlasts a change of branch."""
        return self.has_store() or os.path.exists(config_paths(self)[0])

    def local_path(self, *names: str) -> str:
        """A path in the state folder, ready to be written. Raises OSError where nothing is writable."""
        path = os.path.join(self.local, *names)
        # A pull can bring links, and state must not be written through one to somewhere else.
        for folder in folders_up(path):
            if folder == self.root:
                break
            if os.path.islink(folder):
                raise OSError(f"{folder} is a link; delete it")
        marker = os.path.join(self.local, ".gitignore")
        private_folder(self.local)
        if not os.path.exists(marker):
            # Written in place: a temporary file left by a kill would not be ignored yet.
            with open(marker, "ab") as file:
                file.write(b"*\n")
        elif not os.path.getsize(marker):
            write_atomic(marker, "*\n", durable=False)
        if len(names) > 1 and not os.path.isdir(os.path.dirname(path)):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    def display(self, path: str) -> str:
        """The path as it is shown: relative to the reader's tree if it lies there."""
        return relative_to(path, self.tree) or path


def find_project(start: str) -> Project | None:
    """The nearest project at or above `start`. A nested repository with no store belongs to the outer one."""
    for folder in folders_up(os.path.realpath(start)):
        if checkout := checkout_at(folder):
            project = Project(folder, checkout)
            if project.has_store() or os.path.isdir(os.path.join(project.root, SETTINGS_FOLDER)):
                return project
        elif os.path.isdir(os.path.join(folder, SETTINGS_FOLDER)):
            return Project(folder, None)
    return None


def reconnect_worktrees(start: str) -> None:
    """After a project's folder was renamed. `start` may lie in a worktree that was cut off."""
    for folder in folders_up(os.path.realpath(start)):
        if os.path.isdir(os.path.join(folder, SETTINGS_FOLDER)) and (checkout := checkout_at(folder)):
            try:
                checkout.reconnect_trees()
            except OSError:
                continue  # In a sandbox. The next session's start does this outside it.
            checkout.note_main_tree()


def require_project(start: str) -> Project:
    reconnect_worktrees(start)
    project = find_project(start)
    if project is None:
        raise KbError(f"there is no store in {start} or above it", "kbhooks install")
    return project


def project_to_set_up(start: str) -> Project:
    """Where a new store would go: the nearest repository or installed folder, else `start` itself."""
    start = os.path.realpath(start)
    for folder in folders_up(start):
        checkout = checkout_at(folder)
        if checkout or os.path.isdir(os.path.join(folder, SETTINGS_FOLDER)):
            return Project(folder, checkout)
    return Project(start, None)


def _stand_in_root(checkout: Checkout) -> str:
    """In a bare repository, the worktree of the default branch keeps the state for all."""
    default = head_branch(checkout.common_dir)
    # The likeliest first: in the reftable format, each look at a branch takes a process.
    trees = sorted(checkout.linked_trees(), key=lambda tree: os.path.basename(tree.top) != default)
    return next((tree.top for tree in trees if tree.branch() == default), checkout.top)
