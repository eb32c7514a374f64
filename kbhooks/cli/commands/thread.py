import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.errors import UsageError


@click.command()
@click.argument("name", required=False)
@click.option("--next", "next_step", default="", help="The step that you are about to take.")
@click.option("--done", multiple=True, help="A step that you have taken.")
@click.option("--decided", multiple=True, help="A choice that whoever resumes should keep to.")
@json_option
def command(
    name: str | None, next_step: str, done: tuple[str, ...], decided: tuple[str, ...], as_json: bool
) -> None:
    """Write a step down, so that the work can be resumed if it is cut off.

    Without NAME, it is the thread of the worktree in which you stand, or else the only open one.

    \b
    Example:
      kbhooks thread --done "Found the loop in auth.py" --next "Write a failing test"
    """
    from kbhooks.worktrees.thread import choose_thread, write_down
    from kbhooks.worktrees.thread_file import read_thread

    entries = [
        *(("done", text) for text in done),
        *(("decided", text) for text in decided),
        ("next", next_step),
    ]
    if not any(text.strip() for _, text in entries):
        raise UsageError("give --next, --done or --decided", "to read the thread: kbhooks resume")
    project = current_project()
    tree = choose_thread(project, name, "thread")
    write_down(project, tree, entries)
    thread = read_thread(project, tree)
    if as_json:
        say_json({"name": tree.name, "goal": thread.goal, "next": thread.next_step})
    else:
        say(f"noted in the thread of {tree.name}")
