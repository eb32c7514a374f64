import os

import click

from kbhooks.cli.options import current_caller, json_option, session_option
from kbhooks.cli.output import say, say_json


@click.command()
@click.option("--reason", required=True, help="What the user asked for in this checkout. It is logged.")
@session_option
@json_option
def command(reason: str, session: str | None, as_json: bool) -> None:
    """Let one session write into the shared checkout, when the user asked for that.

    \b
    Example:
      kbhooks here --reason "the user asked to resolve this conflict"
    """
    from kbhooks.worktrees.here import lift_guard

    caller = current_caller(session)
    lift_guard(caller, reason, os.getcwd())
    if as_json:
        say_json({"session": caller.token})
    else:
        say("The guard is lifted for this session. Other agents may still be using this checkout.")
