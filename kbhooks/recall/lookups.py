"""What the write hook must know of the store, kept in two flat files so that it need not open the index."""

from __future__ import annotations

import marshal
import os

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kbhooks.core.project import Project
    from kbhooks.records.record import Record

    # Text that any match holds, the key (when, first or after), its field, the pattern, the record's id.
    Watch = tuple[str, str, str, str, str]

# The first has the watches, and the stamps under which both hold. The second has a line per cited file.
SNAPSHOTS = ("watches", "citations")
_SNAPSHOT_BYTES = 64 * 1024 * 1024


class Lookups:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._citations: bytes | None = None
        self.watches: list[Watch] = []
        if not self._load():
            self._rebuild()

    def citing(self, relative_path: str) -> list[str]:
        """The ids of the live records that cite this file, newest first."""
        if self._citations is None:
            try:
                self._citations = self._read(SNAPSHOTS[1])
            except (OSError, KbError):
                self._rebuild()
        line = b"\n" + relative_path.encode("utf-8", "replace") + b"\t"
        lines = self._citations or b""
        start = lines.find(line)
        if start < 0:
            return []
        return (
            lines[start + len(line) : lines.find(b"\n", start + len(line))]
            .decode("utf-8", "replace")
            .split("\t")
        )

    def fetch(self, ids: list[str]) -> list[Record]:
        """Those of these records that are still live, as their files have them now."""
        if not ids:
            return []
        from kbhooks.recall.index import FOLLOW_UP_SECONDS, consult

        return consult(self._project, lambda index: index.named(list(ids)), seconds=FOLLOW_UP_SECONDS)

    def _read(self, name: str) -> bytes:
        return read_bytes(os.path.join(self._project.local, name), _SNAPSHOT_BYTES)

    def _load(self) -> bool:
        try:
            signs, watches = marshal.loads(self._read(SNAPSHOTS[0]))
            # A snapshot that came with a clone, or was copied with its folder, knows other paths.
            if self._project.store not in signs or list(map(stamp, signs)) != list(signs.values()):
                return False
        except (OSError, KbError, ValueError, EOFError, TypeError, AttributeError, MemoryError):
            return False
        self.watches = watches
        return True

    def _rebuild(self) -> None:
        from kbhooks.recall.snapshot import take_snapshot

        self.watches, self._citations = take_snapshot(self._project)


def note_touched(project: Project, absolute_path: str) -> None:
    """A record is about to be edited in place, which no folder's time will show."""
    from kbhooks.recall.freshness import note_touch

    note_touch(project, absolute_path)
