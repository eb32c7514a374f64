"""Running a command that the user wrote: a proof, a set-up step, a landing check."""

from __future__ import annotations

import os
import subprocess
import tempfile
from typing import NamedTuple

from kbhooks.core.system import end_process_group

_KEPT_BYTES = 64 * 1024


class Outcome(NamedTuple):
    exit_code: int
    # The end of what it printed, both streams together.
    output: str
    timed_out: bool


def run_command(command: str, folder: str, timeout: float) -> Outcome:
    """Run shell text with no input. Nothing that it starts outlives it. A timeout has exit code 124."""
    # A file, not a pipe: a background child that holds a pipe open would keep us waiting.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            exit_code, timed_out = process.wait(timeout), False
        except subprocess.TimeoutExpired:
            exit_code, timed_out = 124, True
        finally:
            end_process_group(process.pid)
            process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_BYTES))
        return Outcome(exit_code, output.read().decode("utf-8", "replace"), timed_out)
