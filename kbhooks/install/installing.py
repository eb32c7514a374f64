"""Planning an install, which writes nothing, and carrying it out."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass

from kbhooks.core.config import config_paths
from kbhooks.core.config_schema import read_settings
from kbhooks.core.errors import KbError
from kbhooks.core.files import remove
from kbhooks.install import interpreter, transaction
from kbhooks.install.installation import Installation, saved
from kbhooks.install.originals import Originals
from kbhooks.install.scopes import layout_of
from kbhooks.install.targets import Target, targets_of
from kbhooks.install.transaction import Change, content_of, missing_folders, remove_empty


@dataclass
class Plan:
    installation: Installation
    changes: list[Change]
    # What was left out or kept, each with the reason.
    notes: list[str]

    @property
    def visible(self) -> list[Change]:
        return [change for change in self.changes if change.name]


def plan_install(installation: Installation) -> Plan:
    """Raises KbError, naming the file, if any of them cannot be edited."""
    project = installation.project
    if installation.scope != "user":
        read_settings([path for path in config_paths(project) if os.path.exists(path)], project.root)
    layout = layout_of(installation)
    earlier = saved(project, installation.scope)
    planted = {os.path.realpath(p.path) for p in layout_of(earlier).plantings} if earlier else set()
    originals, changes = Originals(installation), []
    for target in targets_of(project, layout.plantings):
        before = target.read()
        after = target.planted(before)
        if after != before or (target.executable and not os.access(target.path, os.X_OK)):
            target.require_writable()
            _require_ours_to_replace(installation, target, before)
            originals.note(target, before, is_ours=target.is_whole and target.path in planted)
            changes.append(Change(target.path, before, after, target.name, target.executable))
    backups = originals.changes()
    record = os.path.join(installation.state, interpreter.NAME)
    if content_of(record) != interpreter.content():
        backups.append(Change(record, content_of(record), interpreter.content()))
    if installation.scope == "project" and (trial := saved(project, "local")):
        changes.append(Change(trial.path, content_of(trial.path), None))
    return Plan(installation, backups + changes, layout.omissions)


def install(plan: Plan) -> None:
    installation = plan.installation
    carry_out(plan)
    remove(os.path.join(installation.state, interpreter.FAILURE))
    if installation.scope != "user":
        os.makedirs(installation.project.store, exist_ok=True)


def carry_out(plan: Plan) -> None:
    """Make all the changes. If that fails, not even the state folder stays behind."""
    if not plan.changes:
        return
    installation = plan.installation
    made = missing_folders(installation.state)
    try:
        if installation.scope == "user":
            os.makedirs(installation.state, exist_ok=True)
        else:
            installation.project.local_path()
        transaction.apply(plan.changes, installation.state)
    except BaseException:
        if made:
            shutil.rmtree(installation.state, ignore_errors=True)
        remove_empty(made)
        raise


def _require_ours_to_replace(installation: Installation, target: Target, content: bytes | None) -> None:
    """A pull can bring a link, and one of our whole files must not be written over what that points at."""
    is_linked = installation.scope != "user" and all(p.path != target.path for p in target.plantings)
    if is_linked and content and target.is_whole and not target.edits_in(content):
        link = installation.project.display(target.plantings[0].path)
        raise KbError(
            f"{link} is a link to a file that is not kbhooks'; nothing was changed", "delete the link"
        )
