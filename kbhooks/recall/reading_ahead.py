"""Reading a long backlog of notes in helper processes, while this one writes the index."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Generator
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from tempfile import TemporaryFile
from typing import IO, cast

import kbhooks
from kbhooks.recall.entries import Entry, Reader
from kbhooks.recall.freshness import Folder
from kbhooks.records.stores import Store

# A folder, and a file's name within it.
Job = tuple[Folder, bytes]

# With more, the one process that writes could not keep up.
_HELPERS = 2
_BATCH = 2000
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def read_ahead(stores: dict[bytes, Store], jobs: list[Job]) -> Generator[Entry, None, None]:
    """The jobs' entries in order. It ends early if a helper fails, and the caller then reads the rest."""
    batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
    with suppress(OSError, EOFError, pickle.UnpicklingError), ExitStack() as cleanup:
        outputs = [_start((stores, batches[number::_HELPERS]), cleanup) for number in range(_HELPERS)]
        for output in islice(cycle(outputs), len(batches)):
            yield from pickle.load(output)


def serve() -> None:
    """A helper's life. If its parent dies, it ends at its next write."""
    stores, batches = pickle.load(sys.stdin.buffer)
    reader = Reader(stores)
    for batch in batches:
        sys.stdout.buffer.write(pickle.dumps([reader.read(*job) for job in batch]))
        sys.stdout.buffer.flush()


def _start(work: tuple[dict[bytes, Store], list[list[Job]]], cleanup: ExitStack) -> IO[bytes]:
    # An editable install's folder is on no path.
    paths = [*sys.path, os.path.dirname(kbhooks.__path__[0])]
    with TemporaryFile() as given:
        pickle.dump(work, given)
        given.seek(0)
        helper = subprocess.Popen(
            [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _PROGRAM, *paths],
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    cleanup.enter_context(helper)
    cleanup.callback(helper.kill)
    return cast(IO[bytes], helper.stdout)
