import click

from kbhooks.cli.options import current_caller, json_option, session_option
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
    from kbhooks.actions.skip import skip

    caller = current_caller(session)
    skip(caller, reason)
    if as_json:
        say_json({"session": caller.token})
    else:
        say(
            "Write-back skipped."
            if caller.token
            else "Logged. No session is known, so none was paid; --session names one."
        )
