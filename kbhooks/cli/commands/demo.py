import textwrap

import click

from kbhooks.cli.output import say


@click.command()
def command() -> None:
    """Show the three hooks firing for real, in a temporary repository.

    \b
    Example:
      kbhooks demo
    """
    from kbhooks.doctor.demo import run_demo

    for number, step in enumerate(run_demo(), 1):
        say([(f"{number}. {step.title}", "bold")])
        say([(f"   {step.action}", "cyan")])
        say(textwrap.indent(step.answer, "   | ") + "\n")
    say("To use it in a repository of your own, run there: kbhooks install")
