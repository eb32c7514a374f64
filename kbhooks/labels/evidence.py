"""Whether cited lines are still there, wherever they have moved."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kbhooks.core import limits
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, relative_to
from kbhooks.git.worktree import LFS_OPENING, worktree_at
from kbhooks.labels.notebooks import is_notebook, source_lines
from kbhooks.project.project import Project
from kbhooks.records.parts import Citation

if TYPE_CHECKING:
    from kbhooks.labels.absence import Absence

# A hash is a rolling sum of the lines, to find them by, and then a digest, to be sure.
_SUM_DIGITS = 8
_MODULUS = 4_294_967_291
_BASE = 1_000_003
_KEPT_FILES = 64
# The hash of a notebook's source starts with the number of its lines and this, as in `12-source-HASH`.
OF_SOURCE = "-source-"
# Nothing is known against lines that cannot be looked at.
NOT_HERE = "is not in this checkout"


class Location:
    """Where a citation's lines are now; or, with `change`, what became of them."""

    def __init__(self, path: str, first: int, last: int, change: str = "", gist: str = "") -> None:
        self.path = path
        self.first = first
        self.last = last
        self.change = change
        # What they were found by, if a formatter has rewritten them.
        self.gist = gist

    @property
    def at(self) -> str:
        return f"{self.path}:L{self.first}-L{self.last}" if self.first else self.path


class Text:
    """The lines that a hash is taken of, each with its number in the file."""

    def __init__(self, numbers: Sequence[int], lines: list[str]) -> None:
        self.numbers = numbers
        self.lines = lines

    @classmethod
    def of(cls, lines: list[str], only_source: bool) -> Text:
        if only_source:
            return cls(*(source_lines(lines) or ([], [])))
        return cls(range(1, len(lines) + 1), lines)

    def find(self, citation: Citation, least: int) -> range | None:
        """Where in `lines` the cited ones are. If they have moved, they must be there `least` times."""
        counted, _, wanted = citation.hash.rpartition(OF_SOURCE)
        start = bisect_left(self.numbers, citation.first)
        count = citation.last - citation.first + 1 if citation.first else len(self.lines)
        if citation.first and counted.isdecimal():
            count = int(counted[:10])
        if _digest(self.lines[start : start + count]) == wanted[_SUM_DIGITS:]:
            return range(len(self.lines))[start : start + count]
        starts = occurrences(self.lines, count, wanted) if citation.first else []
        if not starts or len(starts) < least:
            return None
        start = min(starts, key=lambda start: abs(self.numbers[start - 1] - citation.first)) - 1
        return range(start, start + count)

    def location(self, path: str, places: Sequence[int]) -> Location:
        return Location(path, self.numbers[places[0]], self.numbers[places[-1]])


class Evidence:
    """The cited files of the tree in which the reader works."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lines: dict[str, list[str] | str] = {}
        self._texts: dict[tuple[str, bool], Text] = {}
        self._successors: dict[str, tuple[str, list[str]]] = {}

    @cached_property
    def absence(self) -> Absence:
        from kbhooks.labels.absence import Absence

        return Absence(self._project)

    def check(self, citation: Citation) -> Location:
        location = self._look(citation, citation.path)
        if location.change != "is gone" or not self._project.worktree:
            return location
        if location.path not in self._successors:
            from kbhooks.git.renames import successors

            self._successors[location.path] = successors(self._project.tree, location.path)
        renamed, candidates = self._successors[location.path]
        if renamed:
            return self._look(citation, renamed)
        others = (self._look(citation, path) for path in candidates if citation.hash)
        return next((other for other in others if not other.change), location)

    def lines(self, path: str) -> list[str] | str:
        """The file's lines, or the reason why there are none."""
        if path not in self._lines:
            if len(self._lines) >= _KEPT_FILES:
                self._lines.clear()
                self._texts.clear()
            self._lines[path] = self._read(path)
        return self._lines[path]

    def text(self, path: str, only_source: bool) -> Text:
        if (path, only_source) not in self._texts:
            lines = self.lines(path)
            self._texts[path, only_source] = Text.of([] if isinstance(lines, str) else lines, only_source)
        return self._texts[path, only_source]

    def _read(self, path: str) -> list[str] | str:
        limit = limits.NOTEBOOK_BYTES if is_notebook(path) else limits.EVIDENCE_BYTES
        try:
            resolved = os.path.realpath(os.path.join(self._project.tree, path))
            inside = relative_to(resolved, self._project.tree)
            if inside is None and self._project.config.start_link:
                # Such a link leads into the shared checkout.
                inside = relative_to(resolved, self._project.root)
            if inside is None or ".git" in inside.lower().split("/"):
                return "lies outside the repository"
            if os.path.getsize(resolved) > limit:
                return f"is larger than the limit of {limit:,} bytes"
            text = self._project.decode(read_bytes(resolved, limit))
            if not text.startswith(LFS_OPENING):
                return lines_of(text)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, KbError, ValueError):
            return "cannot be read"
        return self._read_elsewhere(path)

    def _read_elsewhere(self, path: str) -> list[str] | str:
        """A file that this checkout never had is judged by its commit, or by the shared checkout's copy."""
        from kbhooks.labels.absence import SPARSE

        project, reason = self._project, self.absence.reason(path)
        if not reason:
            return "is gone"
        if reason == SPARSE:
            text = project.decode(self.absence.committed(path) or b"")
            return lines_of(text) if text and not text.startswith(LFS_OPENING) else NOT_HERE
        if project.tree == project.root:
            return NOT_HERE
        return Evidence(Project(project.root, worktree_at(project.root), project.lender)).lines(path)

    def _look(self, citation: Citation, path: str) -> Location:
        first, last = citation.first, citation.last
        lines, wanted = self.lines(path), citation.hash
        if isinstance(lines, str):
            return Location(path, first, last, "" if lines == NOT_HERE else lines)
        if not wanted:
            return Location(path, first, last, "is past the end of its file" if last > len(lines) else "")
        text = self.text(path, OF_SOURCE in wanted)
        # Lines that were never unique have not moved just because one of their twins is still there.
        places = text.find(citation, citation.copies)
        if first and places:
            return text.location(path, places)
        if places is None and (now := self._reformatted(citation, path, lines)):
            return Location(path, **now)
        return Location(path, first, last, "changed" if places is None else "")

    def _reformatted(self, citation: Citation, path: str, lines: list[str]) -> dict[str, Any] | None:
        """Where the cited Markdown is, if no more than its layout has changed."""
        from kbhooks.labels.reformatted import second_look

        def gist_if_it_fits(content: bytes) -> str:
            old = lines_of(self._project.decode(content))
            places = Text.of(old, False).find(citation, citation.copies)
            return gist_of(old, places.start + 1 if citation.first else 0, places.stop) if places else ""

        found: dict[str, Any] | None = second_look(
            self._project,
            os.path.join(self._project.tree, path),
            "\n".join(lines),
            [citation.at, citation.hash, str(citation.copies)],
            citation.gist,
            gist_if_it_fits,
            lambda wanted: _place_of(wanted, lines, citation),
        )
        return found


def gist_of(lines: list[str], first: int, last: int) -> str:
    """Of the whole passages that these lines of Markdown touch, since a formatter moves words among lines."""
    from kbhooks.core.gist import passages

    cited = [
        one.text
        for one in passages("\n".join(lines))
        if not first or (one.last >= first and one.first <= last)
    ]
    return f"{len(cited)}-{hash_of(cited)}" if cited else ""


def _place_of(gist: str, lines: list[str], citation: Citation) -> dict[str, Any] | None:
    from kbhooks.core.gist import passages

    if not citation.first:
        return {"first": 0, "last": 0} if gist_of(lines, 0, 0) == gist else None
    found, (counted, _, wanted) = passages("\n".join(lines)), gist.partition("-")
    count = int(counted[:10]) if counted.isdecimal() else 0
    starts = occurrences([one.text for one in found], count, wanted)
    places = [(found[start - 1].first, found[start + count - 2].last) for start in starts]
    if len(places) < citation.copies:
        places = [place for place in places if place[0] <= citation.first <= place[1]]
    nearest = min(places, key=lambda place: abs(place[0] - citation.first), default=None)
    return {"first": nearest[0], "last": nearest[1], "gist": gist} if nearest else None


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def hash_of(lines: list[str]) -> str:
    total = 0
    for number in _numbers(lines):
        total = (total * _BASE + number) % _MODULUS
    return f"{total:0{_SUM_DIGITS}x}{_digest(lines)}"


def occurrences(lines: list[str], count: int, wanted: str) -> list[int]:
    """The first line of each run of `count` lines that has this hash, in one pass (Rabin-Karp)."""
    if not 0 < count <= len(lines) or not wanted or wanted.strip("0123456789abcdef"):
        return []
    target, weight = int(wanted[:_SUM_DIGITS], 16), pow(_BASE, count, _MODULUS)
    numbers = _numbers(lines)
    starts, total = [], 0
    for end, (number, leaving) in enumerate(zip(numbers, [0] * count + numbers, strict=False), 1):
        total = (total * _BASE + number - leaving * weight) % _MODULUS
        if total == target and end >= count:
            starts.append(end - count + 1)
    # In a repetitive file every run may have the sum, and a digest of each would take quadratic time.
    sure = any(_digest(lines[start - 1 : start - 1 + count]) == wanted[_SUM_DIGITS:] for start in starts[:4])
    return starts if sure else []


def _numbers(lines: list[str]) -> list[int]:
    return [int.from_bytes(line.rstrip().encode()) % _MODULUS for line in lines]


def _digest(lines: list[str]) -> str:
    return digest("\n".join([line.rstrip() for line in lines]), 12)
