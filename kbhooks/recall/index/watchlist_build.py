"""Making the flat files that watchlist.py reads."""

from __future__ import annotations

import json
import marshal
import os
import sys
import time
from array import array
from collections import defaultdict

from kbhooks.core.environment import user_config_file, user_config_folder
from kbhooks.core.files import TICK_SECONDS, changed_at, folders_up, stamp, write_atomic
from kbhooks.project.family import PACKAGES, outer_projects
from kbhooks.project.project import SETTINGS_FOLDER, Project
from kbhooks.recall.anchors.keys import MOST_SHARING, SYMPTOM, key_number
from kbhooks.recall.index.access import ask_index
from kbhooks.recall.index.database import MEMORY, VERDICT, Index
from kbhooks.recall.index.snapshots import SNAPSHOTS
from kbhooks.recall.index.stamps import TOUCHED, Folder, folders_of, touched_paths
from kbhooks.records.stores.places import UNLANDED_FOLDER, inner_survey
from kbhooks.records.trigger import Watch
from kbhooks.records.visible import last_part

# In a store of up to this many notes, the write hook can afford to look at every file.
_TINY_STORE = 24


def take_snapshot(project: Project) -> tuple[list[Watch] | None, list[str], bytes]:
    """The live records' watches, the scopes and the sieve of keys. They are saved if they can be trusted.

    The watches are None while the index is behind, since some would be missing.
    """
    started = time.time()

    def take(index: Index) -> tuple[list[Watch] | None, list[str], bytes]:
        watches: list[Watch] = [
            (*_watch(watch), rule, scope) for watch, rule, scope in _live_facts(index, "watch")
        ]
        scopes, keys, groups = sorted(index.scopes()), _sieve(index), _signs(index)
        signs = {folder: {path: stamp(path) for path in paths} for folder, paths in groups.items()}
        signs[""][index.path] = stamp(index.path)
        # What changed while the index was being brought up to date may not be in it.
        has_changed = any(_changed(path, started) for paths in groups.values() for path in paths)
        if index.complete and index.path != MEMORY and not has_changed:
            try:
                path = project.local_path(SNAPSHOTS[1])
                write_atomic(path, keys, durable=False)
                signs[""][path] = stamp(path)
                # Each group is unpacked only by a call that touches its folder.
                packed = {folder: marshal.dumps(group) for folder, group in signs.items()}
                snapshot = marshal.dumps((packed, watches, scopes))
                write_atomic(project.local_path(SNAPSHOTS[0]), snapshot, durable=False)
            except OSError:
                pass
        return watches if index.complete else None, scopes, keys

    return ask_index(project, take)


def _watch(saved: str) -> tuple[str, str, str, str]:
    literal, key, field, pattern = json.loads(saved)
    # Shared strings are saved once, which makes the file quicker to load.
    return literal, sys.intern(key), sys.intern(field), pattern


def _live_facts(index: Index, kind: str) -> list[tuple[str, str, str]]:
    """Each fact with its record's id and scope, by id. Only a record that may have a rival is opened."""
    rows = index.rows(
        "SELECT key, note, stem, (SELECT count(*) FROM notes other WHERE other.stem = notes.stem), store"
        " FROM facts JOIN notes ON notes.id = note JOIN folders ON folders.id = folder"
        " WHERE kind = ? ORDER BY stem",
        kind,
    )
    replaced = set(map(last_part, index.facts("supersedes")))
    doubtful = {stem for _, _, stem, copies, _ in rows if copies > 1 or last_part(stem) in replaced}
    judged = set(index.judged(VERDICT))
    doubtful |= {stem for _, note, stem, *_ in rows if note in judged}
    live = index.live(sorted(doubtful))
    return [
        (key, live[note].id if stem in doubtful else stem, index.stores[store].scope)
        for key, note, stem, _, store in rows
        if (note in live or stem not in doubtful) and store in index.stores
    ]


def _sieve(index: Index) -> bytes:
    """An anchor is there behind its scope. A symptom counts anywhere."""
    if index.scopes() == {""}:
        statement = "SELECT key FROM facts WHERE kind = ? GROUP BY key HAVING count(*) <= ?"
        keys = [key for kind, most in MOST_SHARING.items() for (key,) in index.rows(statement, kind, most)]
    else:
        statement = (
            "SELECT key, store FROM facts JOIN notes ON notes.id = note JOIN folders ON folders.id = folder"
            " WHERE kind = ? GROUP BY key, store HAVING count(*) <= ?"
        )
        keys = [
            key if kind == SYMPTOM else index.stores[store].scope + key
            for kind, most in MOST_SHARING.items()
            for key, store in index.rows(statement, kind, most)
            if store in index.stores
        ]
    return array("I", sorted(map(key_number, keys))).tobytes()


def _signs(index: Index) -> dict[str, list[str]]:
    """The files and folders, one of which changes when a rule or an anchor does.

    They are grouped by the folder within which that matters; "" is everywhere.
    """
    project = index.project
    listers = [project, *outer_projects(project)]
    paths = [project.store, user_config_file(), *touched_paths(project)]
    paths += (os.path.join(project.local, name) for name in (TOUCHED, UNLANDED_FOLDER, PACKAGES))
    paths += (path for one in listers for path in one.config_paths)
    # Any of these would make a root.
    paths += (os.path.join(folder, SETTINGS_FOLDER) for folder in folders_up(listers[-1].root)[1:])
    if any(one.config.stores for one in listers):
        paths.append(os.path.join(user_config_folder(), "allowed"))
    groups = defaultdict[str, list[str]](list, {"": paths})
    survey = inner_survey(project)
    tops = set(survey["tops"])
    for path in survey["signs"]:
        groups[next((folder for folder in folders_up(path) if folder in tops), path)].append(path)
    for store in index.stores.values():
        groups[store.scope] += [store.mirrors] if store.mirrors else []
    folders = defaultdict[str, list[Folder]](list)
    for folder in folders_of(index):
        folders[index.stores[folder.store].scope if folder.root else ""].append(folder)
    for scope, some in folders.items():
        groups[scope] += (os.fsdecode(folder.path).removesuffix("/") for folder in some)
        places = {folder.number: folder.path for folder in some}
        notes = index.rows_in(
            "SELECT folder, name FROM notes WHERE part = '' AND folder IN",
            [*places],
            f"LIMIT {_TINY_STORE + 1}",
        )
        if len(notes) <= _TINY_STORE:
            groups[scope] += (os.fsdecode(places[folder] + name) for folder, name in notes)
    return groups


def _changed(path: str, since: float) -> bool:
    try:
        return since - TICK_SECONDS < changed_at(os.stat(path)) < time.time() + TICK_SECONDS
    except OSError:
        return False
