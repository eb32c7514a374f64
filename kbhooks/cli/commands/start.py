import os
from functools import partial

import click

from kbhooks.cli.options import current_repository, current_session, json_option, session_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.errors import UsageError
from kbhooks.git.worktree import Worktree


@click.command()
@click.argument("name")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--goal", default="", help="What the work is for. This opens a thread.")
@click.option(
    "--carry", is_flag=True, help="Take the shared checkout's uncommitted changes along, or only PATHs."
)
@click.option("--restore", is_flag=True, help="Bring back the worktree NAME that kbhooks removed.")
@click.option("--offline", is_flag=True, help="Do not ask the remote for a newer base.")
@session_option
@json_option
def command(
    name: str,
    paths: tuple[str, ...],
    goal: str,
    carry: bool,
    restore: bool,
    offline: bool,
    session: str | None,
    as_json: bool,
) -> None:
    """Make a worktree on branch NAME, and print its path.

    It is safe to repeat. Only the path goes to standard output.

    \b
    Example:
      cd "$(kbhooks start fix-login --goal 'Stop the redirect loop')"
    """
    from kbhooks.project.family import guarded_by
    from kbhooks.project.project import project_or_personal
    from kbhooks.worktrees.drop import clear_left_behind
    from kbhooks.worktrees.removal import removed
    from kbhooks.worktrees.start import StartOptions, open_worktree
    from kbhooks.worktrees.thread import without_worktree

    if paths and not carry:
        raise UsageError(f"unexpected argument {paths[0]}", "kbhooks start NAME --carry PATH...")
    if restore and carry:
        raise UsageError(
            "--restore and --carry exclude each other", "run this with --restore, then with --carry"
        )
    here = project_or_personal(os.getcwd()) if goal else None
    if here and not guarded_by(here).worktree:
        raise without_worktree(here, name, goal)
    # From a root, only what was removed tells which repository is meant.
    project = current_repository(name if restore else None, lambda one: restore and removed.find(one, name))
    token = current_session(project, session) if carry else None
    options = StartOptions(name, goal, paths if carry else None, token, offline, restore)

    def announce(tree: Worktree, is_new: bool) -> None:
        if as_json:
            say_json({"name": tree.name, "path": tree.top, "created": is_new})
        else:
            say(tree.top)

    # Here, so that no hook that makes a worktree ever removes one.
    clear_left_behind(project, name, token or current_session(project, session), partial(say, stderr=True))
    open_worktree(project, options, announce, partial(say, stderr=True))
