"""The `start` settings that would give this project a worktree that runs."""

import os
import re
from contextlib import suppress
from itertools import islice
from typing import Any

from kbhooks.core.files import names_in
from kbhooks.git.files import ignored_entries
from kbhooks.project.config import Config
from kbhooks.project.config_schema import KEYS, read_settings
from kbhooks.project.packages import packages_in, setup_command
from kbhooks.project.project import Project

_LOCAL_SETTINGS = re.compile(
    r"\.env(\.[\w.-]+)?|[\w.-]+\.env|\.envrc|\.dev\.vars|\.npmrc|master\.key|local_settings\.py"
    r"|([\w.-]*[._-])?(local|secrets?|override)(\.settings)?\.(ya?ml|toml|json|ini|cfg|conf|properties|py)"
)
_LEFT_OVER = (".bak", ".old", ".orig", ".swp", ".backup")
# Going by the name, since a large folder may also be a build or a run's output, which must not be shared.
_DATA = re.compile(r"(?i)(.*[_-])?(data|datasets?|corpus|corpora|models|weights|checkpoints|assets|media)")
_LARGE_BYTES = 10 * 1024 * 1024
_MANY_FILES = 1000


def proposed_start(project: Project) -> dict[str, Any]:
    """Config keys with their values. Left out is what the config sets, and what the defaults do."""
    if not project.shared:
        return {}
    ignored = ignored_entries(project.root)
    proposed = {
        "start.setup": setup_command(packages_in(project.root, {*ignored})),
        "start.copy": _local_settings(ignored),
        "start.link": _data_folders(project.root, ignored),
    }
    settings = read_settings(list(filter(os.path.exists, project.config_paths)), project.root)
    return {key: value for key, value in proposed.items() if value and KEYS[key][0] not in settings}


def _local_settings(ignored: list[str]) -> list[str]:
    usual = Config({}).start_copy
    more = [
        re.sub(r"[][*?]", r"[\g<0>]", path)
        for path in ignored
        if _LOCAL_SETTINGS.fullmatch(name := os.path.basename(path))
        and name not in usual
        and not name.endswith(_LEFT_OVER)
        # Those of kbhooks and of the agents' clients are looked after elsewhere.
        and not re.match(r"\.(?!streamlit/)[^/]*/", path)
    ]
    return usual + more if more else []


def _data_folders(root: str, ignored: list[str]) -> list[str]:
    """A folder counts with what is ignored in it, as it may also hold a tracked README or `.gitkeep`."""
    contents: dict[str, list[str]] = {}
    for path in ignored:
        parts = path.rstrip("/").split("/")
        depth = next((at for at, part in enumerate(parts, 1) if _DATA.fullmatch(part)), 0)
        if depth and path[0] != "." and "__pycache__" not in parts:
            contents.setdefault("/".join(parts[:depth]), []).append(os.path.join(root, path))
    return [folder for folder, paths in contents.items() if _is_large(paths)]


def _is_large(paths: list[str]) -> bool:
    # A database server's files, which two servers must not share.
    if any({"PG_VERSION", "ibdata1", "WiredTiger"} & {*names_in(path)} for path in paths):
        return False
    walked = (
        os.path.join(folder, name) for path in paths for folder, _, names in os.walk(path) for name in names
    )
    files, size = [*filter(os.path.isfile, paths), *islice(walked, _MANY_FILES)], 0
    for file in files:
        with suppress(OSError):
            size += os.path.getsize(file)
    return size >= _LARGE_BYTES or len(files) >= _MANY_FILES
