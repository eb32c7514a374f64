import click

from kbhooks.cli.options import current_project, id_argument, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import operand, some_of


@click.command()
@id_argument
@json_option
def command(record_id: str, as_json: bool) -> None:
    """Delete a record and every cached copy of it. To keep its text, use `retire`.

    \b
    Example:
      kbhooks forget staging-password
    """
    from kbhooks.actions.forget import forget

    forgotten = forget(current_project(), record_id)
    if as_json:
        say_json(forgotten._asdict())
        return
    say(f"Forgot {forgotten.id}: deleted {some_of(forgotten.deleted)}, and every cached copy.")
    if forgotten.in_history:
        say(f"Git history still has it: kbhooks history {operand(forgotten.id)}")
        say("If it was pushed, so has every clone. If not, kbhooks pushes no commit that holds it.")
        say("`kbhooks commit` commits the deletion, and `kbhooks sync` that in a Git store.")
        say("If it held a secret, revoke that.")
    else:
        say("It was never committed, so Git history does not have it.")
