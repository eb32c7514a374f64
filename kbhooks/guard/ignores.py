"""Which paths Git ignores."""

from __future__ import annotations

import os

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, relative_to
from kbhooks.core.globs import matches_path
from kbhooks.git.run import Git
from kbhooks.guard.shell.reading import CREATES, FILLS, INDEX, LINKS, MAKES, REMOVES, SOME_NAME, Target

_GIT_SECONDS = 3


def ignored_among(targets: list[Target]) -> tuple[set[str], set[str]]:
    """The paths that are ignored, and those that may be, for which Git gave no answer.

    A tracked file is never ignored, nor a folder that holds one.
    """
    questions: dict[str, dict[str, str]] = {}
    for path, how, _, top in targets:
        for probe in _probes(path, how) if how != INDEX and path != top else ():
            owner = _repository_of(probe, top)
            questions.setdefault(owner, {})[f"./{relative_to(probe, owner)}"] = path
    ignored, unanswered = set[str](), set[str]()
    for top, asked in questions.items():
        names = _ask_git(top, list(asked))
        if names is None:
            # A slow Git must neither open the whole checkout nor stop a build.
            files = (os.path.join(top, name) for name in (".gitignore", ".git/info/exclude"))
            patterns = "\n".join(map(read_optional, files)).splitlines()
            names = [name for name in asked if any(matches_path(one, name[2:]) for one in patterns if one)]
            unanswered.update(asked[name] for name in names)
        else:
            ignored.update(asked[name] for name in names)
    return ignored, unanswered


def _probes(path: str, how: str) -> list[str]:
    """The paths to ask about; it is enough that one is ignored."""
    if how == FILLS:
        return [os.path.join(path, SOME_NAME)]
    if how == MAKES or (how not in (CREATES, LINKS) and not os.path.lexists(path)):
        return [path + os.sep]
    # A tool's cache folder often ignores itself from within.
    marker = os.path.join(path, ".gitignore")
    is_link = how in (REMOVES, LINKS) and os.path.islink(path)
    return [path, marker] if not is_link and os.path.exists(marker) else [path]


def _repository_of(path: str, top: str) -> str:
    """Git refuses to answer for a path in a submodule, so the submodule is asked."""
    folder = os.path.dirname(path.rstrip(os.sep))
    while len(folder) > len(top) and not os.path.exists(os.path.join(folder, ".git")):
        folder = os.path.dirname(folder)
    return folder


def _ask_git(top: str, names: list[str]) -> list[str] | None:
    try:
        asked = os.fsencode("\0".join(names))
        done = Git(top, timeout=_GIT_SECONDS).run("check-ignore", "-z", "--stdin", stdin=asked)
    except KbError:
        return None
    return [name for name in os.fsdecode(done.stdout).split("\0") if name] if done.returncode < 2 else None
