import click

from kbhooks.cli.options import current_project, id_argument, json_option
from kbhooks.cli.output import at_terminal, say_json
from kbhooks.cli.record_text import say_record


@click.command()
@id_argument
@json_option
def command(record_id: str, as_json: bool) -> None:
    """Vouch for a record as it reads now. For humans only, at a terminal.

    \b
    Example:
      kbhooks confirm use-signed-cookies
    """
    from kbhooks.actions.confirm import confirm
    from kbhooks.actions.show import show_fields
    from kbhooks.recall.catalog import get_record

    project = current_project()
    record = confirm(project, get_record(project, record_id), at_terminal())
    shown = show_fields(project, record.id)
    if as_json:
        say_json(shown)
    else:
        say_record(shown)
