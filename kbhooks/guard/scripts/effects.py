"""What a library call in a script does with its arguments, whatever the language."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kbhooks.guard.programs.builtins import change_folder
from kbhooks.guard.programs.copies import place, target_of
from kbhooks.guard.programs.effects import note_folder
from kbhooks.guard.shell.reading import CREATES, FILLS, LINKS, MAKES, REMOVES, UNKNOWN

if TYPE_CHECKING:
    from kbhooks.guard.shell.state import Shell


def effects_table(**names: str) -> dict[str, str]:
    """Turn `creates="a b"` into the effect of each of the functions `a` and `b`."""
    return {name: effect for effect, listed in names.items() for name in listed.split()}


def note_call(shell: Shell, effect: str, arguments: list[str], by: str) -> None:
    first, second, *_ = [*arguments, UNKNOWN, UNKNOWN]
    if effect in (CREATES, REMOVES, MAKES, FILLS):
        shell.write(first, effect, by)
        if effect == MAKES:
            note_folder(shell, first)
    elif effect == "clears":
        path = shell.path(first)
        if not path or os.path.lexists(path):
            shell.write(first, REMOVES, by)
    elif effect == "opens":
        mode = second.partition(":")[0]
        if len(mode) < 4 and not set(mode).isdisjoint("wax+"):
            shell.write(first, CREATES, by)
    elif effect in ("copies", "moves"):
        if effect == "moves":
            shell.write(first, REMOVES, by)
        place(shell, first, target_of(shell, first, second), by)
    elif effect == LINKS:
        shell.write(second, LINKS, by)
    elif effect == "runs":
        shell.fork().run_text(first)
    elif effect == "enters":
        change_folder(shell, first)
