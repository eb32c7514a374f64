"""What the user must know, or still do, after an install."""

import os
import shutil
import sys
from dataclasses import replace
from importlib.util import find_spec

from kbhooks.git.run import uncommitted
from kbhooks.install import interpreter
from kbhooks.install.choices import Installation
from kbhooks.install.detection import can_allow_git
from kbhooks.install.drift import planted_paths
from kbhooks.install.pieces import runtime_plantings
from kbhooks.install.runtime_specs import installers
from kbhooks.project.collectors import missing_exclusions

LASTING_INSTALL = "install kbhooks with `pipx install` or `uv tool install`, then run: kbhooks install"
ALLOW_GIT_OPENS = (
    "kbhooks start, commit and land, and git add and commit, run outside Codex's sandbox without a prompt,"
    " and so do the Git hooks and the allowed set-up and check commands that they start"
)


def warnings_for(installation: Installation) -> list[str]:
    found = []
    if reason := interpreter.why_short_lived(sys.executable):
        found.append(f"this copy of kbhooks will not last: {reason}; {LASTING_INSTALL}")
    elif not shutil.which("kbhooks"):
        found.append(f"kbhooks is not on PATH, so agents cannot run its commands; {LASTING_INSTALL}")
    return found


def next_steps(installation: Installation) -> list[str]:
    project, steps = installation.project, []
    if installation.scope == "user":
        steps.append(
            "The hooks serve every repository that has a store. To give one a store: mkdir -p kb .kbhooks"
        )
    elif not project.worktree:
        steps.append("This folder is not a Git repository, so the guard is off.")
    elif not project.worktree.has_commits():
        steps.append("The guard is off until the first commit.")
    if installation.scope == "project" and project.worktree:
        planted = planted_paths(project)
        if planted and uncommitted(project.root, *planted):
            steps.append("Commit the planted files: kbhooks commit")
    steps += [f"{problem}. To exclude them, {fix}" for problem, fix in missing_exclusions(project)]
    for name in sorted(installation.runtimes):
        if (installer := installers()[name]).afterwards:
            steps.append(f"{installer.title}: {installer.afterwards}")
    if "allow-git" in installation.options:
        steps.append(f"From now on, {ALLOW_GIT_OPENS}.")
    elif can_allow_git(installation) and not _allows_git(installation):
        steps.append(
            "Codex's sandbox needs approval for each start, commit and land."
            " To give it once: kbhooks install --allow-git"
        )
    if "ci" in installation.options and not installation.source:
        steps.append(
            "CI: set the repository variable KBHOOKS_SOURCE to the Git URL that kbhooks is installed from."
        )
    if "mcp" in installation.options and not find_spec("mcp"):
        steps.append('The MCP server needs an extra. In the folder of kbhooks\' source: pip install ".[mcp]"')
    return steps


def _allows_git(installation: Installation) -> bool:
    plantings = runtime_plantings(replace(installation, options=frozenset({"allow-git"})))
    return any(os.path.exists(planting.path) for planting in plantings if planting.entry.option)
