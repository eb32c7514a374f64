"""Running a record's proof, and sealing the result to its text. What it printed stays on this machine."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, read_optional, remove, write_atomic
from kbhooks.core.process import Outcome
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import one_line, printable, without_colour
from kbhooks.project import trust
from kbhooks.project.project import Project
from kbhooks.records.dates import today
from kbhooks.records.record import Record

TIMEOUT_SECONDS = 300
_PURPOSE = "proof"
_OUTPUT_CHARS = 300
_FAILURES_FOLDER = "proofs"
_KEPT_FAILURES = 200


def check_proof(command: str) -> None:
    from kbhooks.labels.empty_proofs import cannot_fail

    if "\0" in command:
        raise KbError("the proof holds a NUL character, which no shell can be given", "correct the command")
    if cannot_fail(command):
        raise KbError(
            f"the proof `{one_line(command, 80)}` cannot fail, so it proves nothing",
            "give a command that fails when the record is wrong, such as its regression test",
        )


def has_run_here(project: Project, command: str) -> bool:
    return trust.is_allowed(project, _PURPOSE, command)


def run_proof(project: Project, command: str, timeout: float, *, remember: bool = True) -> Outcome:
    """Run it at the top of the project's tree. The output comes back short and masked."""
    from kbhooks.project.own_code import run_on_own_code

    # In a sandbox. `verify` will then ask once.
    with suppress(OSError):
        if remember:
            trust.allow(project, _PURPOSE, command)
    outcome = run_on_own_code(project, project.tree, command, timeout)
    # Masked before it is cut: half a token would no longer look like one.
    output = mask_secrets(printable(without_colour(outcome.output))).replace(project.tree + os.sep, "")
    output = output.replace(os.path.expanduser("~") + os.sep, "~" + os.sep).strip()
    if outcome.timed_out:
        output = f"{output}\nstopped after {timeout:g} seconds".strip()
    return outcome._replace(
        output=output if len(output) <= _OUTPUT_CHARS else "..." + output[-_OUTPUT_CHARS:]
    )


def proof_entry(record: Record, command: str, outcome: Outcome) -> dict[str, Any]:
    entry = {"command": command, "exit": outcome.exit_code, "date": today()}
    return record.sealed("proof", entry)


def note_outcome(project: Project, record: Record, outcome: Outcome) -> None:
    """Keep what a failed proof printed, for `show`. What a passing one printed helps nobody later."""
    with suppress(OSError):
        forget_output(project, record)
        if outcome.exit_code:
            path = project.local_path(_FAILURES_FOLDER, digest(record.stem))
            write_atomic(path, f"{record.entry('proof')['seal']}\n{outcome.output}", durable=False)
            folder = os.path.dirname(path)
            kept = sorted((os.path.join(folder, name) for name in names_in(folder)), key=os.path.getmtime)
            for old in kept[:-_KEPT_FAILURES]:
                remove(old)


def proof_fields(project: Project, record: Record) -> dict[str, str]:
    """The record's entry, with the `output` of that very run if the record or this machine has it."""
    entry = record.entry("proof")
    sealed, _, output = read_optional(_output_path(project, record)).partition("\n")
    return {"output": output if sealed == entry.get("seal") else ""} | entry if "command" in entry else entry


def forget_output(project: Project, record: Record) -> None:
    remove(_output_path(project, record))


def _output_path(project: Project, record: Record) -> str:
    return os.path.join(project.local, _FAILURES_FOLDER, digest(record.stem))
