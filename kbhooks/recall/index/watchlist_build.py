"""Making the flat files that watchlist.py reads."""

from __future__ import annotations

import json
import marshal
import os
import sys
import time
from array import array

from kbhooks.core.environment import user_config_file, user_config_folder
from kbhooks.core.files import TICK_SECONDS, stamp, write_atomic
from kbhooks.project.project import Project
from kbhooks.recall.anchors.keys import MOST_SHARING, key_number
from kbhooks.recall.index.access import ask_index
from kbhooks.recall.index.database import MEMORY, Index
from kbhooks.recall.index.snapshots import SNAPSHOTS
from kbhooks.recall.index.stamps import TOUCHED, folders_of, touched_paths
from kbhooks.records.stores import UNLANDED_FOLDER, mirrors_folder
from kbhooks.records.trigger import Watch
from kbhooks.records.visible import last_part

# In a store of up to this many notes, the write hook can afford to look at every file.
_TINY_STORE = 24


def take_snapshot(project: Project) -> tuple[list[Watch] | None, bytes]:
    """The watches of the live records, and the sieve of keys. They are saved if they can be vouched for.

    The watches are None while the index is behind, since some would be missing.
    """
    started = time.time()

    def take(index: Index) -> tuple[list[Watch] | None, bytes]:
        facts = _live_facts(index, "watch")
        watches: list[Watch] = [(*_watch(watch), record_id) for watch, record_id in facts]
        keys = _sieve(index)
        paths = _signs(index)
        signs = {path: stamp(path) for path in (*paths, index.path)}
        # What changed while the index was being brought up to date may not be in it.
        if index.complete and index.path != MEMORY and not any(_changed(path, started) for path in paths):
            try:
                path = project.local_path(SNAPSHOTS[1])
                write_atomic(path, keys, durable=False)
                signs[path] = stamp(path)
                write_atomic(project.local_path(SNAPSHOTS[0]), marshal.dumps((signs, watches)), durable=False)
            except OSError:
                pass
        return watches if index.complete else None, keys

    return ask_index(project, take)


def _watch(saved: str) -> tuple[str, str, str, str]:
    literal, key, field, pattern = json.loads(saved)
    # Shared strings are saved once, which makes the file quicker to load.
    return literal, sys.intern(key), sys.intern(field), pattern


def _live_facts(index: Index, kind: str) -> list[tuple[str, str]]:
    """Each fact with its record's id, by id. Only a record that may have a rival is opened."""
    rows = index.rows(
        "SELECT key, note, stem, (SELECT count(*) FROM notes other WHERE other.stem = notes.stem)"
        " FROM facts JOIN notes ON id = note WHERE kind = ? ORDER BY stem",
        kind,
    )
    replaced = set(map(last_part, index.facts("supersedes")))
    doubtful = {stem for _, _, stem, copies in rows if copies > 1 or last_part(stem) in replaced}
    live = index.live(sorted(doubtful))
    return [
        (key, live[note].id if stem in doubtful else stem)
        for key, note, stem, _ in rows
        if note in live or stem not in doubtful
    ]


def _sieve(index: Index) -> bytes:
    statement = "SELECT key FROM facts WHERE kind = ? GROUP BY key HAVING count(*) <= ?"
    keys = (key for kind, most in MOST_SHARING.items() for (key,) in index.rows(statement, kind, most))
    return array("I", sorted(map(key_number, keys))).tobytes()


def _signs(index: Index) -> list[str]:
    """The files and folders, one of which changes when a rule or an anchor does."""
    project = index.project
    paths = [project.store, *project.config_paths, user_config_file(), *touched_paths(project)]
    paths += (os.path.join(project.local, name) for name in (TOUCHED, UNLANDED_FOLDER))
    paths.append(mirrors_folder(project))
    paths += (os.fsdecode(folder.path).removesuffix("/") for folder in folders_of(index))
    if project.config.stores:
        paths.append(os.path.join(user_config_folder(), "allowed"))
    notes = [note for (note,) in index.rows("SELECT id FROM notes WHERE part = '' LIMIT ?", _TINY_STORE + 1)]
    if len(notes) <= _TINY_STORE:
        paths += (os.path.join(store.folder, name) for _, store, name, _ in index.places("id", notes))
    return paths


def _changed(path: str, since: float) -> bool:
    try:
        return since - TICK_SECONDS < os.stat(path).st_ctime < time.time() + TICK_SECONDS
    except OSError:
        return False
