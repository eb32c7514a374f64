"""Checks on what a command was given, before any of it is saved."""

from typing import Any

from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.secrets.scanner import find_secrets, mask_secrets
from kbhooks.core.text import one_line
from kbhooks.records.trigger import FIELDS, read_trigger

_REASON_CHARS = 200


def refuse_secrets(fields: dict[str, Any]) -> None:
    """Each field is named by its option, and holds text or a list of texts."""
    for name, value in fields.items():
        for text in value if isinstance(value, list | tuple) else [value]:
            if isinstance(text, str) and (found := find_secrets(text)):
                option = "the title" if name == "title" else "--" + name.replace("_", "-")
                raise KbError(
                    f"{option} holds what looks like a secret ({found[0][1]})",
                    "leave the value out and say where it is kept, then run this again",
                )


def trigger_keys(options: dict[str, Any]) -> dict[str, Any]:
    """The front matter that `when_command`, `then` and their like stand for; empty if none was given."""
    conditions: dict[str, Any] = {key: {} for key in FIELDS}
    for key, names in FIELDS.items():
        for name in names:
            if patterns := list(options[f"{key}_{name}"]):
                conditions[key][name] = patterns if len(patterns) > 1 else patterns[0]
    if not options["then"] and not any(conditions.values()):
        return {}
    try:
        trigger = read_trigger(conditions | {"then": options["then"]})
    except ValueError as error:
        raise KbError(f"the rule is not complete: {error}", "kbhooks add --help") from None
    keys = {"when": conditions.pop("when"), "then": trigger and trigger.then, **conditions}
    return {key: value for key, value in keys.items() if value}


def reason_for_the_log(reason: str, example: str) -> str:
    if not reason.strip():
        raise UsageError("the reason is empty", example)
    return one_line(mask_secrets(reason), _REASON_CHARS)
