import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.record_text import headline, warn_skipped
from kbhooks.core.text import operand
from kbhooks.labels.filter import Filter


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the records that need another look: the stale and the failing.

    \b
    Example:
      kbhooks stale
    """
    from kbhooks.actions.list import list_fields

    hits = list_fields(current_project(), Filter(labels=("stale", "failing")), warn_skipped)
    if as_json:
        say_json({"records": hits})
        return
    for hit in hits:
        say(headline(hit, hit["label_detail"]))
    if hits:
        say(f"hint: kbhooks show {operand(hits[0]['id'])}    # what changed, and what to do")
    else:
        say("nothing needs another look")
