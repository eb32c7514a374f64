"""Changing the copy of a record that is the caller's to change."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

from kbhooks import FORMAT
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, write_atomic
from kbhooks.core.secrets.scanner import find_secrets
from kbhooks.core.text import as_text
from kbhooks.git.run import Git
from kbhooks.project.checkouts import Checkouts
from kbhooks.project.project import Project
from kbhooks.recall.catalog import get_record, records_near
from kbhooks.records import unlanded
from kbhooks.records.lessons.split import ONE_CLAIM_KEYS
from kbhooks.records.parse import read_record
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import own_store, stores_of
from kbhooks.records.verdicts import Verdicts, is_teams
from kbhooks.records.visible import full_id
from kbhooks.records.write import ChangedMeanwhile, checked_note, create, note_text, rewrite, sole_writer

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
            if own := _own_copy(project, record):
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
    if not record.is_editable:
        keeper, record = _as_kept(project, record)
        return own_store(keeper).path_of(Verdicts(keeper).name_for(record))
    owner, at_home = as_at_home(project, record)
    return _own_copy(owner, at_home) or at_home.path


def _own_copy(project: Project, record: Record) -> str:
    """In a worktree, its file of a record of the base. One that is behind would only conflict at landing."""
    if not project.worktree_key or record.origin.store or record.origin.unlanded:
        return ""
    own = own_store(project).path_of(record.name)
    return own if text_or_nothing(own) == text_or_nothing(record.path) else ""


def _as_kept(reader: Project, record: Record) -> tuple[Project, Record]:
    """The project that gets the verdict, and the record as that sees it.

    It is the reader's, unless another repository holds the record and reads it: its team is to know.
    """
    if (home := record.origin.home) and (owner := Checkouts(reader).at(home)).worktree and not owner.lender:
        for one in records_near(owner, record.stem):
            if (one.path, one.part) == (record.path, record.part) and not one.is_editable:
                return owner, one
    return reader, record


def pass_verdict(reader: Project, record: Record, marks: dict[str, Any]) -> Record:
    """Set these keys in the verdict on a record that is never rewritten. Returns the record as it now is."""
    asked = full_id(record)
    project, record = _as_kept(reader, record)
    store, name = own_store(project), Verdicts(project).name_for(record)
    path = store.path_of(name)
    about = {"format": FORMAT, "kind": "verdict", "record": _public_name(project, record)}
    # A worktree may be older than the base's verdict.
    said = next((one.meta for one in record.verdicts if (one.origin.store, one.name) == ("", name)), {})
    text = note_text({key: value for key, value in (about | said | marks).items() if value}, "")
    checked_note(text, name)
    with sole_writer(project, Record(name, {}, "")):
        if not create(path, text):
            if verdict := read_record(store, name):
                rewrite(verdict, marks)
            else:
                write_atomic(path, text)
        unlanded.keep(project, path)
    return get_record(reader, asked)


def may_name(reader: Project, record: Record, successor: Record) -> bool:
    """Whether the verdict on the record may give the successor's id, which is made of its title's words."""
    keeper, _ = _as_kept(reader, record)
    return bool(_public_name(reader, successor)) if keeper is reader else successor.origin.home == keeper.root


def _public_name(project: Project, record: Record) -> str:
    """What a verdict calls the record; "" if the readers of the project's own store may not see it."""
    store = next(one for one in stores_of(project) if one.name == record.origin.store)
    name = f"{store.name}/{record.name}" if "url" in store.entry and is_teams(store) else ""
    if inner := relative_to(os.path.join(store.folder, record.name), project.root):
        is_tracked = project.worktree and Git(project.tree).ask("ls-files", "--", f":(literal){inner}")
        name = inner if is_tracked or not store.name else ""
    name = as_text(name and name + (record.part and f"#{record.part}"))
    return "" if find_secrets(name) else name


def records_to_judge(project: Project, ids: Sequence[str], successor: str = "") -> list[Record]:
    """Those that `confirm` or `retire` names. Several are checked first, so a refusal changes none."""
    records = {record.id: record for record in (get_record(project, one) for one in ids)}
    for record in records.values():
        if record.is_editable and len(ids) > 1:
            check_amendable(project, record)
    if successor and (replacing := get_record(project, successor).id) in records:
        raise KbError(f"{replacing} cannot replace itself", "name another record, or leave out --by")
    return list(records.values())


def check_amendable(project: Project, record: Record) -> None:
    shown = project.display(record.path)
    if not record.is_editable:
        what = "is one lesson in a file of many" if record.part else "belongs to another tool"
        raise KbError(f"{record.id} {what}, so kbhooks never rewrites it", f"edit {shown}")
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
