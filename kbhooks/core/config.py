"""The settings, and the compiled copy that spares a hook from importing a YAML parser."""

from __future__ import annotations

import os

from kbhooks import __version__
from kbhooks.core import fastjson
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, stamp, write_atomic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from kbhooks.core.project import Project

_COMPILED = "config.json"


class Config:
    """Every setting with its default. config_schema.KEYS says how each is spelled in the file."""

    def __init__(self, values: dict[str, Any]) -> None:
        # The mode and the write-back are None when unset: their default depends on whose clone this is.
        self.guard_mode: str | None = None
        self.guard_allow: list[str] = []
        self.guard_programs: dict[str, Any] = {}
        self.write_back: str | None = None
        self.rules = "once"
        self.subagents = True
        # Each has "name", and "path" or "url".
        self.stores: list[dict[str, str]] = []
        self.worktrees = ".worktrees"
        self.start_copy: list[str] = []
        self.start_setup = ""
        self.land_mode = "merge"
        self.land_check = ""
        self.land_timeout = 300
        self.lint_ignore: list[str] = []
        self.semantic_model = ""
        # The attributes that the user set themselves, in a local config that no pull can have brought.
        self.set_by_user: list[str] = []
        # The entries of `stores` that stand there.
        self.stores_of_user: list[dict[str, str]] = []
        # What is wrong and so has no effect: the key ("" for a whole file), the message and the hint.
        self.faults: list[list[str]] = []
        # The unknown keys that do no harm.
        self.warnings: list[str] = []
        self.__dict__.update(values)

    def errors(self, under: str = "") -> list[KbError]:
        """The faults that may bear on the keys that begin so."""
        return [
            KbError(message, hint) for key, message, hint in self.faults if not key or key.startswith(under)
        ]

    def require_sound(self) -> None:
        for error in self.errors():
            raise error


def place_of(store: dict[str, str], root: str) -> str:
    """The URL or the resolved folder of an entry of `stores`."""
    return store.get("url") or os.path.realpath(os.path.join(root, os.path.expanduser(store["path"])))


def config_paths(project: Project) -> tuple[str, str]:
    """The committed config, then the one that overrides and adds to it on this machine."""
    return os.path.join(os.path.dirname(project.local), "config.yaml"), os.path.join(
        project.local, "config.yaml"
    )


def load_config(project: Project) -> Config:
    paths = config_paths(project)
    stamps = [stamp(path) for path in paths]
    if not any(stamps):
        return Config({})
    key = [__version__, *vars(Config({})), *stamps]
    try:
        compiled_key, values = fastjson.loads(read_optional(os.path.join(project.local, _COMPILED)))
        if compiled_key == key:
            return Config(values)
    except (ValueError, TypeError):
        pass

    from kbhooks.core.config_schema import read_settings

    values = read_settings([path for path, found in zip(paths, stamps, strict=True) if found], project.root)
    if stamps[1] and _is_private(project, paths[1]):
        own = read_settings([paths[1]], project.root)
        values |= {"set_by_user": list(own), "stores_of_user": own["stores"]}
    try:
        write_atomic(project.local_path(_COMPILED), fastjson.dumps([key, values]), durable=False)
    except OSError:
        pass  # Reading works where nothing is writable.
    return Config(values)


def _is_private(project: Project, local_config: str) -> bool:
    """Whether Git vouches that nothing of the state folder is tracked. A commit can force files into it."""
    from kbhooks.core.git import GitError, git_paths

    if not project.checkout or os.path.realpath(local_config) != local_config:
        return False
    try:
        tracked = git_paths(project.root, "ls-files", "-z", "--", ":(icase).kbhooks", timeout=2)
    except GitError:
        return False
    return not any(name.lower().split("/")[1:2] in ([], ["local"]) for name in tracked)
