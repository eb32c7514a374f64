from dataclasses import asdict
from functools import partial

import click

from kbhooks.cli.options import current_repository, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted, some_of


@click.command()
@click.option("-m", "--message", default="", help="The commit message. By default it names the records.")
@json_option
def command(message: str, as_json: bool) -> None:
    """Commit kbhooks' own changes and nobody else's.

    Those are records, sources, threads and what `install` planted. Other edits, staged or not, stay as
    they are, even in a planted file. With `land: pull-request`, the commit goes on a branch of its own
    and never on the base.

    \b
    Example:
      kbhooks commit
    """
    from kbhooks.worktrees.remote.departure import shared_records
    from kbhooks.worktrees.remote.pull_request import commit_off_the_base

    done = commit_off_the_base(current_repository(None, shared_records), message, partial(say, stderr=True))
    if as_json:
        say_json(
            {key: value for key, value in asdict(done).items() if done.branch or key in ("commit", "paths")}
        )
        return
    if done.commit:
        place = done.commit[:10] + (f" on the branch {done.branch}" if done.branch else "")
        say(f"committed {counted(len(done.paths), 'file')} as {place}: {some_of(done.paths, 10)}")
    else:
        say("nothing of kbhooks' to commit")
    if done.next:
        say(f"to push {done.branch} for a pull request: {done.next}")
