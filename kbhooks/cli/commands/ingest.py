import shlex

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.record_text import headline
from kbhooks.recall.fields import hit_fields


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("--origin", default="", metavar="URL", help="Where it came from. By default, the file's path.")
@click.option("--date", default="", metavar="DATE", help="When it was written. By default, today.")
@json_option
def command(file: str, origin: str, date: str, as_json: bool) -> None:
    """Copy a source into kb/raw/ unchanged, register it, and name the pages that mention its subject.

    \b
    Example:
      kbhooks ingest outage-review.md
    """
    from kbhooks.actions.ingest import ingest

    project = current_project()
    source = ingest(project, file, origin, date)
    pages = [hit_fields(page, project) for page in source.pages]
    path = project.display(source.path)
    if as_json:
        say_json(vars(source) | {"path": path, "pages": pages})
        return
    replaces = f"; it replaces {source.replaces}" if source.replaces else ""
    say(f"{'ingested' if source.is_new else 'already ingested'} {source.id} as {path}{replaces}")
    say(
        "pages that mention its subject; where they disagree, the source wins:"
        if pages
        else "no page mentions its subject"
    )
    for page in pages:
        say(headline(page))
    say(f"hint: kbhooks add page 'TITLE' --summary '...' --body - --source {shlex.quote(source.id)}")
