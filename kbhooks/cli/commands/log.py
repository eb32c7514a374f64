import click

from kbhooks.cli.options import current_project, json_option, since_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.secrets.scanner import masked_line


@click.command()
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    default=50,
    show_default=True,
    metavar="N",
    help="Show at most N changes.",
)
@since_option("Only changes that were committed")
@json_option
def command(limit: int, since: str | None, as_json: bool) -> None:
    """List the latest committed changes to the records, newest first.

    \b
    Example:
      kbhooks log --limit 10
    """
    from kbhooks.actions.log import recent_entries

    entries = recent_entries(current_project(), limit, since or "")
    if as_json:
        say_json({"changes": [entry._asdict() for entry in entries]})
        return
    for entry in entries:
        what = f" {entry.date} {entry.action:9} " + masked_line(f"{entry.id}: {entry.title}", 200)
        say([(entry.revision[:8], "yellow"), (what, "")])
    if not entries:
        say(f"No record has been committed {f'since {since}' if since else 'yet'}.")
