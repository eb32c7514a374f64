"""Asking Git what became of a cited file that is gone."""

import os

from kbhooks.git.run import Git, GitError, uncommitted

_SECONDS = 3.0
_MOST_RENAMES = 12
_MOST_CANDIDATES = 50


def successors(tree: str, path: str) -> tuple[str, list[str]]:
    """The name that Git says the file has now; failing that, the files that came when it went.

    A rename with many edits, or one not staged yet, is among the latter, and only a hash can pick it out.
    """
    try:
        for _ in range(_MOST_RENAMES):
            renamed, added = _removal(tree, path)
            if not renamed:
                added.sort(key=lambda other: os.path.basename(other) != os.path.basename(path))
                return "", added[:_MOST_CANDIDATES]
            if os.path.lexists(os.path.join(tree, renamed)):
                return renamed, []
            path = renamed
    except (GitError, ValueError):
        pass
    return "", []


def _removal(tree: str, path: str) -> tuple[str, list[str]]:
    literal = f":(literal){path}"
    if Git(tree, timeout=_SECONDS).paths("ls-tree", "-z", "--name-only", "HEAD", "--", literal):
        if renamed := _changes(tree, path, "diff-index", "--cached", "HEAD")[0]:
            return renamed, []
    elif commit := Git(tree, timeout=_SECONDS).out("log", "-1", "--format=%H", "--", literal):
        return _changes(tree, path, "diff-tree", "-r", commit + "^", commit)
    return "", [name for name, status in uncommitted(tree, timeout=_SECONDS).items() if status[0] in "?A"]


def _changes(tree: str, path: str, command: str, *arguments: str) -> tuple[str, list[str]]:
    options = ("-z", "-M", "--name-status", "--diff-filter=AR")
    fields = iter(Git(tree, timeout=_SECONDS).paths(command, *options, *arguments, "--"))
    added = []
    for status in fields:
        old, new = next(fields) if status.startswith("R") else "", next(fields)
        if old == path:
            return new, []
        added.append(new)
    return "", added
