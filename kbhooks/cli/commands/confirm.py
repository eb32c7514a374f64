import click

from kbhooks.cli.options import current_project, ids_argument, json_option
from kbhooks.cli.output import at_terminal, say, say_json
from kbhooks.cli.record_text import headline, say_record, say_restored
from kbhooks.core.errors import UsageError
from kbhooks.core.text import operand


@click.command()
@ids_argument
@click.option("--restore", "restores", is_flag=True, help="Undo what an agent did to a confirmed record.")
@json_option
def command(ids: tuple[str, ...], restores: bool, as_json: bool) -> None:
    """Vouch for records as they read now. For humans only, at a terminal.

    --restore vouches for nothing new, so it needs no terminal.

    \b
    Example:
      kbhooks confirm use-signed-cookies
    """
    from kbhooks.actions.amendment import records_to_judge
    from kbhooks.actions.confirm import confirm
    from kbhooks.actions.confirmed.restore import restore
    from kbhooks.actions.show import show_fields

    project = current_project()
    if not restores:
        records = [confirm(project, record, at_terminal()) for record in records_to_judge(project, ids)]
        fields = [show_fields(project, record.id) for record in records]
        if as_json:
            say_json({"records": fields} if len(ids) > 1 else fields[0])
        elif len(ids) > 1:
            say(*map(headline, fields), verbatim=True)
        else:
            say_record(fields[0])
        return
    if len(ids) > 1:
        raise UsageError("--restore goes with exactly one id", f"kbhooks confirm {operand(ids[0])} --restore")
    done = restore(project, ids[0])
    shown = show_fields(done.project, done.record.id)
    if as_json:
        say_json(shown | {"successors": done.successors, "displaced": done.displaced})
        return
    say_record(shown)
    say_restored(done.successors, done.displaced)
