"""What a review remembers between runs. Each step is saved at once, since a run may be killed."""

import datetime
import json
import os
from collections.abc import Iterable

from kbhooks.actions.confirmed.copies import content_of
from kbhooks.core.digest import digest
from kbhooks.core.files import read_json, write_atomic
from kbhooks.project.project import Project

_FOLDER = "review"
_PASSED, _DECIDED = "passed.json", "decided.json"
# The oldest are let go, and their records may then come up once more.
_MOST_MARKS = 20_000
_MOST_BYTES = 16 * 1024 * 1024


def passed(project: Project) -> dict[str, str]:
    """For the mark of each reason that the human has seen, the day."""
    return _read(project, _PASSED)


def note_passed(project: Project, marks: Iterable[str]) -> None:
    seen = passed(project) | dict.fromkeys(marks, datetime.date.today().isoformat())
    _write(project, _PASSED, dict(sorted(seen.items(), key=lambda pair: pair[1])[-_MOST_MARKS:]))


def decided(project: Project) -> dict[str, bool]:
    """The files that wait for the commit, each with whether it is still as the review left it."""
    return {path: digest(content_of(path)) == left for path, left in _read(project, _DECIDED).items()}


def note_decided(project: Project, paths: Iterable[str]) -> None:
    files = {os.path.realpath(path): digest(content_of(path)) for path in paths}
    _write(project, _DECIDED, _read(project, _DECIDED) | files)


def note_settled(project: Project, paths: list[str]) -> None:
    waiting = _read(project, _DECIDED)
    _write(project, _DECIDED, {path: left for path, left in waiting.items() if path not in paths})


def _read(project: Project, name: str) -> dict[str, str]:
    saved = read_json(os.path.join(project.local, _FOLDER, name), _MOST_BYTES)
    return {key: value for key, value in saved.items() if isinstance(value, str) and "\0" not in key}


def _write(project: Project, name: str, values: dict[str, str]) -> None:
    write_atomic(project.local_path(_FOLDER, name), json.dumps(values))
