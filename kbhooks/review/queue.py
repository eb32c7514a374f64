"""Which records need a human's look, and in which order."""

import datetime
from collections.abc import Iterator
from copy import copy

from kbhooks.actions.confirmed.copies import owner_of
from kbhooks.actions.confirmed.stakes import is_confirmed
from kbhooks.claims.duplicates import TWIN, related_pairs
from kbhooks.core.text import counted
from kbhooks.insight.stats import stats
from kbhooks.labels.label import Labeller
from kbhooks.project.project import Project
from kbhooks.recall.catalog import Complaint, labeller, visible
from kbhooks.records import unlanded
from kbhooks.records.history.ages import Age, ages, day_saved
from kbhooks.records.parse import record_or_none
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import note_names
from kbhooks.review import progress
from kbhooks.review.item import (
    CHANGED,
    DUPLICATE,
    FAILING,
    NEW,
    RANKS,
    STALE,
    UNUSED,
    Item,
    Reason,
    latest,
    mark_of,
)
from kbhooks.review.overruled import overruled_reason, put_out_of_use, watched_items

OFTEN_SHOWN = 5
# A stale or failing record that was passed comes up again after this long.
_PATIENCE = datetime.timedelta(7)


class Queue:
    def __init__(self, project: Project, since: str, skipped: Complaint) -> None:
        self.project = project
        self.since = since
        unlanded.refresh_all(project)
        seen = visible(project, skipped=skipped)
        live = seen.live()
        self._passed = progress.passed(project)
        self._put_out = put_out_of_use(project, seen.records, since)
        self._unused = {
            row["id"]: row["recalled"]
            for row in stats(project, live)["records"]
            if row["recalled"] >= OFTEN_SHOWN and not (row["reused"] or row["fired"] or row["met_again"])
        }
        retired = [one for one in seen.records if one.id in self._put_out and not seen.is_live(one)]
        edits = [self._item(one, True) for one in _unlanded_edits(project, live)]
        edits = [one for one in edits if one.record.origin.unlanded == one.project.worktree_key]
        # To confirm a text that is about to be replaced would only conflict with its landing.
        self._outdated = {one.listed.id for one in edits}
        items = [
            *watched_items(project),
            *edits,
            *(self._item(one, True) for one in live),
            *(self._item(one, False) for one in retired),
        ]
        age_of, twins = ages((item.listed for item in items), since), _twins(live)
        self._labellers = {project.tree: Labeller(project, seen.is_live)}
        judged = (
            self._judged(one._replace(age=age_of[one.listed], twins=twins.get(_file(one.listed), ())))
            for one in items
        )
        due = sorted(_each_once(filter(self.is_due, judged)), key=lambda one: one.age.changed, reverse=True)
        self.items = sorted(due, key=lambda item: RANKS[item.reasons[0].name])

    def is_due(self, item: Item) -> bool:
        """Whether it has a reason that the human has not passed over."""
        last_week = (datetime.date.today() - _PATIENCE).isoformat()
        return any(
            self._passed.get(reason.mark, "") <= (last_week if reason.name in (STALE, FAILING) else "")
            for reason in item.reasons
        )

    def refreshed(self, item: Item) -> Item:
        """The item as it is now. Agents go on working during a review, and so do its decisions."""
        self._labellers = {}
        record, is_live = latest(item.project, item.record) or (item.record, False)
        twins = filter(None, (latest(item.project, twin) for twin in item.twins))
        live_twins = tuple(twin for twin, stands in twins if stands)
        return self._judged(item._replace(record=record, is_live=is_live, twins=live_twins))

    def pass_over(self, item: Item) -> None:
        progress.note_passed(self.project, [reason.mark for reason in item.reasons])
        self._passed = progress.passed(self.project)

    def labeller_of(self, item: Item) -> Labeller:
        if item.project.tree not in self._labellers:
            self._labellers[item.project.tree] = labeller(item.project)
        return self._labellers[item.project.tree]

    def _item(self, listed: Record, is_live: bool) -> Item:
        record = copy(listed) if listed.origin.unlanded else listed
        return Item(listed, owner_of(self.project, record), record, Age("", ""), is_live)

    def _judged(self, item: Item) -> Item:
        item = item._replace(label=self.labeller_of(item).label(item.record))
        overruled = overruled_reason(item, self._put_out.get(item.listed.id, ""))
        return item._replace(
            reasons=(*filter(None, [overruled]), *(self._reasons(item) if item.is_live else ()))
        )

    def _reasons(self, item: Item) -> Iterator[Reason]:
        record, age, labels = item.record, item.age, self.labeller_of(item)
        # A record that is written by hand may give any date.
        changed = max(age.changed, day_saved(record.path) if age.is_uncommitted else "")
        is_outdated = item.listed.id in self._outdated and not record.origin.unlanded
        if changed >= self.since and not (is_outdated or is_confirmed(item.project, record)):
            name, day = (NEW, age.created) if age.created >= self.since else (CHANGED, changed)
            state = ", unlanded" if record.origin.unlanded else ", uncommitted" if age.is_uncommitted else ""
            yield Reason(name, f"on {day}{state}", mark_of(NEW, record))
        if item.label.name in (STALE, FAILING):
            for cause in labels.staleness(record, labels.subjects.of(record)):
                yield Reason(STALE, cause, mark_of(cause, record))
        if item.label.name == FAILING:
            yield Reason(FAILING, item.label.detail, mark_of(FAILING, record))
        for twin in item.twins:
            yield Reason(DUPLICATE, f"it says the same as {twin.id}", mark_of(DUPLICATE, record, twin))
        if times := self._unused.get(item.listed.id):
            yield Reason(UNUSED, f"shown {counted(times, 'time')} and never used", mark_of(UNUSED, record))


def _unlanded_edits(project: Project, live: list[Record]) -> Iterator[Record]:
    """What worktrees have made of landed records. Every other reader sees the base's text instead."""
    landed = {(one.origin.store, one.name): one for one in live if not (one.origin.unlanded or one.part)}
    for store in stores_of(project):
        for name in note_names(store) if store.unlanded else ():
            base = landed.get((store.name, name))
            if base and (record := record_or_none(store, name)) and not record.is_retired:
                record.id = base.id
                yield record


def _twins(live: list[Record]) -> dict[tuple[str, str], tuple[Record, ...]]:
    """Both records of a pair are queued, since the human may want to keep either."""
    twins: dict[tuple[str, str], tuple[Record, ...]] = {}
    for relation, *pair in related_pairs(sorted(live, key=lambda one: (one.text("created"), one.stem))):
        for one, other in (pair, pair[::-1]) if relation == TWIN else ():
            twins[_file(one)] = (*twins.get(_file(one), ()), other)
    return twins


def _each_once(items: Iterator[Item]) -> Iterator[Item]:
    taken: set[object] = set()
    for item in items:
        if taken.isdisjoint(names := {item.listed.id, _file(item.record)}):
            taken |= names
            yield item


def _file(record: Record) -> tuple[str, str]:
    return record.path, record.part
