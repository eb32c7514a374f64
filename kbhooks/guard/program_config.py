"""The entries of `guard.programs`, and the errors for when they are wrong."""

from __future__ import annotations

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional
from kbhooks.guard.programs import EFFECTS, OPERANDS, TABLE, built_in_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from kbhooks.guard.programs import Row

_PATH_KEYS = (*EFFECTS, "reads")
_FLAG_KEYS = ("when", "unless", "values", "chdir", "script")
_KEYS = (*_PATH_KEYS, *_FLAG_KEYS, "default", "runs", "blind")


def check_programs(programs: dict[str, Any]) -> None:
    """Raise KbError for the first entry that cannot be used."""
    for name, entry in programs.items():
        read_entry(name, entry)


def usable_entries(programs: dict[str, Any]) -> dict[str, Row | str]:
    """A wrong entry costs only itself: its program is read as if it had none. `doctor` names it."""
    entries = {}
    for name, entry in programs.items():
        try:
            entries[name] = read_entry(name, entry)
        except KbError:
            continue
    return entries


def read_entry(name: str, entry: object) -> Row | str:
    """An entry as a row, or the name of the built-in program that it is like."""
    try:
        if not name or " ".join(name.split()) != name or "/" in name:
            raise ValueError("must be a program's name without its folder, and then any subcommand")
        if name.split()[0] == "kbhooks":
            raise ValueError("cannot be changed")
        if isinstance(entry, dict):
            return _row(entry)
        if not isinstance(entry, str) or built_in_row(read_optional(TABLE), entry) is None:
            raise ValueError("must be a mapping such as {edits: all}, or the name of a built-in program")
        return entry
    except ValueError as error:
        hint = "correct it in .kbhooks/config.yaml, then run: kbhooks doctor"
        raise KbError(f"guard.programs: `{name}` {error}", hint) from None


def _row(entry: dict[str, Any]) -> Row:
    row = {}
    for spelled, value in entry.items():
        key, items = spelled.strip().lower(), value if isinstance(value, list) else [value]
        if key not in _KEYS:
            raise ValueError(f"has the unknown key {spelled}; the keys are " + ", ".join(_KEYS))
        if not all(isinstance(item, str) for item in items):
            raise ValueError(f"needs words after {key}")
        row[key] = items if key == "default" else " ".join(items).replace(",", " ").split()
        if key in _PATH_KEYS or key == "blind":
            row[key] = [word if word.startswith("-") else word.lower() for word in row[key]]
        if problem := _problem(key, row[key]):
            raise ValueError(f"needs {problem} after {key}")
    lone_unless = "unless" in row and row.keys().isdisjoint(("runs", "reads", "blind"))
    if ("when" in row or "default" in row or lone_unless) and row.keys().isdisjoint(EFFECTS):
        raise ValueError("says nothing of what is written; add one of " + ", ".join(EFFECTS))
    if row.get("blind") in (["no"], ["false"]):
        del row["blind"]
    return row


def _problem(key: str, words: list[str]) -> str:
    others = [word for word in words if not word.startswith("-")]
    if key in _PATH_KEYS and (not words or not OPERANDS.keys() >= set(others)):
        return "flags or one of " + ", ".join(OPERANDS)
    if key in _FLAG_KEYS and (not words or others):
        return "flags, each with its dashes,"
    if key == "runs" and not (len(words) == 1 and words[0].isdecimal() and len(words[0]) < 3):
        return "the number of operands that come before the command"
    if key == "blind" and words not in (["yes"], ["true"], ["no"], ["false"]):
        return "yes or no"
    return ""
