"""An index that is up to date, whatever state its file is in."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from kbhooks.core.files import names_in, remove
from kbhooks.project.family import note_packages
from kbhooks.project.logs import log_error
from kbhooks.project.project import Project, find_project
from kbhooks.recall.index.database import MEMORY, Index, Outdated
from kbhooks.recall.index.snapshots import MOVED, SNAPSHOTS
from kbhooks.recall.index.stamps import TOUCHED, due_folders, touched_paths, was_edited
from kbhooks.records import unlanded
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.places import SURVEY
from kbhooks.records.stores.store import Store

if TYPE_CHECKING:
    from kbhooks.recall.index.update import Progress

Answer = TypeVar("Answer")

FILE = "index.sqlite"
# The longest that a hook spends on indexing.
HOOK_SECONDS = 0.5
# For a second question in the same hook.
FOLLOW_UP_SECONDS = 0.1

# Outlives the index, to tell one that was deleted from one that was never built.
_BUILT = "index.built"
# How long a lock is waited for: a hook gives it a share of its time, and a second try gets little.
_WAITING_SHARE = 0.4
_BRIEF_WAIT_SECONDS = 0.03
_COMMAND_WAIT_SECONDS = 5.0
# Results of SQLite that are no fault of the file: PERM, BUSY, LOCKED, READONLY, IOERR, FULL, CANTOPEN.
_UNWRITABLE = (3, 5, 6, 8, 10, 13, 14)
# SQLite does not notice damage to a value itself; the code that reads it does.
_DAMAGE = (sqlite3.Error, Outdated, ValueError, TypeError, LookupError)
_COPIED_BYTES = 128 * 1024 * 1024


def ask_index(
    project: Project,
    question: Callable[[Index], Answer],
    thorough: bool = False,
    seconds: float | None = HOOK_SECONDS,
    progress: Progress | None = None,
) -> Answer:
    """Bring the index up to date, for at most `seconds`, and ask it something.

    A damaged index is built again. Where its file cannot be written, the work is done in memory.
    """
    visit = _Visit(project, thorough, seconds, progress)
    for _ in range(2):
        try:
            return visit.ask(visit.on_disk(), question)
        except OSError:
            break
        except _DAMAGE as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNWRITABLE:
                break
            _discard(project, error)
    # The index's stamp vouches for the snapshot, and will not show what is found now.
    remove(os.path.join(project.local, SNAPSHOTS[0]))
    try:
        return visit.ask_stored(question)
    except (OSError, *_DAMAGE):
        return visit.ask(visit.in_memory(), question)


def ask_as_it_is(project: Project, question: Callable[[Index], Answer]) -> Answer:
    """Ask the index as it is, for what needs no note's file. It is for a hook that has just updated it."""
    try:
        return _ask(_stored(project, []), question)
    except (OSError, *_DAMAGE):
        return ask_index(project, question, seconds=FOLLOW_UP_SECONDS)


def refresh(
    project: Project, thorough: bool = False, seconds: float | None = None, progress: Progress | None = None
) -> bool:
    """Index what changed; with `thorough`, look at every file. False if the time ran out first."""
    return ask_index(project, lambda index: index.complete, thorough, seconds, progress)


def health(project: Project) -> dict[str, Any]:
    """The index's state after a thorough refresh, which also mends it if it is damaged."""

    def examine(index: Index) -> dict[str, Any]:
        if index.rows("PRAGMA quick_check(1)") != [("ok",)]:
            raise ValueError
        return {
            "notes": index.notes,
            "on_disk": index.path != MEMORY,
            "has_fts": index.has_fts,
            "problems": problems(index),
        }

    found = ask_index(project, examine, thorough=True, seconds=None)
    path = os.path.join(project.local, FILE)
    return found | {"path": path, "bytes": os.path.getsize(path) if os.path.isfile(path) else 0}


def problems(index: Index) -> list[dict[str, Any]]:
    """Each note that was skipped, or read only in part: its `path`, the `problem`, and whether `skipped`."""
    facts = index.rows("SELECT note, kind, key FROM facts WHERE kind IN ('problem', 'skipped') LIMIT 1000")
    paths = {
        note: index.project.display(os.path.join(store.folder, name))
        for note, store, name, _ in index.places("id", [note for note, _, _ in facts])
    }
    return [
        {"path": paths[note], "problem": problem, "skipped": kind == "skipped"}
        for note, kind, problem in sorted(facts, key=lambda fact: paths.get(fact[0], ""))
        if note in paths
    ]


def purge(project: Project) -> None:
    """Delete the index and all that was made from it, which could hold a forgotten record's words."""
    for name in (_BUILT, FILE, f"{FILE}-journal", "report.html", MOVED, *SNAPSHOTS):
        remove(os.path.join(project.local, name))
    for name in names_in(os.path.join(project.local, TOUCHED)):
        remove(os.path.join(project.local, TOUCHED, name))


class _Visit:
    """One call's dealings with the index, which share one deadline."""

    def __init__(
        self, project: Project, thorough: bool, seconds: float | None, progress: Progress | None
    ) -> None:
        self._deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        self._wait = _COMMAND_WAIT_SECONDS if seconds is None else seconds * _WAITING_SHARE
        self._project = project
        self._thorough = thorough
        self._progress = progress
        self._touched = touched_paths(project)
        is_unhurried = thorough or seconds is None
        if is_unhurried:
            note_packages(project, thorough)
        if thorough:
            # No stamp tells of a repository that was made in a deep folder, or of a first local config.
            remove(os.path.join(project.local, SURVEY))
        _mirror_worktrees(project, thorough and seconds is None, self._touched)
        self._stores = stores_of(project)
        if unlanded.refresh_others(self._stores, self._deadline, every=is_unhurried, sweeps=thorough):
            self._stores = stores_of(project)

    def on_disk(self) -> Index:
        path = self._project.local_path(FILE)
        # In this order, or an index that another process is just creating could pass for a deleted one.
        was_built = os.path.exists(os.path.join(self._project.local, _BUILT))
        is_new = not os.path.isfile(path) or not os.path.getsize(path)
        index = Index(self._project, self._stores, path, self._wait)
        if is_new:
            index.create()
            _note_new_index(self._project, was_built)
        return index

    def in_memory(self) -> Index:
        index = Index(self._project, self._stores, MEMORY)
        index.create()
        return index

    def ask(self, index: Index, question: Callable[[Index], Answer]) -> Answer:
        def when_fresh(index: Index) -> Answer:
            if folders := due_folders(index, self._thorough, self._touched):
                from kbhooks.recall.index.update import catch_up

                index.rows("COMMIT")
                catch_up(index, folders, self._deadline, self._progress)
                index.rows("BEGIN")
                index.read_totals()
            return question(index)

        return _ask(index, when_fresh)

    def ask_stored(self, question: Callable[[Index], Answer]) -> Answer:
        """Ask a file that can only be read: an updated copy, or if it is too large, the file as it is."""
        stored = _stored(self._project, self._stores)
        if os.path.getsize(stored.path) > _COPIED_BYTES:
            stored.complete = False
            return _ask(stored, question)
        copy = Index(self._project, self._stores, MEMORY)
        # With the read lock already held, the copying cannot wait for ever.
        _ask(stored, lambda index: index.connection.backup(copy.connection))
        return self.ask(copy, question)


def _ask(index: Index, question: Callable[[Index], Answer]) -> Answer:
    try:
        # One read transaction: the file is locked once, and no writer comes between two statements.
        index.rows("BEGIN")
        index.read_totals()
        return question(index)
    finally:
        index.connection.close()


def _stored(project: Project, stores: list[Store]) -> Index:
    """The index on disk, without creating it. Raises OSError if there is none."""
    path = os.path.join(project.local, FILE)
    if not os.path.isfile(path) or os.path.islink(path):
        raise FileNotFoundError(path)
    return Index(project, stores, path, _BRIEF_WAIT_SECONDS)


def _mirror_worktrees(project: Project, sweeps: bool, touched: list[str]) -> None:
    unlanded.refresh(project, also=unlanded.edited(project) if sweeps else (), in_full=sweeps)
    for path in touched:
        _mirror_edit(project, path)


def _mirror_edit(project: Project, path: str) -> None:
    """An edit in place in a worktree changes no folder's time, so the mirrors would miss it."""
    there = None if path.startswith(project.store + os.sep) else find_project(os.path.dirname(path))
    if there and was_edited(project, path):
        unlanded.keep(there, path)


def _note_new_index(project: Project, was_built: bool) -> None:
    if was_built:
        log_error(project, "index", "the index was missing, and is being rebuilt")
    with open(project.local_path(_BUILT), "wb"):
        pass


def _discard(project: Project, cause: Exception) -> None:
    if not isinstance(cause, Outdated):
        why = getattr(cause, "sqlite_errorname", type(cause).__name__)
        log_error(project, "index", f"the index was corrupt ({why}), and is being rebuilt")
    for name in (_BUILT, f"{FILE}-journal", FILE):
        remove(os.path.join(project.local, name))
