"""What the standard library's functions on paths and strings give, for the values in a Python script."""

from __future__ import annotations

import os
from collections.abc import Callable

from kbhooks.core.files import names_in
from kbhooks.guard.shell.patterns import escape, fits, glob, searches
from kbhooks.guard.shell.reading import SOME_NAME, UNKNOWN, is_known
from kbhooks.guard.shell.state import Shell
from kbhooks.guard.shell.variables import lookup

Value = str | bool | list["Value"]

_MOST_FOLDERS = 200


class PathText(str):
    """A `pathlib.Path`, whose `replace` and `open` mean other things than a string's."""


def text_of(value: Value) -> str:
    return value if isinstance(value, str) else UNKNOWN


def joined(*parts: str) -> str:
    """An unknown part may be an absolute path, which would replace all that comes before it."""
    return UNKNOWN if any(part.startswith(UNKNOWN) for part in parts) else os.path.join("", *parts) or "."


def _parent(path: str) -> str:
    return UNKNOWN if path.endswith(UNKNOWN) else os.path.dirname(path) or "."


ATTRIBUTES: dict[str, Callable[[str], str]] = {
    "parent": lambda path: PathText(_parent(path)),
    "name": lambda path: os.path.basename(path).replace(UNKNOWN, SOME_NAME),
    "stem": lambda path: os.path.splitext(os.path.basename(path))[0].replace(UNKNOWN, SOME_NAME),
    "suffix": lambda path: os.path.splitext(path)[1] if is_known(path) else UNKNOWN,
}
# Each takes the shell, then the arguments. A method's first argument is its object.
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "pathlib.Path": lambda _, *parts: PathText(joined(*parts)),
    "pathlib.Path.cwd": lambda shell: PathText(shell.cwd),
    "pathlib.Path.home": lambda _: PathText(os.path.expanduser("~")),
    "os.getcwd": lambda shell: str(shell.cwd),
    "os.getenv": lambda shell, name, default=UNKNOWN: (lookup(shell, name) or [default])[0],
    "os.listdir": lambda shell, path=".": [*names_in(shell.path(path) or UNKNOWN)],
    "os.path.join": lambda _, *parts: joined(*parts),
    "os.path.dirname": lambda _, path: _parent(path),
    "os.path.basename": lambda _, path: ATTRIBUTES["name"](path),
    "os.path.abspath": lambda shell, path: shell.path(path) or UNKNOWN,
    "os.path.expanduser": lambda _, path: os.path.expanduser(path),
    "glob.glob": lambda shell, pattern: [*glob(shell, pattern, deep=True)],
    "str": lambda _, text: f"{text}",
    "Path.joinpath": lambda _, *parts: PathText(joined(*parts)),
    "Path.resolve": lambda shell, path: PathText(shell.path(path) or UNKNOWN),
    "Path.expanduser": lambda _, path: PathText(os.path.expanduser(path)),
    "Path.with_suffix": lambda _, path, suffix: PathText(os.path.splitext(path)[0] + suffix),
    "Path.with_name": lambda _, path, name: PathText(joined(_parent(path), name)),
    "Path.glob": lambda shell, path, pattern: _paths(shell, path, pattern),
    "Path.rglob": lambda shell, path, pattern: _paths(shell, path, f"**/{pattern}"),
    "Path.iterdir": lambda shell, path: _paths(shell, path, "*"),
    "os.path.exists": lambda shell, path: _exists(shell, path),
    "range": lambda *_: [SOME_NAME],
    "os.walk": lambda shell, path: _walk(shell, path),
    "re.search": lambda _, pattern, text: _truth(searches(pattern, text)),
    "re.match": lambda _, pattern, text: _truth(searches(f"^({pattern})", text)),
    "fnmatch.fnmatch": lambda shell, text, pattern: (
        fits(shell.run, pattern, text) if is_known(text + pattern) else UNKNOWN
    ),
    "str.endswith": lambda _, text, *ends: (
        text.endswith(ends) if is_known("".join((text, *ends))) else UNKNOWN
    ),
    "str.startswith": lambda _, text, start: text.startswith(start) if is_known(text + start) else UNKNOWN,
    "str.format": lambda _, text, *values: formatted(text, *values),
    "str.replace": lambda _, text, old, new: text.replace(old, new, 4) if is_known(text + old) else UNKNOWN,
    "str.split": lambda _, text: [*text.split()],
}
_SAME = {
    "os.environ.get": "os.getenv",
    "glob.iglob": "glob.glob",
    "Path.exists": "os.path.exists",
    "Path.absolute": "Path.resolve",
}


def _paths(shell: Shell, folder: str, pattern: str) -> Value:
    return [PathText(path) for path in glob(shell, f"{escape(folder)}/{pattern}", deep=True)]


def result_of(shell: Shell, name: str, given: list[Value]) -> Value:
    if name == "str.endswith" and isinstance(given[-1], list):
        given = [given[0], *given[-1]]
    try:
        return _FUNCTIONS[_SAME.get(name, name)](shell, *map(text_of, given))
    except (KeyError, TypeError, ValueError):
        return UNKNOWN  # Not in the table, or not called in the way that the table knows.


def formatted(template: str, *values: str) -> str:
    first, *rest = template.split("{}", len(values))
    text = first + "".join(value + piece for value, piece in zip(values, rest, strict=False))
    return UNKNOWN if "{" in text or "%" in text else text


def _exists(shell: Shell, word: str) -> Value:
    path = shell.path(word)
    if not path or not is_known(path) or shell.run.past:
        return UNKNOWN
    return UNKNOWN if shell.run.reading.writes else os.path.exists(path)


def _truth(found: bool | None) -> Value:
    return UNKNOWN if found is None else found


def _walk(shell: Shell, top: str) -> Value:
    """Each folder with its files. Scripts prune the list of subfolders, so hidden ones are left out."""
    folders = [os.path.normpath(folder) for folder in glob(shell, f"{escape(top)}/**/.", deep=True)]
    steps: list[Value] = []
    for folder in folders[:_MOST_FOLDERS]:
        path = shell.path(folder) or UNKNOWN
        names: list[Value] = [name for name in names_in(path) if os.path.isfile(os.path.join(path, name))]
        shell.run.spend(1, 8 * len(names))
        steps.append([folder, UNKNOWN, names])
    return steps
