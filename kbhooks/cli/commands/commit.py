import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted, some_of


@click.command()
@click.option("-m", "--message", default="", help="The commit message. By default it names the records.")
@json_option
def command(message: str, as_json: bool) -> None:
    """Commit kbhooks' own changes and nobody else's.

    Those are records, sources, threads and what `install` planted. Other edits, staged or not, stay as
    they are, even in a planted file.

    \b
    Example:
      kbhooks commit
    """
    from kbhooks.worktrees.commit import commit_own

    commit, paths = commit_own(current_project(), message)
    if as_json:
        say_json({"commit": commit, "paths": paths})
    elif commit:
        say(f"committed {counted(len(paths), 'file')} as {commit[:10]}: {some_of(paths, 10)}")
    else:
        say("nothing of kbhooks' to commit")
