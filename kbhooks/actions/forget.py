"""Deleting a record together with everything that kbhooks kept of it."""

import glob
import json
import os
import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from kbhooks.actions.amendment import as_at_home
from kbhooks.actions.confirmed.copies import let_go
from kbhooks.actions.index import INDEX_FILE, without_entries
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError
from kbhooks.core.files import (
    names_in,
    read_optional,
    relative_to,
    remove,
    unlink,
    write_atomic,
)
from kbhooks.core.text import operand
from kbhooks.git.fast_forward import REPLACED_FOLDER
from kbhooks.git.files import on_disk
from kbhooks.git.queries import resolve
from kbhooks.git.run import Git
from kbhooks.git.worktree import worktree_of
from kbhooks.labels.proofs import forget_output
from kbhooks.project import logs
from kbhooks.project.checkouts import Checkouts
from kbhooks.project.family import inner_repositories, outer_projects
from kbhooks.project.project import REMOVED_FOLDER, Project
from kbhooks.recall.catalog import get_record
from kbhooks.recall.index.access import purge
from kbhooks.recall.semantic.vectors import prune
from kbhooks.records.history.forgotten import mark_versions
from kbhooks.records.parse import read_record
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_in_tree, stores_of
from kbhooks.records.stores.store import Store
from kbhooks.records.unlanded import last_commit
from kbhooks.records.verdicts import Verdicts
from kbhooks.records.write import sole_writer
from kbhooks.session.state import Session, peek
from kbhooks.session.storage import known_tokens


class Forgotten(NamedTuple):
    id: str
    deleted: list[str]
    in_history: bool


def forget(reader: Project, record_id: str) -> Forgotten:
    project, record = as_at_home(reader, get_record(reader, record_id))
    if not record.is_editable:
        _refuse(reader, record)
    mirrors = [store for store in stores_of(project) if store.unlanded and not store.home]
    mirrored = [store.folder for store in mirrors]
    mirrors = [store for store in mirrors if _is_copy(project, record, store)]
    files, verdicts = _files(project, record, mirrors), _verdicts(project, record)
    # The caches go first too: once the files are gone, a run that was cut off cannot be repeated.
    readers = _readers(reader, project, record)
    for one in readers:
        purge(one)
        _scrub(one, record)
    _drop_from_index_pages([reader, project, *outer_projects(project)], record, files)
    let_go(project, record, is_forgotten=True)
    copies = [os.path.join(folder, record.name) for folder in _copies(project, record, mirrors)]
    with sole_writer(project, record):
        in_history = _mark(project, record, files, copies)
        for path in (*files, *copies, *verdicts, *_verdicts(project, record, mirrored)):
            _delete(path)
        for path in files:
            # `uninstall` names the records of a private trial there, to keep them from Git.
            _drop_lines(path.removesuffix(record.name) + ".gitignore", f"/{record.name}\n".__eq__)
    for one in readers:
        purge(one)
        prune(one)
    shown = [reader.display(path) for path in (*(files or [record.path]), *verdicts)]
    return Forgotten(record.id, shown, in_history)


def _refuse(project: Project, record: Record) -> NoReturn:
    verdicts = [operand(project.display(path)) for path in _verdicts(project, record)]
    if record.part:
        raise KbError(
            f"{record.id} is one lesson in a file of many, and kbhooks never changes those",
            f"delete it from {project.display(record.path)}"
            + (f", then: rm {' '.join(verdicts)}" if verdicts else ""),
        )
    raise KbError(
        f"{record.id} is another tool's record, and kbhooks never changes those",
        " ".join(["rm", operand(project.display(record.path)), *verdicts]),
    )


def _verdicts(project: Project, record: Record, folders: list[str] | None = None) -> list[str]:
    """The files of the verdicts on it and on its lessons, also those that it once had. They name them."""
    key, place = Verdicts(project).name_for(record).removesuffix(".md").split("-")
    trees = project.worktree.linked_trees() if project.worktree else []
    if folders is None:
        folders = [project.store, *(os.path.join(tree.top, project.store_folder) for tree in trees)]
    return [
        path for folder in folders for path in sorted(glob.glob(f"{glob.escape(folder)}/{key}*-{place}*"))
    ]


def _readers(reader: Project, owner: Project, record: Record) -> list[Project]:
    """The projects around that may have cached it. One repository's kb/ is not read by its neighbours."""
    outers = [*outer_projects(reader), *outer_projects(owner)]
    above = (owner, reader, *outers) if record.origin.store else (owner,)
    inner = [one for project in above for one in inner_repositories(project)]
    holder = [Checkouts(reader).at(record.origin.home)] if record.origin.home else []
    others = (one for one in (*outers, *inner, *holder) if os.path.isdir(one.local) and not one.lender)
    return list({one.local: one for one in (*others, reader, owner)}.values())


def _drop_from_index_pages(projects: list[Project], record: Record, files: list[str]) -> None:
    folders = [file.removesuffix(record.name) for file in files]
    for folder in {*folders, *(folder for one in projects for folder in (one.store, one.own_store))}:
        page = text_or_nothing(path := os.path.join(folder, INDEX_FILE))
        shorter = without_entries(page, {record.name.rpartition("/")[2]})
        if not os.path.islink(path) and shorter != page:
            write_atomic(path, shorter)


def _mark(project: Project, record: Record, files: list[str], copies: list[str]) -> bool:
    """Whether it was ever committed. Another branch may have a different record of this name."""
    places = [(worktree_of(path), path, path, "HEAD") for path in map(os.path.realpath, files)]
    in_store = os.path.join(project.own_store, record.name)
    places += [(project.worktree, in_store, at, last_commit(at.removesuffix(record.name))) for at in copies]
    found = False
    for worktree, path, copy, tip in places:
        if worktree and (name := relative_to(path, worktree.top)):
            # The branch of a worktree that is gone is known by the text that was kept of it.
            blob = Git(worktree.top).run("hash-object", f"--path={name}", "--", copy).stdout.decode().strip()
            asked = ("log", "--all", "--format=%H", f"--find-object={blob}", "--", f":(literal){name}")
            tips = f"{tip} {Git(worktree.top).run(*asked).stdout.decode()}".split()
            found |= bool(tips) and mark_versions(worktree, name, tips)
    return found or any(map(_was_committed, files))


def _copies(project: Project, record: Record, mirrors: list[Store]) -> list[str]:
    """The folders of the mirrors that have it, and the kept copies of a store that do."""
    own = glob.escape(project.worktree.own_folder) if project.worktree else ""
    places = (f"{REMOVED_FOLDER}/*/files", f"{REPLACED_FOLDER}/*") if own else ()
    tops = (top for place in places for top in glob.glob(f"{own}/{place}"))
    kept = (Store("", os.path.join(top, project.store_folder)) for top in tops)
    return [store.folder for store in (*mirrors, *(one for one in kept if _is_copy(project, record, one)))]


def _is_copy(project: Project, record: Record, store: Store) -> bool:
    """Two worktrees may each have made a different record of the same name."""
    if record.origin.store or not os.path.isfile(os.path.join(store.folder, record.name)):
        return False
    try:
        other = read_record(store, record.name)
    except (OSError, KbError):
        return True
    is_on_base = os.path.exists(os.path.join(project.store, record.name))
    return is_on_base or other is None or (other.summary, other.body) == (record.summary, record.body)


def _files(project: Project, record: Record, mirrors: list[Store]) -> list[str]:
    """The record on the base, in the reader's tree, and in each worktree from which it would come back."""
    stores = [store for store in (*stores_in_tree(project), *stores_of(project)) if not store.unlanded]
    folders = [store.folder for store in stores if store.name == record.origin.store]
    if record.origin.unlanded and not os.path.exists(os.path.join(project.store, record.name)):
        folders = []
    mirrored = {store.unlanded for store in mirrors}
    for tree in project.worktree.linked_trees() if project.worktree else ():
        if tree.key in mirrored or _went_along(project, record, tree.top):
            folders.append(os.path.join(tree.top, project.store_folder))
    paths = dict.fromkeys(os.path.normpath(os.path.join(folder, record.name)) for folder in folders)
    return [path for path in paths if os.path.lexists(path)]


def _went_along(project: Project, record: Record, tree: str) -> bool:
    """Whether a branch took a copy of the shared checkout's uncommitted record. No mirror shows that."""
    path = f"{project.store_folder}/{record.name}"
    is_same = not record.origin.store and on_disk(tree, path) == on_disk(project.root, path)
    return is_same and not resolve(project.root, f"HEAD:{path}")


def _delete(path: str) -> None:
    """The file, and any half-written copy that a killed write left beside it."""
    folder, name = os.path.split(path)
    partial = re.compile(rf"\.{re.escape(name[:40])}\.[0-9a-f]+\.kbhooks-tmp")
    for entry in names_in(folder):
        if entry == name or partial.fullmatch(entry):
            unlink(os.path.join(folder, entry))


def _scrub(project: Project, record: Record) -> None:
    """An id is made of the title's words, so whatever names the record loses it too."""
    spellings = (record.stem, json.dumps(record.stem)[1:-1])
    mentions = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, spellings))})(?![\w-])").search
    for name in (log + age for log in (logs.ERRORS, logs.USAGE) for age in ("", ".1")):
        _drop_lines(os.path.join(project.local, name), mentions)
    # Signs of change, which hold records' paths and are taken again when they are missing.
    touched = (f"touched/{name}" for name in names_in(os.path.join(project.local, "touched")))
    for path in (os.path.join(project.local, name) for name in ("unlanded.json", *touched)):
        if mentions(read_optional(path)):
            remove(path)
    _scrub_sessions(project, mentions)
    forget_output(project, record)


def _scrub_sessions(project: Project, mentions: Callable[[str], object]) -> None:
    def is_named(value: object) -> bool:
        if isinstance(value, dict):
            value = [*value, *value.values()]
        return (
            any(map(is_named, value))
            if isinstance(value, list)
            else isinstance(value, str) and bool(mentions(value))
        )

    for token in known_tokens(project):
        if is_named(list(peek(project, token).state().values())):
            with Session(project, token) as session:
                for part in session.parts.values():
                    part.forget(is_named)


def _drop_lines(path: str, mentions: Callable[[str], object]) -> None:
    lines = [] if os.path.islink(path) else read_optional(path).splitlines(keepends=True)
    if any(map(mentions, lines)):
        write_atomic(path, "".join(line for line in lines if not mentions(line)))


def _was_committed(path: str) -> bool:
    worktree = worktree_of(path)
    if worktree is None:
        return False
    name = f":(literal){relative_to(path, worktree.top)}"
    return bool(Git(worktree.top).run("rev-list", "--all", "-1", "--", name).stdout)
