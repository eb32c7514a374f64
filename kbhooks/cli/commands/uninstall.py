import os

import click

from kbhooks.cli.options import json_option
from kbhooks.cli.output import at_terminal, say_json
from kbhooks.core.errors import KbError
from kbhooks.install.runtime_specs import SCOPES
from kbhooks.project.project import project_to_set_up


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option(
    "--scope", type=click.Choice(SCOPES), help="Default: the first installed of local, project, user."
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@json_option
def command(yes: bool, scope: str | None, dry_run: bool, as_json: bool) -> None:
    """Restore the files that install changed. kb/ and your own edits stay.

    \b
    Example:
      kbhooks uninstall --yes
    """
    from kbhooks.cli.plans import plan_fields, show_plan
    from kbhooks.install.uninstall import plan_uninstall, scope_to_uninstall, uninstall

    project = project_to_set_up(os.getcwd())
    plan = plan_uninstall(project, scope or scope_to_uninstall(project))
    asks = at_terminal() and bool(plan.visible) and not (yes or dry_run or as_json)
    if asks:
        from kbhooks.cli.wizard import agrees

        show_plan(plan, done=False)
        if not agrees("Make these changes?"):
            raise KbError("nothing was changed")
    if not dry_run:
        uninstall(plan)
    if as_json:
        say_json(plan_fields(plan, dry_run))
    elif not asks:
        show_plan(plan, done=not dry_run)
