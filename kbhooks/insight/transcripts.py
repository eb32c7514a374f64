"""Which transcripts to read, and how a piece of one may be shown."""

import os
import time
from typing import Any

from kbhooks.core.errors import KbError
from kbhooks.core.text import counted, some_of
from kbhooks.insight.relocation import started_here
from kbhooks.project.project import Project
from kbhooks.runtimes.transcripts.stream import first_step, transcripts_in, usual_folders

UNDATED = "undated"


def transcripts(project: Project, given: list[str]) -> list[str]:
    """The given files and folders, or else the sessions that started in this project."""
    for place in given:
        if not (os.path.isfile(place) or os.path.isdir(place)):
            raise KbError(
                f"{place} is not a file or a folder", "name a .jsonl transcript, or a folder of them"
            )
    if given:
        return transcripts_in(given)
    return [
        path
        for path in transcripts_in(usual_folders())
        if (step := first_step(path)) and started_here(project, step.start)
    ]


def day_of(seconds: float) -> str:
    """The day on the user's own clock."""
    return time.strftime("%Y-%m-%d", time.localtime(seconds)) if 0 < seconds < 1e11 else UNDATED


def what_was_read(tally: dict[str, Any]) -> str:
    if not tally["files"]:
        return "No transcripts were found. Name some: the usual places are " + ", ".join(usual_folders())
    lines = [
        f"Read {counted(tally['files'], 'transcript')}: {counted(tally['sessions'], 'session')}, "
        f"{counted(tally['prompts'], 'prompt')}, {counted(tally['calls'], 'tool call')}."
    ]
    if tally["damaged_lines"]:
        lines.append(f"Skipped {counted(tally['damaged_lines'], 'damaged line')}.")
    if tally["duplicates"]:
        lines.append(f"Skipped {counted(tally['duplicates'], 'repeated step')}.")
    if tally["unread"]:
        lines.append(f"No Claude Code or Codex session could be read from {some_of(tally['unread'], 3)}")
    return "\n".join(lines)
