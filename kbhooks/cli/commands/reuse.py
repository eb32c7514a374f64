import click

from kbhooks.cli.options import current_caller, id_argument, json_option, session_option
from kbhooks.cli.output import say, say_json
from kbhooks.recall.fields import hit_fields


@click.command()
@id_argument
@session_option
@json_option
def command(record_id: str, session: str | None, as_json: bool) -> None:
    """Say that an existing record was enough. It pays the session's write-back.

    \b
    Example:
      kbhooks reuse test-database-is-locked-under-xdist
    """
    from kbhooks.actions.reuse import reuse

    caller = current_caller(session)
    record = reuse(caller, record_id)
    if as_json:
        say_json(hit_fields(record, caller.project))
    else:
        say(f"reused {record.id}")
