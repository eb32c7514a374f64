"""What `install` sets in the config: the workflow, the store's folder and what a worktree needs."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from kbhooks.core.errors import UsageError
from kbhooks.core.files import names_in
from kbhooks.install.choices import Installation, saved
from kbhooks.install.offers.proposals import proposed_start
from kbhooks.install.offers.repositories import ATTACHMENTS, is_knowledge_base
from kbhooks.install.pieces import committed_config
from kbhooks.project.config import NOTE_SUFFIXES, Config, store_name
from kbhooks.project.project import CONFIG_FILE, Project
from kbhooks.project.workflows import WORKFLOW_KEYS, WORKFLOWS, modes_of
from kbhooks.records.kinds import KINDS, RAW_FOLDER
from kbhooks.records.stores.store import Store, note_names

_QUESTIONS = {
    "start.setup": "Run {} in each new worktree, without asking again on this machine?",
    "start.copy": "Copy the ignored files {} into each new worktree?",
    "start.link": "Share the ignored data in {} with each new worktree, as links?",
}
_SPARE_FOLDER = "kb-notes"
_SAMPLED_FILES = 2000


def _with_settings(installation: Installation, settings: dict[str, Any]) -> Installation:
    return replace(installation, settings=installation.settings | settings)


def with_workflow(installation: Installation, name: str) -> Installation:
    """What holds anyway stays unset, since a mode that is set holds in CI too."""
    if installation.scope == "user":
        raise UsageError("a workflow is a repository's own", f"in one: kbhooks install --workflow {name}")
    below = committed_config(installation.project) if installation.sets_privately else Config({})
    values = zip(WORKFLOW_KEYS, WORKFLOWS[name], modes_of(below), strict=True)
    return _with_settings(installation, {key: None if new == old else new for key, new, old in values})


def current_workflow(project: Project) -> str:
    """Empty for a mix of the user's own."""
    return next((name for name, modes in WORKFLOWS.items() if modes == modes_of(project.config)), "")


def with_start(
    installation: Installation, accepts: Callable[[str], bool] | None
) -> tuple[Installation, list[str]]:
    """Propose what a new worktree needs. With nobody to ask, the notes only say what to set."""
    proposed = {} if installation.scope == "user" else proposed_start(installation.project)
    shown = {key: json.dumps(value, ensure_ascii=False) for key, value in proposed.items()}
    if accepts:
        taken = {key: proposed[key] for key in proposed if accepts(_QUESTIONS[key].format(shown[key]))}
        return _with_settings(installation, taken), []
    heading = f"For worktrees that run, answer `kbhooks install` at a terminal, or add to {CONFIG_FILE}:"
    return installation, ["\n  ".join([heading, *(f"{key}: {shown[key]}" for key in shown)])] if shown else []


def with_default_store(
    installation: Installation, accepts: Callable[[str], bool] | None
) -> tuple[Installation, list[str]]:
    """Propose a root's one knowledge base for new records, since no Git holds the root's own store."""
    project = installation.project
    bases = [path for path in installation.stores if is_knowledge_base(os.path.join(project.root, path))]
    if project.worktree or len(bases) != 1 or project.config.default_store:
        return installation, []
    name = store_name(os.path.basename(bases[0]))
    if accepts:
        is_wanted = accepts(f"Write new records into {bases[0]}, whose repository shares them?")
        return _with_settings(installation, {"default-store": name} if is_wanted else {}), []
    return installation, [
        f"To write new records into {bases[0]}, add to {CONFIG_FILE}: default-store: {name}"
    ]


def with_free_folder(installation: Installation) -> tuple[Installation, list[str]]:
    """Keep the records out of a folder that holds the project's own files, and say so."""
    project, folder = installation.project, installation.project.store_folder
    if installation.scope == "user" or folder != Config({}).store_folder or not _holds_code(project.store):
        return installation, []
    found = f"{folder}/ holds other files than records, and a change there does not count as work."
    kinds = (os.path.join(project.store, kind.folder) for kind in KINDS.values())
    has_records = saved(project, installation.scope) and any(note_names(Store("", at)) for at in kinds)
    if has_records or installation.sets_privately or names_in(os.path.join(project.root, _SPARE_FOLDER)):
        return installation, [f"{found} Move the records, and set `store-folder:` in {CONFIG_FILE}."]
    moved = Project(project.tree, project.worktree).without_trace()
    moved.config.store_folder = _SPARE_FOLDER
    note = f"{folder}/ holds the project's own files, so the records go in {_SPARE_FOLDER}/ (`store-folder`)."
    return _with_settings(replace(installation, project=moved), {"store-folder": _SPARE_FOLDER}), [note]


def _holds_code(store: str) -> bool:
    """A store has notes, sources and pictures, and perhaps a stray script."""
    paths = (f"{parent}/{name}"[len(store) :] for parent, _, names in os.walk(store) for name in names)
    files = (path.lower() for path in paths if not path.startswith(f"/{RAW_FOLDER}/") and "/." not in path)
    sample = [name for name in islice(files, _SAMPLED_FILES) if not name.endswith(ATTACHMENTS)]
    return bool(sample) and 2 * sum(name.endswith(NOTE_SUFFIXES) for name in sample) <= len(sample)
