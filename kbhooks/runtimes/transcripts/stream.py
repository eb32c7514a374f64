"""Transcript files as one stream of steps: in order within a session, none twice, in bounded memory."""

import heapq
import io
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from kbhooks.core import limits
from kbhooks.runtimes.transcripts import claude_code, codex
from kbhooks.runtimes.transcripts.step import Step

_MOST_OPEN_FILES = 100
# What a line of an unexpected shape raises in a reader.
_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass
class Tally:
    """What was read, and what was passed over."""

    files: int = 0
    sessions: int = 0
    prompts: int = 0
    calls: int = 0
    damaged_lines: int = 0
    duplicates: int = 0
    # Files that could not be opened, or that hold no step in a form that is known.
    unread: list[str] = field(default_factory=list)


def usual_folders() -> list[str]:
    return [folder for runtime in (claude_code, codex) for folder in runtime.folders()]


def transcripts_in(places: Iterable[str]) -> list[str]:
    """The files among `places`, and every .jsonl file below the folders, each once."""
    found = []
    for place in places:
        found.append(place)
        for folder, _, names in os.walk(place):
            found += [os.path.join(folder, name) for name in names if name.lower().endswith(".jsonl")]
    return sorted({os.path.realpath(path) for path in found if os.path.isfile(path)})


def first_step(path: str) -> Step | None:
    with closing(_file_steps(path, Tally())) as steps:
        return next(steps, None)


def steps_of(paths: list[str], tally: Tally, progress: Callable[[int, int], None]) -> Iterator[Step]:
    """Each session in turn, its subagents' steps woven in by time. Their `start` is the session's."""
    sessions: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for path in paths:
        first = first_step(path)
        sessions[(first and first.session) or path].append((path, first.start if first else ""))
    # A database with no name stays in memory up to its cache size, and goes to a temporary file past it.
    with closing(sqlite3.connect("")) as seen:
        seen.executescript("pragma cache_size = -32000; create table seen (key integer primary key)")
        for session, files in sessions.items():
            for step in _woven([path for path, _ in files], tally):
                if (
                    step.id
                    and not seen.execute("insert or ignore into seen values (?)", [_key(step)]).rowcount
                ):
                    tally.duplicates += 1
                    continue
                step.session = step.session or session
                if step.subagent:
                    step.start = min((start for _, start in files if start), key=len, default="")
                tally.prompts += int(step.kind == "prompt")
                tally.calls += int(step.kind == "call")
                yield step
            tally.sessions += int(any(path not in tally.unread[-len(files) :] for path, _ in files))
            tally.files += len(files)
            progress(tally.files, len(paths))


def _woven(paths: list[str], tally: Tally) -> Iterator[Step]:
    for at in range(0, len(paths), _MOST_OPEN_FILES):
        streams = [_file_steps(path, tally) for path in paths[at : at + _MOST_OPEN_FILES]]
        yield from heapq.merge(*streams, key=lambda step: step.time)


def _key(step: Step) -> int:
    call = (step.call.text, *step.call.paths) if step.call else ()
    return hash((step.kind, step.id, step.text, call))


def _file_steps(path: str, tally: Tally) -> Generator[Step, None, None]:
    claude_reader, codex_reader = claude_code.Reader(), codex.Reader()
    count = 0
    try:
        for text in _lines(path):
            try:
                line: Any = json.loads(text)
                steps = list((codex_reader if line.get("payload") else claude_reader).read(line))
            except _MISSHAPEN:
                tally.damaged_lines += 1
                continue
            count += len(steps)
            yield from steps
    except OSError:
        count = 0
    last = [*claude_reader.finish(), *codex_reader.finish()]
    yield from last
    if not count and not last:
        tally.unread.append(path)


def _lines(path: str) -> Iterator[str]:
    """The lines that are not blank. One past the limit comes as "", and is never held whole."""
    with open(path, "rb") as file:
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        text = io.TextIOWrapper(file, encoding, errors="replace")
        while line := text.readline(limits.PAYLOAD_BYTES):
            if len(line) == limits.PAYLOAD_BYTES and not line.endswith("\n"):
                while line and not line.endswith("\n"):
                    line = text.readline(1 << 20)
                yield ""
            elif line := line.lstrip("\ufeff").strip():
                yield line
