"""Asking Git what became of the files that a path pattern once matched."""

import os
from typing import NamedTuple

from kbhooks.core.globs import longest_literal, matches_path
from kbhooks.git.run import Git

# An answer is kept and a timeout is not. Hundreds of patterns on 180,000 files take Git about a second.
_SECONDS = 2.0
_MOST_RENAMES = 12
_CHANGES = ("-z", "-M", "--name-status", "--diff-filter=DR")
# Stands for the staged changes, which are later than any commit.
_STAGED = "9999-12-31 HEAD"


class _Removal(NamedTuple):
    day: str
    # The commit that still had the file.
    before: str
    old: str
    # Empty if it was deleted.
    new: str


def fates(tree: str, since: dict[str, str]) -> dict[str, list[str]]:
    """Each pattern that has lost its last file since its day, with the patterns for where they are now.

    A pattern that still matches is left alone: a file that is moved out of a guarded folder is meant to be
    free. Raises GitError.
    """
    found: dict[str, list[str]] = {}
    # Each name that is still to be looked at, and the pattern that it stands for.
    pending = {(pattern, pattern) for pattern in since}
    for _ in range(_MOST_RENAMES):
        missing = unmatched(tree, [name for name, _ in pending])
        for name, pattern in sorted(pending):
            if name not in missing and name != pattern:
                found[pattern].append(name)
        pending = {(name, pattern) for name, pattern in pending if name in missing}
        if not pending:
            break
        removals = _removals(tree, missing, min(since[pattern] for _, pattern in pending))
        successors = set()
        for name, pattern in pending:
            own = [one for one in removals if one.day >= since[pattern] and _matches(name, one.old)]
            if own:
                found.setdefault(pattern, [])
                successors |= {(new, pattern) for new in _successors(tree, name, own)}
        pending = successors
    return found


def unmatched(tree: str, patterns: list[str]) -> list[str]:
    """Those that match no file which Git tracks."""
    patterns = [one for one in patterns if not os.path.isfile(os.path.join(tree, one.lstrip("/")))]
    names = Git(tree, timeout=_SECONDS).paths("ls-files", "-z", "--", *_specs(patterns)) if patterns else []
    return [pattern for pattern in patterns if not any(_matches(pattern, name) for name in names)]


def _matches(pattern: str, name: str) -> bool:
    return longest_literal(pattern) in name and matches_path(pattern, name)


def _parts(pattern: str) -> list[str]:
    """From the top of the tree."""
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    return parts if "/" in pattern.rstrip("/") else ["**", *parts]


def _specs(patterns: list[str]) -> list[str]:
    globs = ("/".join(_parts(one)).replace("\\", "\\\\").replace("[", "\\[") for one in patterns)
    return [f":(glob){glob}{below}" for glob in globs for below in ("", "/**")]


def _removals(tree: str, patterns: list[str], since: str) -> list[_Removal]:
    staged = Git(tree, timeout=_SECONDS).paths("diff-index", "--cached", *_CHANGES, "HEAD", "--")
    # Without the whole diff, Git would not see where a file went. Its zone is not the record's.
    log = ["log", "--full-diff", "--format=%cs %H^"]
    if since:
        log.append(f"--since={since} 00:00 +1400")
    committed = Git(tree, timeout=_SECONDS).paths(*log, *_CHANGES, "--", *_specs(patterns))
    removals, commit, fields = [], _STAGED, iter([*staged, *committed])
    for field in map(str.strip, fields):
        if field[:1] in ("D", "R"):
            day, before = commit.split()
            removals.append(_Removal(day, before, next(fields), next(fields) if field[0] == "R" else ""))
        else:
            commit = field
    # A file that only left Git is still there to be guarded.
    return [one for one in removals if one.new or not os.path.lexists(os.path.join(tree, one.old))]


def _successors(tree: str, pattern: str, removals: list[_Removal]) -> set[str]:
    """The pattern under its folder's new name, so that new files there count too; else each file's name."""
    successors: set[str] = set()
    is_new: dict[str, bool] = {}
    for _, before, old, new in (removal for removal in removals if removal.new):
        folder, rest = _split(pattern, old)
        inner = old[len(folder) :]
        moved_to = new.removesuffix(inner) if inner and new.endswith(inner) else ""
        if moved_to and moved_to not in is_new:
            # Files that join another folder do not bring the whole of it under the rule.
            is_new[moved_to] = bool(Git(tree).run("rev-parse", "--verify", f"{before}:{moved_to}").returncode)
        successors.add("/".join(["", moved_to, *rest]) if is_new.get(moved_to) else f"/{new}")
    return successors


def _split(pattern: str, name: str) -> tuple[str, list[str]]:
    """The start of a matching name that the pattern spells out, and the pattern's parts after that."""
    parts, names = _parts(pattern), name.split("/")
    if parts[0] == "**":
        starts = ("/".join(names[: count + 1]) for count in range(len(names)))
        return next(start for start in starts if matches_path(pattern, start)), []
    fixed = next((at for at, part in enumerate(parts) if "*" in part or "?" in part), len(parts))
    return "/".join(parts[:fixed]), parts[fixed:]
