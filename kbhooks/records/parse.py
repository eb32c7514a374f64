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
from kbhooks.records.stores.store import Store, is_note_name
from kbhooks.records.wiki.classes import classes_of

# The library's own boundary would take the body's first blank lines with it.
_FRONT_MATTER = YAMLHandler(re.compile(r"(?m)^(?:---|\.\.\.)[^\S\n]*(?:\n|\Z)"))
_PROSE_KEYS = ("title", "summary", "description", "problem")
# After the front matter of one of our own records, all is body, whatever it looks like.
_OWN_KEY = r"(?m)^(?:format|kind):"
_WRAPPER = r"(?i)\s*(```+|~~~+)[^\S\n]*(?:(?:markdown|mdc?)[^\S\n]*\n|\n(?=\s*(?:---|#)\s)())"
# Where YAML takes only a plain space: in the indentation, and after a dash or a key.
_LINE_START = r"(?m)^[ \xa0]*(?:-[ \xa0]+)?(?:[\w-]+:[ \xa0]+)?"
# Cursor writes these two as they were typed, without the quotes that YAML needs.
_CURSOR_ENTRY = r"(?m)^(?:globs:.*(?:\n[ \t]*- .*)*|description: *[^\s>|].*)"
_MOST_BLOCKS = 4


def read_record(store: Store, name: str, decode: Callable[[bytes], str] = decode) -> Record | None:
    """None if the file is not a note. Raises KbError if it cannot, or must not, be read."""
    if not is_note_name(name):
        return None
    path = store.path_of(name)
    try:
        record = parse_note(decode(read_bytes(path, limits.NOTE_BYTES)), name, store.origin(name))
    except OSError as error:
        raise KbError(f"{path} cannot be read: {error.strerror}", "kbhooks lint") from None
    if record:
        record.classes = classes_of(store, record)
    return record


def parse_note(text: str, name: str, origin: Origin | None = None) -> Record | None:
    """The note whose path within its store is `name`. Raises KbError for a newer format, or past a limit."""
    if not is_note_name(name):
        return None
    origin, meant, written = origin or Origin(name), split_note(text), _first_block(text)
    record = _parse(text, *meant, name, origin)
    if record and meant != written:
        record.as_written = _parse(text, *written, name, origin)
    return record


def split_note(text: str) -> tuple[str | None, str]:
    """The lines of the front matter, None if there is none, and all that follows its closing line.

    A fence around the whole note is left out, and a block that a tool has put on top joins the note's own.
    """
    front, body = _first_block(_unfenced(text))
    for _ in range(_MOST_BLOCKS):
        if front is None or not body.lstrip().startswith(("---", "```", "~~~")) or re.search(_OWN_KEY, front):
            break
        more, rest = _first_block(body := _unfenced(body))
        if more is None or not (keys := _keys_of_block(more)):
            break
        repeated = rf"(?m)^(?:{'|'.join(map(re.escape, keys))}):.*\n(?:[ \t-].*\n)*"
        front, body = re.sub(repeated, "", front) + more, rest
    return front, body


def _first_block(text: str) -> tuple[str | None, str]:
    with suppress(ValueError):
        if _opens_front_matter(text):
            front, body = _FRONT_MATTER.split(text.lstrip())
            if "\xa0" in front:
                front = re.sub(_LINE_START, lambda start: start[0].replace("\xa0", " "), front)
            return front, body
    return None, text


def _keys_of_block(block: str) -> list[str]:
    """None if it is prose between two rules, such as `Note: this is a draft`."""
    lines = [line for line in block.split("\n") if line.strip() and line[0] not in " \t-"]
    keys = [line.partition(":")[0] for line in lines]
    is_yaml = len(block) <= limits.FRONT_MATTER_CHARS and all(
        re.match(r"[a-z_][\w-]*:", one) for one in lines
    )
    return keys if is_yaml else []


def _unfenced(text: str) -> str:
    """Models nest fences of one length, which no parser reads as meant. So the last odd one closes."""
    opening = text.lstrip().startswith(("```", "~~~")) and re.match(_WRAPPER, text)
    if not opening:
        return text
    inner = text[opening.end() :]
    fences = list(re.finditer(rf"(?m)^{opening[1]}.*", inner))
    # A fence that names no language and is closed before the end holds code.
    if (
        opening[2] is not None
        and fences
        and not fences[0][0].strip("`~ ")
        and inner[fences[0].end() :].strip()
    ):
        return text
    return inner[: fences[-1].start()] + inner[fences[-1].end() :] if len(fences) % 2 else inner


def _opens_front_matter(text: str) -> bool:
    return text.lstrip().startswith("---") and _FRONT_MATTER.detect(text.lstrip())


def _parse(text: str, front: str | None, body: str, name: str, origin: Origin) -> Record | None:
    path = origin.path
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
        with suppress(safeyaml.YamlError):
            if re.search("(?m)^(?:globs|alwaysApply):", front) and isinstance(
                others := safeyaml.load(re.sub(_CURSOR_ENTRY, "", front)) or {}, dict
            ):
                return _salvage(front) | others, ""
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
