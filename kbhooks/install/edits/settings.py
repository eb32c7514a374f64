"""Merging our hooks and keys into a runtime's settings file, and taking them out again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kbhooks.install.edits.base import Text, Unreadable
from kbhooks.install.edits.jsonc import JsonText, Path
from kbhooks.install.hook_command import hook_call

if TYPE_CHECKING:
    from kbhooks.install.edits.toml import TomlText
    from kbhooks.install.edits.yaml import YamlText

    Document = JsonText | TomlText | YamlText

OWN_KEY = "kbhooks"


@dataclass(frozen=True)
class Settings:
    """`wanted` is our part of the file. installers.py says how it merges."""

    wanted: dict[str, Any]
    is_toml: bool = False
    is_yaml: bool = False

    @property
    def is_marked(self) -> bool:
        """Whether our part can be told from the same setting made by the user."""
        return OWN_KEY in str(self.wanted)

    def add(self, content: bytes | None) -> bytes:
        file = Text(content)
        document = self.parse(file)
        kept = list(_merge(document, (), self.wanted))
        if any(hooks_in(self.wanted)):
            _delete_hooks(document, kept, {})
        return file.encode(document.text)

    def is_in(self, content: bytes) -> bool:
        file = Text(content)
        if not self.is_marked:
            return self.add(content) == content
        if OWN_KEY not in file.text:
            return False
        found = self.parse(file).value
        return (any(hooks_in(self.wanted)) and any(hooks_in(found))) or _has_own_key(self.wanted, found)

    def remove(self, content: bytes, original: bytes | None = None) -> bytes | None:
        file = Text(content)
        document = self.parse(file)
        before = self.parse(Text(original)).value
        _delete_keys(document, (), self.wanted, before)
        if any(hooks_in(self.wanted)):
            _delete_hooks(document, [], before)
        only_defaults = all(self.wanted.get(key, self) == value for key, value in document.value.items())
        is_empty = only_defaults and not document.has_comment(()) and original is None
        return None if is_empty else file.encode(document.text)

    def parse(self, file: Text) -> Document:
        if self.is_toml:
            from kbhooks.install.edits.toml import TomlText

            return TomlText(file.text, file.newline)
        if self.is_yaml:
            from kbhooks.install.edits.yaml import YamlText

            return YamlText(file.text, file.newline)
        document = JsonText(file.text, file.newline)
        if not isinstance(document.value, dict):
            raise Unreadable("it must hold one JSON object", document.line_of(()))
        return document


def hooks_in(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Where each hook of ours is in some settings, and its command."""
    if isinstance(value, dict):
        if path and isinstance(path[-1], int) and hook_call(value.get("command")):
            yield path, value["command"]
        for key, inner in value.items():
            yield from hooks_in(inner, (*path, key))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from hooks_in(inner, (*path, index))


def _merge(document: Document, path: Path, wanted: dict[str, Any]) -> Iterator[Path]:
    """Bring in what is wanted, and yield the places that now hold it."""
    for key, value in wanted.items():
        here, found = (*path, key), _at(document.value, path)
        if key not in found or key == OWN_KEY:
            if found.get(key) != value:
                document.put(here, value)
            yield here
        elif isinstance(value, dict | list) and not isinstance(found[key], type(value)):
            shape = "a list" if isinstance(value, list) else "a table of keys"
            raise Unreadable(f'"{key}" must be {shape}', document.line_of(here))
        elif isinstance(value, dict):
            yield from _merge(document, here, value)
        elif isinstance(value, list):
            yield from (_merge_item(document, here, item, value) for item in value)


def _merge_item(document: Document, path: Path, item: Any, wanted: list[Any]) -> Path:
    items = _at(document.value, path)
    if item in items:
        return (*path, items.index(item))
    # An older entry is replaced where it stands: Codex knows the hooks after it by their positions.
    older = (at for at, old in enumerate(items) if old not in wanted and _is_only_ours(old))
    place = (*path, next(older, len(items)))
    document.put(place, item)
    return place


def _is_only_ours(item: Any) -> bool:
    hooks = item.get("hooks", [item]) if isinstance(item, dict) else None
    return isinstance(hooks, list) and 0 < len(hooks) == len(list(hooks_in(hooks)))


def _delete_hooks(document: Document, kept: list[Path], before: Any) -> None:
    """Delete every hook of ours outside the kept places. Last first, so that the others stay put."""
    for path, _ in reversed(list(hooks_in(document.value))):
        if not any(path[: len(place)] == place for place in kept):
            in_group = len(path) > 3 and path[-2] == "hooks" and isinstance(path[-3], int)
            is_alone = in_group and len(_at(document.value, path[:-1])) == 1
            _delete(document, path[:-2] if is_alone else path, before)


def _delete_keys(document: Document, path: Path, wanted: dict[str, Any], before: Any) -> None:
    for key, value in wanted.items():
        here = (*path, key)
        found = _at(document.value, here)
        if key == OWN_KEY and found is not None:
            if (users_own := _at(before, here)) is None:
                _delete(document, here, before)
            elif found != users_own:
                document.put(here, users_own)
        elif isinstance(value, dict) and isinstance(found, dict):
            _delete_keys(document, here, value, before)
        elif isinstance(value, list) and isinstance(found, list):
            users_own = _at(before, here) or []
            for at, item in reversed(list(enumerate(found))):
                if isinstance(item, str) and item in value and item not in users_own:
                    _delete(document, (*here, at), before)


def _delete(document: Document, path: Path, before: Any) -> None:
    """Delete a value, and the containers that were made only to hold it."""
    document.delete(path)
    parent = path[:-1]
    is_empty = parent and _at(document.value, parent) in ({}, []) and _at(before, parent) is None
    if is_empty and not document.has_comment(parent):
        _delete(document, parent, before)


def _has_own_key(wanted: Any, found: Any) -> bool:
    shared = wanted.keys() & found.keys() if isinstance(wanted, dict) and isinstance(found, dict) else ()
    return any(key == OWN_KEY or _has_own_key(wanted[key], found[key]) for key in shared)


def _at(value: Any, path: Path) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
