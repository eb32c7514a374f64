"""Setting keys in a config that the user owns, however they spelled them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kbhooks.install.edits.base import Seed, Text, Unreadable
from kbhooks.install.edits.yaml import YamlText
from kbhooks.project.config_schema import KEYS, is_section, settings_in, spelling


@dataclass(frozen=True)
class ConfigSeed(Seed):
    # By dotted key. None unsets a key.
    settings: dict[str, Any] = field(default_factory=dict, hash=False)

    def add(self, content: bytes | None) -> bytes:
        file = Text(super().add(content))
        text = file.text
        for key, value in self.settings.items():
            name, before = KEYS[key][0], settings_in(text)
            if before.get(name) != value:
                text = _with_setting(YamlText(text, file.newline), key, value)
            if settings_in(text) != {
                one: it for one, it in (before | {name: value}).items() if it is not None
            }:
                raise Unreadable(f"a key stands twice, so kbhooks cannot set {key}")
        return file.encode(text)


def _with_setting(config: YamlText, key: str, value: Any) -> str:
    for path in list(_paths_of(key, config.value)):
        config.delete(path)
    section, _, inner = key.partition(".")
    sections = (name for name, held in config.value.items() if isinstance(held, dict))
    there = next((name for name in sections if spelling(name) == section), None)
    if value is not None and there is not None:
        config.put((there, inner), value)
    elif value is not None:
        config.put((section,), value if inner in ("", "mode") else {inner: value})
    return config.text


def _paths_of(key: str, document: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, value in document.items():
        if is_section(spelling(name)) and isinstance(value, dict):
            yield from ((name, inner) for inner in value if f"{spelling(name)}.{spelling(inner)}" == key)
        elif key in (spelling(name), f"{spelling(name)}.mode"):
            yield (name,)
