"""Which of the shared checkout's uncommitted files went with which branch, towards a pull request.

The files stay where they are, so readers keep finding them, and a branch that is given up loses nothing.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from kbhooks.core.digest import digest
from kbhooks.core.files import read_json, write_atomic
from kbhooks.git.files import on_disk
from kbhooks.git.queries import contains, resolve, stored
from kbhooks.git.queue import exclusive
from kbhooks.git.run import Git
from kbhooks.project.project import Project
from kbhooks.worktrees import registry
from kbhooks.worktrees.merge.is_merged import merged_in
from kbhooks.worktrees.merge.versions import Content, alike

_FILE = "travellers.json"


class Traveller(NamedTuple):
    # Empty once its pull request was closed.
    branch: str
    # The commit that has it, perhaps as a formatter left it.
    commit: str
    # Of the content that was copied.
    digest: str
    # Its blob in the shared checkout's commit. Once that has another, the journey is over.
    before: str

    def went_as(self, content: Content) -> bool:
        return self.digest == _digest(content)


def travellers(project: Project) -> dict[str, Traveller]:
    noted = {}
    for path, fields in read_json(_file(project)).items():
        with suppress(TypeError):
            noted[path] = Traveller(*map(str, fields))
    blobs = _blobs(project) if noted else {}
    commits = {
        commit for commit in {one.commit for one in noted.values()} if resolve(project.root, f"{commit}^0")
    }
    return {
        path: one
        for path, one in noted.items()
        if one.before == blobs.get(path, "") and one.commit in commits
    }


def note_travellers(project: Project, branch: str, commit: str, files: dict[str, Content]) -> None:
    blobs = _blobs(project) if files else {}
    change_travellers(
        project,
        {path: Traveller(branch, commit, _digest(data), blobs.get(path, "")) for path, data in files.items()},
    )


def change_travellers(project: Project, changed: dict[str, Traveller | None]) -> None:
    if changed:
        with exclusive(registry.root_of(project), "travellers"):
            merged = {**travellers(project), **changed}
            write_atomic(_file(project), json.dumps({path: one for path, one in merged.items() if one}))


def aboard(project: Project, group: dict[str, Traveller], commit: str, tip: str) -> dict[str, Traveller]:
    """Those of one commit's travellers that the branch at this tip still has. It may have been rebased."""
    if contains(project.root, tip, commit):
        return group
    blobs = _blobs(project, tip)
    return {path: one for path, one in group.items() if blobs.get(path, "") != one.before}


def groups(project: Project) -> dict[tuple[str, str], dict[str, Traveller]]:
    """The travellers by their branch and commit."""
    found: dict[tuple[str, str], dict[str, Traveller]] = {}
    for path, one in travellers(project).items():
        found.setdefault((one.branch, one.commit), {})[path] = one
    return found


def under_way(project: Project) -> dict[str, Traveller]:
    """Those whose branch is still worked on, or was merged. The next branch takes the others."""
    found: dict[str, Traveller] = {}
    for (branch, commit), group in groups(project).items():
        if merged_in(registry.root_of(project), commit):
            found |= group
        elif branch and (tree := registry.named(project, branch)):
            found |= aboard(project, group, commit, tree.head())
    return found


def staying(project: Project, files: dict[str, Content]) -> dict[str, Content]:
    """Those of the shared checkout's files that no branch has as they are now."""
    gone = under_way(project)
    return {path: data for path, data in files.items() if not (path in gone and gone[path].went_as(data))}


def without_travellers(project: Project, files: dict[str, bytes]) -> dict[str, bytes]:
    """A worktree's files, less the mere copies of those that the shared checkout still has."""
    known = travellers(project)
    return {
        path: content
        for path, content in files.items()
        if path not in known
        or on_disk(project.root, path) is None
        or not alike(content, stored(project.root, known[path].commit, path))
    }


def note_rescued(project: Project, branch: str, tip: str, paths: list[str]) -> None:
    """A dropped branch's records are in the shared checkout now, and its pull request may yet be merged."""
    if project.config.land_mode == "pull-request":
        files = {path: on_disk(project.root, path) for path in paths}
        same = {path: data for path, data in files.items() if alike(data, stored(project.root, tip, path))}
        note_travellers(project, branch, tip, same)


def _file(project: Project) -> str:
    return os.path.join(registry.root_of(project).own_folder, _FILE)


def _blobs(project: Project, commit: str = "HEAD") -> dict[str, str]:
    listing = Git(project.root).run("ls-tree", "-r", "-z", commit).stdout
    entries = (os.fsdecode(entry).split("\t", 1) for entry in listing.split(b"\0") if entry)
    return {path: about.split()[2] for about, path in entries}


def _digest(content: Content) -> str:
    return "" if content is None else digest(content)
