"""What the user must know, or still do, after an install."""

import shutil
import sys
from importlib.util import find_spec
from typing import Any

from kbhooks.core.environment import user_config_file
from kbhooks.core.text import some_of
from kbhooks.git.run import uncommitted
from kbhooks.git.worktree import worktree_of
from kbhooks.install import interpreter
from kbhooks.install.choices import Installation
from kbhooks.install.detection import can_plant, closed_sandboxes
from kbhooks.install.drift import planted_paths
from kbhooks.install.runtime_specs import installers
from kbhooks.project.claude_code import HOOKS_OPTION, NAME, ClientSettings, own_worktree_hooks
from kbhooks.project.collectors import missing_exclusions
from kbhooks.project.family import inner_repositories

LASTING_INSTALL = "install kbhooks with `pipx install` or `uv tool install`, then run: kbhooks install"
IN_REPOSITORY = "this copy of kbhooks lies in the repository, where an agent can change what the hooks run"
# For each option and runtime: what is so without it, and what is so with it.
_EFFECTS = {
    "allow-git": {
        "claude-code": (
            "Claude Code's sandbox stops kbhooks land.",
            "kbhooks land runs outside Claude Code's sandbox, and so do the Git hooks and the allowed check"
            " command that it starts",
        ),
        "codex": (
            "Codex's sandbox needs approval for each start, commit and land.",
            "kbhooks start, commit and land, and git add and commit, run outside Codex's sandbox without a"
            " prompt, and so do the Git hooks and the allowed set-up and check commands that they start",
        ),
    },
    "worktree-hooks": {
        "claude-code": (
            "Claude Code's own worktrees lack your unpushed commits and the files of start.copy.",
            "kbhooks makes and removes the worktrees of `claude -w` and EnterWorktree in the client's place,"
            " outside its sandbox",
        ),
    },
}


def warnings_for(installation: Installation) -> list[str]:
    found = []
    if reason := interpreter.why_short_lived(sys.executable):
        found.append(f"this copy of kbhooks will not last: {reason}; {LASTING_INSTALL}")
    elif installation.scope != "user" and interpreter.lies_in(installation.project):
        found.append(f"{IN_REPOSITORY}; {LASTING_INSTALL}")
    elif not shutil.which("kbhooks"):
        found.append(f"kbhooks is not on PATH, so agents cannot run its commands; {LASTING_INSTALL}")
    if path := _unplanted(installation):
        found.append(f"kbhooks' worktree hooks are left out, since {path} has one of its own")
    return found


def next_steps(installation: Installation) -> list[str]:
    project, steps = installation.project, _reach(installation)
    if installation.scope == "project" and worktree_of(project.root):
        planted = planted_paths(project)
        if planted and uncommitted(project.root, *planted):
            steps.append("Commit the planted files: kbhooks commit")
    steps += [f"{problem}. To exclude them, {fix}" for problem, fix in missing_exclusions(project)]
    for name in sorted(installation.runtimes):
        if (installer := installers()[name]).afterwards:
            steps.append(f"{installer.title}: {installer.afterwards}")
    steps += _option_steps(installation)
    if "ci" in installation.options and not installation.source:
        steps.append(
            "CI: set the repository variable KBHOOKS_SOURCE to the Git URL that kbhooks is installed from."
        )
    if "mcp" in installation.options and not find_spec("mcp"):
        steps.append('The MCP server needs an extra. In the folder of kbhooks\' source: pip install ".[mcp]"')
    return steps


def about_repositories(repositories: list[dict[str, Any]]) -> str:
    if not repositories:
        return ""
    number = f"{len(repositories)} repositories" if repositories[1:] else "1 repository"
    found = f"Found {number}: {some_of([one['path'] for one in repositories], 10)}."
    stores = [name for one in repositories for name in one["stores"]]
    return found + (f" Their stores are recalled from here: {some_of(stores, 10)}." if stores else "")


def offer(installation: Installation, option: str) -> str:
    """What the user should know before saying yes to an option that `can_plant`."""
    return f"{_need(installation, option)} With --{option}, {_effect(installation, option)}."


def _reach(installation: Installation) -> list[str]:
    """Where the hooks work, unless that is simply this repository."""
    project = installation.project
    if installation.scope == "user":
        own = f"To recall your own records in any folder, list them under `stores:` in {user_config_file()}"
        return [
            "The hooks serve every repository that has a store. To give one a store: mkdir -p kb .kbhooks",
            *([] if project.config.stores_of_user else [own]),
        ]
    if project.worktree:
        return [] if project.worktree.has_commits() else ["The guard is off until the first commit."]
    if around := worktree_of(project.root):
        return [f"This folder is a package of {around.top}, where the guard, `start` and `land` act."]
    if inner_repositories(project):
        return [
            "The guard, `start` and `land` act in each repository, by this config if it has none.",
            "Start the agent in this folder. To start it inside a repository: kbhooks install --scope user",
        ]
    return ["This folder is not a Git repository, so the guard is off."]


def _option_steps(installation: Installation) -> list[str]:
    steps = []
    in_sandbox = NAME in installation.runtimes and ClientSettings(installation.project).has_sandbox
    for option in _EFFECTS:
        if option in installation.options and (option == "allow-git" or not _unplanted(installation)):
            steps.append(f"From now on, {_effect(installation, option)}.")
        # Without a sandbox, the guard sends nobody to the client's own worktrees.
        elif can_plant(installation, option) and (option == "allow-git" or in_sandbox):
            scope = " --scope user" * (installation.scope == "user")
            steps.append(f"{_need(installation, option)} To change that: kbhooks install{scope} --{option}")
    return steps


def _need(installation: Installation, option: str) -> str:
    names = closed_sandboxes(installation) if option == "allow-git" else _EFFECTS[option]
    return " ".join(_EFFECTS[option][name][0] for name in names)


def _effect(installation: Installation, option: str) -> str:
    return "; ".join(
        effect for name, (_, effect) in _EFFECTS[option].items() if name in installation.runtimes
    )


def _unplanted(installation: Installation) -> str:
    """The file whose own worktree hook keeps out ours, which were asked for."""
    return (
        own_worktree_hooks(installation.project, installation.scope)
        if HOOKS_OPTION in installation.options
        else ""
    )
