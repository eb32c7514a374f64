"""Checks on the store, its index and the logs."""

import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator

from kbhooks.core.text import counted, one_line
from kbhooks.doctor.check import FAULT, OK, WARNING, Check
from kbhooks.guard.table import table_for
from kbhooks.install.offers.note_folders import has_notes
from kbhooks.project import logs
from kbhooks.project.family import guarded_by
from kbhooks.project.project import Project
from kbhooks.recall.index import access
from kbhooks.recall.semantic import model
from kbhooks.records.stores.joined import stores_of
from kbhooks.triggers.lapses import lapses
from kbhooks.worktrees.remote.standing import notices

_RECENT_SECONDS = 7 * 24 * 3600
_SHOWN = 10
# How the index logs a note's problem, which its own check reports for as long as it lasts.
_ABOUT_A_NOTE = re.compile(r"index: .*\.(md|markdown|mdc): ", re.IGNORECASE)


def check_memory(project: Project) -> Iterator[Check]:
    yield from (Check(WARNING, "config", warning, "correct that key") for warning in project.config.warnings)
    for fault in project.config.errors():
        yield Check(FAULT, "config", f"{fault.message}; until it is mended, the default holds", fault.hint)
    yield Check(
        OK, "config", f"guard: {guarded_by(project).guard_mode}, write-back: {project.write_back_mode}"
    )
    for error in table_for(project).faults:
        yield Check(
            FAULT, "config", f"{error.message}; until it is mended, the entry is passed over", error.hint
        )
    yield from (Check(WARNING, "store", notice.message, notice.fix) for notice in notices(project))
    for store in stores_of(project):
        if store.entry and os.path.exists(store.path) and not has_notes(store):
            message = (
                f"the store {store.name} yields no records: {store.place or project.display(store.path)}"
            )
            yield Check(FAULT, "store", message, "write a record there, or correct `stores:` in the config")
    yield from _check_index(project)
    yield from (Check(FAULT, "store", lapse.message, lapse.hint) for lapse in lapses(project))
    yield Check(OK, "model", model.status(project))


def check_errors(project: Project) -> Iterator[Check]:
    """Past errors are warnings: what is still wrong is found by the other checks."""
    since = time.time() - _RECENT_SECONDS
    recent = [entry for entry in logs.entries(project, logs.ERRORS) if entry["time"] > since]
    logged = ((f"{entry.get('where')}: {entry.get('cause')}", entry["time"]) for entry in recent)
    errors = [(one_line(cause, 240), moment) for cause, moment in logged if not _ABOUT_A_NOTE.match(cause)]
    last_times, counts = dict(errors), Counter(cause for cause, _ in errors)
    log = project.display(os.path.join(project.local, logs.ERRORS))
    for cause in sorted(last_times, key=last_times.__getitem__, reverse=True)[:_SHOWN]:
        message = f"{cause} ({counted(counts[cause], 'time')}, last {ago(last_times[cause])})"
        yield Check(WARNING, "errors", message, f"if that is mended, delete {log}")
    if not errors:
        yield Check(OK, "errors", "none in the last 7 days")


def ago(moment: float) -> str:
    seconds = max(0, int(time.time() - moment))
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(seconds // length, unit)} ago"
    return f"{counted(seconds, 'second')} ago"


def _check_index(project: Project) -> Iterator[Check]:
    health = access.health(project)
    if health["on_disk"]:
        yield Check(OK, "index", f"{counted(health['notes'], 'record')}, {health['bytes'] // 1024:,} KiB")
    else:
        message = "it cannot be saved, so each call builds it again"
        yield Check(WARNING, "index", message, f"make {project.display(project.local)} writable")
    if not health["has_fts"]:
        message = "it was built by an SQLite without FTS5, so searching a large store is slow"
        fix = f"install kbhooks on a Python whose SQLite has FTS5, then: rm {shlex.quote(health['path'])}"
        yield Check(WARNING, "index", message, fix)
    skipped = [problem for problem in health["problems"] if problem["skipped"]]
    for problem in skipped[:_SHOWN]:
        yield Check(
            FAULT, "index", f"{problem['path']} is skipped: {problem['problem']}", "correct that file"
        )
    if len(skipped) > _SHOWN:
        yield Check(WARNING, "index", f"{len(skipped) - _SHOWN} more records have problems", "kbhooks lint")
    if partial := [problem for problem in health["problems"] if not problem["skipped"]]:
        others = f", like {counted(len(partial) - 1, 'other record')}" if partial[1:] else ""
        message = f"{partial[0]['path']} is read only in part{others}: {partial[0]['problem']}"
        yield Check(WARNING, "index", message, "correct what this lists: kbhooks lint")
