"""The options that spell a triggered rule."""

from collections.abc import Callable

import click

from kbhooks.records.trigger import ACTIONS

_HELP = {
    "--when-command": "Fire on a shell command.",
    "--when-path": "Fire on a write to a path.",
    "--when-content": "Fire on written text.",
    "--then": "What firing does.",
    "--first-command": "Require that this ran before.",
    "--first-read": "Require that this file was read before.",
    "--after-command": "Require that this runs afterwards.",
    "--after-path": "Require that this file changes afterwards.",
}


def trigger_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, text in reversed(_HELP.items()):
        if name == "--then":
            option = click.option(name, type=click.Choice(ACTIONS, case_sensitive=False), help=text)
        else:
            option = click.option(name, multiple=True, metavar="GLOB", help=text)
        command = option(command)
    return command
