import os
import sys
from dataclasses import asdict

import click

from kbhooks.cli.options import json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.text import counted
from kbhooks.project.project import (
    project_or_personal,
    project_to_set_up,
    reconnect_worktrees,
)

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@click.option(
    "--fix", is_flag=True, help="First repair the planted files, the recorded Python and the index."
)
@json_option
def command(fix: bool, as_json: bool) -> None:
    """Fire each installed hook, and say what is wrong and how to fix it. Exits 1 on a fault.

    \b
    Example:
      kbhooks doctor --fix
    """
    from kbhooks.doctor.doctor import examine, repair

    reconnect_worktrees(os.getcwd())
    project = project_or_personal(os.getcwd()) or project_to_set_up(os.getcwd())
    fixed = repair(project) if fix else []
    report = examine(project)
    if as_json:
        checks, hooks = [check._asdict() for check in report.checks], list(map(asdict, report.firings))
        say_json({"ok": not report.faults, "checks": checks, "hooks": hooks, "fixed": fixed})
    else:
        for name in fixed:
            say([("fixed    ", "green"), (name, "")])
        for check in report.checks:
            say([(f"{check.state:9}", _COLOURS[check.state]), (f"{check.subject}: {check.message}", "")])
            if check.fix:
                say([("         fix: ", "cyan"), (check.fix, "")])
        say(f"{counted(len(report.faults), 'fault')}." if report.faults else "No faults.")
    sys.exit(1 if report.faults else 0)
