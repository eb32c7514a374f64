from __future__ import annotations

from typing import TYPE_CHECKING

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import at_terminal, say, say_json
from kbhooks.core.errors import KbError, UsageError
from kbhooks.project import trust
from kbhooks.project.project import Project

if TYPE_CHECKING:
    from kbhooks.worktrees.consent import Request


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Allow all of it without asking.")
@click.option("--revoke", is_flag=True, help="Take back the consent to all of it.")
@json_option
def command(yes: bool, revoke: bool, as_json: bool) -> None:
    """Allow, on this machine, what the repository's config asks for.

    That is: stores outside the repository, start.setup, land.check, and a worktrees folder outside the
    repository. Each needs a new consent when its text changes.

    \b
    Example:
      kbhooks allow
    """
    from kbhooks.worktrees.consent import is_granted, requests

    if yes and revoke:
        raise UsageError("--yes and --revoke contradict each other", "kbhooks allow --help")
    project = current_project()
    asked = requests(project)
    if yes or revoke:
        for request in asked:
            (trust.allow if yes else trust.revoke)(project, *request)
    elif at_terminal() and not as_json:
        ask(project, asked)
    granted = {request: is_granted(project, request) for request in asked}
    if as_json:
        say_json(
            {"requests": [{**request._asdict(), "allowed": is_it} for request, is_it in granted.items()]}
        )
        return
    for request, is_it in granted.items():
        say(
            [
                ("allowed" if is_it else "not allowed", "green" if is_it else "yellow"),
                (f" to {request.describe()}", ""),
            ]
        )
    if not asked:
        say("the config asks for nothing that needs consent")
    elif not (all(granted.values()) or revoke or at_terminal()):
        raise KbError("there is no terminal to ask at", "if the user agrees: kbhooks allow --yes")


def ask(project: Project, asked: list[Request]) -> None:
    """Put the requests that are not granted yet to the human at the terminal, as one question."""
    from kbhooks.worktrees.consent import is_granted

    waiting = [request for request in asked if not is_granted(project, request)]
    for request in waiting:
        say(f"The config asks to {request.describe()}")
    if waiting and click.confirm("Allow that on this machine?"):
        for request in waiting:
            trust.allow(project, *request)
