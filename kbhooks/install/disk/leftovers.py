"""Keeping from Git what a private trial leaves on disk, once its lines in Git's exclude file are gone.

Each folder gets a .gitignore that also ignores itself, so deleting the folder leaves no trace. Records are
named one by one: a store that the team starts later must not be hidden with them.
"""

import os
import shlex

from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, read_optional, relative_to
from kbhooks.git.files import pattern_for
from kbhooks.git.run import Git
from kbhooks.install.disk.transaction import Change, content_of
from kbhooks.install.pieces import worktrees_folder
from kbhooks.project.project import Project
from kbhooks.records import unlanded

_FILE = ".gitignore"
_HEADING = "# Left by a private trial of kbhooks. Delete a line to let Git see that file."


def hiding(project: Project, removals: list[Change], excluded: str) -> list[Change]:
    """What to do before these changes of an uninstall. `excluded` is what Git has passed over so far."""
    lines, root = excluded.split(), project.root
    trees = [root, *(tree.top for tree in project.worktree.linked_trees())] if project.worktree else []
    gone = {relative_to(one.path, root): one.before for one in removals if one.after is None}
    hidden: dict[str, set[str]] = {}
    if f"/{project.store_folder}/" in lines:
        # A worktree's records may yet come to the shared checkout, so each store's list has them all.
        names = {project.in_store(path) for top in trees for path in _untracked(top, project.store_folder)}
        names = names.union(*unlanded.orphans(project).values()) - {"", _FILE}
        stores = (os.path.join(top, project.store_folder) for top in trees)
        hidden = {at: set(map(pattern_for, names)) for at in stores if at == project.store or names_in(at)}
    config = relative_to(path := project.config_paths[0], root)
    if f"/{config}" in lines and config not in gone and _untracked(root, path):
        hidden[os.path.dirname(path)] = {pattern_for(os.path.basename(path))}
    folder = worktrees_folder(project)
    if folder and any(os.path.dirname(top) == os.path.join(root, folder) for top in trees):
        hidden[os.path.join(root, folder)] = {"*"}
    changes = [_listing(project, at, patterns) for at, patterns in hidden.items() if patterns]
    # `start` copied the trial's own files into each worktree.
    for top in trees[1:] if any(gone) else ():
        copies = (os.path.join(top, name) for name in _untracked(top, *filter(None, gone)))
        changes += [
            Change(copy, content, None, project.display(copy))
            for copy in copies
            if (content := content_of(copy)) == gone.get(relative_to(copy, top))
        ]
    return [change for change in changes if change.after != change.before]


def is_hiding(folder: str) -> bool:
    return _HEADING in read_optional(os.path.join(folder, _FILE))


def revealing_config(project: Project) -> list[Change]:
    """For an install at project scope, whose config the team must get."""
    path = os.path.join(folder := os.path.dirname(project.config_paths[0]), _FILE)
    return [Change(path, content_of(path), None, project.display(path))] if is_hiding(folder) else []


def advice(project: Project) -> str:
    listing = shlex.quote(project.display(os.path.join(project.store, _FILE)))
    return f"The records of the private trial stay out of Git. To share them all: rm {listing}"


def _listing(project: Project, folder: str, patterns: set[str]) -> Change:
    path = os.path.join(folder, _FILE)
    before = content_of(path)
    if before is not None and Git(folder).paths("ls-files", "-z", "--", _FILE):
        raise KbError(
            f"Git tracks {project.display(path)}, so it cannot hide the trial's files; nothing was changed",
            f"commit or move away the files that this lists, then run this again:"
            f" git -C {shlex.quote(folder)}"
            " ls-files --others",
        )
    lines = [*os.fsdecode(before or b"").splitlines(), _HEADING, pattern_for(_FILE), *sorted(patterns)]
    after = os.fsencode("".join(f"{line}\n" for line in dict.fromkeys(lines)))
    return Change(path, before, after, project.display(path))


def _untracked(top: str, *paths: str) -> list[str]:
    return Git(top).paths("--literal-pathspecs", "ls-files", "-z", "--others", "--", *paths)
