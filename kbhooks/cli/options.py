"""Options and context that several commands share."""

import datetime
import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress

import click

from kbhooks.cli.output import warn
from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line
from kbhooks.labels.label import LABELS
from kbhooks.project.project import Project, find_project, reconnect_worktrees, require_project
from kbhooks.records.dates import readings_of
from kbhooks.records.kinds import KINDS
from kbhooks.session.caller import Caller, calling_session

ARGUMENTS = "kbhooks.arguments"
# The hooks go on enforcing under a faulty config, so what their messages ask for must go on working.
_WAYS_ON = ("start", "here", "skip", "add", "correct", "reuse", "retire", "commit", "sync", "land", "drop")
_SPAN = r"(\d+) ?(?:(w|weeks?)|d|days?)(?: ago)?"
_NAMED_DAYS = {"today": "0d", "yesterday": "1d"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option(
    "--session", metavar="TOKEN", help="The session that this is for, as a hook's message gives it."
)


def complete_id(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    """The ids that start with what was typed. Outside a project there are none, and never an error."""
    from kbhooks.recall.catalog import ids_starting

    try:
        project = find_project(os.getcwd())
        return ids_starting(project, incomplete) if project else []
    except (OSError, KbError):
        return []


id_argument = click.argument("record_id", metavar="ID", shell_complete=complete_id)
ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)


def since_option(
    what: str, default: str | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The command gets a day, as YYYY-MM-DD."""
    return click.option(
        "--since",
        type=first_day,
        default=default,
        show_default=True,
        metavar="7d|DATE",
        help=f"{what} on or after this day: 7d, 2w or a date.",
    )


def first_day(text: str) -> str:
    spelled = " ".join(text.lower().split())
    if span := re.fullmatch(_SPAN, _NAMED_DAYS.get(spelled, spelled)):
        with suppress(OverflowError, ValueError):
            return (
                datetime.date.today() - datetime.timedelta(int(span[1]) * (7 if span[2] else 1))
            ).isoformat()
        return datetime.date.min.isoformat()
    days = readings_of(text)
    if len(days) == 1:
        return days[0]
    cause = f"could be {' or '.join(days)}" if days else "is no number of days or weeks, and no whole date"
    raise click.BadParameter(f"'{one_line(text, 60)}' {cause}; write it as 7d, 2w or YYYY-MM-DD")


def current_project() -> Project:
    return _with_config_checked(require_project(os.getcwd()))


def current_repository(
    name: str | None = None, concerns: Callable[[Project], object] | None = None
) -> Project:
    """For a command that works with Git, on the worktree `name`. See `repository_for`."""
    from kbhooks.worktrees.many.choice import repository_for

    reconnect_worktrees(os.getcwd())
    typed = shlex.join(["kbhooks", *click.get_current_context().meta[ARGUMENTS]])
    return _with_config_checked(repository_for(os.getcwd(), typed, name, concerns))


def _with_config_checked(project: Project) -> Project:
    command = click.get_current_context().info_name
    if command in _WAYS_ON:
        for error in project.config.errors():
            warn(f"{error.message}; the default holds until that is mended")
    elif command != "lint":
        project.config.require_sound()
    return project


def current_session(project: Project, given: str | None) -> str | None:
    """The token of the agent session that is running this command, if that can be known."""
    return calling_session(project, given, click.get_current_context().meta[ARGUMENTS])


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """What becomes a Filter."""
    for name, choices in (("label", LABELS), ("tag", ()), ("kind", KINDS)):
        listed = f": {', '.join(choices)}" if choices else ""
        option = click.option(
            f"--{name}", metavar=name.upper(), help=f"Only records with this {name}{listed}."
        )
        command = option(command)
    return command


def current_caller(given: str | None, project: Project | None = None) -> Caller:
    project = project or current_project()
    return Caller(project, current_session(project, given), warn)
