import click

from kbhooks.cli.options import current_caller, id_argument, json_option, session_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted, one_line


@click.command()
@id_argument
@click.option("--wrong", required=True, metavar="TEXT", help="The claim, as the record words it.")
@click.option("--right", required=True, metavar="TEXT", help="What takes its place.")
@session_option
@json_option
def command(record_id: str, wrong: str, right: str, session: str | None, as_json: bool) -> None:
    """Replace a wrong claim, and list every other place that still makes it. Pays the write-back.

    \b
    Example:
      kbhooks correct build-cache --wrong "saves 40%" --right "saves 15%"
    """
    from kbhooks.actions.correct import correct
    from kbhooks.recall.fields import hit_fields

    caller = current_caller(session)
    project = caller.project
    record, copies = correct(caller, record_id, wrong, right)
    if as_json:
        say_json(hit_fields(record, project) | {"copies": [copy._asdict() for copy in copies]})
        return
    say(f"Corrected {record.id} in {project.display(record.path)}.")
    say(
        f"The wrong claim is still in {counted(len(copies), 'place')}:"
        if copies
        else "No copy of it was found."
    )
    for copy in copies:
        remark = " (a source: leave it as it is)" if copy.is_source else ""
        say([(f"  {one_line(copy.path)}:{copy.line}:", "cyan"), (f" {copy.text}{remark}", "")])
