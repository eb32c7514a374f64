"""What past sessions have to teach an empty store."""

import os
import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from kbhooks.core.text import counted
from kbhooks.insight.corrections import Corrections
from kbhooks.insight.fixed_failures import FixedFailures
from kbhooks.insight.transcripts import transcripts
from kbhooks.project.project import Project
from kbhooks.runtimes.transcripts.stream import Tally, steps_of
from kbhooks.signs import drafts

_GLANCE_SECONDS = 5


def suggest(
    project: Project, paths: list[str], limit: int, progress: Callable[[int, int], None], until: float = 0
) -> dict[str, Any]:
    """`until` is a monotonic time at which the reading ends early."""
    tally, failures, corrections = Tally(), FixedFailures(project), Corrections()
    for step in steps_of(paths, tally, progress):
        failures.take(step)
        corrections.take(step)
        if 0 < until < time.monotonic():
            break
    said = [entry | {"add": drafts.for_correction(entry["said"])} for entry in corrections.found()]
    found = {"failures": failures.found(), "corrections": said}
    left_out = sum(len(entries[limit:]) for entries in found.values())
    return asdict(tally) | {name: entries[:limit] for name, entries in found.items()} | {"left_out": left_out}


def at_a_glance(project: Project, progress: Callable[[int, int], None]) -> str:
    """What the latest sessions hold, as far as a few seconds tell. Empty if there are none."""
    paths = sorted(transcripts(project, []), key=os.path.getmtime, reverse=True)
    found = suggest(project, paths, 1 << 30, progress, time.monotonic() + _GLANCE_SECONDS)
    if not (found["failures"] or found["corrections"]):
        return ""
    read = f"{'the latest ' * (found['files'] < len(paths))}{counted(found['sessions'] or 1, 'past session')}"
    return (
        f"{counted(len(found['failures']), 'repeated failure')} and"
        f" {counted(len(found['corrections']), 'correction')} in {read}"
    )
