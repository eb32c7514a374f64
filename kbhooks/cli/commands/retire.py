import click

from kbhooks.cli.options import complete_id, current_project, id_argument, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.recall.fields import hit_fields


@click.command()
@id_argument
@click.option("--reason", required=True, help="Why it no longer holds.")
@click.option(
    "--by", default="", metavar="ID", shell_complete=complete_id, help="The record that replaces it."
)
@json_option
def command(record_id: str, reason: str, by: str, as_json: bool) -> None:
    """Stop recalling a record. It stays in the store and in history.

    \b
    Example:
      kbhooks retire keep-sessions-in-redis --reason "Redis is gone" --by use-signed-cookies
    """
    from kbhooks.actions.retire import retire

    project = current_project()
    record = retire(project, record_id, reason, by)
    if as_json:
        say_json(hit_fields(record, project) | {"retired": True})
    else:
        say(f"retired {record.id}")
