"""Taking kbhooks out again. The store, and whatever the user wrote, stay."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import replace

from kbhooks.core.config import config_paths
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, relative_to, remove
from kbhooks.core.project import SETTINGS_FOLDER, Project
from kbhooks.install import originals
from kbhooks.install.edits import OwnFile
from kbhooks.install.installation import Installation, everything, saved
from kbhooks.install.installing import Plan, carry_out
from kbhooks.install.plantings import committed_config
from kbhooks.install.scopes import layout_of
from kbhooks.install.settings import Settings
from kbhooks.install.targets import Target, targets_of
from kbhooks.install.transaction import Change

# In the state folder, but not to be rebuilt: settings, allowances, and records of removed worktrees.
_USERS_OWN = ("config.yaml", "allowed", "unlanded")


def plan_uninstall(project: Project, scope: str) -> Plan:
    installation = everything(project, scope)
    if scope != "user":
        with suppress(KbError):
            folders = (store.get("path", "") for store in committed_config(project).stores)
            installation = replace(installation, stores=tuple(folders))
    changes = []
    # In reverse, so the saved choices go last and an uninstall that was killed is found and finished.
    for target in reversed(_targets(installation)):
        before = target.read() if os.path.isfile(target.path) else None
        after = None if _is_own_folder(project, target) else originals.restored(installation, target, before)
        if after != before:
            target.require_writable()
            changes.append(Change(target.path, before, after, target.name))
    notes = []
    config = config_paths(project)[0]
    if scope == "project" and changes and os.path.exists(config) and config not in (c.path for c in changes):
        notes.append(f"{project.display(config)} stays, since it holds your settings.")
    return Plan(installation, changes, notes)


def uninstall(plan: Plan) -> None:
    installation, project = plan.installation, plan.installation.project
    removed = {change.path for change in plan.changes if change.after is None}
    folders = {
        folder
        for target in _targets(installation)
        if target.path in removed
        for folder in originals.folders_made_for(installation, target)
    }
    carry_out(plan)
    other = {"project": "local", "local": "project"}.get(installation.scope)
    if not (other and saved(project, other)):
        _clear_state(installation.state)
        folders |= {installation.state, os.path.dirname(installation.state)}
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def _targets(installation: Installation) -> list[Target]:
    earlier = saved(installation.project, installation.scope)
    plantings = [
        planting
        for planting in layout_of(installation, removing=True).plantings
        # A setting that does not name kbhooks is ours only if its runtime was installed.
        if not isinstance(planting.edit, Settings)
        or planting.edit.is_marked
        or (earlier and planting.runtime in earlier.runtimes)
    ]
    return targets_of(installation.project, plantings)


def _is_own_folder(project: Project, target: Target) -> bool:
    """There, a file of ours goes even if it is damaged past recognition."""
    return isinstance(target.edits[0], OwnFile) and bool(
        relative_to(target.path, os.path.join(project.root, SETTINGS_FOLDER))
    )


def _clear_state(state: str) -> None:
    if os.path.realpath(state) != state and os.path.basename(state) == "local":
        return  # A link that came with a pull leads to someone else's files.
    kept = [name for name in _USERS_OWN if _holds_a_file(os.path.join(state, name))]
    # Last, so that what is left at any moment is still ignored.
    for name in sorted(names_in(state), key=".gitignore".__eq__):
        if name not in kept and not (kept and name == ".gitignore"):
            shutil.rmtree(os.path.join(state, name), ignore_errors=True)
            remove(os.path.join(state, name))


def _holds_a_file(path: str) -> bool:
    return os.path.isfile(path) or any(files for *_, files in os.walk(path))
