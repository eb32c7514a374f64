import shlex

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.record_text import headline
from kbhooks.core.secrets.scanner import masked_line
from kbhooks.project.config import DEFAULT_STORE
from kbhooks.recall.fields import hit_fields

_HEADLINES = 10


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("--origin", default="", metavar="URL", help="Where it came from. By default, the file's path.")
@click.option("--date", default="", metavar="DATE", help="When it was written. By default, today.")
@click.option("--store", default="", metavar="NAME", help="A store from the config, in place of kb/.")
@json_option
def command(file: str, origin: str, date: str, store: str, as_json: bool) -> None:
    """Copy a source into raw/ unchanged, register it, and name the pages that mention its subject.

    \b
    Example:
      kbhooks ingest outage-review.md
    """
    from kbhooks.actions.ingest import ingest

    project = current_project()
    source = ingest(project, file, origin, date, store)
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
    for page in pages[:_HEADLINES]:
        say(headline(page))
    if others := [masked_line(page["id"], 0) for page in pages[_HEADLINES:]]:
        say(f"less likely: {', '.join(others)}")
    # Under `default-store`, kb/ has to be named too.
    name = source.store or (store and DEFAULT_STORE)
    where = shlex.join(["--source", source.id, *(("--store", name) if name else ())])
    say(f"hint: kbhooks add page 'TITLE' --summary '...' --body - {where}")
