"""The report: one HTML page that needs nothing but itself."""

import os
import re
import shlex
from collections.abc import Callable
from typing import Any

from kbhooks.core.errors import KbError
from kbhooks.core.files import write_atomic
from kbhooks.insight.page.document import document
from kbhooks.project.project import Project

# How every version's report begins.
_OPENING = rb"(?is)\W*<!doctype html>.*Content-Security-Policy.*<title>[^<]*: memory report</title>"
_OPENING_BYTES = 4096


def write_report(
    project: Project, output: str | None, progress: Callable[[int, int], None]
) -> dict[str, Any]:
    """By default the page goes into the state folder, which Git ignores."""
    try:
        # A device or a pipe must not be replaced by a file.
        is_stream = bool(output and os.path.exists(output) and not os.path.isfile(output))
        if output:
            _check_output(output)
            path = os.path.abspath(output) if is_stream else os.path.realpath(output)
        else:
            path = project.local_path("report.html")
        page, count = document(project, progress)
        if is_stream:
            with open(path, "wb") as stream:
                stream.write(page)
        else:
            write_atomic(path, page, mode=0o600, durable=False)
    except OSError as error:
        raise KbError(
            f"the report could not be written: {error.strerror or error}",
            "kbhooks report --output FILE    # somewhere writable",
        ) from None
    return {"path": path, "records": count}


def _check_output(output: str) -> None:
    if os.path.isdir(output):
        raise KbError(f"{output} is a folder", _command_for(output))
    if os.path.isfile(output):
        with open(output, "rb") as file:
            opening = file.read(_OPENING_BYTES)
        if opening and not re.match(_OPENING, opening):
            raise KbError(
                f"{output} is not a report, so it is left as it is", _command_for(os.path.dirname(output))
            )


def _command_for(folder: str) -> str:
    """One that writes to a name which is free there."""
    path, number = os.path.join(folder, "kb.html"), 1
    while os.path.lexists(path):
        path = os.path.join(folder, f"kb-{(number := number + 1)}.html")
    return f"kbhooks report --output {shlex.quote(path)}"
