"""The files that `land --uncommitted` wrote into the shared checkout. They are no session's own writes."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import lru_cache

from kbhooks.core.files import read_json, stamp, write_atomic
from kbhooks.git.worktree import worktree_at
from kbhooks.project.project import SETTINGS_FOLDER, Project

_FILE = "landed.json"
_BYTES = 1 << 28


def note_landed(project: Project, names: list[str]) -> None:
    root = project.root
    names = [*names, *(name for name in _stamps(root) if is_as_landed(root, name))]
    with suppress(OSError):
        stamps = {name: stamp(os.path.join(root, name)) for name in names}
        write_atomic(
            _file(root) if project.lender else project.local_path(_FILE), json.dumps(stamps), durable=False
        )


def is_as_landed(root: str, name: str) -> bool:
    return _stamps(root).get(name) == stamp(os.path.join(root, name))


def _stamps(root: str) -> dict[str, str]:
    file = _file(root)
    return _read(file, stamp(file))


def _file(root: str) -> str:
    """A repository that goes by a root or a package has no state folder within itself."""
    settings = os.path.join(root, SETTINGS_FOLDER)
    worktree = None if os.path.isdir(settings) else worktree_at(root)
    return os.path.join(worktree.own_folder if worktree else os.path.join(settings, "local"), _FILE)


@lru_cache(1)
def _read(file: str, version: str) -> dict[str, str]:
    return read_json(file, _BYTES) if version else {}
