"""What each file was before kbhooks touched it, so that uninstalling gives back the very same bytes."""

from __future__ import annotations

import os

from kbhooks.core.checkouts import folders_up
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.git import run_git
from kbhooks.install.edits import OwnFile, Seed
from kbhooks.install.installation import Installation
from kbhooks.install.scopes import in_tree
from kbhooks.install.targets import Target
from kbhooks.install.transaction import Change, content_of, missing_folders

FOLDER = "backups"

_COMMITS = 100


def backups_for(
    installation: Installation, target: Target, content: bytes | None, repairing: bool
) -> list[Change]:
    """What to save before the file is written."""
    wanted: dict[str, bytes | None]
    if target.edits_in(content) or (repairing and _is_wholly_ours(target)):
        wanted = {} if content is None else {"previous": content}
    elif content is None:
        # The number of folders that are made for it.
        wanted = {"original": None, "absent": b"%d" % len(missing_folders(os.path.dirname(target.path)))}
    else:
        wanted = {"original": content, "absent": None}
    paths = {_path(installation, target, kind): saved for kind, saved in wanted.items()}
    # Settings can hold keys.
    return [Change(path, content_of(path), saved, secret=True) for path, saved in paths.items()]


def restored(installation: Installation, target: Target, content: bytes | None) -> bytes | None:
    """The file without kbhooks. Taking our part out cannot tell, say, no file from `{}`; the original can."""
    edits = target.edits_in(content)
    if not edits:
        return content
    original = content_of(_path(installation, target, "original"))
    if original is None and not os.path.exists(_path(installation, target, "absent")):
        original = None if _is_wholly_ours(target) else _from_history(installation, target)
    is_untouched = target.stripped(target.planted(original, edits)) == target.stripped(content)
    return original if is_untouched else target.stripped(content, original)


def folders_made_for(installation: Installation, target: Target) -> list[str]:
    """Innermost first. Where that was not noted, all up to the repository or the home folder."""
    above = folders_up(os.path.dirname(target.path))
    noted = content_of(_path(installation, target, "absent")) or b""
    if noted.isdigit():
        return above[: int(noted)]
    top = os.path.expanduser("~") if installation.scope == "user" else installation.project.root
    return [folder for folder in above if relative_to(folder, top)]


def _is_wholly_ours(target: Target) -> bool:
    return isinstance(target.edits[0], OwnFile | Seed)


def _from_history(installation: Installation, target: Target) -> bytes | None:
    """The last committed version without our part, for a clone in which kbhooks was never installed."""
    project = installation.project
    name = in_tree(project, target.path)
    if not name or not project.checkout or installation.scope == "user":
        return None
    log = run_git(project.root, "--literal-pathspecs", "rev-list", f"-n{_COMMITS}", "HEAD", "--", name)
    for commit in log.stdout.decode().split():
        shown = run_git(project.root, "cat-file", "--filters", f"{commit}:{name}")
        if shown.returncode:
            return None
        try:
            if not target.edits_in(shown.stdout):
                target.planted(shown.stdout)
                return shown.stdout
        except KbError:
            continue  # That version was broken, so it is not the one that was merged into.
    return None


def _path(installation: Installation, target: Target, kind: str) -> str:
    # Relative in a repository, so that it can be moved.
    key = (
        target.path
        if installation.scope == "user"
        else in_tree(installation.project, target.path) or target.path
    )
    return os.path.join(
        installation.state, FOLDER, f"{os.path.basename(target.path)}.{digest(key, 8)}.{kind}"
    )
