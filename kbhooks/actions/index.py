"""The index page. It is derived, so that no file is touched by every write."""

import os
import re
from typing import Any
from urllib.parse import quote, unquote

from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, write_atomic
from kbhooks.core.text import one_line
from kbhooks.project.project import Project
from kbhooks.records.kinds import KINDS
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import own_store
from kbhooks.records.template import render

INDEX_FILE = "index.md"
_MARK = "<!-- Derived by `kbhooks index --write`; edits are lost. -->"
_OTHER = "other"
_LINKED_FILE = re.compile(r"- \[(?:\\.|[^\\\]])*\]\((?:[^)]*/)?([^)/]*)\)")
_ESCAPED = {ord(character): "\\" + character for character in "\\[]<"}


def index_sections(project: Project, records: list[Record]) -> list[dict[str, Any]]:
    """A section for each kind that has records, each with its entries by group."""
    groups: dict[str, dict[str, list[dict[str, str]]]] = {kind: {} for kind in KINDS}
    for record in sorted(records, key=lambda record: (_group(record) == _OTHER, _group(record), record.id)):
        entry = {"id": record.id, "title": record.title, "summary": record.summary}
        groups[record.kind].setdefault(_group(record), []).append(entry | {"link": _link(project, record)})
    return [{"kind": kind, "groups": entries} for kind, entries in groups.items() if entries]


def index_text(sections: list[dict[str, Any]]) -> str:
    return render("index.md.j2", mark=_MARK, sections=sections, plain=_plain)


def write_index(project: Project, records: list[Record]) -> str:
    """Write the page for the records that a clone of this tree would have, and return its path."""
    if project.is_personal:
        raise KbError(f"there is no store in {project.tree} to hold the page", "kbhooks index > FILE")
    path = own_store(project).path_of(INDEX_FILE)
    existing = text_or_nothing(path)
    if existing.strip() and _MARK not in existing:
        raise KbError(f"{project.display(path)} was not written by kbhooks", "rename it, then run this again")
    own = ("", project.worktree_key)
    inside = [
        record
        for record in records
        if record.origin.unlanded in own and relative_to(record.path, project.root)
    ]
    text = index_text(index_sections(project, inside))
    if text != existing:
        write_atomic(path, text)
    return path


def without_entries(page: str, files: set[str]) -> str:
    """A derived page less the records in files of these names. Any other text is returned as it is."""
    # A formatter may have wrapped an entry.
    lines = re.split(r"(?<=\n)(?![ \t])", page) if _MARK in page else []
    linked = (_LINKED_FILE.match(line) for line in lines)
    kept = (
        line for line, link in zip(lines, linked, strict=True) if not link or unquote(link[1]) not in files
    )
    return "".join(kept) or page


def _group(record: Record) -> str:
    """A lesson's or an error's failure class, which is its first tag; a page's type."""
    if record.classes:
        return one_line(record.classes[0])
    if record.kind == "page":
        return one_line(record.text("type")).lower() or _OTHER
    if record.kind in ("lesson", "error"):
        return one_line(record.tags[0]).lower() if record.tags else _OTHER
    return ""


def _link(project: Project, record: Record) -> str:
    is_in_kb = not record.origin.store and record.origin.unlanded in ("", project.worktree_key)
    path = record.name if is_in_kb else os.path.relpath(record.path, project.store).replace(os.sep, "/")
    return "".join(one if one.isalnum() else quote(one, errors="surrogateescape") for one in path)


def _plain(text: str) -> str:
    """On one line, and unable to open a link or a tag."""
    return one_line(text, 200).translate(_ESCAPED)
