import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.progress import progress
from kbhooks.core.text import counted


@click.command("report")
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    type=click.Path(readable=False),
    help="A new file, or an earlier report. The default is .kbhooks/local/report.html, which Git ignores.",
)
@json_option
def command(output: str | None, as_json: bool) -> None:
    """Write one HTML page about the memory, to open in a browser.

    \b
    Example:
      kbhooks report --output ~/memory.html
    """
    from kbhooks.insight.report import write_report

    with progress("Labelling records") as advance:
        written = write_report(current_project(), output, advance)
    if as_json:
        say_json(written)
    else:
        say(f"Wrote a report on {counted(written['records'], 'record')} to {written['path']}")
