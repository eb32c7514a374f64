"""Edits YAML's mappings as text, so that comments and layout stay. It offers what jsonc.JsonText does."""

import json
import re
import textwrap
from contextlib import suppress
from typing import Any

import yaml

from kbhooks.core import safeyaml
from kbhooks.install.edits.base import Unreadable
from kbhooks.install.edits.jsonc import Path

_LINE_END = re.compile(r"\r\n?|\n|\Z")


class YamlText:
    def __init__(self, text: str, newline: str) -> None:
        self._newline = newline
        self.text = text
        try:
            self.value = _loaded(text)
        except safeyaml.YamlError as error:
            raise Unreadable(f"it is not valid YAML: {error.problem}", error.line) from None
        if not isinstance(self.value, dict):
            raise Unreadable("it must hold one table of keys")

    def line_of(self, path: Path) -> int:
        return self.text.count("\n", 0, max(0, self.text.find(f"{path[-1]}:"))) + 1

    def has_comment(self, path: Path) -> bool:
        if not path:
            return "#" in self.text
        start, end = self._lines(*self._entry(path))
        return "#" in self.text[start:end] or bool(re.match(r"[\r\n]* +#", self.text[end:]))

    def put(self, path: Path, value: Any) -> None:
        """Replace a value, or add it at the end of its mapping."""
        if path[-1] in _at(self.value, path[:-1]):
            self.delete(path)
        _at(self.value, path[:-1])[path[-1]] = value
        key, parent = self._entry(path[:-1])
        text, entry = self.text, {path[-1]: value}
        if isinstance(parent, yaml.MappingNode) and parent.flow_style:
            at = _end(parent.value[-1][1]) if parent.value else parent.end_mark.index - 1
            return self._accept(text[:at] + ", " * bool(parent.value) + json.dumps(entry)[1:-1] + text[at:])
        if isinstance(parent, yaml.MappingNode):
            margin = parent.value[0][0].start_mark.column
        else:
            margin = key.start_mark.column + 2 if key else 0
        at = self._lines(key, parent)[1] if key else len(text)
        opening = "" if not at or text[at - 1] in "\r\n" else "\n"
        lines = opening + textwrap.indent(_written(entry), " " * margin) + "\n"
        return self._accept(text[:at] + lines.replace("\n", self._newline) + text[at:])

    def delete(self, path: Path) -> None:
        (key, value), parent = self._entry(path), self._entry(path[:-1])[1]
        del _at(self.value, path[:-1])[path[-1]]
        if parent.flow_style:
            above, below = self.text[: key.start_mark.index].rstrip(), self.text[_end(value) :]
            is_first = not above.endswith(",")
            return self._accept(above.removesuffix(",") + (below.lstrip(", ") if is_first else below))
        start, end = self._lines(key, value)
        return self._accept(self.text[:start] + self.text[end:])

    def _entry(self, path: Path) -> tuple[Any, Any]:
        """The nodes of the key and the value at this path."""
        key, node = None, yaml.compose(self.text, yaml.SafeLoader)
        for step in path:
            entries = node.value if isinstance(node, yaml.MappingNode) else []
            if not (found := [entry for entry in entries if entry[0].value == step]):
                raise Unreadable(f'"{step}" comes from an anchor', self.line_of(path))
            key, node = found[-1]
        return key, node

    def _lines(self, key: Any, value: Any) -> tuple[int, int]:
        """Where the whole lines of an entry start and end."""
        last = len(self.text[: max(key.end_mark.index, _end(value))].rstrip())
        end = _LINE_END.search(self.text, last)
        return key.start_mark.index - key.start_mark.column, end.end() if end else last

    def _accept(self, text: str) -> None:
        """An anchor, for one, would carry the change to other places."""
        with suppress(safeyaml.YamlError):
            if _loaded(text) == self.value:
                self.text = text
                return
        raise Unreadable("its YAML cannot be edited without changing other settings")


def _loaded(text: str) -> Any:
    def opened(value: Any) -> Any:
        """A key without a value may get keys of its own. An alias becomes a copy."""
        return (
            {key: opened(inner) for key, inner in value.items()} if isinstance(value, dict) else value or {}
        )

    return opened(safeyaml.load(text))


def _at(value: Any, path: Path) -> Any:
    return _at(value[path[0]], path[1:]) if path else value


def _end(node: Any) -> int:
    """A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])


def _written(entry: dict[Any, Any]) -> str:
    """Our keys are plain words."""
    return "\n".join(f"{key}:{_value(value)}" for key, value in entry.items())


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"\n{textwrap.indent(_written(value), '  ')}"
    if isinstance(value, str) and value.endswith("\n"):
        return f" |\n{textwrap.indent(value.rstrip(), '  ')}"
    is_plain = isinstance(value, str) and re.fullmatch(r"[a-z][a-z-]*", value)
    return f" {value if is_plain else json.dumps(value, ensure_ascii=False)}"
