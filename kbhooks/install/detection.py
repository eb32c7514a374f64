"""What to install when the user has not said: what is there already, else what is detected."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import replace

from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError, UsageError
from kbhooks.install.choices import Installation, everything, saved
from kbhooks.install.note_folders import note_folders
from kbhooks.install.pieces import committed_config, runtime_plantings
from kbhooks.install.runtime_specs import installers
from kbhooks.install.source import own_source
from kbhooks.project.project import Project

_STORES_OR_FLOW = re.compile(r"^(stores\s*:|[{ ]*\{|\.\.\.)", re.MULTILINE | re.IGNORECASE)


def choose(
    project: Project, scope: str | None, runtimes: Collection[str], options: Collection[str]
) -> Installation:
    """Choices add to the saved ones: only `uninstall` takes anything away."""
    scope = scope or ("local" if saved(project, "local") else "project")
    if "ci" in options and scope != "project":
        raise UsageError(
            "--ci plants a file to commit, so it needs project scope", "kbhooks install --scope project --ci"
        )
    if scope != "user" and not project.worktree and project.root == os.path.realpath(os.path.expanduser("~")):
        raise KbError("this is your home folder, not a project", "kbhooks install --scope user")
    earlier = installed(project, scope) or Installation(project, scope)
    names = earlier.runtimes | set(runtimes) or detected(project)
    names = names or frozenset(name for name, installer in installers().items() if installer.default)
    if "allow-git" in options and not any(_offers(name, "allow-git") for name in names):
        raise UsageError(
            "--allow-git is for Codex, which is not chosen", "kbhooks install --runtime codex --allow-git"
        )
    return Installation(project, scope, names, earlier.options | set(options), own_source() or earlier.source)


def installed(project: Project, scope: str) -> Installation | None:
    """The saved choices. Where they are lost, the runtimes whose hooks are still planted."""
    earlier = saved(project, scope)
    # The two scopes of a repository share their hook files.
    is_borrowed = scope == "local" or (scope == "project" and saved(project, "local"))
    if (earlier and earlier.runtimes) or (is_borrowed and not earlier):
        return earlier
    names = frozenset(
        planting.runtime
        for planting in runtime_plantings(everything(project, scope))
        if planting.fires and "kbhooks/hook" in text_or_nothing(planting.path)
    )
    return replace(earlier or Installation(project, scope), runtimes=names) if names else earlier


def detected(project: Project) -> frozenset[str]:
    return frozenset(name for name, installer in installers().items() if installer.is_detected(project.root))


def can_allow_git(installation: Installation) -> bool:
    return any(_offers(name, "allow-git") for name in installation.runtimes)


def with_stores(
    installation: Installation, accepts: Callable[[str], bool] | None
) -> tuple[Installation, list[str]]:
    """Offer the notes that people keep here already, and say what became of each folder.

    With nobody to ask, only a config that is new takes them.
    """
    if installation.scope == "user":
        return installation, []
    project = installation.project
    listed = {os.path.normpath(store.get("path", "")) for store in committed_config(project).stores}
    folders = [folder for folder in note_folders(project.root) if folder not in listed]
    config = project.config_paths[0]
    may_append = (
        accepts and installation.scope == "project" and not _STORES_OR_FLOW.search(text_or_nothing(config))
    )
    where = "under `stores:` in .kbhooks/config.yaml"
    if os.path.exists(config) and not may_append:
        return installation, [f"{folder} holds notes. To recall them, list it {where}." for folder in folders]
    taken = tuple(filter(accepts, folders))
    return replace(installation, stores=taken), [
        f"{folder} is recalled from too: it is {where}." for folder in taken
    ]


def _offers(runtime: str, option: str) -> bool:
    return any(entry.option == option for entry in installers()[runtime].files)
