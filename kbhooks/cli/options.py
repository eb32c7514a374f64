"""Options and context that several commands share."""

from __future__ import annotations

import os

import click

from kbhooks.core.caller import calling_session
from kbhooks.core.project import Project, require_project

ARGUMENTS = "kbhooks.arguments"

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option(
    "--session", metavar="TOKEN", help="The session that this is for, as a hook's message gives it."
)


def current_project() -> Project:
    return require_project(os.getcwd())


def current_session(project: Project, given: str | None) -> str | None:
    """The token of the agent session that is running this command, if that can be known."""
    return calling_session(project, given, click.get_current_context().meta[ARGUMENTS])
