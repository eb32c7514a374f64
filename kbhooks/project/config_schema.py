"""How the config files are spelled, and the errors for when they are not."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from kbhooks import FORMAT
from kbhooks.core import limits, safeyaml
from kbhooks.core.encodings import read_text
from kbhooks.core.environment import user_config_file
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.suggestion import closest
from kbhooks.project.config import place_of, store_name

_OFF = ("off", "false", "no")
_GIT_URL = re.compile(r"[a-z][a-z+]*://|[\w.-]+@[\w.-]+:|.*\.git/?$")


def _choice(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        word = spelling(value) if isinstance(value, str) else ""
        word = "off" if word in _OFF else word
        if word not in choices:
            raise ValueError("must be one of " + ", ".join(choices))
        return word

    return read


def _switch(value: Any) -> bool:
    return _choice("on", "off")("on" if str(value).lower() in ("true", "yes") else value) == "on"


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text")
    return value.strip()


def _texts(value: Any) -> list[str]:
    return [_text(item) for item in (value if isinstance(value, list) else [value]) if item]


def _paths(value: Any) -> list[str]:
    return [path.replace("\\", "/") for path in _texts(value)]


def _folder_inside(value: Any) -> str:
    """Plain enough to stand unquoted in a pathspec, an ignore file and a printed command."""
    folder = _text(value).replace("\\", "/").removeprefix("./").rstrip("/")
    is_plain = re.fullmatch(r"(\.?\w[\w.-]*/)+", folder + "/")
    if not is_plain or {".git", ".kbhooks"} & {*folder.lower().split("/")}:
        raise ValueError("must be a folder inside the repository, such as docs/kb")
    return folder


def _seconds(value: Any) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", _text(value)):
        raise ValueError("must be a whole number of seconds")
    return int(value)


def _mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be a mapping")
    return value


def _store(entry: Any) -> dict[str, str]:
    fields = {spelling(key): item for key, item in entry.items()} if isinstance(entry, dict) else {}
    place = _text(fields.get("url") or fields.get("path") or "" if fields else entry).replace("\\", "/")
    if not place or "\0" in place:
        raise ValueError("needs a folder or a Git URL in each entry")
    parts = re.split("[/:]", place.rstrip("/"))
    # Files of lessons are all named alike, so a file's folder is part of its name.
    file = re.fullmatch(r"(?i)(.+)\.(?:md|markdown|mdc)", "-".join(parts[-2:]))
    name = _text(fields.get("name", "")) or (file[1] if file else parts[-1].removesuffix(".git"))
    is_url = "url" in fields or _GIT_URL.match(place)
    store = {"name": store_name(name), "url" if is_url else "path": place}
    if _choice("auto", "manual", "off")(fields.get("sync") or "manual") == "auto":
        if not is_url:
            raise ValueError("can have `sync: auto` only in an entry with a `url`")
        store["sync"] = "auto"
    return store


def _store_entries(value: Any) -> list[Any]:
    if isinstance(value, dict) and not {"path", "url"} & value.keys():
        return [
            {"name": name, **(place if isinstance(place, dict) else {"path": place})}
            for name, place in value.items()
        ]
    return value if isinstance(value, list) else [value]


def _add_up(stores: list[dict[str, str]], root: str) -> list[dict[str, str]]:
    """Each place once, under a name of its own. No entry replaces another, as its rules would go with it."""
    added: dict[str, dict[str, str]] = {}
    for store in stores:
        name, place = store["name"].partition("~")[0], place_of(store, root)
        taken = sum(other["name"].partition("~")[0] == name for other in added.values())
        named = store | {"name": f"{name}~{taken + 1}" if taken else name}
        added[place] = named | added.get(place, {})
    return list(added.values())


# The key in the file: the attribute of Config, and the reader of its value.
KEYS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "guard.mode": ("guard_mode", _choice("strict", "refuse", "auto", "warn", "off")),
    "guard.allow": ("guard_allow", _paths),
    "guard.programs": ("guard_programs", _mapping),
    "guard.wrappers": ("guard_wrappers", _texts),
    "write-back": ("write_back", _choice("require", "auto", "remind", "off")),
    "rules": ("rules", _choice("once", "every-prompt")),
    "map": ("map", _switch),
    "subagents": ("subagents", _switch),
    "store-folder": ("store_folder", _folder_inside),
    "stores": ("stores", _store),
    "default-store": ("default_store", _text),
    "worktrees": ("worktrees", _text),
    "start.copy": ("start_copy", _paths),
    "start.link": ("start_link", _paths),
    "start.setup": ("start_setup", _text),
    "land.mode": ("land_mode", _choice("merge", "pull-request")),
    "land.check": ("land_check", _text),
    "land.timeout": ("land_timeout", _seconds),
    "lint.ignore": ("lint_ignore", _texts),
    "semantic.model": ("semantic_model", _text),
}


def read_settings(paths: list[str], root: str) -> dict[str, Any]:
    """What the files set, by attribute of Config. A later file overrides key by key, but stores add up.

    What is wrong is left out, and named in `faults`.
    """
    values = _nothing()
    for path in paths:
        name = relative_to(path, root) or path
        values = _over(values, _read_file(path, name, root, bound=root))
    return values | {"stores": _add_up(values["stores"], root)}


def with_users_settings(values: dict[str, Any], root: str) -> dict[str, Any]:
    """A project's settings over those of the user's own file, whose stores come last."""
    if not os.path.exists(path := user_config_file()):
        return values
    own = _read_file(path, path, os.path.expanduser("~"), bound=os.sep)
    for store in own["stores"]:
        if "path" in store and not store["path"].startswith("~"):
            store["path"] = os.path.join("~", store["path"])
    # It would hide the records of every project that goes by the default.
    if own.pop("store_folder", None):
        own["warnings"].append(f"{path}: store-folder is a repository's own, and has no effect here")
    return _over(own, values) | {
        "stores": _add_up([*values["stores"], *own["stores"]], root),
        "stores_of_user": [*values.get("stores_of_user", ()), *own["stores"]],
        "set_by_user": [*values.get("set_by_user", ()), *(own.keys() - values.keys())],
    }


def _nothing() -> dict[str, Any]:
    return {"stores": [], "faults": [], "warnings": []}


def _over(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    return below | above | {key: below[key] + above[key] for key in _nothing()}


def _read_file(path: str, name: str, root: str, bound: str) -> dict[str, Any]:
    """The paths of its stores start from `root`."""
    values, text = _nothing(), ""
    try:
        _read(text := _file_text(path, bound, name), name, values)
    except KbError as error:
        # Or the rules would lapse, and new records would go into another folder.
        for line in re.findall(r"(?im)^store[-_ ]folder *:.*", text)[-1:]:
            with suppress(KbError):
                _read(line, name, values)
        values["faults"].append(["", error.message, error.hint])
    # A store of the same name in another file must not take the records that are meant for this one.
    meant = {place_of(one, root) for one in values["stores"] if one["name"] == values.get("default_store")}
    return values | ({"default_store": meant.pop()} if len(meant) == 1 else {})


def settings_in(text: str) -> dict[str, Any]:
    """As `read_settings`, for one file's text."""
    values = _nothing()
    try:
        _read(text, "", values)
    except KbError as error:
        values["faults"].append(["", error.message, error.hint])
    return values


def is_faulty(text: str) -> bool:
    return bool(settings_in(text)["faults"])


def _hint(name: str) -> str:
    return f"correct {name}, then run: kbhooks doctor"


def _file_text(path: str, root: str, name: str) -> str:
    if relative_to(os.path.realpath(path), root) is None:
        raise KbError(f"{name} is a link to a file outside the repository", "put the file itself there")
    try:
        return read_text(path, limits.CONFIG_BYTES)
    except OSError as error:
        raise KbError(f"{name} cannot be read: {error.strerror}", _hint(name)) from None


def _read(text: str, name: str, values: dict[str, Any]) -> None:
    hint = _hint(name)
    settings = list(_flatten(_document(text, name, hint)))
    # A newer format may have changed any key, so it is refused before the others are read.
    _check_format(dict(settings).get("format", ""), name, hint)
    for key, value in settings:
        try:
            if key == "stores":
                values[key].append(_store(value))
            elif key in KEYS and value != "":
                values[KEYS[key][0]] = KEYS[key][1](value)
            elif key not in ("format", *KEYS):
                close = closest(key, list(KEYS), 60)
                message = f"{name}: unknown key {key}" + (f"; try {close}" if close else "")
                # It may be the check, misspelt, and then a branch would land unchecked.
                if key.startswith("land"):
                    values["faults"].append([key, message, hint])
                else:
                    values["warnings"].append(message)
        except ValueError as error:
            values["faults"].append([key, f"{name}: {key.removesuffix('.mode')} {error}", hint])


def _document(text: str, name: str, hint: str) -> tuple[tuple[str, Any], ...]:
    try:
        document = safeyaml.load(text, as_pairs=True) or ()
    except safeyaml.YamlError as error:
        raise KbError(f"{name}, line {error.line}: {error.problem}", hint) from None
    if not isinstance(document, tuple):
        raise KbError(f"{name} must hold `key: value` lines", hint)
    return document


def is_section(key: str) -> bool:
    return any(known.startswith(key + ".") for known in KEYS)


def _flatten(document: tuple[tuple[str, Any], ...]) -> Iterator[tuple[str, Any]]:
    """Dotted keys, whether the file nests them or not. `guard: warn` is short for `guard.mode: warn`.

    Each store comes by itself, so that a wrong entry costs no other. A section may stand twice.
    """
    for spelled, value in document:
        key = spelling(spelled)
        if is_section(key) and isinstance(value, dict):
            yield from ((f"{key}.{spelling(inner)}", item) for inner, item in value.items())
        elif key == "stores":
            yield from ((key, entry) for entry in _store_entries(value) if entry != "")
        elif f"{key}.mode" in KEYS:
            yield f"{key}.mode", value
        elif value != "" or not is_section(key):
            yield key, value


def _check_format(value: Any, name: str, hint: str) -> None:
    if not re.fullmatch(r"[0-9]{0,6}(\.0)?", str(value).strip()):
        raise KbError(f"{name}: format must be a whole number", hint)
    if float(value or FORMAT) > FORMAT:
        raise KbError(
            f"{name} has format {value}; this kbhooks reads up to format {FORMAT}", "upgrade kbhooks"
        )


def spelling(word: str) -> str:
    return word.strip().lower().replace("_", "-").replace(" ", "-")
