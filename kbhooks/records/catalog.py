"""Every record that a reader can see, read straight from the files."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable

from kbhooks.core import limits
from kbhooks.core.decoding import text_or_nothing
from kbhooks.core.errors import KbError
from kbhooks.core.project import Project
from kbhooks.core.text import one_line, operand, some_of
from kbhooks.records import unlanded
from kbhooks.records.conventions import REPLACES
from kbhooks.records.identity import full_id, settle
from kbhooks.records.reading import read_record
from kbhooks.records.record import Record
from kbhooks.records.retirement import is_retired, superseded_in
from kbhooks.records.stores import Store, note_names, stores_of

# Told of each file that was passed over: its path and why.
Complaint = Callable[[str, KbError], None]

_WHEN = re.compile(r"when(?<!_when)[\"']?\s*:")


def all_records(project: Project, retired: bool = False, skipped: Complaint | None = None) -> list[Record]:
    """The live records, and with `retired` the others too."""
    records = settle(_read(_files(project), skipped), project)
    return records if retired else live(records)


def live(records: list[Record]) -> list[Record]:
    superseded = superseded_in(records)
    return [record for record in records if not is_retired(record, superseded)]


def is_live(project: Project, record: Record) -> bool:
    """As `live` would say, without parsing the notes that cannot supersede anything."""
    return not is_retired(record, ()) and not is_retired(record, superseded_names(project))


def superseded_names(project: Project) -> set[str]:
    return superseded_in(records_where(project, lambda store, name: _may_supersede(_text(store, name))))


def records_where(project: Project, is_wanted: Callable[[Store, str], bool]) -> list[Record]:
    """The records of the wanted files, retired or not, with the namesakes that bear on their ids."""
    files = _listed(project)
    stems = {_last_part(name) for store, name in files if is_wanted(store, name)}
    return settle(_read([(store, name) for store, name in files if _last_part(name) in stems], None), project)


def bears_on_rules(store: Store, name: str) -> bool:
    """Whether the note has a trigger, or may retire one that has. Most are ruled out without parsing."""
    text = _text(store, name)
    if not (_WHEN.search(text) or _may_supersede(text)):
        return False
    return any("when" in record.meta or record.supersedes for record in _read([(store, name)], None))


def get_record(project: Project, record_id: str) -> Record:
    """The record with this id or path, retired or not. Raises KbError, with a suggestion if there is one."""
    stem = _last_part(record_id)
    files = _files(project)
    problems: list[KbError] = []
    # Nearly always the id is the file's name, and then the other files need not be opened.
    named = [(store, name) for store, name in files if _last_part(name) == stem]
    records = settle(_read(named, lambda _, problem: problems.append(problem)), project)
    if not _matches(records, record_id):
        if problems:
            raise problems[0]
        records = settle(_read(files, None), project)
    return pick(records, record_id)


def ids_starting(project: Project, start: str) -> list[str]:
    """For completion, which has no time to open the files whose names rule them out."""
    stem = _last_part(start)
    files = [(store, name) for store, name in _files(project) if _last_part(name).startswith(stem)]
    records = settle(_read(files, None), project)
    ids = (record.id for record in records if record.id.startswith(start) or record.stem.startswith(start))
    return sorted(one for one in ids if one.isprintable())


def pick(records: list[Record], record_id: str) -> Record:
    """The one of these records that the id or path names."""
    found = _matches(records, record_id)
    if len(found) == 1:
        return found[0]
    asked = one_line(record_id, 120)
    if found:
        ids = [record.id for record in found]
        raise KbError(f"{asked} could be {some_of(ids)}", f"kbhooks show {operand(ids[0])}")
    if close := closest(record_id, [record.id for record in records]):
        raise KbError(f"there is no record {asked}; did you mean {close}?", f"kbhooks show {operand(close)}")
    raise KbError(f"there is no record {asked}", f"kbhooks find {shlex.quote(asked.replace('-', ' '))}")


def closest(word: str, choices: list[str]) -> str:
    """The choice that a mistyped or cut-off word most likely stands for; "" if none is near."""
    from rapidfuzz import fuzz, process

    word = word[:200].lower()
    if best := process.extractOne(word, choices, scorer=fuzz.ratio, processor=str.lower, score_cutoff=70):
        return best[0]
    return min(
        (choice for choice in choices if len(word) > 2 and word in choice.lower()), key=len, default=""
    )


def _matches(records: list[Record], asked: str) -> list[Record]:
    if exact := [record for record in records if record.id == asked]:
        return exact
    ending = "/" + asked.strip().replace("\\", "/").lower().removeprefix("./").lstrip("/")
    return [
        record
        for record in records
        if f"/{full_id(record)}".lower().endswith(ending)
        or record.path.replace(os.sep, "/").lower().endswith((ending, ending + ".md"))
    ]


def _text(store: Store, name: str) -> str:
    return text_or_nothing(os.path.join(store.folder, name), limits.NOTE_BYTES).lower()


def _may_supersede(text: str) -> bool:
    return any(word in text for word in REPLACES)


def _last_part(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".md")


def _files(project: Project) -> list[tuple[Store, str]]:
    unlanded.refresh(project, thorough=True)
    return _listed(project)


def _listed(project: Project) -> list[tuple[Store, str]]:
    return [(store, name) for store in stores_of(project) for name in note_names(store)]


def _read(files: list[tuple[Store, str]], skipped: Complaint | None) -> list[Record]:
    records = []
    for store, name in files:
        try:
            if record := read_record(store, name):
                records.append(record)
        except (OSError, KbError) as error:
            path = os.path.join(store.folder, name)
            if isinstance(error, OSError):
                error = KbError(f"{path} cannot be read: {error.strerror}", "kbhooks lint")
            if skipped:
                skipped(path, error)
    return records
