import os
from functools import partial

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import complain, say, say_json
from kbhooks.core.errors import KbError


@click.command()
@click.option(
    "--scrub", is_flag=True, help="Only take secrets and forgotten records out of the stores' unsent commits."
)
@json_option
def command(scrub: bool, as_json: bool) -> None:
    """Fast-forward a clean shared checkout, and exchange records with the Git stores.

    With `land: pull-request`, it also closes the threads of merged pull requests.

    \b
    Example:
      kbhooks sync
    """
    from kbhooks.worktrees.many.choice import repository_at
    from kbhooks.worktrees.sync import sync

    project = current_project()
    repository = repository_at(os.getcwd()) or project
    results = sync(project, repository, partial(say, stderr=True), only_scrub=scrub)
    if as_json:
        rows = [
            {"name": r.name, "ok": not r.problem, "outcome": r.outcome or str(r.problem)} for r in results
        ]
        say_json({"synced": rows})
    elif not results:
        say("nothing to exchange: no store here has a Git URL")
    for result in results:
        if result.problem:
            complain(KbError(f"{result.name}: {result.problem.message}", result.problem.hint))
        elif not as_json:
            say(f"{result.name}: {result.outcome}")
    if any(result.problem for result in results):
        raise click.exceptions.Exit(1)
