"""Keeping path rules on their files through renames. Git is asked only after its index has changed."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from kbhooks.core.digest import checksum
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, relative_to, stamp, write_atomic
from kbhooks.core.globs import choices
from kbhooks.git.worktree import worktree_at
from kbhooks.project.family import Family
from kbhooks.project.project import Project
from kbhooks.recall.index.snapshots import MOVED

if TYPE_CHECKING:
    from kbhooks.recall.index.watchlist import Moved, Watchlist

# By scope and pattern, the ids of the rules that have it.
_Patterns = dict[tuple[str, str], list[str]]

_KEPT_TREES = 32


def follow_renames(project: Project, watchlist: Watchlist, paths: Iterable[str]) -> None:
    """Let the rules match their files' new names, in the trees of these paths and their shared checkouts."""
    if patterns := _patterns(watchlist):
        family = Family(project)
        places = filter(None, map(family.place_of, paths))
        for tree, top in sorted({(tree, one.top) for one in places for tree in (one.tree, one.top)}):
            watchlist.follow(_moved(family, watchlist, tree, top, patterns))


def lost_paths(project: Project, watchlist: Watchlist) -> list[tuple[str, str]]:
    """A rule's id and its pattern, wherever that has lost its files and Git knows no new name.

    A root's rule may be about any repository, so it is never lost for what one of them does.
    """
    family, patterns = Family(project), _patterns(watchlist)
    place = family.place_of(project.root) if patterns else None
    if not place:
        return []
    own = {one: rules for one, rules in patterns.items() if not relative_to(place.top, one[0] or family.top)}
    moved = _moved(family, watchlist, place.top, place.top, own)
    return [(rule, one[1]) for one, now in moved.items() if not now for rule in patterns[one]]


def _patterns(watchlist: Watchlist) -> _Patterns:
    """The patterns that name a place in the project. `*.lock` names a kind of file."""
    patterns: _Patterns = {}
    for _, _, field, written, record_id, scope in watchlist.watches:
        for pattern in choices(written) if field in ("path", "read") else ():
            if pattern.strip("./")[:1] not in "*~" and ".." not in pattern.split("/"):
                patterns.setdefault((scope, pattern), []).append(record_id)
    return patterns


def _moved(family: Family, watchlist: Watchlist, tree: str, top: str, patterns: _Patterns) -> Moved:
    """Git is asked with paths from the top of the tree, and a rule is told with those from its own folder."""
    # For each: the pattern for Git, and the path from the rule's folder to the tree and the other way round.
    spelled = {}
    for scope, pattern in patterns:
        down, up = relative_to(top, scope or family.top), relative_to(scope or family.top, top)
        if up:
            anywhere = "" if "/" in pattern.rstrip("/") else "**/"
            spelled[scope, pattern] = f"{up}/{anywhere}{pattern.lstrip('/')}", "", f"/{up}"
        elif down and (rest := relative_to(pattern.lstrip("/"), down)):
            spelled[scope, pattern] = f"/{rest}", f"/{down}", ""
        elif down is not None:
            spelled[scope, pattern] = pattern, f"/{down}" if down else "", ""
    asked: dict[str, list[str]] = {}
    for one, (pattern, _, _) in spelled.items():
        asked.setdefault(pattern, []).extend(patterns[one])
    fates = _fates(family.project, watchlist, tree, asked) if asked else {}
    return {
        one: [down + new.removeprefix(up) for new in fates[pattern] if new.startswith(f"{up}/")]
        for one, (pattern, down, up) in spelled.items()
        if pattern in fates
    }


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
    from kbhooks.records.dates import iso_date

    missing = unmatched(tree, list(patterns))
    rules = watchlist.rules([rule for pattern in missing for rule in patterns[pattern]])
    # What went before a rule was written, the rule is there to keep away.
    days = {record.id: iso_date(record.text("created")) for record, _ in rules}
    return fates(tree, {one: min(days.get(rule, "") for rule in patterns[one]) for one in missing})
