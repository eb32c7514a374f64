"""The `when`, `then`, `first` and `after` keys, by which a record fires on an action."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from kbhooks.core.globs import longest_literal
from kbhooks.records.command_patterns import CommandPattern

if TYPE_CHECKING:
    from kbhooks.records.record import Record

ACTIONS = ("remind", "refuse", "require")
FIELDS = {"when": ("command", "path", "content"), "first": ("command", "read"), "after": ("command", "path")}
PATTERN_CHARS = 500

# Text that any match holds, the key (when, first or after), its field, and the pattern.
Pattern = tuple[str, str, str, str]
# The same, and then the id and the scope of its record.
Watch = tuple[str, str, str, str, str, str]


class Trigger:
    """`when`, `first` and `after` each map fields to patterns: every field must match, by any pattern."""

    def __init__(self, then: str, conditions: dict[str, dict[str, list[str]]]) -> None:
        self.then = then
        self.when = conditions["when"]
        self.first = conditions["first"]
        self.after = conditions["after"]

    def watches(self) -> list[Pattern]:
        """Every pattern that a hook must look out for on this record's behalf."""
        return [
            (_literal(field, pattern), key, field, pattern)
            for key, fields in (("when", self.when), ("first", self.first), ("after", self.after))
            for field, patterns in fields.items()
            for pattern in patterns
        ]


def read_trigger(meta: dict[str, Any]) -> Trigger | None:
    """The trigger in a record's front matter, if it has one. Raises ValueError, saying what is wrong."""
    # Other tools' notes use `when` for prose, which is no attempt at a rule.
    if not meta.get("then") and not isinstance(meta.get("when"), dict):
        return None
    conditions = {key: _fields(key, meta.get(key) or {}) for key in FIELDS}
    has_steps = bool(conditions["first"] or conditions["after"])
    then = str(meta.get("then") or ("require" if has_steps else "remind")).strip().lower()
    if not conditions["when"]:
        raise ValueError("a rule needs `when`, with a command, a path or content")
    if then not in ACTIONS:
        raise ValueError("`then` must be one of " + ", ".join(ACTIONS))
    if then == "require" and not has_steps:
        raise ValueError("`then: require` needs `first` or `after`")
    if then != "require" and has_steps:
        raise ValueError("`first` and `after` go with `then: require`")
    return Trigger(then, conditions)


def rules_among(records: list[Record]) -> list[tuple[Record, Trigger]]:
    rules = []
    for record in records:
        try:
            if trigger := read_trigger(record.meta):
                rules.append((record, trigger))
        except ValueError:
            continue  # `lint`, `doctor` and the session's start name it.
    return rules


def _literal(field: str, pattern: str) -> str:
    return CommandPattern(pattern).literal() if field == "command" else longest_literal(pattern)


def _fields(key: str, given: object) -> dict[str, list[str]]:
    expected = f"`{key}` takes " + " or ".join(FIELDS[key])
    if not isinstance(given, dict):
        raise ValueError(expected)
    fields = {}
    for spelled, value in given.items():
        field, patterns = str(spelled).strip().lower(), value if isinstance(value, list) else [value]
        if field not in FIELDS[key]:
            raise ValueError(f"{expected}, not {field}")
        if not patterns or not all(
            isinstance(one, str) and 0 < len(one.strip()) <= PATTERN_CHARS for one in patterns
        ):
            raise ValueError(
                f"`{key}.{field}` must be a pattern of 1 to {PATTERN_CHARS} characters, or a list of them"
            )
        fields[field] = [pattern.strip() for pattern in patterns]
    return fields
