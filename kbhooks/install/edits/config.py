"""Setting keys in a config that the user owns, with their comments and spellings left as they are."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from kbhooks.install.edits.base import Seed, Text, Unreadable
from kbhooks.project.config_schema import KEYS, is_section, settings_in, spelling

_PLAIN = re.compile(r"[A-Za-z][\w/-]*", re.ASCII)


@dataclass(frozen=True)
class ConfigSeed(Seed):
    settings: dict[str, Any] = field(default_factory=dict, hash=False)

    def add(self, content: bytes | None) -> bytes:
        file = Text(super().add(content))
        return file.encode(_with_settings(file.text, self.settings, file.newline))


def _with_settings(text: str, settings: dict[str, Any], newline: str) -> str:
    """Each dotted key has its value afterwards, and is unset for None."""
    for key, value in settings.items():
        wanted = settings_in(text) | {KEYS[key][0]: value}
        if settings_in(text).get(KEYS[key][0]) == value:
            continue
        spots = [(name, node) for found, name, node in _settings(text) if found == key]
        for name, node in reversed(spots):
            text = _replaced(text, name, node, value)
        if not spots:
            text += newline * (text[-1:] not in "\r\n") + _lines(key, value).replace("\n", newline)
        if settings_in(text) != {name: one for name, one in wanted.items() if one is not None}:
            raise Unreadable(f"its layout does not let kbhooks set {key}, so do that by hand")
    return text


def _settings(text: str) -> Iterator[tuple[str, yaml.Node, yaml.Node]]:
    """Each dotted key, with the nodes of its name and its value."""
    document = yaml.compose(text, yaml.BaseLoader)
    for name, node in document.value if isinstance(document, yaml.MappingNode) else ():
        key = spelling(name.value)
        if is_section(key) and isinstance(node, yaml.MappingNode):
            yield from ((f"{key}.{spelling(inner.value)}", inner, item) for inner, item in node.value)
        else:
            yield f"{key}.mode" if is_section(key) else key, name, node


def _replaced(text: str, name: yaml.Node, node: yaml.Node, value: Any) -> str:
    start, end = name.start_mark.index, node.end_mark.index
    above, below = text[:start].rstrip(" "), re.match(r" *(#.*)?(\n|\r\n?|$)", text[end:])
    if value is None and below and above[-1:] in "\r\n":
        return above + text[end + below.end() :]
    return f"{text[: name.end_mark.index]}: {_spelled(value or '')}{text[end:]}"


def _lines(key: str, value: Any) -> str:
    section, _, inner = key.removesuffix(".mode").partition(".")
    return f"{section}:\n  {inner}: {_spelled(value)}\n" if inner else f"{section}: {_spelled(value)}\n"


def _spelled(value: Any) -> str:
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value) and value != "null"
    return value if is_plain else json.dumps(value, ensure_ascii=False)
