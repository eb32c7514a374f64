"""What a commit is about to bring into the stores."""

import os

from kbhooks.core.files import relative_to
from kbhooks.git.run import Git
from kbhooks.project.config import NOTE_SUFFIXES
from kbhooks.project.project import Project
from kbhooks.records.stores.store import Store


def staged_content(project: Project, stores: list[Store]) -> dict[str, bytes]:
    """By absolute path, each file of these stores, and the config, that this commit adds or changes."""
    if not project.worktree:
        return {}
    paths = (*(path for store in stores for path in (store.path, store.raw)), project.config_paths[0])
    inside = [relative_to(path, project.tree) for path in paths]
    specs = [f":(literal){name}" for name in inside if name]
    # Where the whole repository is a store, its code and attachments need not be read.
    specs += [f":(icase)*{suffix}" for suffix in NOTE_SUFFIXES if "" in inside]
    blobs = _changed(project, specs) if specs else {}
    # What a merge brings in unchanged is somebody's old work.
    if blobs and is_merging(project):
        blobs = {name: blobs[name] for name in _changed(project, specs, "MERGE_HEAD") if name in blobs}
    if not blobs:
        return {}
    with Git(project.tree).blobs() as read:
        return {
            os.path.normpath(os.path.join(project.tree, name)): read(blob) for name, blob in blobs.items()
        }


def is_merging(project: Project) -> bool:
    return bool(project.worktree and os.path.exists(os.path.join(project.worktree.git_dir, "MERGE_HEAD")))


def _changed(project: Project, specs: list[str], *against: str) -> dict[str, str]:
    # `git commit -a` and `git commit PATH` stage into an index of their own, and name it to the hook.
    index = os.environ.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": os.path.join(project.tree, index)} if index else None
    options = ("--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=AMT")
    fields = Git(project.tree, env=env).out("diff", *options, *against, "--", *specs).split("\0")
    headers = (header.split() for header in fields[:-1:2])
    return {
        name: blob
        for (_, mode, _, blob, _), name in zip(headers, fields[1::2], strict=True)
        if mode.startswith("100")
    }
