import click

from kbhooks.cli.options import current_project, filter_options, json_option, since_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.record_text import headline, warn_skipped
from kbhooks.core.secrets.scanner import masked_line
from kbhooks.core.text import one_line
from kbhooks.labels.filter import Filter


@click.command()
@filter_options
@since_option("Only records that were made or changed")
@click.option("--retired", is_flag=True, help="The retired records instead of the live ones.")
@json_option
def command(
    kind: str | None, tag: str | None, label: str | None, since: str | None, retired: bool, as_json: bool
) -> None:
    """List the records, newest first.

    \b
    Example:
      kbhooks list --kind decision
    """
    from kbhooks.actions.list import list_fields

    hits = list_fields(current_project(), Filter(kind, tag, [label]), warn_skipped, retired, since or "")
    if as_json:
        say_json({"records": hits}, masked=False)
    elif hits:
        say(*(headline(hit, shown=_line) for hit in hits), masked=False)
    else:
        say("no records")


def _line(text: str, limit: int) -> str:
    """The fields are masked already, but a hidden character may have kept a secret from being seen."""
    return one_line(text, limit) if text.isprintable() else masked_line(text, limit)
