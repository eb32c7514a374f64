import shlex
from dataclasses import asdict
from functools import partial

import click

from kbhooks.cli.options import current_repository, current_session, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.errors import UsageError
from kbhooks.core.text import counted, some_of


@click.command()
@click.argument("name", required=False)
@click.option("--landed", is_flag=True, help="Clear away every task's worktree whose work has landed.")
@click.option("--force", is_flag=True, help="Drop NAME although it holds uncommitted changes.")
@json_option
def command(name: str | None, landed: bool, force: bool, as_json: bool) -> None:
    """Give up a worktree and keep its records.

    They go to the shared checkout's store, also if the worktree has been deleted by other means.
    A branch with commits that never landed is kept. `kbhooks start NAME --restore` undoes a drop.

    \b
    Example:
      kbhooks drop fix-login
      kbhooks drop --landed
    """
    from kbhooks.worktrees.drop import drop, drop_landed
    from kbhooks.worktrees.many.choice import knows

    if bool(name) == landed or (landed and force):
        raise UsageError("give either NAME, with --force if need be, or --landed", "kbhooks status")
    project = current_repository(name, partial(knows, name) if name else None)
    session, tell = current_session(project, None), partial(say, stderr=True)
    result = drop(project, name, session, tell, force=force) if name else drop_landed(project, session, tell)
    if as_json:
        say_json(asdict(result))
        return
    say(f"dropped {', '.join(result.dropped)}" if result.dropped else "no landed worktree to clear away")
    for restore in result.restore:
        say(f"to bring it back: {restore}")
    if result.branch:
        say(f"its commits stay on the branch; to delete them: git branch -D {shlex.quote(result.branch)}")
    if result.records:
        say(
            f"kept {counted(len(result.records), 'record')} in the shared checkout: {some_of(result.records)}"
        )
        say("to commit them, run there: kbhooks commit")
