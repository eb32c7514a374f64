"""One record in the queue, and why it is there."""

import json
from typing import NamedTuple

from kbhooks.actions.confirmed.copies import Copy
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.labels.label import Label
from kbhooks.project.project import Project
from kbhooks.recall.catalog import records_near
from kbhooks.records.history.ages import Age
from kbhooks.records.record import Record

OVERRULED, NEW, CHANGED, STALE, FAILING = "overruled", "new", "changed", "stale", "failing"
DUPLICATE, UNUSED = "duplicate", "unused"
# A record's first reason gives its place in the queue.
RANKS = {OVERRULED: 0, NEW: 1, CHANGED: 1, STALE: 2, FAILING: 3, DUPLICATE: 4, UNUSED: 5}


class Reason(NamedTuple):
    name: str
    detail: str
    # What is remembered when the human passes. It changes with the text that the reason is about.
    mark: str


class Item(NamedTuple):
    # As the reader lists it.
    listed: Record
    # Where it is judged and changed: in its worktree, if it is unlanded. And the record as seen from there.
    project: Project
    record: Record
    age: Age
    is_live: bool
    twins: tuple[Record, ...] = ()
    # What was kept of it before an agent's call.
    copy: Copy | None = None
    label: Label = Label("unverified")
    reasons: tuple[Reason, ...] = ()

    def has(self, *names: str) -> bool:
        return any(reason.name in names for reason in self.reasons)

    @property
    def is_orphan(self) -> bool:
        """Whether it is unlanded, and its worktree is gone."""
        return not self.record.origin.home and self.record.origin.unlanded not in (
            "",
            self.project.worktree_key,
        )


def mark_of(about: str, *records: Record) -> str:
    """The same for both records of a pair, and for a record before and after it lands."""
    texts = (json.dumps([one.stem, one.meta, one.claim_hash()], default=str) for one in records)
    return digest("\0".join([about, *sorted(texts)]))


def latest(project: Project, record: Record) -> tuple[Record, bool] | None:
    """The record as this project sees it now, and whether it is live. None if it is gone or unreadable."""
    stores = (record.origin.store, "") if record.origin.home else (record.origin.store,)
    try:
        near = records_near(project, record.stem)
    except KbError:
        return None
    same = [
        (one, is_live)
        for one, is_live in near.items()
        if (one.name, one.part) == (record.name, record.part) and one.origin.store in stores
    ]
    return max(same, key=lambda pair: pair[0].path == record.path, default=None)
