"""A Markdown file as it is written: its front matter, in which every value is text, and its body."""

from __future__ import annotations

from typing import Any


class Note:
    def __init__(self, name: str, meta: dict[str, Any], body: str) -> None:
        # Its path within its store, with forward slashes.
        self.name = name
        self.meta = meta
        self.body = body

    def text(self, key: str) -> str:
        """A key of the front matter, if it holds text."""
        value = self.meta.get(key)
        return value if type(value) is str else ""

    def texts(self, key: str) -> list[str]:
        """A key that holds a list of texts, or a single one."""
        value = self.meta.get(key)
        if type(value) is list:
            return [item for item in value if item and type(item) is str]
        return [value] if value and type(value) is str else []

    def entries(self, key: str) -> list[dict[str, str]]:
        """A key that holds mappings, or a single one. An item that is plain text is taken as its `at`."""
        value = self.meta.get(key)
        return [
            texts_of(item) if type(item) is dict else {"at": item}
            for item in (value if type(value) is list else [value])
            if item and type(item) is not list
        ]

    def entry(self, key: str) -> dict[str, str]:
        return next(iter(self.entries(key)), {})


def texts_of(mapping: dict[str, Any]) -> dict[str, str]:
    """The values that are text, under their keys in lower case."""
    return {name.lower(): text for name, text in mapping.items() if type(text) is str}
