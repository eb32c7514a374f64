import click

from kbhooks.cli.options import current_project, filter_options, json_option
from kbhooks.cli.output import say, say_json, warn
from kbhooks.cli.progress import progress
from kbhooks.core.errors import UsageError
from kbhooks.core.secrets.scanner import masked_line
from kbhooks.core.text import counted
from kbhooks.labels.filter import Filter
from kbhooks.project.project import Project
from kbhooks.recall.find import Search, look_up
from kbhooks.worktrees.remote.standing import unread

_NAMED_PROBLEMS = 3


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=Search.limit,
    show_default=True,
    metavar="N",
    help="The most hits to show.",
)
@filter_options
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
    search = Search(" ".join(query), Filter(kind, tag, [label]), limit, as_of, history)
    _print_found(current_project(), search, as_json)


def _print_found(project: Project, search: Search, as_json: bool) -> None:
    with progress("Indexing") as advance:
        found = look_up(project, search, advance)
    for notice in unread(project):
        warn(notice.line())
    # One that was read in part is still searched, so it is left to `doctor`.
    problems = [one for one in found.problems if one["skipped"]]
    for problem in problems[:_NAMED_PROBLEMS]:
        warn(masked_line(f"{problem['path']} was skipped: {problem['problem']}", 300))
    if len(problems) > _NAMED_PROBLEMS:
        warn(f"{counted(len(problems) - _NAMED_PROBLEMS, 'more record')} like these: kbhooks lint")
    if as_json:
        say_json({"hits": found.fields()})
    else:
        say(found.text(), verbatim=True)
