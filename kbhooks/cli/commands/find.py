from __future__ import annotations

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.quick_find import print_found
from kbhooks.core.errors import UsageError
from kbhooks.recall.finding import Request
from kbhooks.records.kinds import KINDS
from kbhooks.records.labels import LABELS


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=Request.limit,
    show_default=True,
    metavar="N",
    help="The most hits to show.",
)
@click.option("--kind", metavar="KIND", help=f"Only records of this kind: {', '.join(KINDS)}.")
@click.option("--tag", metavar="TAG", help="Only records with this tag.")
@click.option("--label", metavar="LABEL", help=f"Only records with this label: {', '.join(LABELS)}.")
@click.option("--as-of", metavar="DATE|REV", help="Search the records as they were then.")
@click.option("--history", is_flag=True, help="Search every version that was ever committed.")
@json_option
def command(
    query: tuple[str, ...],
    limit: int,
    kind: str | None,
    tag: str | None,
    label: str | None,
    as_of: str | None,
    history: bool,
    as_json: bool,
) -> None:
    """Search the records, and show the best one's fix.

    QUERY is plain words, an error message or a file's path. Put -- before one that starts with a dash.

    \b
    Example:
      kbhooks find "database is locked" --kind error
    """

    if not " ".join(query).strip():
        raise UsageError("the query is empty", "kbhooks list")
    print_found(current_project(), Request(" ".join(query), limit, kind, tag, label, as_of, history), as_json)
