import os
import sys
from typing import Any

import click

from kbhooks.cli.options import complete_id, current_caller, current_project, json_option, session_option
from kbhooks.cli.output import say, say_json
from kbhooks.cli.trigger_options import trigger_options
from kbhooks.core import limits
from kbhooks.core.encodings import decode
from kbhooks.project.project import project_or_personal, project_to_set_up
from kbhooks.recall.fields import hit_fields
from kbhooks.records.kinds import KINDS

_KINDS = "\b\nKinds, and what each needs beyond --summary:\n" + "\n".join(
    f"  {name:<12} {kind.holds}: " + " ".join(f"--{need}" for need in kind.needs)
    for name, kind in KINDS.items()
)


@click.command(epilog=_KINDS)
@click.argument(
    "kind", shell_complete=lambda _, __, start: [kind for kind in KINDS if kind.startswith(start)]
)
@click.argument("title")
@click.option("--summary", default="", help="The claim in a sentence or two. This is what gets recalled.")
@click.option("--body", default="", help="What happened, in Markdown. - reads it from standard input.")
@click.option("--why", default="", help="The cause, or the reason.")
@click.option("--apply", default="", help="What to do next time.")
@click.option("--not-found", default="", help="What was looked for and missing.")
@click.option("--rejected", default="", help="The alternatives that lost.")
@click.option("--decided-by", default="", metavar="NAME", help="Who made the decision.")
@click.option("--type", default="", help="For a page: summary, entity, concept or synthesis.")
@click.option("--evidence", multiple=True, metavar="PATH:L1-L2", help="Lines that back it. Repeatable.")
@click.option(
    "--source", multiple=True, metavar="ID|URL", help="A source or record that it draws on. Repeatable."
)
@click.option("--proof", default="", metavar="CMD", help="A command that fails if it is wrong. It runs now.")
@click.option(
    "--cue",
    multiple=True,
    metavar="TEXT",
    help="When somebody would need it, in the user's own words and language. Give two or three.",
)
@click.option(
    "--symptom", multiple=True, metavar="TEXT", help="A line of the failure, as it was printed. Repeatable."
)
@click.option("--tag", multiple=True, help="A lesson's first tag is its failure class. Repeatable.")
@click.option(
    "--supersedes", multiple=True, metavar="ID", shell_complete=complete_id, help="Retire this record."
)
@click.option("--distinct", is_flag=True, help="Add it although it resembles another.")
@click.option("--store", default="", metavar="NAME", help="Write to this one of the config's stores.")
@trigger_options
@session_option
@json_option
def command(session: str | None, as_json: bool, **fields: Any) -> None:
    """Write a record. It pays the session's write-back.

    \b
    Example:
      kbhooks add error 'Test database is locked under xdist' \\
        --summary 'Workers share one SQLite file; give each its own.' \\
        --why 'SQLite allows one writer.' --apply 'Name the file after `worker_id`.' \\
        --symptom 'OperationalError: database is locked' --cue 'run the tests in parallel' \\
        --evidence tests/conftest.py:L12-L19 --proof 'pytest -n2 tests/db'
    """
    from kbhooks.actions.add import Draft, add_record
    from kbhooks.worktrees.thread_file import own_goal

    # The first record of a repository makes its store.
    project = project_or_personal(os.getcwd()) or project_to_set_up(os.getcwd())
    if not project.worktree or project.config.faults:
        project = current_project()
    caller = current_caller(session, project)
    fields["body"] = given_body(fields["body"])
    record = add_record(caller, Draft(**fields), own_goal(project))
    hit = hit_fields(record, project)
    if as_json:
        say_json(hit)
    else:
        say(f"added {hit['id']} [{hit['label']}] in {hit['path']}")


def given_body(option: str | None) -> str | None:
    return decode(sys.stdin.buffer.read(4 * limits.NOTE_BYTES)) if option == "-" else option
