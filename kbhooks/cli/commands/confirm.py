import click

from kbhooks.cli.options import current_project, id_argument, json_option
from kbhooks.cli.output import at_terminal, say, say_json
from kbhooks.cli.record_text import say_record
from kbhooks.core.text import operand


@click.command()
@id_argument
@click.option("--restore", "restores", is_flag=True, help="Undo what an agent did to a confirmed record.")
@json_option
def command(record_id: str, restores: bool, as_json: bool) -> None:
    """Vouch for a record as it reads now. For humans only, at a terminal.

    --restore vouches for nothing new, so it needs no terminal.

    \b
    Example:
      kbhooks confirm use-signed-cookies
    """
    from kbhooks.actions.confirm import confirm
    from kbhooks.actions.confirmed.restore import Restored, restore
    from kbhooks.actions.show import show_fields
    from kbhooks.recall.catalog import get_record

    project = current_project()
    if restores:
        done = restore(project, record_id)
    else:
        done = Restored(project, confirm(project, get_record(project, record_id), at_terminal()), [], "")
    shown = show_fields(done.project, done.record.id)
    if as_json:
        say_json(shown | ({"successors": done.successors, "displaced": done.displaced} if restores else {}))
        return
    say_record(shown)
    for one in done.successors:
        say(f"{one} no longer replaces it. If that is wrong: kbhooks retire {operand(one)} --reason R")
    if done.displaced:
        say(f"The text that this replaced is in {done.displaced}")
