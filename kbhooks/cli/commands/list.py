from __future__ import annotations

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.record_text import say_headline, warn_skipped
from kbhooks.records.labels import LABELS


@click.command()
@click.option("--kind", help="Only records of this kind.")
@click.option("--tag", default="", help="Only records with this tag.")
@click.option(
    "--label", type=click.Choice(LABELS, case_sensitive=False), help="Only records with this label."
)
@click.option("--retired", is_flag=True, help="The retired records instead of the live ones.")
@json_option
def command(kind: str | None, tag: str, label: str | None, retired: bool, as_json: bool) -> None:
    """List the records, newest first.

    \b
    Example:
      kbhooks list --kind decision
    """
    from kbhooks.records.given import kind_named
    from kbhooks.records.showing import list_fields

    hits = list_fields(
        current_project(),
        kind=kind_named(kind) if kind else "",
        tag=tag,
        labels=(label,) if label else (),
        retired=retired,
        skipped=warn_skipped,
    )
    if as_json:
        say_json({"records": hits})
        return
    for hit in hits:
        say_headline(hit)
    if not hits:
        say("no records")
