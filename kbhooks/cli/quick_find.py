"""`kbhooks find`, without click: importing that would cost more than the search."""

from __future__ import annotations

import os
import sys
import time

from kbhooks.cli.output import say, say_json, use_utf8, warn
from kbhooks.core.errors import KbError
from kbhooks.core.project import Project, find_project
from kbhooks.core.text import counted
from kbhooks.recall.finding import Request, look_up
from kbhooks.records.kinds import KINDS
from kbhooks.records.labels import LABELS
from kbhooks.records.secrets import masked_line

_CHOICES = {"--kind": tuple(KINDS), "--label": LABELS}
_NAMED_PROBLEMS = 3
# A note that is read in part is still searched, so only its recent editor needs to hear of it here.
_RECENT_SECONDS = 3600


def try_find(arguments: list[str]) -> bool:
    """Run a plain `find`. False, with nothing printed, for whatever click must explain."""
    parsed = _parse(arguments)
    try:
        project = parsed and find_project(os.getcwd())
        if not parsed or not project or project.config.faults:
            return False
        use_utf8()
        print_found(project, *parsed)
    except BrokenPipeError:
        return True
    except (KbError, OSError):
        return False
    return True


def print_found(project: Project, request: Request, as_json: bool) -> None:
    if sys.stderr.isatty():
        from kbhooks.cli.progress import progress

        with progress("Indexing") as advance:
            found = look_up(project, request, advance)
    else:
        found = look_up(project, request)
    problems = [one for one in found.problems if one["skipped"] or _is_recent(project, one["path"])]
    for problem in problems[:_NAMED_PROBLEMS]:
        fate = "was skipped" if problem["skipped"] else "was read only in part"
        warn(masked_line(f"{problem['path']} {fate}: {problem['problem']}", 300))
    if len(problems) > _NAMED_PROBLEMS:
        warn(f"{counted(len(problems) - _NAMED_PROBLEMS, 'more note')} like these: kbhooks lint")
    if as_json:
        say_json({"hits": found.fields()})
    else:
        say(found.text())


def _is_recent(project: Project, path: str) -> bool:
    try:
        return time.time() - os.stat(os.path.join(project.tree, path)).st_mtime < _RECENT_SECONDS
    except OSError:
        return False


def _parse(arguments: list[str]) -> tuple[Request, bool] | None:
    words, options = [], {}
    rest = iter(arguments)
    for argument in rest:
        if argument == "--json":
            options[argument] = ""
        elif argument in ("--limit", "--tag", *_CHOICES):
            options[argument] = next(rest, "")
        elif argument.startswith("-"):
            return None
        else:
            words.append(argument)
    limit = options.get("--limit", str(Request.limit))
    if not " ".join(words).strip() or not (limit.isdecimal() and len(limit) < 9 and int(limit)):
        return None
    if options.get("--tag") == "" or any(
        options.get(name, known[0]) not in known for name, known in _CHOICES.items()
    ):
        return None
    kind, tag, label = map(options.get, ("--kind", "--tag", "--label"))
    return Request(" ".join(words), int(limit), kind, tag, label), "--json" in options
