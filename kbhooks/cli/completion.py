"""Shell completion of record ids."""

from __future__ import annotations

import os

import click

from kbhooks.core.errors import KbError
from kbhooks.project.project import find_project


def complete_id(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    """The ids that start with what was typed. Outside a project there are none, and never an error."""
    from kbhooks.recall.catalog import ids_starting

    try:
        project = find_project(os.getcwd())
        return ids_starting(project, incomplete) if project else []
    except (OSError, KbError):
        return []
