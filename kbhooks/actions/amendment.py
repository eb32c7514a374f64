"""Changing the copy of a record that is the caller's to change."""

import os
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any

from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError
from kbhooks.project.checkouts import Checkouts
from kbhooks.project.project import Project
from kbhooks.recall.catalog import get_record
from kbhooks.records import unlanded
from kbhooks.records.lessons.split import ONE_CLAIM_KEYS
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import own_store
from kbhooks.records.write import ChangedMeanwhile, rewrite, sole_writer

# Each attempt that fails is one in which another writer succeeded.
_ATTEMPTS = 100


def amend(project: Project, record: Record, changes: dict[str, Any], body: str | None = None) -> Record:
    """Rewrite the copy of the record that is the caller's to change, and return it as it now is."""
    check_amendable(project, record)
    if record.is_collection and not ONE_CLAIM_KEYS.isdisjoint(changes):
        raise KbError(
            f"{record.id} is a file of many lessons, and a proof or evidence is for one claim",
            f"add a record of that lesson, with --supersedes '{record.id}#SLUG'",
        )
    owner, at_home = as_at_home(project, record)
    if at_home is not record:
        amended = amend(owner, at_home, changes, body)
        amended.origin = record.origin._replace(path=amended.path, unlanded=amended.origin.unlanded)
        return amended
    with sole_writer(project, record):
        if project.worktree_key and not record.origin.store and not record.origin.unlanded:
            own = own_store(project).path_of(record.name)
            # A copy that is behind the base would only conflict with it when it lands.
            if text_or_nothing(own) == text_or_nothing(record.path):
                record.origin = record.origin._replace(path=own, unlanded=project.worktree_key)
            elif get_record(project, record.id).path != record.path:
                raise ChangedMeanwhile(record)
        amended = rewrite(record, changes, body)
        unlanded.keep(project, amended.path)
    return amended


def as_at_home(project: Project, record: Record) -> tuple[Project, Record]:
    """A record of another project's kb/ as that project sees it, with that project: its locks and mirrors."""
    origin = record.origin
    owner = Checkouts(project).at(origin.home, origin.unlanded) if origin.home else None
    is_mirrored = owner and owner.worktree and origin.unlanded
    if not owner or not (is_mirrored or record.path == os.path.join(owner.store, record.name)):
        return project, record
    own, is_in_tree = copy(record), origin.unlanded and origin.unlanded == owner.worktree_key
    path = own_store(owner).path_of(record.name) if is_in_tree else record.path
    own.origin = origin._replace(path=path, store="", home="", scope="")
    return owner, own


def with_latest(project: Project, record_id: str, change: Callable[[Record], Record]) -> Record:
    """Change the record as it is now; again, on the new text, if another writer was first."""
    for _ in range(_ATTEMPTS):
        with suppress(ChangedMeanwhile):
            return change(get_record(project, record_id))
    return change(get_record(project, record_id))


def verdict_file(project: Project, record: Record) -> str:
    """The file that `confirm` and `retire` write for this record."""
    return record.path


def never_rewritten(record: Record) -> str:
    what = "is one lesson in a file of many" if record.part else "belongs to another tool"
    return f"{record.id} {what}, so kbhooks never rewrites it"


def check_amendable(project: Project, record: Record) -> None:
    shown = project.display(record.path)
    if not record.is_editable:
        raise KbError(never_rewritten(record), f"edit {shown}")
    if record.problem:
        raise KbError(f"{shown}: {record.problem}", "correct the file, then run this again")
    if (
        project.worktree
        and not record.origin.home
        and record.origin.unlanded not in ("", project.worktree_key)
    ):
        for tree in project.worktree.linked_trees():
            if tree.key == record.origin.unlanded:
                raise KbError(f"{record.id} has not landed yet", f"run this in {project.display(tree.top)}")
