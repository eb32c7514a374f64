import click

from kbhooks.cli.options import current_project, id_argument, json_option
from kbhooks.cli.output import say_json
from kbhooks.cli.record_text import say_record


@click.command()
@id_argument
@click.option("--as-of", metavar="DATE|REV", help="The record as it was then.")
@json_option
def command(record_id: str, as_of: str | None, as_json: bool) -> None:
    """Print a record with its label, and what has changed in the lines that it cites.

    \b
    Example:
      kbhooks show test-database-is-locked-under-xdist
    """
    from kbhooks.actions.show import show_fields

    shown = show_fields(current_project(), record_id, as_of)
    if as_json:
        say_json(shown)
    else:
        say_record(shown)
