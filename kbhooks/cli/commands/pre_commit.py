import os
import sys

import click

from kbhooks.cli.output import complain, say
from kbhooks.core.environment import hooks_are_off
from kbhooks.core.errors import KbError
from kbhooks.project.project import find_project

# Not 1 or 2, which a crash or a missing program can give: those must let the commit through.
REFUSED = 3


@click.command()
def command() -> None:
    """What Git's pre-commit hook runs. Exits 3 to refuse the commit.

    It refuses an agent's commit in the shared checkout, and anyone's whose staged records have errors.

    \b
    Example:
      kbhooks pre-commit
    """
    from kbhooks.hooks.pre_commit import refusal_of_commit
    from kbhooks.lint.run import lint_staged

    project = find_project(os.getcwd())
    if project is None or not project.is_set_up() or hooks_are_off():
        return
    refusal = refusal_of_commit(project)
    if refusal is None and (findings := lint_staged(project)):
        for finding in findings:
            say(f"{finding.path}:{finding.line}: {finding.rule}: {finding.message}", stderr=True)
        refusal = KbError(
            "the staged records have errors", "kbhooks lint --fix    # then git add and commit again"
        )
    if refusal:
        complain(refusal)
        sys.exit(REFUSED)
