"""Edits TOML and keeps its comments. It offers what jsontext.JsonText does."""

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from kbhooks.install.edits.base import Unreadable
from kbhooks.install.edits.jsonc import Path


class TomlText:
    def __init__(self, text: str, newline: str) -> None:
        self._newline = newline
        self.text = text
        try:
            self.value = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"at line (\d+)", str(error))
            problem = f"it is not valid TOML: {str(error).partition(' (at ')[0]}"
            raise Unreadable(problem, int(line[1]) if line else text.count("\n") + 1) from None

    def line_of(self, path: Path) -> int:
        return self.text.count("\n", 0, max(0, self.text.find(str(path[-1])))) + 1

    def has_comment(self, path: Path) -> bool:
        # tomlkit counts the comments under a header as part of that table, and would delete them with it.
        table = _at(tomlkit.parse(self.text), path)
        return "#" in (table.as_string() if hasattr(table, "as_string") else self.text)

    def put(self, path: Path, value: Any) -> None:
        parent = _at(self.value, path[:-1])
        is_new = path[-1] not in parent
        parent[path[-1]] = value
        for step in reversed(path):
            value = {step: value}
        # A table at the end suits headers and dotted keys. Only an inline table must be opened up.
        table = tomlkit.dumps(value).replace("\n", self._newline)
        if not (is_new and self._accept(self.text + (self._newline if self.text else "") + table)):
            self._rewrite(path, _inline(parent[path[-1]]))

    def delete(self, path: Path) -> None:
        parent = _at(self.value, path[:-1])
        gone = parent.pop(path[-1])
        for step in reversed(path):
            gone = {step: gone}
        table = tomlkit.dumps(gone).replace("\n", self._newline)
        above, found, below = self.text.partition(table)
        if found and above.endswith(self._newline * 2 if below else self._newline):
            above = above.removesuffix(self._newline)
        if not (found and self._accept(above + below)):
            self._rewrite(path, None)

    def _rewrite(self, path: Path, value: Any) -> None:
        try:
            document = tomlkit.parse(self.text)
            parent = _at(document, path[:-1])
            if value is None:
                del parent[path[-1]]
            else:
                parent[path[-1]] = value
            if self._accept(tomlkit.dumps(document)):
                return
        except (TOMLKitError, ValueError, KeyError):
            pass
        raise Unreadable(f"{'.'.join(map(str, path))} cannot be edited safely", self.line_of(path[:1]))

    def _accept(self, text: str) -> bool:
        """Take the text only if it says exactly what was meant."""
        try:
            value = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return False
        if _without_empty_tables(value) != _without_empty_tables(self.value):
            return False
        self.text, self.value = text, value
        return True


def _at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step]
    return value


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _without_empty_tables(table: dict[str, Any]) -> dict[str, Any]:
    # A table that only a deleted child's header implied goes with it.
    return {key: value for key, value in table.items() if value != {}}
