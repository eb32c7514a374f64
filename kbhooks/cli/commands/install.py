import os

import click

from kbhooks.cli.options import json_option
from kbhooks.cli.output import at_terminal, say, say_json, warn
from kbhooks.cli.progress import progress
from kbhooks.core.errors import KbError
from kbhooks.install.runtime_specs import SCOPES, installers
from kbhooks.project.project import Project, project_or_personal, project_to_set_up
from kbhooks.project.workflows import WORKFLOWS

_SEED = 'tell your agent: "Make the first kbhooks records."'


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and take the defaults.")
@click.option(
    "--runtime",
    "runtimes",
    multiple=True,
    type=click.Choice(list(installers())),
    help="A runtime to add. Default: those installed already, else those detected.",
)
@click.option(
    "--scope",
    type=click.Choice(SCOPES),
    help="project: files to commit (default). local: this clone only. user: every repository with a store.",
)
@click.option(
    "--workflow",
    type=click.Choice(list(WORKFLOWS)),
    help="How you work. Default: as the config says, which for a new one is parallel.",
)
@click.option("--allow-git", is_flag=True, help="Let what landing needs run outside a client's sandbox.")
@click.option(
    "--worktree-hooks", is_flag=True, help="Have Claude Code's own worktrees made and removed by kbhooks."
)
@click.option("--ci", is_flag=True, help="Plant a GitHub workflow that lints the store.")
@click.option("--mcp", is_flag=True, help="Register the MCP server with each runtime.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@json_option
def command(
    yes: bool,
    runtimes: tuple[str, ...],
    scope: str | None,
    workflow: str | None,
    dry_run: bool,
    as_json: bool,
    **options: bool,
) -> None:
    """Plant the hooks, instructions and skills. Run it again to upgrade or repair them.

    \b
    Example:
      kbhooks install --yes --runtime claude-code --runtime codex
    """
    from kbhooks.cli.plans import plan_fields, show_plan
    from kbhooks.install import advice, detection, install
    from kbhooks.install.offers import settings
    from kbhooks.install.offers.repositories import found_repositories
    from kbhooks.worktrees.remote.standing import unread

    asks = at_terminal() and not (yes or dry_run or as_json)
    project = project_to_set_up(os.getcwd())
    chosen = [name.replace("_", "-") for name, given in options.items() if given]
    installation, notes = settings.with_free_folder(detection.choose(project, scope, runtimes, chosen))
    if asks:
        from kbhooks.cli import wizard

        installation = installation if runtimes else wizard.ask_runtimes(installation)
        workflow = workflow or wizard.ask_workflow(installation)
        installation = wizard.ask_options(installation)
    if workflow:
        installation = settings.with_workflow(installation, workflow)
    installation, proposals = settings.with_start(installation, wizard.agrees if asks else None)
    installation, offers = detection.with_stores(installation, wizard.wants_store if asks else None)
    installation, default = settings.with_default_store(installation, wizard.agrees if asks else None)
    plan = install.plan_install(installation)
    plan.notes += [*notes, *proposals, *offers, *default]
    if asks and plan.visible:
        show_plan(plan, done=False)
        if not wizard.agrees("Make these changes?"):
            raise KbError("nothing was changed")
    warnings, steps, rules, found = advice.warnings_for(installation), [], "", ""
    if not dry_run:
        install.install(plan)
        project = project_to_set_up(os.getcwd())
        steps = advice.next_steps(installation)
        if installation.scope != "user":
            rules, found = _ready(project, warnings), _found(project)
        reader = project if installation.scope != "user" else project_or_personal(os.getcwd())
        warnings += [notice.line() for notice in unread(reader.without_trace())] if reader else []
    repositories = list(found_repositories(installation))
    if as_json:
        chosen_runtimes = sorted(installation.runtimes)
        report = {
            "runtimes": chosen_runtimes,
            "warnings": warnings,
            "next": steps,
            "rules": rules,
            "found": found,
            "repositories": repositories,
        }
        return say_json(plan_fields(plan, dry_run) | report)
    if not (asks and plan.visible):
        show_plan(plan, done=not dry_run)
    for warning in warnings:
        warn(warning)
    for paragraph in filter(None, [advice.about_repositories(repositories), "\n".join(steps), rules, found]):
        say(f"\n{paragraph}")
    return None


def _ready(project: Project, warnings: list[str]) -> str:
    """Index the store, so that the first prompt need not, and give the rules for an agent that is running."""
    from kbhooks.hooks.rules_block import rules_block
    from kbhooks.recall.index.access import refresh

    try:
        with progress("Indexing") as advance:
            refresh(project, thorough=True, progress=advance)
    except (KbError, OSError) as error:
        warnings.append(f"the store is not indexed yet, which the hooks will do: {error}")
    return rules_block(project)


def _found(project: Project) -> str:
    """What there is to start from, and the step that makes records of it."""
    from kbhooks.core.text import counted
    from kbhooks.insight.suggest import at_a_glance
    from kbhooks.recall.catalog import all_records

    try:
        notes = len(all_records(project, bodies=False))
        with progress("Reading past sessions") as advance:
            past = at_a_glance(project, advance)
    except (KbError, OSError):
        return ""
    there = f"Found {counted(notes, 'record')}, which the hooks recall from now on." if notes else ""
    if not past:
        return (
            there
            or f"Found no records, and nothing to keep in past sessions. To start from the Git log, {_SEED}"
        )
    return f"{there} Found {past}; `kbhooks suggest` lists them. To turn them into records, {_SEED}".lstrip()
