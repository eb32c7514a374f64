from __future__ import annotations

import click

from kbhooks.cli.options import current_project, current_session, json_option, session_option
from kbhooks.cli.output import say, say_json


@click.command()
@click.option("--reason", required=True, help="Why there is nothing to record.")
@session_option
@json_option
def command(reason: str, session: str | None, as_json: bool) -> None:
    """Pay the write-back by saying that there is nothing to record.

    \b
    Example:
      kbhooks skip --reason "only a typo was fixed"
    """
    from kbhooks.hooks.exits import skip_write_back

    project = current_project()
    token = current_session(project, session)
    skip_write_back(project, token, reason)
    if as_json:
        say_json({"session": token})
    else:
        say(
            "Write-back skipped."
            if token
            else "Logged. No session is known, so none was paid; --session names one."
        )
