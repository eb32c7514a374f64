import click

from kbhooks.cli.options import current_project, id_argument, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.secrets.scanner import masked_line


@click.command()
@id_argument
@json_option
def command(record_id: str, as_json: bool) -> None:
    """List the commits that changed a record, newest first. It follows renames.

    \b
    Example:
      kbhooks history test-database-is-locked
    """
    from kbhooks.actions.history import history_of

    entries = history_of(current_project(), record_id)
    if as_json:
        say_json({"changes": [entry._asdict() for entry in entries]})
        return
    for entry in entries:
        what = masked_line(f"{entry.date} {entry.action} by {entry.author}: {entry.subject}", 200)
        say([(entry.revision[:8], "yellow"), (f" {what}", "")])
        say(f"  {masked_line(entry.detail or entry.summary, 300)}")
    if not entries:
        say(f"{masked_line(record_id)} has not been committed on this branch yet.")
