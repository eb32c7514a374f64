import itertools
import os

import click

from kbhooks.cli.options import json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import one_line
from kbhooks.project.project import find_project

_HEADINGS = {"lint": "Checked by lint", "hook": "Enforced by the hooks", "record": "Triggered by records"}


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List every rule with its id: lint's, the hooks', and those that records trigger.

    \b
    Example:
      kbhooks rules
    """
    from kbhooks.lint.rules import all_rules

    rules = all_rules(find_project(os.getcwd()))
    if as_json:
        say_json({"rules": [rule._asdict() for rule in rules]})
        return
    for source, group in itertools.groupby(rules, lambda rule: rule.source):
        say([(_HEADINGS[source], "bold")])
        for rule in group:
            mark = " (--fix)" if rule.fixable else ""
            say([(f"  {one_line(rule.id):18}", "cyan"), (f" {rule.severity:8} {rule.description}{mark}", "")])
