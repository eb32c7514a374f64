"""What past sessions have to teach an empty store."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from kbhooks.insight.corrections import Corrections
from kbhooks.insight.fixed_failures import FixedFailures
from kbhooks.runtimes.transcripts.stream import Tally, steps_of


def suggest(paths: list[str], limit: int, progress: Callable[[int, int], None]) -> dict[str, Any]:
    tally, failures, corrections = Tally(), FixedFailures(), Corrections()
    for step in steps_of(paths, tally, progress):
        failures.take(step)
        corrections.take(step)
    found = {"failures": failures.found(), "corrections": corrections.found()}
    left_out = sum(len(entries[limit:]) for entries in found.values())
    return asdict(tally) | {name: entries[:limit] for name, entries in found.items()} | {"left_out": left_out}
