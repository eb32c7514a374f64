"""Which commands write to a store, and so exchange it or say what is left unsent."""

import copy
import os
from typing import Any

import click

from kbhooks.cli.output import warn

# These fetch nothing beforehand: they would vouch for a text, or run a proof, that their user has not seen.
_VOUCHING = ("verify", "confirm", "review")
WRITERS = ("add", "correct", "retire", "forget", "ingest", *_VOUCHING)


def exchanging(name: str, command: click.Command) -> click.Command:
    def callback(**arguments: Any) -> Any:
        from kbhooks.worktrees.remote.auto_sync import in_step

        assert command.callback
        with in_step(os.getcwd(), arguments, warn, fetches=name not in _VOUCHING):
            return command.callback(**arguments)

    wrapped = copy.copy(command)
    wrapped.callback = callback
    return wrapped
