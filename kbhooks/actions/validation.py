"""Checks on what a command was given, before any of it is saved."""

from typing import Any

from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.secrets.scanner import find_secrets, mask_secrets, masked_line
from kbhooks.core.text import one_line, without_colour
from kbhooks.project.project import Project
from kbhooks.recall.symptoms import symptom_keys
from kbhooks.records.record import CUES, SYMPTOMS, Record
from kbhooks.records.trigger import FIELDS, read_trigger

_REASON_CHARS = 200
_MOST_ERRORS = 10
_PASS_OVER_CODE = ("dead-link", "relative-date")

# The options that are stored as lists, each with its key.
LISTS = {"tag": "tags", "cue": CUES, "symptom": SYMPTOMS}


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


def listed(option: str, texts: list[str]) -> list[str]:
    """What is kept of the values of `--tag`, `--cue` or `--symptom`. A `...` was left unfilled."""
    if option == "tag":
        texts = [tag.strip("# ") for given in texts for tag in given.split(",")]
    kept = [bare for text in texts if (bare := without_colour(text).strip()).strip(".…")]
    for symptom in kept if option == "symptom" else ():
        if not symptom_keys(symptom):
            raise KbError(
                f"the symptom {masked_line(symptom, 80)} is all paths, numbers and ids, which are masked",
                "give --symptom the whole line that says what went wrong",
            )
    return list(dict.fromkeys(kept))


def lint_errors(project: Project, store: str, name: str, text: str, replaced: list[Record]) -> list[str]:
    """Why the commit of this text would be refused."""
    from kbhooks.lint.unsaved import errors_in

    errors = errors_in(project, store, name, text, [record.id for record in replaced])
    return [f"{error.rule}: {masked_line(error.message, 500)}" for error in errors]


def refuse_errors(errors: list[str]) -> None:
    if errors:
        hint = "mend that, then run this again"
        if any(error.startswith(_PASS_OVER_CODE) for error in errors):
            hint += "; text that is meant as code goes between backticks"
        raise KbError("\n  ".join(["the record could not be committed:", *errors[:_MOST_ERRORS]]), hint)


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
