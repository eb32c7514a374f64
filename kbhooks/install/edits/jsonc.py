"""Edits JSON as text, so that comments, spacing and the spelling of other values stay as they were."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from kbhooks.install.edits.base import Unreadable

Path = tuple[str | int, ...]

_DEPTH = 100
_WIDTH = 80
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT})*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\r\n]++|\\.)*+"|[-+.\w]+')
_CLOSERS = {"{": "}", "[": "]"}
_SPACE = " \t\r\n"


@dataclass
class _Node:
    """A value. In an object, `start` is that of its key."""

    start: int
    value_start: int
    end: int = 0
    key: str = ""
    value: Any = None
    children: list[_Node] = field(default_factory=list)
    comma: int | None = None


class JsonText:
    def __init__(self, text: str, newline: str) -> None:
        self._newline = newline
        indented = re.search(r'[\r\n]([ \t]+)"', text)
        self._indent = indented[1] if indented else "  "
        if _GAP.fullmatch(text):
            text += (newline if text.strip() and text[-1] not in "\r\n" else "") + "{}" + newline
        self._load(text)

    @property
    def value(self) -> Any:
        return self._root.value

    def line_of(self, path: Path) -> int:
        return self._line(self._find(path).start)

    def has_comment(self, path: Path) -> bool:
        """Whether there is a comment in this value; for the empty path, anywhere in the file."""
        node = self._find(path)
        text = self.text[node.start : node.end] if path else self.text
        return "/" in _SCALAR.sub("", text)

    def put(self, path: Path, value: Any) -> None:
        """Replace a value, or add it at the end of its container."""
        parent, key = self._find(path[:-1]), path[-1]
        if key in (parent.value if isinstance(key, str) else range(len(parent.value))):
            node = self._find(path)
            written = self._write(value, self._margin(node.start))
            self._load(self.text[: node.value_start] + written + self.text[node.end :])
        else:
            self._append(parent, f"{json.dumps(key)}: " if isinstance(key, str) else "", value)

    def delete(self, path: Path) -> None:
        parent, node, text = self._find(path[:-1]), self._find(path), self.text
        index = parent.children.index(node)
        # The comma or bracket before the value, and the comments between the two.
        opener = (parent.children[index - 1].comma or 0) if index else parent.value_start
        comments = text[opener + 1 : node.start].rstrip(_SPACE)
        above, below = text[: opener + 1], text[node.end :]
        if node.comma is not None:
            below = text[node.end : node.comma] + text[node.comma + 1 :]
        elif index:
            above = text[:opener]
        if len(parent.children) == 1 and not comments and below.lstrip(_SPACE)[0] in "]}":
            below = below.lstrip(_SPACE)
        last_comment = ["", *re.findall(_COMMENT, comments, re.DOTALL)][-1]
        if last_comment.startswith("//") and below.lstrip(" \t")[0] not in "\r\n":
            comments += self._newline
        self._load(above + comments + below)

    def _append(self, parent: _Node, label: str, value: Any) -> None:
        text, closer = self.text, parent.end - 1
        at = len(text[:closer].rstrip(_SPACE))
        above, below = text[:at], text[at:]
        margin = self._margin(parent.start) + self._indent
        comma = ""
        if parent.children:
            last = parent.children[-1]
            if self._line(last.start) > self._line(parent.value_start):
                margin = self._margin(last.start)
            if last.comma is None:
                above = above[: last.end] + "," + above[last.end :]
            else:
                comma = ","
        elif at == parent.value_start + 1:
            below = self._newline + self._margin(parent.start) + text[closer:]
        self._load(above + self._newline + margin + label + self._write(value, margin) + comma + below)

    def _write(self, value: Any, margin: str) -> str:
        text = json.dumps(value, indent=self._indent).replace("\n", "\n" + margin)

        def joined(found: re.Match[str]) -> str:
            """A short list of texts stands on one line, as Prettier has it."""
            line = found[1] + json.dumps(json.loads(found[2]))
            return line if len(line + found[3]) <= _WIDTH else found[1] + found[2]

        # The key of the outermost value is written already.
        lists = r'(?m)^([ \t]+"[^\n]*": )(\[(?:\n[ \t]*"[^\n]*)+\n[ \t]*\])(?=(,?))'
        return re.sub(lists, joined, text).replace("\n", self._newline)

    def _margin(self, at: int) -> str:
        line = self.text[max(self.text.rfind(end, 0, at) for end in "\r\n") + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _line(self, at: int) -> int:
        return self.text.count(self._newline[-1], 0, at) + 1

    def _find(self, path: Path) -> _Node:
        node = self._root
        for step in path:
            named = (
                [node.children[step]]
                if isinstance(step, int)
                else [c for c in node.children if c.key == step]
            )
            if len(named) > 1:
                raise Unreadable(f'the key "{step}" is there twice', self._line(named[1].start))
            node = named[0]
        return node

    def _load(self, text: str) -> None:
        self.text = text
        self._root = self._parse(self._skip(0), 0)
        if (end := self._skip(self._root.end)) < len(text):
            raise self._expected("the end of the file", end)

    def _parse(self, at: int, depth: int) -> _Node:
        node = _Node(at, at)
        closer = _CLOSERS.get(self.text[at : at + 1])
        if not closer:
            scalar = _SCALAR.match(self.text, at)
            try:
                node.value = json.loads(scalar[0] if scalar else "")
            except ValueError:
                raise self._expected("a value", at) from None
            node.end = scalar.end() if scalar else at
            return node
        if depth > _DEPTH:
            raise Unreadable(f"it nests deeper than {_DEPTH} levels", self._line(at))
        at = self._skip(at + 1)
        while not self.text.startswith(closer, at):
            child = self._member(at, depth + 1) if closer == "}" else self._parse(at, depth + 1)
            node.children.append(child)
            at = self._skip(child.end)
            if self.text.startswith(",", at):
                child.comma, at = at, self._skip(at + 1)
            elif not self.text.startswith(closer, at):
                raise self._expected(f"a comma or {closer}", at)
        node.end = at + 1
        values = [child.value for child in node.children]
        node.value = values if closer == "]" else {child.key: child.value for child in node.children}
        return node

    def _member(self, at: int, depth: int) -> _Node:
        if not self.text.startswith('"', at):
            raise self._expected("a key in double quotes", at)
        key = self._parse(at, depth)
        colon = self._skip(key.end)
        if not self.text.startswith(":", colon):
            raise self._expected("a colon", colon)
        node = self._parse(self._skip(colon + 1), depth)
        node.start, node.key = at, key.value
        return node

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        return gap.end() if gap else at

    def _expected(self, what: str, at: int) -> Unreadable:
        return Unreadable(f"it is not valid JSON: {what} was expected", self._line(at))
