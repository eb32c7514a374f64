"""What to install when the user has not said: what is there already, else what is detected."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import replace

from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.files import relative_to
from kbhooks.git.run import Git
from kbhooks.install.choices import Installation, everything, saved
from kbhooks.install.drift import ignored_among
from kbhooks.install.offers.note_folders import described, is_outside, listed_in, offers
from kbhooks.install.pieces import runtime_plantings
from kbhooks.install.runtime_specs import installers
from kbhooks.install.source import own_source
from kbhooks.project.claude_code import (
    HOOKS_OPTION,
    LOCAL_FILE,
    NAME,
    ClientSettings,
    has_our_worktree_hooks,
    own_worktree_hooks,
)
from kbhooks.project.config import place_of
from kbhooks.project.project import Project
from kbhooks.records.stores.store import Store, note_names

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
    for option in sorted({"allow-git", HOOKS_OPTION} & {*options}):
        if not any(_offers(name, option) for name in names):
            takers = [name for name in installers() if _offers(name, option)]
            raise UsageError(
                f"--{option} is for {' or '.join(installers()[name].title for name in takers)},"
                " which is not chosen",
                f"kbhooks install --runtime {takers[-1]} --{option}",
            )
        if NAME in names and scope != "user" and _is_tracked(project, LOCAL_FILE):
            raise KbError(
                f"--{option} is your own choice, but Git tracks {LOCAL_FILE}, which would hold it",
                f"git rm --cached {LOCAL_FILE}, or use --scope user",
            )
    return Installation(project, scope, names, earlier.options | set(options), own_source() or earlier.source)


def installed(project: Project, scope: str) -> Installation | None:
    earlier = _chosen(project, scope)
    if earlier and has_our_worktree_hooks(project, scope):
        return replace(earlier, options=earlier.options | {HOOKS_OPTION})
    return earlier


def _chosen(project: Project, scope: str) -> Installation | None:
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


def can_plant(installation: Installation, option: str) -> bool:
    """Whether `allow-git` or `worktree-hooks` is worth offering: it is not there yet, and would be of use."""
    is_shared = installation.scope != "user" and _is_tracked(installation.project, LOCAL_FILE)
    if option in installation.options or (is_shared and NAME in installation.runtimes):
        return False
    if option == "allow-git":
        return bool(closed_sandboxes(installation))
    in_git = installation.scope == "user" or installation.project.worktree
    is_offered = any(_offers(name, option) for name in installation.runtimes)
    return bool(is_offered and in_git and not own_worktree_hooks(installation.project, installation.scope))


def closed_sandboxes(installation: Installation) -> list[str]:
    """The runtimes whose sandbox stops commands that `allow-git` would let out."""
    plantings = runtime_plantings(replace(installation, options=frozenset({"allow-git"})))
    found = [one.runtime for one in plantings if one.entry.option and not os.path.exists(one.path)]
    found = [name for name in found if name != NAME]
    # Its sandbox is off unless the user turns it on.
    settings = ClientSettings(installation.project)
    is_closed = NAME in installation.runtimes and settings.has_sandbox and not settings.lets_land_out
    return [NAME] * is_closed + found


def with_stores(
    installation: Installation, accepts: Callable[[str], bool] | None
) -> tuple[Installation, list[str]]:
    """Offer the notes that people keep already, and say what became of each place.

    With nobody to ask, only a first install takes them, and none from outside the repository.
    """
    if installation.scope == "user":
        return installation, []
    project = installation.project
    shared, private = project.config_paths
    listed = {
        place_of({"path": path}, project.root)
        for config in (shared, private)
        for path in listed_in(project, config)
    }
    taken: dict[str, list[str]] = {shared: [], private: []}
    notes = []
    for path in offers(project):
        if place_of({"path": path}, project.root) in listed:
            continue
        config = private if is_outside(path) or _is_ignored(project, path) else shared
        is_open = not _STORES_OR_FLOW.search(text_or_nothing(config))
        where = f"under `stores:` in {relative_to(config, project.root)}"
        if accepts:
            may_add = config == private or installation.scope == "project" or not os.path.exists(shared)
        else:
            may_add = not (os.path.exists(shared) or is_outside(path))
        if not (is_open and may_add):
            asking = "run `kbhooks install` at a terminal, or " if is_open and config == private else ""
            notes.append(f"{described(path)} holds records. To recall them, {asking}list it {where}.")
        elif not accepts or accepts(path):
            taken[config].append(path)
            notes.append(f"{described(path)} is recalled from too: it is {where}.")
    return replace(installation, stores=tuple(taken[shared]), private_stores=tuple(taken[private])), notes


def _is_ignored(project: Project, path: str) -> bool:
    """Whether Git keeps all of its notes from other clones, where the store would then be missing."""
    store = Store(path, os.path.normpath(os.path.join(project.root, path)))
    names = [os.path.relpath(store.origin(name).path, project.root) for name in note_names(store)]
    return len(ignored_among(project, names)) == len(names)


def _is_tracked(project: Project, name: str) -> bool:
    return bool(project.worktree and Git(project.root).ask("ls-files", "--", name))


def _offers(runtime: str, option: str) -> bool:
    return any(entry.option == option for entry in installers()[runtime].files)
