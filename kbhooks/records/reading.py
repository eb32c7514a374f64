"""From a file to a Record."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks import FORMAT
from kbhooks.core import limits
from kbhooks.core.decoding import read_text
from kbhooks.core.errors import KbError
from kbhooks.records import quickyaml
from kbhooks.records.record import Record
from kbhooks.records.stores import Store, is_note_name

if TYPE_CHECKING:
    from typing import Any

_PROSE_KEYS = ("title", "summary", "description", "problem")


def read_record(store: Store, name: str) -> Record | None:
    """None if the file is not a note. Raises OSError or KbError if it cannot, or must not, be read."""
    if not is_note_name(name):
        return None
    path = store.path_of(name)
    record = _parse(read_text(path, limits.NOTE_BYTES), name, path)
    if record:
        record.path, record.store, record.unlanded = path, store.name, store.unlanded
        record.in_vault = store.is_vault
    return record


def parse_note(text: str, name: str) -> Record | None:
    """The note whose path within its store is `name`. Raises KbError for a newer format, or past a limit."""
    return _parse(text, name, name) if is_note_name(name) else None


def split_note(text: str) -> tuple[str | None, str]:
    """The lines of the front matter, None if there is none, and all that follows its closing line."""
    opened = text.lstrip()
    start = opened.find("\n")
    if start < 0 or opened[:start].rstrip() != "---":
        return None, text
    for fence in ("\n---", "\n..."):
        end = opened.find(fence, start)
        while end >= 0:
            line_end = opened.find("\n", end + 4)
            line_end = len(opened) if line_end < 0 else line_end
            if not opened[end + 4 : line_end].strip():
                return opened[start + 1 : end + 1], opened[line_end + 1 :]
            end = opened.find(fence, line_end)
    return None, text


def _parse(text: str, name: str, path: str) -> Record | None:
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
    elif text.lstrip().partition("\n")[0].rstrip() == "---":
        meta = _salvage(text.lstrip()[: limits.FRONT_MATTER_CHARS].partition("\n\n")[0])
        problem = "it opens with ---, and no second --- closes the front matter"
    elif text[:1024].count("\0") > 1:
        raise KbError(f"{path} is not text", "save it as UTF-8, or move it out of the store")
    if problem and not meta:
        body = text
    if not meta and not body.strip():
        return None
    if not "".join(meta).islower():
        meta = {key.strip().lower(): value for key, value in meta.items()}
    record = Record(name, meta, body.removesuffix("\n"), problem)
    _check_format(record.text("format"), path)
    # Other tools keep to-do items and schemas among their notes.
    is_note = record.text("kind").lower() != "task" and record.text("type").lower() != "schema"
    return record if is_note or not record.foreign else None


def _front_matter(front: str) -> tuple[dict[str, Any], str]:
    # Only text of this size can hold more values than the real parser allows.
    if len(front) < limits.YAML_NODES:
        try:
            return quickyaml.load(front), ""
        except quickyaml.Unsure:
            pass
    from kbhooks.core import safeyaml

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
    try:
        return quickyaml.load(f"key: {text.strip()}\n")["key"]
    except quickyaml.Unsure:
        return text.strip()


def _check_format(written: str, path: str) -> None:
    number = written.strip().partition(".")[0]
    if number.isdecimal() and (len(number) > 9 or int(number) > FORMAT):
        raise KbError(
            f"{path} has format {written[:20]}; this kbhooks reads up to format {FORMAT}",
            "upgrade kbhooks",
        )
