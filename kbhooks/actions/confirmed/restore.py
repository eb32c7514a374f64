"""Undoing what an agent did to a confirmed record."""

import os
import shlex
from typing import NamedTuple

from kbhooks.actions.amendment import amend
from kbhooks.actions.confirmed.copies import (
    TOLD,
    WATCHED,
    Copy,
    content_of,
    copies_in,
    displaced_file,
    owner_of,
)
from kbhooks.actions.confirmed.stakes import is_confirmed
from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.files import private_folder, relative_to, remove, write_atomic
from kbhooks.core.paths import resolved
from kbhooks.core.text import operand, some_of
from kbhooks.git.run import Git
from kbhooks.git.worktree import worktree_of
from kbhooks.project.family import outer_projects
from kbhooks.project.logs import log_usage
from kbhooks.project.project import Project, project_or_personal
from kbhooks.recall.catalog import records_near
from kbhooks.recall.index.access import ask_index
from kbhooks.records import unlanded
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_in_tree, stores_of
from kbhooks.records.verdicts import RETIRING_KEYS, Verdicts
from kbhooks.records.visible import Visible, last_part, superseded_by

_MOST_COMMITS = 30
_GIT_SECONDS = 2


class Restored(NamedTuple):
    # The project from which the agent saw it, and the record as it now is.
    project: Project
    record: Record
    # The records that had superseded it, and where the text that was overwritten is now.
    successors: list[str]
    displaced: str


def restore(project: Project, asked: str) -> Restored:
    copy = _chosen(project, asked)
    reader, content = copy.reader() or project, copy.content.encode("latin-1")
    record = copy.parsed(reader, content, copy.path)
    if record is None or not is_confirmed(reader, record):
        raise KbError(f"the copy of {copy.id} is damaged", f"kbhooks history {operand(copy.id)}")
    for one in copy.with_verdict():
        _check_places(one.reader() or reader, one)
    record.id = copy.id
    successors = _unseat(reader, record) if copy.was_live else []
    displaced = ""
    for kept, path in [(one, path) for one in copy.with_verdict() for path in one.places()]:
        if damage := kept.damage(reader, path):
            if damage == "edited":
                private_folder(os.path.dirname(displaced := displaced_file(reader, copy.path)))
                write_atomic(displaced, content_of(path))
            write_atomic(os.path.realpath(path), kept.content.encode("latin-1"))
            unlanded.keep(reader, path)
    unlanded.refresh_all(reader)
    if copy.was_live:
        _reprieve(reader, record)
    for folder in (WATCHED, TOLD):
        copy.drop(folder)
    log_usage(project, "restored", id=copy.id)
    # By now its id may be another record's too.
    near = (one for one in records_near(reader, record.stem) if one.stem == record.stem)
    now = next((one for one in near if (one.origin.store, one.name) == (copy.store, copy.name)), record)
    return Restored(reader, now, successors, displaced)


def _check_places(reader: Project, copy: Copy) -> None:
    folders = [reader.own_store, *(store.folder for store in (*stores_in_tree(reader), *stores_of(reader)))]
    if strays := set(copy.places()) - {os.path.normpath(os.path.join(one, copy.name)) for one in folders}:
        raise KbError(f"{min(strays)} is in no store that is read here", "kbhooks doctor")


def _reprieve(project: Project, record: Record) -> None:
    """Take back each verdict that retires the record or its file, in each worktree too."""
    base = project_or_personal(project.root) or project
    records = [one for one in (record, record.file) if one and not one.is_editable]
    if records:
        Verdicts(project).attach(
            records, ask_index(project, lambda index: index.verdicts(records), seconds=None)
        )
    for verdict in [verdict for one in records for verdict in one.verdicts if verdict.is_retired]:
        owner = owner_of(base, verdict)
        if "confirmed" in verdict.meta:
            amend(owner, verdict, dict.fromkeys(RETIRING_KEYS))
        else:
            remove(verdict.path)
            unlanded.refresh_all(owner)


def way_back(project: Project, copy: Copy) -> str:
    """A sentence that ends in the command, if there is one."""
    if copy.content:
        namesakes = [one for one in copies_in(project, TOLD) if one.id == copy.id and one.key != copy.key]
        name = operand(copy.path if namesakes else copy.id)
        return f"To restore it, in {project.root}: `kbhooks confirm {name} --restore`"
    if command := _from_history(copy.reader() or project, copy):
        return f"kbhooks keeps no copy of it. To restore it from Git: `{command}`"
    return "No copy of it is left. If it should stand, write it again and run `kbhooks confirm`."


def _chosen(project: Project, asked: str) -> Copy:
    """What has changed since the last stop comes before what a stop has told."""
    keepers = (project, *outer_projects(project))
    told = [copy for one in keepers for copy in copies_in(one, TOLD)]
    untold = [copy for one in keepers for copy in copies_in(one, WATCHED) if copy.content and copy.change()]
    copies = {copy.key: copy for copy in (*told, *untold)}.values()
    found = [copy for copy in copies if asked == copy.id or resolved(asked, follow=False) == copy.path]
    found = found or [copy for copy in copies if last_part(asked) == last_part(copy.id)]
    if not found:
        raise KbError(
            f"no confirmed copy of {asked} is kept: one stays for {limits.KEPT_DAYS} days after an agent"
            " changed the record, unless that is forgotten or confirmed again",
            f"kbhooks history {operand(asked)}",
        )
    if len(found) > 1:
        paths = [copy.path for copy in found]
        raise KbError(f"{asked} could be {some_of(paths)}", f"kbhooks confirm {operand(paths[0])} --restore")
    return found[0]


def _unseat(project: Project, record: Record) -> list[str]:
    """Take the record out of the `supersedes` of every other, in each worktree too."""
    # From there, a landed successor is changed on the base and not in the reader's worktree.
    base = project_or_personal(project.root) or project
    everything = ask_index(project, lambda index: list(index.records(None)), thorough=True, seconds=None)
    successors = []
    for one in (one for one in everything if one.supersedes and _replaces(project, one, record)):
        entries = one.texts("supersedes")
        alone = (
            Record(one.name, one.meta | {"supersedes": [entry]}, "", "", one.origin) for entry in entries
        )
        kept = [
            entry for entry, only in zip(entries, alone, strict=True) if not _replaces(project, only, record)
        ]
        amend(owner_of(base, one), one, {"supersedes": kept or None})
        successors.append(one.id)
    return list(dict.fromkeys(successors))


def _replaces(project: Project, successor: Record, record: Record) -> bool:
    return not Visible(project, (), superseded_by([successor])).is_live(record)


def _from_history(project: Project, copy: Copy) -> str:
    path = copy.places()[0]
    worktree = worktree_of(path)
    if not (worktree and (name := relative_to(path, worktree.top))):
        return ""
    git = Git(worktree.top, timeout=_GIT_SECONDS)
    try:
        for commit in git.ask(
            "log", "--all", f"-{_MOST_COMMITS}", "--format=%h", "--", f":(literal){name}"
        ).split():
            old = copy.parsed(project, git.run("cat-file", "blob", f"{commit}:{name}").stdout, path)
            if old and is_confirmed(project, old) and not old.is_retired:
                return shlex.join(["git", "-C", worktree.top, "restore", f"--source={commit}", "--", name])
    except KbError:
        pass
    return ""
