import shutil
import textwrap

import click

from kbhooks.cli.output import say

# For each kind of line: its margin, and its colour.
_STYLES = {
    "title": ("", "bold"),
    "action": ("   ", "cyan"),
    "output": ("     ", ""),
    "hook": ("   | ", "yellow"),
}


@click.command()
def command() -> None:
    """Show a failure that is met only once, with the real hooks in a temporary repository.

    \b
    Example:
      kbhooks demo
    """
    from kbhooks.doctor.demo import run_demo

    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    say("A script plays the agent. The commands are real, and so are the hooks (|).")
    for kind, text in run_demo():
        margin, colour = _STYLES[kind]
        if kind == "title":
            say()
        for line in text.splitlines():
            for part in textwrap.wrap(
                line, width, initial_indent=margin, subsequent_indent=margin + "    ", break_on_hyphens=False
            ):
                say([(part, colour)])
    say("", "To use it in a repository of your own, run there: kbhooks install")
