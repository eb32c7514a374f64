"""Which paths Git ignores. Git has the last word, but is asked only if some pattern might match."""

from __future__ import annotations

import os

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, relative_to
from kbhooks.core.globs import matches
from kbhooks.guard.calls import CREATES, FILLS, INDEX, LINKS, MAKES, REMOVES, SOME_NAME

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.guard.policy import Target

_GIT_SECONDS = 3


def ignored_among(targets: list[Target], common_dir: str) -> tuple[set[str], set[str]]:
    """The paths that are ignored, and those for which Git gave no answer.

    A tracked file is never ignored, nor a folder that holds one.
    """
    rules = _Rules(common_dir)
    questions: dict[str, dict[str, str]] = {}
    for path, how, _, top in targets:
        if how != INDEX and path != top:
            for probe in _probes(path, how):
                if rules.might_match(top, probe):
                    owner = _repository_of(probe, top)
                    questions.setdefault(owner, {})[f"./{relative_to(probe, owner)}"] = path
    ignored, unanswered = set[str](), set[str]()
    for top, asked in questions.items():
        names = _ask_git(top, list(asked))
        if names is None:
            unanswered.update(asked.values())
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
    from kbhooks.core.git import run_git

    try:
        asked = os.fsencode("\0".join(names))
        done = run_git(top, "check-ignore", "-z", "--stdin", stdin=asked, timeout=_GIT_SECONDS)
    except KbError:
        return None
    return [name for name in os.fsdecode(done.stdout).split("\0") if name] if done.returncode < 2 else None


class _Rules:
    """Every ignore pattern, read loosely: it may match more than Git's reading does, never less."""

    def __init__(self, common_dir: str) -> None:
        self._by_folder: dict[str, list[str]] = {}
        self._general = _general_patterns(common_dir)

    def might_match(self, top: str, path: str) -> bool:
        names = (relative_to(path, top) or "").split("/")
        patterns, folder = list(self._general), top
        for name in names:
            if folder not in self._by_folder:
                self._by_folder[folder] = _patterns(os.path.join(folder, ".gitignore"))
            patterns += self._by_folder[folder]
            folder = os.path.join(folder, name)
        names = [name.lower() for name in names]
        text = "/".join(names)
        for pattern in patterns:
            # The start of a pattern's first literal run rules most of them out at little cost.
            start = pattern.lstrip("*/")[:3]
            if start not in text and start.replace(".", "a").replace("_", "a").isalnum():
                continue
            if all(_might_fit(part, names) for part in pattern.split("/") if part):
                return True
        return False


def _might_fit(part: str, names: list[str]) -> bool:
    if "\\" in part or "[:" in part or "[]" in part or "!]" in part or "^]" in part:
        return True
    while "[" in part:
        before, _, rest = part.partition("[")
        _, closed, after = rest.partition("]")
        if not closed:
            return True
        part = f"{before}?{after}"
    # Git's `?` is one byte, so a letter of another script takes several.
    return any(matches(part if name.isascii() else part.replace("?", "*"), name) for name in names)


def _patterns(path: str) -> list[str]:
    return [
        line.rstrip()
        for line in read_optional(path).lower().split("\n")
        if line and line[0] not in "#!" and line.strip()
    ]


def _general_patterns(common_dir: str) -> list[str]:
    """The patterns of `info/exclude` and of whichever file `core.excludesFile` may name."""
    home = os.path.expanduser("~")
    user = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "git")
    files = [f"{common_dir}/info/exclude", f"{user}/ignore"]
    configs = [
        os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        os.environ.get("GIT_CONFIG_GLOBAL", f"{home}/.gitconfig"),
        f"{user}/config",
        f"{common_dir}/config",
    ]
    for config in configs:
        text = read_optional(config)
        for line in text.split("\n") if "clude" in text.lower() else ():
            key, _, value = line.partition("=")
            key = key.rpartition("]")[2].strip().lower()
            if key not in ("excludesfile", "path"):
                continue
            path = os.path.expanduser(value.strip().strip('"'))
            if len(configs) > 32 or set(path) & set('#;"\\') or not (key == "path" or os.path.isabs(path)):
                return ["*"]
            (configs if key == "path" else files).append(os.path.join(os.path.dirname(config), path))
    return [pattern for path in files for pattern in _patterns(path)]
