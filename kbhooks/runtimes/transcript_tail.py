"""A quick look at the end of a live transcript, for what a payload leaves out."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kbhooks.core.files import json_object
from kbhooks.core.system import OPEN_FLAGS
from kbhooks.runtimes.payloads import Payload


def entries_with(marker: str, path: str, window: int) -> Iterator[Payload]:
    """The whole JSON lines that hold `marker` in the file's last `window` bytes, the latest first."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | OPEN_FLAGS)) as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(max(0, size - window))
            tail = file.read(min(size, window))
    except (OSError, ValueError):
        return
    start = len(tail)
    while (found := tail.rfind(marker.encode(), 0, start)) >= 0:
        start, end = tail.rfind(b"\n", 0, found) + 1, tail.find(b"\n", found)
        line = tail[start : end if end >= 0 else None].decode("utf-8", "replace")
        if entry := json_object(line.lstrip("\ufeff")):
            yield entry
