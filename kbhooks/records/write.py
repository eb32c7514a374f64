"""Writing a record's file: whole or not at all, and with no byte changed that need not be."""

from __future__ import annotations

import datetime
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from kbhooks.core import limits
from kbhooks.core.digest import digest
from kbhooks.core.encodings import byte_order_mark, decode
from kbhooks.core.environment import user_data_folder
from kbhooks.core.errors import KbError
from kbhooks.core.files import TEMPORARY_SUFFIX, move, read_bytes, remove, write_atomic
from kbhooks.core.system import WINDOWS
from kbhooks.project.project import Project
from kbhooks.records.dates import iso_date
from kbhooks.records.parse import parse_note, split_note
from kbhooks.records.record import Record

_DATE_KEYS = ("created", "updated", "date")
_TOP_KEY = re.compile(r"""["']?([^\s"'#:-][^"':]*)["']?\s*:(?:\s|$)""")


class ChangedMeanwhile(KbError):
    def __init__(self, record: Record) -> None:
        super().__init__(f"{record.path} was changed meanwhile", "run this again")


class _Dumper(yaml.SafeDumper):
    """Keeps each value on one line, which is what `grep` does best with."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        needs_escapes = not data.isprintable() or data != data.strip()
        return self.represent_scalar("tag:yaml.org,2002:str", data, style='"' if needs_escapes else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(meta: dict[str, Any]) -> str:
    return "".join(_entry(key, value) for key, value in meta.items())


def note_text(meta: dict[str, Any], body: str) -> str:
    return f"---\n{dump_yaml(meta)}---\n" + (body and body + "\n")


def create(path: str, content: str | bytes) -> bool:
    """Write a file that must not exist yet. False if it does, even if it came a moment ago."""
    temporary = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")
    write_atomic(temporary, content)
    try:
        try:
            os.link(temporary, path)
        except FileExistsError:
            raise
        except OSError:
            # This file system has no hard links. An empty file holds the name, and is no note.
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o666))
            move(temporary, path)
    except FileExistsError:
        return False
    finally:
        remove(temporary)
    return True


@contextmanager
def sole_writer(project: Project, record: Record) -> Iterator[None]:
    """Keeps out every other process and thread that would change this record, or a worktree's copy of it.

    The lock is on a folder: it leaves no file, and serves all the projects that share a store.
    """
    from filelock import FileLock

    folder = os.path.dirname(os.path.realpath(record.path)) if record.origin.store else project.root
    with ExitStack() as held:
        try:
            lock_folder(folder, held)
        except OSError:
            # NFS locks only files.
            held.enter_context(FileLock(project.local_path("records.lock")))
        yield


def lock_folder(folder: str, held: ExitStack) -> None:
    """Until `held` closes. Windows locks only files, so there one in the user's own folder stands in."""
    from filelock import FileLock, lock_descriptor

    if WINDOWS:
        name = digest(os.path.normcase(os.path.realpath(folder)))
        held.enter_context(FileLock(os.path.join(user_data_folder(), "locks", name)))
    else:
        held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        lock_descriptor(descriptor, poll_interval=0.005)


def rewrite(record: Record, changes: dict[str, Any], body: str | None = None) -> Record:
    """Set these keys (None deletes one) and perhaps the body. Other keys, comments and the encoding stay.

    Call it as the `sole_writer`.
    """
    path = os.path.realpath(record.path)
    data = read_bytes(path, limits.NOTE_BYTES)
    current = parse_note(decode(data), record.name)
    if current is None or current.problem:
        raise KbError(f"{record.path}: {current.problem if current else 'it is no record'}", "kbhooks lint")
    if (current.meta, current.body) != (record.meta, record.body):
        raise ChangedMeanwhile(record)
    content = rewritten(data, current, changes, body)
    amended = checked_note(decode(content), record.name)
    write_atomic(path, content)
    amended.id, amended.origin = record.id, record.origin
    return amended


def rewritten(data: bytes, record: Record, changes: dict[str, Any], body: str | None = None) -> bytes:
    """What `rewrite` makes of the bytes that this record was read from."""
    front, rest = split_note(decode(data))
    rest = rest if body is None else body + "\n"
    return _encoded_like(data, f"---\n{_edited(front or '', record.meta, changes)}---\n{rest}")


def checked_note(text: str, name: str) -> Record:
    """The record that this text will be read as. Raises KbError, so that none is saved unreadable."""
    if len(text.encode()) > limits.NOTE_BYTES:
        raise KbError(
            f"the record would be larger than the limit of {limits.NOTE_BYTES:,} bytes",
            "keep the long text as a source: kbhooks ingest FILE",
        )
    record = parse_note(text, name)
    if record is None or record.problem:
        raise KbError(f"{name} could not be read back: {record and record.problem}", "shorten its values")
    return record


def _entry(key: str, value: Any) -> str:
    is_nested = isinstance(value, dict | list)
    dumped: str = YAMLHandler().export(
        {key: _typed(key, value)},
        Dumper=_Dumper,
        default_flow_style=None if is_nested else False,
        sort_keys=False,
        width=sys.maxsize,
    )
    return dumped + "\n"


def _typed(key: str, value: Any) -> Any:
    """Dates as dates, so that they are written without quotes."""
    if isinstance(value, dict):
        return {name: _typed(name, item) for name, item in value.items()}
    if isinstance(value, list):
        return [_typed("", item) for item in value]
    is_date = key in _DATE_KEYS and isinstance(value, str) and value > "0001" and iso_date(value) == value
    return datetime.date.fromisoformat(value) if is_date else value


def _edited(front: str, meta: dict[str, Any], changes: dict[str, Any]) -> str:
    """The front matter with only the lines of the changed keys replaced."""
    entries = {key: "" if value is None else _entry(key, value) for key, value in changes.items()}
    waiting, lines, replacing = dict(entries), [], False
    for line in front.split("\n")[:-1]:
        if match := _TOP_KEY.match(line):
            key = match[1].strip().lower()
            replacing = key in changes
            lines.append(waiting.pop(key, ""))
        if not replacing or line.startswith("#"):
            lines.append(line + "\n")
    edited = "".join([*lines, *waiting.values()])
    kept = {key: value for key, value in meta.items() if key not in changes}
    if _values(edited) == kept | (_values("".join(entries.values())) or {}):
        return edited
    # An unusual layout, such as one flow mapping, or an anchor on a changed key.
    return dump_yaml(kept) + "".join(entries.values())


def _values(front: str) -> dict[str, Any] | None:
    note = parse_note(f"---\n{front}---\nbody\n", "note.md")
    return None if note is None or note.problem else note.meta


def _encoded_like(old: bytes, text: str) -> bytes:
    mark, encoding = byte_order_mark(old)
    if "\r\n".encode(encoding) in old:
        text = text.replace("\n", "\r\n")
    return mark + text.encode(encoding)
