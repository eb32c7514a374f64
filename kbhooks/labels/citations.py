"""Turning `--evidence` and `--source` into entries that a later reader can check."""

from __future__ import annotations

import os
import re
import shlex
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, relative_to
from kbhooks.core.limits import EVIDENCE_BYTES, SOURCE_BYTES
from kbhooks.core.paths import native, resolved
from kbhooks.core.suggestion import closest
from kbhooks.core.text import counted, operand
from kbhooks.git.worktree import worktree_of
from kbhooks.labels.evidence import NOT_HERE, OF_SOURCE, Evidence, gist_of, hash_of, occurrences
from kbhooks.labels.notebooks import is_notebook
from kbhooks.labels.reformatted import has_gist, source_fields
from kbhooks.labels.sources import Sources, raw_files, registration, shared_place, source_id
from kbhooks.project.project import Project
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.records.parts import split_citation
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import own_store, stores_of
from kbhooks.records.stores.store import Store
from kbhooks.records.visible import pick

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://\S+")
_FORM = "cite lines of a file in this repository: --evidence PATH:L1-L2"


def subject_for(candidates: Sequence[Project], evidence: Sequence[str]) -> Project:
    """The first that has all the cited files; else the very first, whose refusal will say what it lacks."""

    def has(project: Project, at: str) -> bool:
        try:
            tree, path = _locate(project, split_citation(at)[0])
        except KbError:
            return False
        return os.path.lexists(os.path.join(tree.tree, path))

    return next((one for one in candidates if all(has(one, at) for at in evidence)), candidates[0])


def cite_lines(project: Project, at: str) -> dict[str, Any]:
    """The entry for `PATH:L1-L2`, or for a whole file. PATH is taken from here, or else from the top."""
    given, first, last = split_citation(at)
    tree, path = _locate(project, given)
    file = os.path.join(tree.tree, path)
    if os.path.isfile(file) and (size := os.path.getsize(file)) > EVIDENCE_BYTES:
        raise KbError(
            f"the evidence {at} has {size:,} bytes; the limit is {EVIDENCE_BYTES:,}"
            f" ({EVIDENCE_BYTES >> 20} MiB)",
            f"jupyter nbconvert --clear-output {operand(file)}    # once it is cited, outputs may return"
            if is_notebook(path)
            else "cite a smaller file, such as the code that writes or reads this one",
        )
    evidence = Evidence(tree)
    lines = evidence.lines(path)
    if isinstance(lines, str):
        raise KbError(
            f"the evidence {at} {'does not exist' if lines in ('is gone', NOT_HERE) else lines}", _FORM
        )
    if given != at.strip().replace("\\", "/").removeprefix("./") and not 0 < first <= last <= len(lines):
        raise KbError(f"the evidence {at} names no lines: {path} has {counted(len(lines), 'line')}", _FORM)
    # Of a notebook only the source counts, unless the lines that are cited hold none.
    for only_source in (is_notebook(path), False):
        text = evidence.text(path, only_source)
        start, end = bisect_left(text.numbers, first), bisect_right(text.numbers, last or len(lines))
        if cited := text.lines[start:end]:
            break
    if first and not "".join(cited).strip():
        raise KbError(f"the evidence {at} is blank", _FORM)
    if os.path.isfile(file):
        evidence.absence.note_presence(path)
    hashed = hash_of(cited)
    entry: dict[str, Any] = {
        "at": text.location(path, range(start, end)).at if first else path,
        "hash": f"{len(cited)}{OF_SOURCE}{hashed}" if only_source else hashed,
    }
    if has_gist(path, sum(map(len, lines))) and (gist := gist_of(lines, first, last)):
        entry["gist"] = gist
    copies = len(occurrences(text.lines, len(cited), hashed))
    return entry | ({"copies": copies} if copies > 1 else {})


def cite_source(
    project: Project, given: str, live_near: Callable[[str], list[Record]], store_name: str, subject: Project
) -> dict[str, str] | str:
    """The entry for a URL, an ingested source or a live record, in a record that goes to `store_name`."""
    given = given.strip()
    if _URL.fullmatch(given):
        return given
    stores = sorted([own_store(project), *stores_of(project)], key=lambda store: store.name != store_name)
    raw = [(store, file) for store in stores for file in raw_files(store)]
    name = given.replace("\\", "/").rpartition(RAW_FOLDER + "/")[2]
    matches = [(store, file) for store, file in raw if file == name]
    if matches := matches or [(store, file) for store, file in raw if source_id(file) == name]:
        store, file = matches[0]
        entry, source_store = _raw_entry(project, store, file), store.name
    else:
        record = _source_record(given, live_near(given), [source_id(file) for _, file in raw])
        entry, source_store = (
            {"id": record.id, "at": record.name, "hash": record.claim_hash(), "gist": record.gist()},
            record.origin.store,
        )
    if source_store == store_name:
        return entry
    store = next(one for one in stores_of(project) if one.name == source_store)
    # A store's name depends on where one stands, so it is the one that the record's subject has for it.
    names = (one.name for one in stores_of(subject) if one.path == store.path)
    entry["store"] = next(names, store.name or os.path.basename(project.root))
    return entry | {"place": place} if (place := shared_place(store)) else entry


def sources_to_renew(sources: Sources, record: Record) -> list[str]:
    """All of the record's as they are called now, if one has changed."""
    entries = record.entries("sources") if record.is_editable and sources.change(record) else []
    return [
        current_source(next((copies[0] for copies in sources.stores_meant(record, one) if copies), None), one)
        for one in entries
    ]


def current_source(store: Store | None, source: dict[str, str]) -> str:
    """What to give `--source` to cite this entry again: of an ingested file, its latest copy."""
    folder, _, file = source.get("at", "").partition("/")
    seen = []
    while store and folder == RAW_FOLDER and file and file not in seen:
        seen.append(file)
        file = registration(store, file).get("replaced_by", "")
    return source_id(seen[-1]) if seen else source.get("id") or source.get("at", "")


def _raw_entry(project: Project, store: Store, file: str) -> dict[str, str]:
    if later := registration(store, file).get("replaced_by"):
        raise KbError(
            f"the source {file} was replaced by {later}", f"--source {shlex.quote(source_id(later))}"
        )
    at = f"{RAW_FOLDER}/{file}"
    return {"id": source_id(file), "at": at} | source_fields(
        project, at, read_bytes(store.path_of(at), SOURCE_BYTES)
    )


def _source_record(given: str, records: list[Record], raw_ids: list[str]) -> Record:
    try:
        return pick(records, given)
    except KbError:
        if os.path.isfile(given):
            hint = f"kbhooks ingest {operand(given)}    # then cite the id that it prints"
        elif close := closest(given, raw_ids + [record.id for record in records]):
            hint = f"--source {shlex.quote(close)}"
        else:
            hint = "give a URL, a record's id, or the id that `kbhooks ingest FILE` prints"
        raise KbError(f"the source {given} is no ingested file and no single live record", hint) from None


def _leads_into(project: Project, path: str) -> bool:
    """As `billing/a.txt` does from a root, unless billing has such a file itself."""
    from_top = os.path.join(project.tree, os.path.relpath(path))
    is_own = os.path.lexists(from_top) and relative_to(resolved(from_top), project.tree)
    return not is_own and bool(project.place_of(resolved(path, follow=False)))


def _locate(project: Project, given: str) -> tuple[Project, str]:
    """The working tree of this project that holds the file, and the file's path within it."""
    here = os.path.abspath(given := native(given))
    # The MCP server stands in the shared checkout while it answers for a worktree.
    is_inside = relative_to(resolved("."), project.tree) is not None
    is_here = os.path.lexists(here) and (is_inside or _leads_into(project, here))
    path = resolved(here if is_here else os.path.join(project.tree, given))
    owner = worktree_of(path)
    if owner and project.worktree and owner.common_dir == project.worktree.common_dir:
        project = project.seen_from(owner)
    inside = relative_to(path, project.tree)
    if inside is None:
        raise KbError(f"the evidence {given} lies outside the repository", _FORM)
    return project, inside
