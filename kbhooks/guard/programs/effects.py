"""Turning what a row says about a program's arguments into writes."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kbhooks.guard.shell.reading import EDITS, MAKES, REMOVES, is_known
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
