"""Which records a reader can see, and which of them are live. Every reader asks here."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from kbhooks.core.errors import KbError
from kbhooks.core.suggestion import closest
from kbhooks.core.text import as_text, one_line, operand, some_of
from kbhooks.project.project import Project
from kbhooks.records.ids import A_PLACE_IN
from kbhooks.records.record import Record
from kbhooks.records.stores.store import is_verdict_name

if TYPE_CHECKING:
    from kbhooks.records.history.succession import Succession
    from kbhooks.records.verdicts import Judged

# Given a record: at least those that supersede a name with one of its endings.
Superseded = Callable[[Record], Collection[Record]]


class Visible:
    def __init__(
        self,
        project: Project,
        candidates: Iterable[Record],
        superseded: Superseded | None = None,
        judged: Judged | None = None,
    ) -> None:
        """Give every record of every store that shares a `stem` with one that matters.

        A lesson needs its file's record too. Without `superseded`, give also all that may supersede those,
        and without `judged` the verdicts on them.
        """
        self._project = project
        groups: dict[str, list[Record]] = {}
        lessons: list[Record] = []
        verdicts: list[Record] = []
        for record in candidates:
            if is_verdict_name(record.name):
                verdicts.append(record)
            else:
                (lessons if record.part else groups.setdefault(record.stem, [])).append(record)
        # All that an id can name, live or not, each with its final id: one for each file, and the lessons.
        self.named: list[Record] = []
        for group in groups.values():
            self.named += _winners(group, project.worktree_key) if len(group) > 1 else group
        files = {record.origin: record for record in self.named if record.is_collection}
        for lesson in lessons:
            if file := files.get(lesson.origin):
                lesson.file, lesson.id = file, f"{file.id}#{lesson.part}"
                self.named.append(lesson)
        # The same, less the files that stand for their lessons.
        self.records = [record for record in self.named if not record.is_collection]
        for record in self.named if project.worktree_key else ():
            own = (
                os.path.join(project.own_store, record.name)
                if record.origin.unlanded == project.worktree_key and not record.origin.home
                else ""
            )
            if own and os.path.isfile(own):
                record.origin = record.origin._replace(path=own)
        self._superseded = superseded or superseded_by(self.named)
        self._judged = judged or (lambda _: verdicts)
        self._known = set(self.named)
        self._judge(self.named)

    def _judge(self, records: list[Record]) -> None:
        records = [record for record in records if not record.is_editable]
        copies: dict[str, list[Record]] = {}
        for verdict in self._judged(records) if records else ():
            copies.setdefault(verdict.stem, []).append(verdict)
        if copies or any(record.verdicts for record in records):
            from kbhooks.records.verdicts import Verdicts

            own = self._project.worktree_key
            Verdicts(self._project).attach(
                records, (one for some in copies.values() for one in _counting(some, own))
            )

    def is_live(self, record: Record) -> bool:
        if record not in self._known:
            self._judge([record])
        if record.file and not self.is_live(record.file):
            return False
        if record.is_retired:
            return False
        if not (successors := self._superseded(record)):
            return True
        if record.body and any(A_PLACE_IN in name for one in successors for name in one.supersedes):
            from kbhooks.records.lessons.split import with_lessons

            # A record that comes straight from its file does not know yet whether it is split.
            record = with_lessons(record)[0]
        # A successor may share its predecessor's title or file name, and does not replace itself.
        return not any(
            name not in record.supersedes and self._succession.means(successor, name, record)
            for successor in successors
            for name in successor.replaces()
        )

    def live(self) -> list[Record]:
        return list(filter(self.is_live, self.records))

    @cached_property
    def _succession(self) -> Succession:
        from kbhooks.records.history.succession import Succession

        return Succession(self._project)


def superseded_by(records: Iterable[Record]) -> Superseded:
    successors: dict[str, list[Record]] = {}
    for record in records:
        for ending in set(map(last_part, record.replaces())):
            successors.setdefault(ending, []).append(record)

    def superseded(record: Record) -> list[Record]:
        return [one for ending in endings_of(record) for one in successors.get(ending, ())]

    return superseded if successors else lambda _: ()


def endings_of(record: Record) -> set[str]:
    """The last part of each of its names. Spelling them all out would be most of the work of `list`."""
    return set(map(last_part, (record.stem, record.name, record.title, record.text("permalink")))) - {""}


def last_part(name: str) -> str:
    """What every way of naming one file has in common, be it an id, a path or a wiki link."""
    return (
        name.replace("\\", "/")
        .strip()
        .strip("[]")
        .rpartition("/")[2]
        .lower()
        .removesuffix(".md")
        .removesuffix(".markdown")
        .removesuffix(".mdc")
    )


def stems_of(record_id: str) -> list[str]:
    """The stems that it may stand for. Where no folder tells a record apart, its id has the file's suffix."""
    name = record_id.rpartition("/")[2]
    return [name, re.sub(r"\.\w+(#[^#]*)?$", r"\1", name)] if "." in name else [name]


def pick(records: list[Record], record_id: str) -> Record:
    """The one of these records that the id or path names."""
    found = matching(records, record_id)
    if len(found) == 1:
        return found[0]
    asked = one_line(record_id, 120)
    if found:
        ids = [record.id for record in found]
        raise KbError(f"{asked} could be {some_of(ids)}", f"kbhooks show {operand(ids[0])}")
    if close := closest(record_id, [record.id for record in records]):
        raise KbError(f"there is no record {asked}; did you mean {close}?", f"kbhooks show {operand(close)}")
    raise KbError(f"there is no record {asked}", f"kbhooks find {shlex.quote(asked.replace('-', ' '))}")


def matching(records: list[Record], asked: str) -> list[Record]:
    asked = as_text(asked)
    if exact := [record for record in records if record.id == asked]:
        return exact
    file, _, part = asked.strip().rpartition("#")
    if file and (
        lessons := [
            one for one in records if one.file and one.part == part.lower() and matching([one.file], file)
        ]
    ):
        return lessons
    ending = "/" + asked.strip().replace("\\", "/").lower().removeprefix("./").lstrip("/")
    return [
        record
        for record in records
        if f"/{full_id(record)}".lower().endswith(ending)
        or (not record.part and record.path.replace(os.sep, "/").lower().endswith((ending, ending + ".md")))
    ]


def _counting(group: list[Record], own: str) -> list[Record]:
    """Of the copies of one file, retirement on the base beats all; then the reader's own; then the base's."""
    copies: dict[tuple[str, str], list[Record]] = {}
    for record in group:
        copies.setdefault((record.origin.store, record.name), []).append(record)
    winners: list[Record] = []
    for rivals in copies.values():
        base = [record for record in rivals if not record.origin.unlanded]
        retired = [record for record in base if record.is_retired]
        mine = [record for record in rivals if own and record.origin.unlanded == own]
        winners += retired or mine or base or rivals
    return winners


def _winners(group: list[Record], own: str) -> list[Record]:
    # One text counts once, if two worktrees both hold it or two stores overlap.
    unique: dict[object, Record] = {}
    for record in _counting(group, own):
        text = (record.origin.store, record.name, record.title, record.summary, record.body)
        unique.setdefault(text if record.origin.unlanded else record.path, record)
    name_apart(winners := list(unique.values()))
    return winners


def full_id(record: Record) -> str:
    """The longest form of the id: the store or worktree, the folders, the stem."""
    folder = record.name.rpartition("/")[0]
    store, unlanded = record.origin.store, record.origin.unlanded
    return "/".join(filter(None, (store or unlanded or "kb", store and unlanded, folder, record.stem)))


def name_apart(records: list[Record]) -> None:
    """Put as few folders in front of each stem as tell the records apart."""
    if len(records) == 1:
        records[0].id = records[0].stem
        return
    paths = [full_id(record).split("/") for record in records]
    counts: dict[str, int] = {}
    for parts in paths:
        for start in range(len(parts) - 1):
            ending = "/".join(parts[start:])
            counts[ending] = counts.get(ending, 0) + 1
    for record, parts in zip(records, paths, strict=True):
        endings = ("/".join(parts[start:]) for start in reversed(range(len(parts) - 1)))
        record.id = next((ending for ending in endings if counts[ending] == 1), f"{parts[0]}/{record.name}")
