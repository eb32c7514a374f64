import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.errors import UsageError


@click.command()
@click.argument("name", required=False)
@click.option("--goal", default="", help="What the work is for.")
@click.option("--next", "next_step", default="", help="The step that you are about to take.")
@click.option("--done", multiple=True, help="A step that you have taken.")
@click.option("--decided", multiple=True, help="A choice that whoever resumes should keep to.")
@click.option("--close", is_flag=True, help="The work is finished: list the thread no more.")
@json_option
def command(
    name: str | None,
    goal: str,
    next_step: str,
    done: tuple[str, ...],
    decided: tuple[str, ...],
    close: bool,
    as_json: bool,
) -> None:
    """Write a step down, so that the work can be resumed if it is cut off.

    Without NAME, it is the thread of the worktree in which you stand, or else the only open one.
    A new NAME opens a thread, which needs no worktree and no Git.

    \b
    Example:
      kbhooks thread --done "Found the loop in auth.py" --next "Write a failing test"
    """
    from kbhooks.records.dates import today
    from kbhooks.worktrees.thread import choose_thread, write_to

    entries = [
        ("goal", goal),
        *(("done", text) for text in done),
        *(("decided", text) for text in decided),
        ("next", next_step),
        ("closed", today() if close else ""),
    ]
    if not any(text.strip() for _, text in entries):
        raise UsageError(
            "give --goal, --next, --done, --decided or --close", "to read the thread: kbhooks resume"
        )
    place = choose_thread(current_project(), name, "thread", may_open=not close)
    is_new = not place.is_open
    write_to(place, entries)
    if as_json:
        thread = place.thread
        say_json({"name": place.label, "goal": thread.goal, "next": thread.next_step, "file": place.file})
    elif close:
        say(f"closed the thread of {place.label}")
    else:
        say(f"noted in the thread of {place.label}" + (f", which is new: {place.file}" if is_new else ""))
