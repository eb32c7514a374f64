"""Fast-forwarding a shared checkout that still has uncommitted copies of what pull requests merged."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from kbhooks.git.files import on_disk
from kbhooks.git.queries import changes, contains, index_entries, resolve, stored
from kbhooks.git.queue import Tell
from kbhooks.git.run import LITERAL, Git, uncommitted
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.records import unlanded
from kbhooks.records.stores.store import is_note_or_source
from kbhooks.worktrees import registry
from kbhooks.worktrees.commit import is_record, is_store_file, stage
from kbhooks.worktrees.many.held_stores import name_in_store
from kbhooks.worktrees.merge.clashes import following, free_path, retired_alike
from kbhooks.worktrees.merge.corrections import merged_record
from kbhooks.worktrees.merge.is_merged import has_landed, merged_in
from kbhooks.worktrees.merge.versions import Clash, Content, alike, combined, put
from kbhooks.worktrees.remote.departure import shared_records
from kbhooks.worktrees.remote.travellers import Traveller, change_travellers, travellers


@contextmanager
def making_way(project: Project, old: str, new: str, planted: list[str], tell: Tell) -> Iterator[None]:
    """Within this, records and planted files are as `new` has them. Afterwards their own edits are on top."""
    root = registry.root_of(project)
    dirty, incoming = uncommitted(root.top), changes(root.top, old, new)
    arrived = {
        path: one
        for path, one in travellers(project).items()
        if (holder := merged_in(root, one.commit)) and contains(root.top, new, holder)
    }
    ours = {
        path: on_disk(root.top, path)
        for path in dirty.keys() & {*incoming, *arrived}
        # One that is staged and edited again has two versions, which only its owner can sort out.
        if (is_store_file(project, path) or path in planted) and (dirty[path] == "??" or " " in dirty[path])
    }
    theirs = {path: stored(root.top, new, path) for path in ours}
    after, renamed = _outcome(project, old, new, ours, theirs, arrived)
    yielding = [path for path in ours if path in after and ours[path] != theirs[path]]
    # On disk throughout, so that a kill loses nothing.
    spares = {
        renamed.get(path) or _beside(root, new, path): ours[path]
        for path in yielding
        if path in renamed or after[path] != theirs[path]
    }
    index = index_entries(root, [path for path in ours if path in after])
    try:
        _put_all(root, spares | {path: theirs[path] for path in yielding})
        stage(root, [path for path in yielding if dirty[path][0] not in " ?"], {})
        yield
    except BaseException:
        if resolve(root.top, "HEAD") == old:
            _put_all(root, {path: ours[path] for path in yielding} | dict.fromkeys(spares))
            stage(root, [], index)
        raise
    _put_all(root, after | dict.fromkeys(spares.keys() - after.keys()))
    _report(root, {path: arrived[path] for path in yielding if path in arrived and after[path] is None}, tell)
    for path, other in renamed.items():
        tell(f"{path} was also written elsewhere; the version from here is now {other}")
    records = {path: content for path, content in shared_records(project).items() if content}
    _put_all(root, {**following(records, {p: to for p, to in renamed.items() if incoming.get(p) == "A"})})
    change_travellers(project, dict.fromkeys(arrived))
    _forget_merged_mirrors(project, root, new)


def _outcome(
    project: Project,
    old: str,
    new: str,
    ours: dict[str, Content],
    theirs: dict[str, Content],
    arrived: dict[str, Traveller],
) -> tuple[dict[str, Content], dict[str, str]]:
    """What the files hold in the end, and where records go that clash. Any other clash stays in the way."""
    root = registry.root_of(project)
    after: dict[str, Content] = {}
    renamed = {}
    for path, own in ours.items():
        one, other = arrived.get(path), theirs[path]
        if alike(own, other) or (one and one.went_as(own)) or (own and _was_merged(root, old, new, path)):
            after[path] = other
            continue
        # A page that lists records keeps the lines of both sides.
        is_union = is_store_file(project, path) and not is_note_or_source(name_in_store(project, path))
        base = stored(root.top, one.commit if one else old, path)
        try:
            if own and other and is_record(project, path) and not (alike(base, own) or alike(base, other)):
                after[path] = merged_record(path, own, base, other)
            else:
                after[path] = combined(own, base, other, is_union)
        except Clash:
            if own is None or other is None:
                after[path] = own or other
            elif is_record(project, path):
                renamed[path] = _beside(root, new, path)
                is_one_record = one or stored(root.top, old, path)
                versions = retired_alike(path, [other, own]) if is_one_record else [other, own]
                after[path], after[renamed[path]] = versions
    return after, renamed


def _was_merged(root: Worktree, old: str, new: str, path: str) -> bool:
    """Whether one of the new commits has the file as it is on disk."""
    git = Git(root.top, env=LITERAL)
    blob = git.out("hash-object", "--", path)
    return bool(git.ask("log", "-1", "--format=%H", f"--find-object={blob}", f"{old}..{new}", "--", path))


def _beside(root: Worktree, new: str, path: str) -> str:
    return free_path(
        path, lambda other: on_disk(root.top, other) is None and not resolve(root.top, f"{new}:{other}")
    )


def _put_all(root: Worktree, files: dict[str, Content]) -> None:
    for path, content in files.items():
        put(root.top, path, content)


def _report(root: Worktree, gone: dict[str, Traveller], tell: Tell) -> None:
    for path, one in gone.items():
        registry.keep_commit(root, one.commit)
        way = shlex.join(["git", "show", f"{one.commit[:10]}:{path}"])
        tell(f"{path} is gone, since it was taken out in review or later; to read it: {way}")


def _forget_merged_mirrors(project: Project, root: Worktree, new: str) -> None:
    """A removed worktree's records wait until the base has them, and a review may have changed them."""
    for name, records in unlanded.orphans(project).items():
        folder = unlanded.mirror_folder(project, name)
        tip = unlanded.last_commit(folder)
        paths = {record: os.path.join(project.store_folder, record) for record in records}
        is_committed = all(
            alike(on_disk(folder, one), stored(root.top, tip, path)) for one, path in paths.items()
        )
        if tip and is_committed and has_landed(root, tip, new):
            unlanded.discard(project, name)
