"""What must hold for a merged result before the base may move to it."""

import os

from kbhooks.core.errors import KbError
from kbhooks.core.process import run_command
from kbhooks.core.text import counted
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees.consent import landing_commands
from kbhooks.worktrees.setup import copy_included, last_lines, set_up

_SHOWN_FINDINGS = 10


def require_clean_records(project: Project, paths: list[str], again: str) -> None:
    """Lint these records of the reader's tree. `again` says what to do once they are put right."""
    files = [file for path in paths if os.path.lexists(file := os.path.join(project.tree, path))]
    if not files:
        return
    from kbhooks.lint.run import lint

    if findings := lint(project, files, errors_only=True):
        lines = [f"  {found.path}:{found.line}: {found.rule}: {found.message}" for found in findings]
        heading = f"lint found {counted(len(findings), 'problem')} in the changed records:"
        raise KbError("\n".join([heading, *lines[:_SHOWN_FINDINGS]]), f"put them right, then: {again}")


def prepare_for_hook(project: Project, tree: Worktree) -> None:
    """Make a scratch checkout ready like a new worktree, for a Git hook that runs the project's tools."""
    copy_included(project, tree.top)
    set_up(project, tree, "kbhooks land", lambda _: None)


def run_check(project: Project, folder: str, hint: str) -> None:
    """Run the config's check in a checkout of the merged result. The caller has seen to the consent."""
    copy_included(project, folder)
    seconds = project.config.land_timeout
    for purpose, command in landing_commands(project):
        outcome = run_command(command, folder, seconds)
        if outcome.exit_code:
            how = f"took more than {seconds} seconds (land.timeout)" if outcome.timed_out else "failed"
            heading = f"the {purpose} command {how} on the merged result, so nothing landed: {command}"
            raise KbError(heading + last_lines(outcome.output), hint)
