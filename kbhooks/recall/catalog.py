"""The records that a command asks for, by id or all at once, served from the index."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from kbhooks.core.errors import KbError
from kbhooks.core.text import as_text
from kbhooks.labels.label import Labeller
from kbhooks.project.project import Project
from kbhooks.recall.candidates import candidates
from kbhooks.recall.index.access import ask_index
from kbhooks.recall.index.database import JUDGED_AS, VOUCHES, Index, mark, storable
from kbhooks.recall.query import Query
from kbhooks.records import unlanded
from kbhooks.records.record import Record
from kbhooks.records.visible import Visible, last_part, matching, pick

# Told of each file that was passed over, and why.
Complaint = Callable[[KbError], None]

_MOST_COMPARED = 200


def visible(project: Project, *, bodies: bool = True, skipped: Complaint | None = None) -> Visible:
    """Every record, live or not. Without `bodies`, a record's `body` and `apply` may be empty."""

    def everything(index: Index) -> Visible:
        if skipped:
            for error in _unreadable(index):
                skipped(error)
        return Visible(project, index.records(None, None if bodies else ()))

    return ask_index(project, everything, thorough=True, seconds=None)


def all_records(project: Project, *, bodies: bool = True, skipped: Complaint | None = None) -> list[Record]:
    """The live ones."""
    return visible(project, bodies=bodies, skipped=skipped).live()


def get_record(project: Project, record_id: str) -> Record:
    """The record with this id or path, retired or not. Raises KbError, with a suggestion if there is one."""
    return pick(list(records_near(project, record_id)), record_id)


def records_near(project: Project, record_id: str) -> dict[Record, bool]:
    """Those among which to pick for an id or a path, each with whether it is live."""
    spelled = as_text(record_id).replace("\\", "/").strip().rpartition("/")[2]

    def with_stems(index: Index, stems: list[str]) -> dict[Record, bool]:
        seen = index.visible(list(map(storable, stems)))
        return {record: seen.is_live(record) for record in seen.named}

    def by_file_name(index: Index) -> dict[Record, bool]:
        return with_stems(index, [spelled, last_part(spelled)])

    def among_all(index: Index) -> dict[Record, bool]:
        seen = Visible(project, index.records(None, ()))
        if found := matching(seen.named, record_id):
            return with_stems(index, [record.stem for record in found])
        for error in _unreadable(index, last_part(record_id)):
            raise error
        return {record: seen.is_live(record) for record in seen.named}

    near = ask_index(project, by_file_name, seconds=None)
    names = [record.name for record in matching(list(near), record_id)]
    if trees := unlanded.edited(project, names=names):
        unlanded.refresh(project, also=trees, in_full=True)
        near = ask_index(project, by_file_name, seconds=None)
    return near if matching(list(near), record_id) else ask_index(project, among_all, True, seconds=None)


def vouched_for(index: Index, names: Iterable[str] | None, most: int) -> dict[Record, bool]:
    """The records that a verdict confirms, each with whether it is live.

    With `names`, at least those that are in a file of such a name, or whose verdict is.
    """
    notes = index.judged(VOUCHES)
    if notes and names is not None:
        from kbhooks.records.verdicts import file_key

        statement = f"SELECT note FROM facts WHERE kind = '{JUDGED_AS}' AND key IN"
        notes = sorted({note for (note,) in index.rows_in(statement, list(map(file_key, names)))} & {*notes})
    seen = index.visible([stem for *_, stem in index.places("id", notes[:most])])
    pairs = (record.vouching() for record in seen.named)
    return {record: seen.is_live(record) for record, holder in pairs if holder is not record}


def is_live(project: Project, record: Record) -> bool:
    return ask_index(project, lambda index: index.is_live(record), seconds=None)


def labeller(project: Project) -> Labeller:
    return Labeller(project, partial(is_live, project))


def resembling(project: Project, record: Record) -> list[Record]:
    """The live records that share the most telling words with its title and summary, or its very name."""

    def most_alike(index: Index) -> list[Record]:
        title, whole = (
            Query(index, text, mend=False) for text in (record.title, f"{record.title} {record.summary}")
        )
        notes = [
            *candidates(index, whole, _MOST_COMPARED, ()),
            *candidates(index, title, _MOST_COMPARED, [mark("kind", record.kind)]),
        ]
        stems = [stem for *_, stem in index.places("id", notes)]
        return index.visible([record.stem, *stems]).live()

    return ask_index(project, most_alike, seconds=None)


def stems_taken(project: Project, start: str) -> set[str]:
    """In lower case, at least those that are `start` or go on from it with a dash.

    A superseded record keeps its stem when it is deleted, or the next to take it would be retired at birth.
    """

    def taken(index: Index) -> set[str]:
        rows = index.rows("SELECT stem FROM notes WHERE stem BETWEEN ? AND ?", start, f"{start}.")
        return {*(stem.casefold() for (stem,) in rows), *map(last_part, index.facts("supersedes"))}

    return ask_index(project, taken, seconds=None)


def ids_starting(project: Project, start: str) -> list[str]:
    """For completion, which has no time to wait for a first index."""
    stem = storable(last_part(start))

    def starting(index: Index) -> list[Record]:
        rows = index.rows("SELECT stem FROM notes WHERE stem BETWEEN ? AND ?", stem, f"{stem}\U0010ffff")
        return Visible(project, index.records([one for (one,) in rows], ())).named

    ids = (
        one.id
        for one in ask_index(project, starting)
        if one.id.startswith(start) or one.stem.startswith(start)
    )
    return sorted(filter(str.isprintable, ids))


def _unreadable(index: Index, stem: str | None = None) -> Iterator[KbError]:
    """Why each note that the index passed over cannot be read."""
    notes = [note for (note,) in index.rows("SELECT note FROM facts WHERE kind = 'skipped'")]
    for _, store, name, _ in index.places("id", notes):
        if stem in (None, last_part(name)):
            from kbhooks.records.parse import read_record

            try:
                read_record(store, name)
            except KbError as error:
                yield error


def live_near(project: Project, record_id: str) -> list[Record]:
    return [record for record, is_live in records_near(project, record_id).items() if is_live]
