"""Turning what a row says about a program's arguments into writes."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kbhooks.core.files import folders_up
from kbhooks.guard.shell.reading import CREATES, EDITS, MAKES, REMOVES, UNKNOWN, is_known
from kbhooks.guard.table import OPERANDS

if TYPE_CHECKING:
    from kbhooks.guard.programs.call import Call
    from kbhooks.guard.shell.state import Shell


def note_effects(call: Call, selected: dict[str, list[str]]) -> None:
    """`selected` holds the words that each of the row's effects names, in the row's order."""
    row = call.row
    active = "when" not in row or call.has(*row["when"])
    for place, (effect, words) in enumerate(selected.items()):
        if not active and not OPERANDS.keys().isdisjoint(row[effect]):
            continue
        if effect == EDITS:
            words = [word for word in words if word not in call.doubtful or _may_exist(call.shell, word)]
        if not words and not place and active:
            words = row.get("default", [])
        for word in words:
            if word and word != "-" and (effect != REMOVES or _removes_something(call, word)):
                # Go's `./...` is a folder and all below it.
                call.write(word.removesuffix("...") or ".", effect)
                if effect == MAKES:
                    note_folder(call.shell, word)


def manifest(call: Call) -> None:
    """A package manager's command that rewrites the project's list of packages, or its lock file."""
    shell, row = call.shell, call.row
    # It also installs, and runs the packages' own scripts.
    shell.lose_sight()
    shell.stdout.append(UNKNOWN)
    is_given_one = any(word not in ("", ".", "./", *call.doubtful) for word in call.operands)
    if "needs" not in row or call.has(*row["needs"]) or ("operand" in row["needs"] and is_given_one):
        named = [os.path.dirname(path) for path in call.values("--manifest-path")]
        folder = named[-1] if named else nearest(shell, row["file"], within_tree=True)
        call.write(os.path.join(folder, row["file"][0]), CREATES)


def nearest(shell: Shell, names: list[str], *, within_tree: bool) -> str:
    """The folder that a tool takes for its project: the first with one of these, from here upwards."""
    shell.run.spend(10 + len(shell.run.reading.writes))
    written = {os.path.normpath(path) for path, _, _ in shell.run.reading.writes}
    for folder in folders_up(os.path.normpath(shell.cwd)) if is_known(shell.cwd) else ():
        paths = [os.path.join(folder, name) for name in names]
        # A folder that the command itself makes may have got one from a program that shows no writes.
        if not os.path.isdir(folder) or any(path in written or os.path.exists(path) for path in paths):
            return folder
        if within_tree and os.path.exists(os.path.join(folder, ".git")):
            break
    return "."


def note_folder(shell: Shell, word: str) -> None:
    """Remember that a folder, with those above it, exists from here on."""
    path = os.path.normpath(shell.path(word) or "/")
    while path not in shell.run.folders:
        shell.run.spend(1)
        shell.run.folders.add(path)
        path = os.path.dirname(path)


def _removes_something(call: Call, word: str) -> bool:
    """`rm -f dist` and `rm *.tmp` are habits of cleaning up, and do nothing where there is no such file."""
    path = call.shell.path(word)
    is_habit = call.has("-f", "--force") or "*" in word or call.name == "rimraf"
    return not is_habit or not path or not is_known(path) or os.path.lexists(path)


def _may_exist(shell: Shell, word: str) -> bool:
    path = shell.path(word)
    return not path or not is_known(word) or "/" in word or "*" in word or os.path.exists(path)
