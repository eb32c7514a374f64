"""Bounded logs in the state folder: what went wrong, how the memory was used, and which failures were met.

None may hold a prompt or a command. Writing to them never raises.
"""

from __future__ import annotations

import json
import os
import time
from typing import Any

from kbhooks.core.environment import is_probe
from kbhooks.core.errors import KbError
from kbhooks.core.files import json_object, read_optional
from kbhooks.core.system import NO_FOLLOW, OPEN_FLAGS
from kbhooks.project.project import Project

ERRORS = "errors.log"
USAGE = "usage.log"
FAILURES = "failures.log"
# A full log becomes the one older copy, so each takes at most twice this.
MAX_BYTES = {ERRORS: 128 * 1024, USAGE: 2 * 1024 * 1024, FAILURES: 128 * 1024}


def log_error(project: Project, where: str, cause: BaseException | str) -> None:
    _append(project, ERRORS, {"where": where, "cause": _describe(cause)[:500]})


def log_usage(project: Project, what: str, **details: object) -> None:
    log_to(project, USAGE, what, **details)


def log_to(project: Project, log: str, what: str, **details: object) -> None:
    if not is_probe():
        _append(project, log, {"what": what, **details})


def entries(project: Project, log: str, what: str = "") -> list[dict[str, Any]]:
    """A log's sound entries, or those of one `what`, oldest first. Each has its `time`."""
    found, wanted = [], f'"what": "{what}"' if what else ""
    for name in (log + ".1", log):
        for line in read_optional(os.path.join(project.local, name)).splitlines():
            entry = json_object(line) if wanted in line else {}
            if isinstance(entry.get("time"), int):
                found.append(entry)
    return found


def _describe(cause: BaseException | str) -> str:
    if isinstance(cause, str | KbError):
        return str(cause)
    # Any other exception's message may quote a prompt or a command, so only its place is kept.
    trace, place = cause.__traceback__, ""
    while trace:
        place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
        trace = trace.tb_next
    reason = getattr(cause, "strerror", None) or getattr(cause, "sqlite_errorname", None)
    reason = f"no module {cause.name}" if isinstance(cause, ImportError) else reason
    return type(cause).__name__ + (f" ({reason})" if reason else "") + place


def _append(project: Project, log: str, entry: dict[str, object]) -> None:
    line = json.dumps({"time": int(time.time()), **entry}) + "\n"
    try:
        path = project.local_path(log)
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | NO_FOLLOW | OPEN_FLAGS, 0o666)
        try:
            os.write(descriptor, line.encode())
            full = os.fstat(descriptor).st_size > MAX_BYTES[log]
        finally:
            os.close(descriptor)
        if full:
            os.replace(path, path + ".1")
    except OSError:
        pass
