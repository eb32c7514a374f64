from __future__ import annotations

import click

from kbhooks.cli.options import current_project, filter_options, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.record_text import say_headline, warn_skipped
from kbhooks.labels.filter import Filter


@click.command()
@filter_options
@click.option("--retired", is_flag=True, help="The retired records instead of the live ones.")
@json_option
def command(kind: str | None, tag: str | None, label: str | None, retired: bool, as_json: bool) -> None:
    """List the records, newest first.

    \b
    Example:
      kbhooks list --kind decision
    """
    from kbhooks.actions.list import list_fields

    hits = list_fields(current_project(), Filter(kind, tag, [label]), warn_skipped, retired)
    if as_json:
        say_json({"records": hits})
        return
    for hit in hits:
        say_headline(hit)
    if not hits:
        say("no records")
