"""Which confirmed records a command of kbhooks would overrule, read from its arguments before it runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line
from kbhooks.project.project import Project

if TYPE_CHECKING:
    from kbhooks.records.record import Record

# Every other option of these commands takes a value.
FLAGS = ("--json", "--distinct", "--yes", "--help", "-h")
FORGET, DELETE, SUPERSEDE, RETIRE = "forget", "delete or move", "supersede", "retire"
OVERRULE = "change the verdict on"
# For one call, which has only so much time.
MOST_COPIES = 200
_COMMANDS = ("add", "correct", "retire", "forget", "verify")
_SEALED_FIELDS = {"--title", "--summary", "--body", "--why", "--apply", "--not-found", "--rejected"}
_RENEWALS = {"--proof", "--evidence", "--source"}

Options = dict[str, list[str]]


class Stake(NamedTuple):
    # As the command or the file sees it.
    project: Project
    record: Record
    # What would be done to it, as a verb. Empty where the confirmation is likely to outlast the change.
    verb: str
    is_live: bool


def named_in(arguments: list[str]) -> tuple[list[str], Options]:
    """The ids of the records that the command may overrule, and its options."""
    command, ids, words = "".join(arguments[:1]), list[str](), iter(arguments[1:])
    options: Options = {}
    for word in words if command in _COMMANDS else ():
        name, has_value, value = word.partition("=")
        if word == "--":
            ids += words
        elif word.startswith("-"):
            options.setdefault(name, []).append(value if has_value or name in FLAGS else next(words, ""))
        else:
            ids.append(word)
    if "--help" in options or "-h" in options or (command == "verify" and _RENEWALS.isdisjoint(options)):
        return [], options
    return options.get("--supersedes", []) if command == "add" else ids, options


def stakes_of(project: Project, command: str, ids: list[str], options: Options) -> Iterator[Stake]:
    from kbhooks.recall.catalog import records_near, vouched_for
    from kbhooks.recall.index.access import ask_index
    from kbhooks.records.visible import pick

    for record_id in dict.fromkeys(ids):
        # The command will say what is wrong with an id.
        with suppress(KbError):
            near = records_near(project, record_id)
            record = pick(list(near), record_id)
            if is_confirmed(project, record):
                yield Stake(project, record, _verb(project, record, command, options), near[record])
            elif record.is_collection:
                # What is done to a file is done to each lesson in it.
                lessons = ask_index(project, partial(vouched_for, names=[record.name], most=MOST_COPIES))
                for lesson, is_live in lessons.items():
                    if lesson.path == record.path and is_confirmed(project, lesson):
                        yield Stake(project, lesson, _verb(project, lesson, command, options), is_live)


def is_confirmed(project: Project, record: Record) -> bool:
    """Whether these very words were confirmed, whatever has become of the evidence since."""
    whole = record.vouching()[0]
    if not whole.confirmation or whole.confirmation.holds:
        return bool(whole.confirmation)
    from kbhooks.labels.reformatted import is_still_sealed

    return is_still_sealed(project, whole, "confirmed")


def _verb(project: Project, record: Record, command: str, options: Options) -> str:
    given = {name: values[-1] for name, values in options.items()}
    if command == "correct":
        text = "\n".join([record.title, record.summary, record.body, record.apply])
        wrong = one_line(given.get("--wrong", "")).casefold()
        is_reworded = given.keys() & _SEALED_FIELDS or (wrong and wrong in one_line(text).casefold())
        return command if is_reworded else ""
    if command != "verify":
        return SUPERSEDE if command == "add" else command
    if record.proof and given.get("--proof", "") not in ("", record.proof.command):
        return "replace the proof of"
    if "--source" in options and record.meta.get("sources"):
        return "replace the sources of"
    return "replace the evidence of" if _cites_other_lines(project, record, options) else ""


def _cites_other_lines(project: Project, record: Record, options: Options) -> bool:
    """The seal covers what the lines say, so they may be cited again where they have moved to."""
    from kbhooks.labels.citations import cite_lines

    try:
        hashes = [cite_lines(project, at)["hash"] for at in options.get("--evidence", ())]
    except KbError:
        # The path may start from another folder than this process's.
        return True
    return bool(hashes) and hashes != [entry.get("hash") for entry in record.entries("evidence")]
