"""Which records a tool call brings."""

from __future__ import annotations

import os
from collections.abc import Collection

from kbhooks.core.files import relative_to
from kbhooks.core.globs import matches_path
from kbhooks.git.worktree import worktree_at
from kbhooks.labels.evidence import Evidence
from kbhooks.project.family import shared_folder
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
    project: Project, files: list[Opened], keys: list[str], shown: Collection[str], scope: str, base: str
) -> tuple[list[Record], list[str]]:
    """The records of this scope to show, and the keys that have nothing more to bring.

    Among the files under `base`, a name must be rare.
    """
    sought = [*(key for file in files for key in file.keys), *keys]

    # The keys of globs that another file may yet match.
    waiting = set[str]()

    def by_glob(index: Index, file: Opened) -> list[Anchored]:
        found = [
            Anchored(record, key, GLOB)
            for key, notes in index.holders(GLOB, file.keys, scope).items()
            for record in index.live_among(notes)
        ]
        waiting.update(one.key for one in found if one.record.id not in shown)
        matched = {one.record.id: one for one in found if _is_for(one.record, file.names)}
        return [one for one in list(matched.values())[:_MOST_SHOWN] if one.record.id not in shown]

    def look_up(index: Index) -> list[Anchored]:
        # A much-cited file brings its first few and no more.
        citing = [
            Anchored(record, name, CITES)
            for file in files
            for name in file.names
            if name in file.keys
            for record in _citing(index, name, file.names[name], scope)[:_MOST_SHOWN]
            if record.id not in shown
        ]
        return [
            *citing,
            *anchored(index, sought, shown, scope=scope, base=base),
            *(one for file in files for one in by_glob(index, file)),
        ]

    found = ask_index(project, look_up, seconds=FOLLOW_UP_SECONDS)
    due = [
        one for one in found if one.key in keys or any(_is_about(project, base, one, file) for file in files)
    ]
    # Of the long notes that name something in passing, one is enough.
    sure = [one.record for one in due if one.kind in (CITES, LEADING, GLOB)]
    records = {record.id: record for record in sure or [one.record for one in due[:1]]}
    return list(records.values())[:_MOST_SHOWN], sorted(set(sought) - waiting - {one.key for one in found})


def ids_citing(project: Project, names: dict[str, str], scope: str) -> list[str]:
    """`names` are those of an Opened."""

    def citing(index: Index) -> list[str]:
        return [one.id for name, start in names.items() for one in _citing(index, name, start, scope)]

    return ask_index(project, citing, seconds=FOLLOW_UP_SECONDS)


def cited_from(project: Project, record: Record) -> str:
    """The folder from which its citations start, in the shared checkout. Empty if any repository's may be."""
    origin = record.origin
    if record.repository:
        from kbhooks.labels.subject import Subjects

        subject = Subjects(project).of(record)
        return shared_folder(subject) if subject else os.devnull
    if origin.home:
        return shared_folder(Project(origin.home, worktree_at(origin.home)))
    return shared_folder(project) if origin.unlanded or relative_to(origin.path, project.root) else ""


def _citing(index: Index, name: str, start: str, scope: str) -> list[Record]:
    """The records that cite the file which has this name from `start`, and not a namesake of their own."""
    notes = [note for notes in index.holders(CITES, [name], scope).values() for note in notes]

    def means_it(record: Record) -> bool:
        home = cited_from(index.project, record)
        # A knowledge base is about the other repositories too, but a root names their files in full.
        is_apart = relative_to(start, home) is None and not os.path.lexists(f"{home}/{name}")
        return home in ("", start) or (is_apart and not record.repository)

    return list(filter(means_it, index.live_among(notes[:_MOST_CITING])))


def _is_for(record: Record, names: Collection[str]) -> bool:
    matched = [
        glob for glob in record.globs if any(matches_path(glob.removeprefix("!"), one) for one in names)
    ]
    return bool(matched) and not any(glob.startswith("!") for glob in matched)


def _is_about(project: Project, base: str, found: Anchored, file: Opened) -> bool:
    """Whether the record is anchored in this file, and not only in other lines than those that are read."""
    if found.key not in file.keys:
        return False
    if found.kind == GLOB or not file.lines or file.code.count(b"\n") < _LONG_FILE:
        return True
    record, name = found.record, file.shortest
    is_own = base == project.tree
    evidence = Evidence(project if is_own else Project(base, worktree_at(base), project))
    cited = [evidence.check(one._replace(path=name)) for one in record.citations() if one.path in file.names]
    runs = [(place.first, place.last) for place in cited if place.first]
    for path, named in paths_in(f"{record.head}\n{record.body}").items():
        runs += named if f"/{file.fullest}".endswith(f"/{path}") else []
    if found.key in file.definitions:
        runs = [(file.definitions[found.key],) * 2]
    return not runs or any(
        first - _NEAR <= file.lines[1] and file.lines[0] <= last + _NEAR for first, last in runs
    )
