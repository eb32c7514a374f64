import click

from kbhooks.cli.options import complete_id, current_project, ids_argument, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.recall.fields import hit_fields


@click.command()
@ids_argument
@click.option("--reason", required=True, help="Why it no longer holds.")
@click.option(
    "--by", default="", metavar="ID", shell_complete=complete_id, help="The record that replaces it."
)
@json_option
def command(ids: tuple[str, ...], reason: str, by: str, as_json: bool) -> None:
    """Stop recalling records. They stay in the store and in history.

    \b
    Example:
      kbhooks retire keep-sessions-in-redis --reason "Redis is gone" --by use-signed-cookies
    """
    from kbhooks.actions.amendment import records_to_judge
    from kbhooks.actions.retire import retire

    project = current_project()
    checked = [record.id for record in records_to_judge(project, ids, by)] if len(ids) > 1 else ids
    fields = []
    for record_id in checked:
        record = retire(project, record_id, reason, by)
        if as_json:
            fields.append(hit_fields(record, project) | {"retired": True})
        else:
            say(f"retired {record.id}")
    if as_json:
        say_json({"records": fields} if len(ids) > 1 else fields[0])
