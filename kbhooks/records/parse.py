"""From a file to a Record."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from frontmatter.default_handlers import YAMLHandler

from kbhooks import FORMAT
from kbhooks.core import limits, safeyaml
from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes
from kbhooks.records.parts import Origin
from kbhooks.records.record import Record
from kbhooks.records.stores import Store, is_note_name

# The library's own boundary would take the body's first blank lines with it.
_FRONT_MATTER = YAMLHandler(re.compile(r"(?m)^(?:---|\.\.\.)[^\S\n]*(?:\n|\Z)"))
_PROSE_KEYS = ("title", "summary", "description", "problem")


def read_record(store: Store, name: str, decode: Callable[[bytes], str] = decode) -> Record | None:
    """None if the file is not a note. Raises KbError if it cannot, or must not, be read."""
    if not is_note_name(name):
        return None
    path = store.path_of(name)
    try:
        return parse_note(decode(read_bytes(path, limits.NOTE_BYTES)), name, store.origin(name))
    except OSError as error:
        raise KbError(f"{path} cannot be read: {error.strerror}", "kbhooks lint") from None


def parse_note(text: str, name: str, origin: Origin | None = None) -> Record | None:
    """The note whose path within its store is `name`. Raises KbError for a newer format, or past a limit."""
    return _parse(text, name, origin or Origin(name)) if is_note_name(name) else None


def split_note(text: str) -> tuple[str | None, str]:
    """The lines of the front matter, None if there is none, and all that follows its closing line."""
    with suppress(ValueError):
        if _opens_front_matter(text):
            return _FRONT_MATTER.split(text.lstrip())
    return None, text


def _opens_front_matter(text: str) -> bool:
    return text.lstrip().startswith("---") and _FRONT_MATTER.detect(text.lstrip())


def _parse(text: str, name: str, origin: Origin) -> Record | None:
    path = origin.path
    front, body = split_note(text)
    meta: dict[str, Any] = {}
    problem = ""
    if front is not None:
        if len(front) > limits.FRONT_MATTER_CHARS:
            raise KbError(
                f"{path} has {len(front):,} characters of front matter; "
                f"the limit is {limits.FRONT_MATTER_CHARS:,}",
                "move the long values into the body",
            )
        meta, problem = _front_matter(front)
        if " #" in front:
            meta |= _uncut(front)
    elif _opens_front_matter(text):
        meta = _salvage(text.lstrip()[: limits.FRONT_MATTER_CHARS].partition("\n\n")[0])
        problem = "it opens with ---, and no second --- closes the front matter"
    elif "\0\0" in text[:1024] or "" < text[:1] < "\t":
        raise KbError(f"{path} is not text", "move it out of the store")
    if problem and not meta:
        body = text
    if not meta and not body.strip():
        return None
    if not "".join(meta).islower():
        meta = {key.strip().lower(): value for key, value in meta.items()}
    record = Record(name, meta, body.removesuffix("\n"), problem, origin)
    _check_format(record.text("format"), path)
    # Other tools keep to-do items and schemas among their notes.
    is_note = record.text("kind").lower() != "task" and record.text("type").lower() != "schema"
    return record if is_note or not Record(name, meta, "").foreign else None


def _front_matter(front: str) -> tuple[dict[str, Any], str]:
    try:
        document = safeyaml.load(front) or {}
    except safeyaml.YamlError as error:
        return _salvage(front), f"line {error.line + 1}: the front matter is not valid YAML: {error.problem}"
    if isinstance(document, dict):
        return document, ""
    return _salvage(front), "what lies between the first two --- lines is not `key: value` front matter"


def _uncut(front: str) -> dict[str, str]:
    """To YAML, `title: Fixed in #12` ends in a comment. To whoever wrote it, it does not."""
    lines = (line.partition(": ") for line in front.split("\n") if " #" in line and " # " not in line)
    return {key: text.strip() for key, _, text in lines if key.lower() in _PROSE_KEYS and text[:1].isalnum()}


def _salvage(front: str) -> dict[str, Any]:
    """The plain `key: value` lines, and the lists below them, of front matter that is not valid YAML."""
    meta: dict[str, Any] = {}
    items: list[Any] = []
    for line in front.split("\n"):
        key, colon, rest = line.partition(":")
        if line.lstrip().startswith("- "):
            items.append(_loose_value(line.lstrip()[2:]))
        elif colon and key.replace("-", "_").isidentifier():
            items = []
            meta[key] = _loose_value(rest) or items
    return meta


def _loose_value(text: str) -> Any:
    """On a line of its own, what looks like an anchor, a tag or a block is more likely meant as text."""
    with suppress(safeyaml.YamlError):
        if not text.strip().startswith(tuple("&!|>#")):
            return safeyaml.load(f"key: {text.strip()}\n")["key"]
    return text.strip()


def _check_format(written: str, path: str) -> None:
    number = written.strip().partition(".")[0]
    if number.isdecimal() and (len(number) > 9 or int(number) > FORMAT):
        raise KbError(
            f"{path} has format {written[:20]}; this kbhooks reads up to format {FORMAT}",
            "upgrade kbhooks",
        )


def record_or_none(store: Store, name: str) -> Record | None:
    """For a reader that leaves it to `lint` to say why a file cannot be read."""
    with suppress(KbError):
        return read_record(store, name)
    return None
