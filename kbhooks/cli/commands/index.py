import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.record_text import warn_skipped


@click.command()
@click.option("--write", is_flag=True, help="Save it as kb/index.md.")
@json_option
def command(write: bool, as_json: bool) -> None:
    """Print the index page: lessons and errors by failure class, pages by type.

    \b
    Example:
      kbhooks index --write
    """
    from kbhooks.actions.index import index_sections, index_text, write_index
    from kbhooks.recall.catalog import all_records

    project = current_project()
    records = all_records(project, bodies=False, skipped=warn_skipped)
    path = project.display(write_index(project, records)) if write else ""
    if as_json:
        say_json({"sections": index_sections(project, records), "path": path})
    else:
        say(f"wrote {path}" if write else index_text(index_sections(project, records)).rstrip())
