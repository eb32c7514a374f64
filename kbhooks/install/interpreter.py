"""The file by which the launcher finds Python and the package on this machine."""

import os
import sys

from kbhooks.core.files import folders_up, remove, write_atomic
from kbhooks.project.project import Project

NAME = "interpreter"
# The launcher notes there what it last logged, so as to log it once.
FAILURE = "launcher-failed"

_CACHES = (".cache", "Caches")
_VERSIONED = ("/Cellar/kbhooks/", "/nix/store/")


def content() -> bytes:
    """Python, unresolved so that a virtual environment stays one, and the entry file. A line each."""
    boot = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "hooks", "boot.py")
    return os.fsencode(f"{sys.executable}\n{boot}\n".replace(os.sep, "/"))


def record(project: Project) -> None:
    """Let the launcher start this Python directly from now on. It does nothing where it cannot write."""
    try:
        write_atomic(project.local_path(NAME), content(), durable=False)
    except OSError:
        return
    remove(os.path.join(project.local, FAILURE))


def why_short_lived(python: str) -> str:
    """Why this interpreter may soon be gone; empty if it should last."""
    # uv tags every virtual environment as a cache, so only the folders above that one count.
    for folder in folders_up(os.path.dirname(python))[2:]:
        if os.path.basename(folder) in _CACHES or os.path.exists(os.path.join(folder, "CACHEDIR.TAG")):
            return f"it is in the cache {folder}, and the hooks stop when that is cleaned"
    if any(part in python for part in _VERSIONED):
        return "it is in a folder that the next upgrade replaces"
    return ""
