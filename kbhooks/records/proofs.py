"""Running a record's proof, and sealing the result to its text."""

from __future__ import annotations

import os
import re
from typing import Any

from kbhooks.core import trust
from kbhooks.core.commands import Outcome, run_command
from kbhooks.core.errors import KbError
from kbhooks.core.project import Project
from kbhooks.core.text import one_line, printable
from kbhooks.records.labels import seal
from kbhooks.records.record import Record
from kbhooks.records.secrets import mask_secrets
from kbhooks.records.vacuous import cannot_fail
from kbhooks.records.writing import today

TIMEOUT_SECONDS = 300
_PURPOSE = "proof"
_OUTPUT_CHARS = 300
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")


def check_proof(command: str) -> None:
    if "\0" in command:
        raise KbError("the proof holds a NUL character, which no shell can be given", "correct the command")
    if cannot_fail(command):
        raise KbError(
            f"the proof `{one_line(command, 80)}` cannot fail, so it proves nothing",
            "give a command that fails when the record is wrong, such as its regression test",
        )


def has_run_here(project: Project, command: str) -> bool:
    return trust.is_allowed(project, _PURPOSE, command)


def run_proof(project: Project, command: str, timeout: float) -> Outcome:
    """Run it at the top of the reader's tree. The output comes back short and fit to commit."""
    try:
        trust.allow(project, _PURPOSE, command)
    except OSError:
        pass  # In a sandbox. `verify` will then ask once.
    outcome = run_command(command, project.tree, timeout)
    # Masked before it is cut: half a token would no longer look like one.
    output = mask_secrets(printable(_COLOUR.sub("", outcome.output))).replace(project.tree + os.sep, "")
    output = output.replace(os.path.expanduser("~") + os.sep, "~" + os.sep).strip()
    if outcome.timed_out:
        output = f"{output}\nstopped after {timeout:g} seconds".strip()
    return outcome._replace(
        output=output if len(output) <= _OUTPUT_CHARS else "..." + output[-_OUTPUT_CHARS:]
    )


def proof_entry(record: Record, command: str, outcome: Outcome) -> dict[str, Any]:
    entry = {"command": command, "exit": outcome.exit_code, "output": outcome.output, "date": today()}
    return entry | {"seal": seal(record, "proof", {key: str(value) for key, value in entry.items()})}
