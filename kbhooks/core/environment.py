"""What the environment says of how to run, and of where the user's own files are."""

from __future__ import annotations

import os
import re

_VARIABLE = r"\$\{(\w+):-([^}]*)\}"
NO = ("0", "false", "no", "off")


def hooks_are_off() -> bool:
    return os.environ.get("KBHOOKS", "").strip().lower() in NO


def is_probe() -> bool:
    """`doctor` is firing this hook, so it should leave no trace of use."""
    return bool(os.environ.get("KBHOOKS_PROBE"))


def user_config_folder() -> str:
    return _user_folder("XDG_CONFIG_HOME", ".config")


def user_config_file() -> str:
    return os.path.join(user_config_folder(), "config.yaml")


def user_data_folder() -> str:
    return _user_folder("XDG_DATA_HOME", os.path.join(".local", "share"))


def _user_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(
        base if os.path.isabs(base) else os.path.join(os.path.expanduser("~"), default), "kbhooks"
    )


def expand_place(place: str) -> str:
    """The place with its variable and `~` filled in."""
    if variable := re.match(_VARIABLE, place):
        folder = os.path.expanduser(os.environ.get(variable[1]) or variable[2])
        return os.path.abspath(folder) + place[variable.end() :]
    return os.path.expanduser(place)
