"""Which records a tool call brings."""

from __future__ import annotations

from collections.abc import Collection

from kbhooks.core.globs import matches_path
from kbhooks.labels.evidence import Evidence
from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import CITES, GLOB, LEADING, Opened
from kbhooks.recall.anchors.lookup import Anchored, anchored
from kbhooks.recall.index.access import FOLLOW_UP_SECONDS, ask_index
from kbhooks.recall.index.database import Index
from kbhooks.records.parts import paths_in
from kbhooks.records.record import Record

_MOST_SHOWN = 3
_MOST_CITING = 20
_LONG_FILE = 150
# Lines this near to those that are read count as read.
_NEAR = 25


def records_of_action(
    project: Project, files: list[Opened], keys: list[str], shown: Collection[str]
) -> tuple[list[Record], list[str]]:
    """The records to show, and the keys that have nothing more to bring."""
    sought = [*(key for file in files for key in file.keys), *keys]

    # The keys of globs that another file may yet match.
    waiting = set[str]()

    def by_glob(index: Index, file: Opened) -> list[Anchored]:
        found = [
            Anchored(record, key, GLOB)
            for key, notes in index.holders(GLOB, file.keys).items()
            for record in index.live_among(notes)
        ]
        waiting.update(one.key for one in found if one.record.id not in shown)
        matched = {one.record.id: one for one in found if _is_for(one.record, file.name)}
        return [one for one in list(matched.values())[:_MOST_SHOWN] if one.record.id not in shown]

    def look_up(index: Index) -> list[Anchored]:
        # A much-cited file brings its first few and no more.
        citing = [
            Anchored(record, file.name, CITES)
            for file in files
            if file.name in file.keys
            for record in _citing(index, file.name)[:_MOST_SHOWN]
            if record.id not in shown
        ]
        return [
            *citing,
            *anchored(index, sought, shown),
            *(one for file in files for one in by_glob(index, file)),
        ]

    found = ask_index(project, look_up, seconds=FOLLOW_UP_SECONDS)
    due = [one for one in found if one.key in keys or any(_is_about(project, one, file) for file in files)]
    # Of the long notes that name something in passing, one is enough.
    sure = [one.record for one in due if one.kind in (CITES, LEADING, GLOB)]
    records = {record.id: record for record in sure or [one.record for one in due[:1]]}
    return list(records.values())[:_MOST_SHOWN], sorted(set(sought) - waiting - {one.key for one in found})


def ids_citing(project: Project, name: str) -> list[str]:
    return [
        one.id for one in ask_index(project, lambda index: _citing(index, name), seconds=FOLLOW_UP_SECONDS)
    ]


def _citing(index: Index, name: str) -> list[Record]:
    return index.live_among(
        [note for notes in index.holders(CITES, [name]).values() for note in notes][:_MOST_CITING]
    )


def _is_for(record: Record, path: str) -> bool:
    matched = [glob for glob in record.globs if matches_path(glob.removeprefix("!"), path)]
    return bool(matched) and not any(glob.startswith("!") for glob in matched)


def _is_about(project: Project, found: Anchored, file: Opened) -> bool:
    """Whether the record is anchored in this file, and not only in other lines than those that are read."""
    if found.key not in file.keys:
        return False
    if found.kind == GLOB or not file.lines or file.code.count(b"\n") < _LONG_FILE:
        return True
    record, evidence = found.record, Evidence(project)
    cited = [evidence.check(citation) for citation in record.citations() if citation.path == file.name]
    runs = [(place.first, place.last) for place in cited if place.first]
    for path, named in paths_in(f"{record.head}\n{record.body}").items():
        runs += named if f"/{file.name}".endswith(f"/{path}") else []
    if found.key in file.definitions:
        runs = [(file.definitions[found.key],) * 2]
    return not runs or any(
        first - _NEAR <= file.lines[1] and file.lines[0] <= last + _NEAR for first, last in runs
    )
