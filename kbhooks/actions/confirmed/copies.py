"""A confirmed record as it was before an agent's call, kept in the state folder.

A copy is *watched* until a stop has compared it with the record. If they differ, it stays as the way back.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from kbhooks.actions.confirmed.stakes import FORGET, OVERRULE, RETIRE, SUPERSEDE, Stake, is_confirmed
from kbhooks.core import limits
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, read_bytes, read_json, relative_to, remove, remove_tree, write_atomic
from kbhooks.git.worktree import worktree_at
from kbhooks.project.family import outer_projects
from kbhooks.project.logs import log_error
from kbhooks.project.project import (
    WATCHED_FOLDER,
    Project,
    project_or_personal,
)
from kbhooks.recall.catalog import is_live
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.parse import parse_note
from kbhooks.records.parts import Origin
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import is_verdict_name
from kbhooks.records.unlanded import mirror_folder
from kbhooks.records.verdicts import Verdicts

WATCHED, TOLD = WATCHED_FOLDER, "confirmed-told"
FORGOTTEN, DELETED, SUPERSEDED = "forgotten", "deleted or moved", "superseded"
UNCONFIRMED = "stripped of its confirmation"


class Copy(NamedTuple):
    id: str
    store: str
    name: str
    part: str
    # The record's file outside any worktree, and each file that held the confirmed text.
    path: str
    files: list[str]
    # The bytes, as Latin-1. Empty for a record that is forgotten.
    content: str
    was_live: bool
    # A call was seen that would have a successor or a verdict retire it, which may leave its file as it is.
    has_rival: bool
    # Where the agent stood, and the mirror's file that outlives that place if it is a worktree.
    root: str
    tree: str
    mirror: str
    session: str
    # The folders of the projects that have this copy, since a session may have started in any of them.
    keepers: list[str]
    # The fields of a copy of the verdict that confirms it, if that is how it is confirmed.
    verdict: list[Any] | None = None

    @property
    def key(self) -> str:
        return digest(f"{self.path}#{self.part}")

    def with_verdict(self) -> list[Copy]:
        return [self, Copy(*self.verdict)] if self.verdict else [self]

    def reader(self) -> Project | None:
        return project_or_personal(self.tree if os.path.isdir(self.tree) else self.root)

    def places(self) -> list[str]:
        """Its files now. That of a worktree which has gone has landed, or is in the mirror."""
        if os.path.isdir(self.tree):
            return self.files
        return [self.mirror if os.path.isfile(self.mirror) else self.path]

    def parsed(self, project: Project, content: bytes, path: str) -> Record | None:
        origins = (store.origin(self.name) for store in stores_of(project) if store.name == self.store)
        origin = next(origins, Origin(path, self.store))._replace(path=path)
        with suppress(KbError):
            records = with_lessons(parse_note(project.decode(content), self.name, origin))
            for copy in self.with_verdict()[1:]:
                verdict = copy.parsed(project, copy.content.encode("latin-1"), copy.path)
                Verdicts(project).attach(records, [verdict] if verdict else [])
            return next((one for one in records if one.part == self.part), None)
        return None

    def damage(self, project: Project, path: str) -> str:
        """What has been done to this file of the record; empty if the human's word stands."""
        is_verdict = is_verdict_name(self.name)
        if not os.path.lexists(path):
            return UNCONFIRMED if is_verdict else DELETED if self.content else FORGOTTEN
        if (now := content_of(path)) == (before := self.content.encode("latin-1")):
            return ""
        old, new = (self.parsed(project, content, path) for content in (before, now))
        if is_verdict and not (old and new and old.entry("confirmed") == new.entry("confirmed")):
            return UNCONFIRMED
        if not (new and (is_verdict or is_confirmed(project, new))):
            return "edited"
        if not old:
            # It was to be forgotten, and is still there.
            return ""
        if new.is_retired and not old.is_retired:
            return SUPERSEDED if "superseded" in new.statuses else "retired"
        proofs = [one.proof.command if one.proof else "" for one in (old, new)]
        if proofs[0] != proofs[1] and (old.proof or (new.proof and new.proof.exit_code)):
            return "given another proof"
        sources = [one.entries("sources") for one in (old, new)]
        return "given other sources" if sources[0] and sources[0] != sources[1] else ""

    def change(self) -> str:
        """What has been done to the record, as a participle; empty if nothing has."""
        if not (project := self.reader()):
            return ""
        places = self.places()
        damages = (
            one.damage(one.reader() or project, path) for one in self.with_verdict() for path in one.places()
        )
        if damage := next(filter(None, damages), ""):
            return damage
        record = self.has_rival and self.was_live and self.parsed(project, content_of(places[0]), self.path)
        if not record or is_live(project, record):
            return ""
        return "retired" if record.is_retired and "by" not in record.entry("retired") else SUPERSEDED

    def save(self, folder: str) -> None:
        for keeper in filter(None, map(project_or_personal, self.keepers)):
            try:
                path = keeper.local_path(folder, self.key)
                write_atomic(path, json.dumps(self._asdict()), durable=folder == TOLD)
            except OSError as error:
                # In a sandbox. The write hook runs outside it, and has taken its own copy.
                log_error(keeper, "keeping a confirmed record", error)

    def drop(self, folder: str) -> None:
        for keeper in filter(None, map(project_or_personal, self.keepers)):
            remove(os.path.join(keeper.local, folder, self.key))


def content_of(path: str) -> bytes:
    with suppress(OSError, KbError):
        return read_bytes(path, limits.NOTE_BYTES)
    return b""


def copies_in(project: Project, folder: str) -> list[Copy]:
    """A name with a dot is that of a file which is still being written."""
    names = (name for name in names_in(os.path.join(project.local, folder)) if "." not in name)
    return [copy for name in names if (copy := _read(project, folder, name))]


def _read(project: Project, folder: str, key: str) -> Copy | None:
    """One that is too old or damaged is deleted. So is one that came with a copy of the project."""
    path = os.path.join(project.local, folder, key)
    with suppress(OSError, TypeError):
        copy = Copy(**read_json(path))
        is_fresh = time.time() - os.path.getmtime(path) < limits.KEPT_DAYS * 24 * 3600
        if is_fresh and (project.is_personal or project.root in copy.keepers):
            return copy
    if os.path.realpath(path) == path:
        remove(path)
    return None


def watch(stakes: Iterable[Stake], session: str | None, also: Project | None = None) -> None:
    """Take a copy of each record. `also` is the session's project, if that may be another."""
    for stake in map(_in_its_tree, stakes):
        keepers = [stake.project, *outer_projects(stake.project), *filter(None, [also])]
        copy = _copy_of(stake)
        before = next(filter(None, (_read(keeper, WATCHED, copy.key) for keeper in keepers)), copy)
        # Of two changes in one turn, the way back leads to before the first.
        copy = before if before is not copy and before.change() else copy
        is_indirect = stake.verb in (SUPERSEDE, OVERRULE) or (
            stake.verb == RETIRE and not stake.record.is_editable
        )
        copy = copy._replace(
            has_rival=is_indirect or before.has_rival,
            session=session or before.session,
            keepers=sorted({*(one.root for one in keepers), *before.keepers}),
        )
        if copy != before:
            copy.save(WATCHED)


def unwatch(stakes: Iterable[Stake]) -> None:
    """What the human is about to do is no news to them, though an agent had its eye on the record."""
    for project, record, *_ in stakes:
        for copy in copies_of(project, record, WATCHED):
            if not copy.change():
                copy.drop(WATCHED)


def copies_of(project: Project, record: Record, folder: str) -> list[Copy]:
    keepers, path = (project, *outer_projects(project)), _path_of(project, record)
    copies = (copy for one in keepers for copy in copies_in(one, folder) if copy.path == path)
    return [copy for copy in copies if record.part in ("", copy.part)]


def let_go(project: Project, record: Record, *, is_forgotten: bool = False) -> None:
    """The record is confirmed anew, or forgotten. Then its name stays until the stop has told it."""
    for folder in (WATCHED, TOLD):
        for copy in copies_of(project, record, folder):
            if is_forgotten and folder == WATCHED:
                copy._replace(content="", verdict=None).save(folder)
            else:
                copy.drop(folder)
    remove(displaced_file(project, _path_of(project, record)))
    if is_forgotten:
        remove_tree(drafts_folder(project, record))


def drafts_folder(project: Project, record: Record) -> str:
    """Where `review` keeps the human's edits of it that could not be saved."""
    return os.path.join(_outermost_local(project), "drafts", digest(record.name))


def displaced_file(project: Project, path: str) -> str:
    """Where `restore` puts the agent's version of the record at this path."""
    return os.path.join(_outermost_local(project), "displaced", f"{digest(path)}.md")


def _outermost_local(project: Project) -> str:
    return [project, *outer_projects(project)][-1].local


def owner_of(project: Project, record: Record) -> Project:
    """The project as seen from the worktree that holds an unlanded record, whose path then leads there."""
    home = worktree_at(record.origin.home or project.root) if record.origin.unlanded else None
    for tree in home.linked_trees() if home else ():
        if tree.key == record.origin.unlanded:
            owner = Project(tree.top, tree)
            record.origin = Origin(os.path.join(owner.own_store, record.name), "", tree.key)
            return owner
    return project


def _in_its_tree(stake: Stake) -> Stake:
    """A mirror only follows its worktree's file."""
    return stake._replace(project=owner_of(stake.project, stake.record))


def _path_of(project: Project, record: Record) -> str:
    if not record.origin.store:
        return os.path.join(project.store, record.name)
    is_in_worktree = project.tree != project.root and (inner := relative_to(record.path, project.tree))
    return os.path.join(project.root, inner or "") if is_in_worktree else record.path


def _copy_of(stake: Stake) -> Copy:
    project, record, verb, was_live = stake
    content, path = content_of(record.path), _path_of(project, record)
    own = "" if record.origin.store else os.path.join(project.own_store, record.name)
    # A command in a worktree changes the copy there, and landing then changes the base's.
    files = [one for one in dict.fromkeys([own, record.path, path]) if one and content_of(one) == content]
    mirror = os.path.join(mirror_folder(project, project.worktree_key), record.name)
    judged, holder = record.vouching()
    # A copy with no text has no use for a verdict, which may name the record.
    has_verdict = holder is not judged and (verb != FORGET or not (record.file or record).is_editable)
    return Copy(
        id=record.id,
        store=record.origin.store,
        name=record.name,
        part=record.part,
        path=path,
        files=files or [record.path],
        content="" if verb == FORGET else content.decode("latin-1"),
        was_live=was_live,
        has_rival=False,
        root=project.root,
        tree=project.tree,
        mirror=mirror if own and project.worktree_key else "",
        session="",
        keepers=[],
        verdict=list(_copy_of(_in_its_tree(Stake(project, holder, "", False)))) if has_verdict else None,
    )
