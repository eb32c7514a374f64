"""Keeping path rules on their files through renames. Git is asked only after its index has changed."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from kbhooks.core.digest import checksum
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, stamp, write_atomic
from kbhooks.core.globs import choices
from kbhooks.git.worktree import worktree_at
from kbhooks.project.project import Project
from kbhooks.recall.index.stamps import MOVED
from kbhooks.records.dates import iso_date

if TYPE_CHECKING:
    from kbhooks.recall.index.watchlist import Watchlist

_KEPT_TREES = 16


def follow_renames(project: Project, watchlist: Watchlist, paths: Iterable[str]) -> None:
    """Let the rules match their files' new names, in the shared checkout and in the trees of these paths."""
    if patterns := _patterns(watchlist):
        trees = {place[0] for path in paths if (place := project.place_of(path))}
        for tree in sorted(trees and {project.root, *trees}):
            watchlist.follow(_fates(project, watchlist, tree, patterns))


def lost_paths(project: Project, watchlist: Watchlist) -> list[tuple[str, str]]:
    """A rule's id and its pattern, wherever that has lost its files and Git knows no new name."""
    patterns = _patterns(watchlist)
    fates = _fates(project, watchlist, project.root, patterns) if patterns else {}
    return [(rule, pattern) for pattern, now in fates.items() if not now for rule in patterns[pattern]]


def _patterns(watchlist: Watchlist) -> dict[str, list[str]]:
    """The patterns that name a place in the project, each with its rules. `*.lock` names a kind of file."""
    patterns: dict[str, list[str]] = {}
    for _, _, field, written, record_id in watchlist.watches:
        for pattern in choices(written) if field in ("path", "read") else ():
            if pattern.strip("./")[:1] not in "*~" and ".." not in pattern.split("/"):
                patterns.setdefault(pattern, []).append(record_id)
    return patterns


def _fates(
    project: Project, watchlist: Watchlist, tree: str, patterns: dict[str, list[str]]
) -> dict[str, list[str]]:
    worktree = worktree_at(tree)
    if worktree is None or not worktree.has_commits():
        return {}
    key = checksum(json.dumps([stamp(os.path.join(worktree.git_dir, "index")), sorted(patterns)]))
    try:
        saved = dict(json.loads(read_optional(os.path.join(project.local, MOVED))))
    except (ValueError, TypeError):
        saved = {}
    saved_key, fates = saved.pop(tree, ("", {}))
    if saved_key != key:
        try:
            fates = _ask_git(watchlist, tree, patterns)
        except KbError as error:
            from kbhooks.project.logs import log_error

            log_error(project, "following renames for the rules", error)
        else:
            kept = [*saved.items(), (tree, (key, fates))][-_KEPT_TREES:]
            with suppress(OSError):
                write_atomic(project.local_path(MOVED), json.dumps(dict(kept)), durable=False)
    return {pattern: now for pattern, now in fates.items() if pattern in patterns}


def _ask_git(watchlist: Watchlist, tree: str, patterns: dict[str, list[str]]) -> dict[str, list[str]]:
    from kbhooks.git.moved_paths import fates, unmatched

    missing = unmatched(tree, list(patterns))
    rules = watchlist.rules([rule for pattern in missing for rule in patterns[pattern]])
    # What went before a rule was written, the rule is there to keep away.
    days = {record.id: iso_date(record.text("created")) for record, _ in rules}
    return fates(tree, {one: min(days.get(rule, "") for rule in patterns[one]) for one in missing})
