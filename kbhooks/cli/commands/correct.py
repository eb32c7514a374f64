from typing import Any

import click

from kbhooks.cli.commands.add import given_body
from kbhooks.cli.options import current_caller, id_argument, json_option, session_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted, one_line


@click.command()
@id_argument
@click.option("--wrong", metavar="TEXT", help="The claim, as the record words it.")
@click.option("--right", metavar="TEXT", help="What takes its place.")
@click.option("--title", help="A new title. The id stays.")
@click.option("--summary", help="A new summary.")
@click.option("--body", help="A new account of what happened. - reads it from standard input.")
@click.option("--why", help="A new cause, or reason.")
@click.option("--apply", help="What to do instead.")
@click.option("--not-found", help="What was looked for and missing.")
@click.option("--rejected", help="The alternatives that lost.")
@click.option("--cue", multiple=True, metavar="TEXT", help="Replaces all cues. Repeatable.")
@click.option("--symptom", multiple=True, metavar="TEXT", help="Replaces all symptoms. Repeatable.")
@click.option("--tag", multiple=True, help="Replaces all tags. Repeatable.")
@session_option
@json_option
def command(
    record_id: str, wrong: str | None, right: str | None, session: str | None, as_json: bool, **fields: Any
) -> None:
    """Replace a field, or a wrong claim and list every other place that still makes it.

    It pays the session's write-back.

    \b
    Example:
      kbhooks correct build-cache --wrong 'saves 40%' --right 'saves 15%'
      kbhooks correct build-cache --apply 'Run `make warm` first.' --cue 'the build is slow'
    """
    from kbhooks.actions.correct import correct
    from kbhooks.recall.fields import hit_fields

    caller = current_caller(session)
    project = caller.project
    fields = {name: value for name, value in fields.items() if value not in (None, ())}
    fields["body"] = given_body(fields.get("body"))
    record, copies = correct(caller, record_id, wrong, right, **fields)
    if as_json:
        say_json(hit_fields(record, project) | {"copies": [copy._asdict() for copy in copies]})
        return
    say(f"Corrected {record.id} in {project.display(record.path)}.")
    if wrong is None:
        return
    say(
        f"The wrong claim is still in {counted(len(copies), 'place')}:"
        if copies
        else "No copy of it was found."
    )
    for copy in copies:
        remark = " (a source: leave it as it is)" if copy.is_source else ""
        say([(f"  {one_line(copy.path)}:{copy.line}:", "cyan"), (f" {copy.text}{remark}", "")])
