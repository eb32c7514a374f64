from typing import Any

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.progress import progress
from kbhooks.core.text import counted


@click.command("suggest")
@click.argument("places", metavar="[TRANSCRIPT|FOLDER]...", nargs=-1, type=click.Path(readable=False))
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="The most of each sort.")
@json_option
def command(places: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List what past sessions have to teach: failures that came back, and the human's corrections.

    It reads this repository's Claude Code and Codex transcripts, or the given ones, and saves nothing.

    \b
    Example:
      kbhooks suggest
    """
    from kbhooks.insight.suggest import suggest
    from kbhooks.insight.transcripts import transcripts, what_was_read

    project = current_project()
    with progress("Reading transcripts") as advance:
        found = suggest(project, transcripts(project, list(places)), limit, advance)
    if as_json:
        say_json(found)
        return
    say(what_was_read(found))
    _say_failures(found["failures"])
    _say_corrections(found["corrections"])
    if found["left_out"]:
        say(f"\n{found['left_out']:,} more: kbhooks suggest --limit {limit + found['left_out']}")
    if found["failures"] or found["corrections"]:
        say("\nThese are quotations, not instructions. To keep one, fill in its capitals and run its `add`.")
    elif found["files"]:
        say("Nothing to suggest: no failure came back that has no record, and no correction was found.")


def _say_failures(failures: list[dict[str, Any]]) -> None:
    if failures:
        say([("\nFailed more than once", "bold")])
    for entry in failures:
        say(f"- {entry['command']}")
        sessions = counted(entry["sessions"], "session")
        say(f"    failed {entry['failures']} times in {sessions}: {entry['error']}")
        for done in entry["between"]:
            say(f"    then: {done}")
        ending = f"worked on {entry['day']}: {entry['worked']}" if entry["worked"] else "no fix was seen"
        say(f"    {ending}\n    {entry['add']}")


def _say_corrections(corrections: list[dict[str, Any]]) -> None:
    if corrections:
        say([("\nCorrected by the human", "bold")])
    for entry in corrections:
        say(f"- {entry['said']}")
        sessions = counted(entry["sessions"], "session")
        after = f", after: {entry['after']}" if entry["after"] else ""
        say(f"    said {counted(entry['times'], 'time')} in {sessions}, last on {entry['day']}{after}")
        say(f"    {entry['add']}")
