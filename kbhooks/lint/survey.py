"""The files that one run of lint looks at. Each is read once, and only if a check asks for it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from kbhooks.core import limits
from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.files import folders_up, read_bytes
from kbhooks.labels.label import Labeller
from kbhooks.lint.findings import ERROR, Problem, Repair
from kbhooks.project.project import Project
from kbhooks.records.foreign import REPLACES
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.parse import parse_note
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_in_tree
from kbhooks.records.stores.store import Store, is_verdict_name, note_names
from kbhooks.records.verdicts import file_key, key_of
from kbhooks.records.visible import Visible, superseded_by


class NoteFile(NamedTuple):
    record: Record
    text: str
    store: Store

    def line_of(self, key: str) -> int:
        """The line of a front matter key; 1 if it is not there."""
        at = self.text[: limits.FRONT_MATTER_CHARS].lower().find(f"\n{key}:")
        return self.text.count("\n", 0, at + 1) + 1

    def body_line(self, offset: int) -> int:
        below = self.record.body.count("\n", offset)
        return self.text.removesuffix("\n").count("\n") + 1 - below

    def problem(
        self, where: str | int, message: str, severity: str = ERROR, repair: Repair | None = None
    ) -> Problem:
        """`where` is a line, or a key of the front matter."""
        line = self.line_of(where) if isinstance(where, str) else where
        return Problem(self.record.path, line, message, severity, repair)


class Survey:
    def __init__(
        self,
        project: Project,
        paths: list[str] | None = None,
        *,
        staged: dict[str, bytes] | None = None,
        errors_only: bool = False,
        bare: Sequence[Store] = (),
    ) -> None:
        self.config = project.config
        self.project = project
        self.paths = None if paths is None else set(paths)
        # Content that stands in for what is on disk.
        self.staged = staged or {}
        self.errors_only = errors_only
        self.stores = [*stores_in_tree(project), *bare]
        self.labeller = Labeller(project, self.is_live)
        self._failures: dict[str, KbError] = {}
        self._empty: set[str] = set()
        self._notes: dict[str, NoteFile | None] = {}

    def covers(self, path: str) -> bool:
        return self.paths is None or not self.paths.isdisjoint(folders_up(path))

    def content(self, path: str, limit: int) -> bytes:
        if path not in self.staged:
            return read_bytes(path, limit)
        if (size := len(self.staged[path])) > limit:
            raise KbError(f"{path} has {size:,} bytes; the limit is {limit:,}", "split the file")
        return self.staged[path]

    @cached_property
    def files(self) -> dict[str, tuple[Store, str]]:
        """Every file of every store that may be a note, by its path."""
        files: dict[str, tuple[Store, str]] = {}
        for store in reversed(self.stores):
            prefix = store.folder + os.sep
            # A staged file may be gone from the disk.
            staged = [path[len(prefix) :] for path in self.staged if path.startswith(prefix)]
            names = [
                *note_names(store),
                *filter(store.holds, (name.replace(os.sep, "/") for name in staged)),
            ]
            files |= {prefix + name.replace("/", os.sep): (store, name) for name in names}
        return files

    @cached_property
    def notes(self) -> list[NoteFile]:
        """The notes to report on."""
        return self._read(self._in_scope)

    def kept_files(self) -> set[str]:
        """Those to report on among all the files of each kb/, and the sources of the other stores."""
        tops = {store.folder if store.is_kb else store.raw for store in self.stores if not store.file}
        tops.add(self.project.own_store)
        walked = (os.path.join(at, file) for top in tops for at, _, files in os.walk(top) for file in files)
        staged = (path for path in self.staged if not tops.isdisjoint(folders_up(path)))
        return set(filter(self.covers, (*walked, *staged)))

    def failures(self) -> list[tuple[str, KbError]]:
        """The files to report on that could not be read as notes, and why."""
        self._read(self._in_scope)
        return [(path, self._failures[path]) for path in self._in_scope if path in self._failures]

    def empty_files(self) -> list[str]:
        self._read(self._in_scope)
        return [path for path in self._in_scope if path in self._empty]

    @cached_property
    def everything(self) -> list[NoteFile]:
        """The notes of every store, each with its final id."""
        notes = self._read(self.files)
        Visible(self.project, [note.record for note in notes])
        return notes

    @cached_property
    def live(self) -> list[NoteFile]:
        return [note for note in self.everything if self.is_live(note.record)]

    @cached_property
    def related(self) -> list[tuple[str, Record, Record]]:
        """The live twins and rivals, the later record of each pair first."""
        from kbhooks.claims.duplicates import related_pairs

        records = [one for note in self.live for one in with_lessons(note.record) if not one.is_collection]
        records = [one for one in records if not one.part or self.is_live(one)]
        pairs = related_pairs(sorted(records, key=lambda record: (record.text("created"), record.stem)))
        # A finding names a file, so it could not tell two of its lessons apart.
        return [(relation, one, other) for relation, one, other in pairs if one.path != other.path]

    def note_at(self, path: str) -> NoteFile | None:
        return next(iter(self._read([path])), None) if path in self.files else None

    def mentioning(self, *words: str) -> list[NoteFile]:
        """At least the notes that hold one of these lower-case words. It spares parsing the others."""

        def mentions(path: str) -> bool:
            try:
                text = decode(self.content(path, limits.NOTE_BYTES)).lower()
            except (OSError, KbError):
                return False
            return any(word in text for word in words)

        return self._read(path for path in self.files if path in self._notes or mentions(path))

    def is_live(self, record: Record) -> bool:
        return self._successors.is_live(record)

    @cached_property
    def _in_scope(self) -> list[str]:
        if self.paths is None:
            return list(self.files)
        folders = tuple(os.path.join(path, "") for path in self.paths if os.path.isdir(path))
        return [path for path in self.files if path in self.paths or path.startswith(folders)]

    @cached_property
    def _successors(self) -> Visible:
        records = [note.record for note in self.mentioning(*REPLACES)]
        paths = (path for path, (_, name) in self.files.items() if is_verdict_name(name))
        verdicts: dict[str, list[Record]] = {}
        for note in filter(None, map(self._note, paths)):
            verdicts.setdefault(file_key(note.record.name), []).append(note.record)

        def judged(some: list[Record]) -> list[Record]:
            return [one for record in some for one in verdicts.get(key_of(record), ())] if verdicts else []

        return Visible(self.project, (), superseded_by(records), judged)

    def _read(self, paths: Iterable[str]) -> list[NoteFile]:
        notes = []
        for path in paths:
            if path not in self._notes:
                self._notes[path] = self._note(path)
            # All that can be wrong with a verdict is its form, or a secret, which is looked for in any file.
            if (note := self._notes[path]) and (note.record.problem or not is_verdict_name(note.record.name)):
                notes.append(note)
        return notes

    def _note(self, path: str) -> NoteFile | None:
        store, name = self.files[path]
        try:
            store.path_of(name)
            text = decode(self.content(path, limits.NOTE_BYTES))
            record = parse_note(text, name, store.origin(name))
            if record is None and not text.strip():
                self._empty.add(path)
        except OSError as error:
            record, self._failures[path] = None, KbError(f"it cannot be read: {error.strerror}")
        except KbError as error:
            record, self._failures[path] = None, error
        return NoteFile(record, text, store) if record else None


Check = Callable[[Survey], Iterable[Problem]]


def each_note(check: Callable[[NoteFile, Survey], Iterable[Problem]]) -> Check:
    def check_all(survey: Survey) -> Iterator[Problem]:
        for note in survey.notes:
            yield from check(note, survey)

    return check_all
