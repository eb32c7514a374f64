"""The runtimes, each known by its module in adapters/, and which of them reads a payload."""

from __future__ import annotations

import os
from typing import Protocol

from kbhooks.core.environment import expand_place
from kbhooks.core.events import Decision, Event
from kbhooks.core.files import names_in, read_optional
from kbhooks.runtimes import adapters
from kbhooks.runtimes.payloads import Payload
from kbhooks.runtimes.traits import Traits


class Adapter(Protocol):
    """What each runtime's module defines. `event_name` is one of core.events.EVENTS."""

    TRAITS: Traits

    def parse(self, event_name: str, payload: Payload) -> Event | None:
        """None if there is nothing to do. Raises ValueError, which quotes nothing of the payload."""

    def reply(self, event_name: str, decision: Decision, payload: Payload) -> str:
        """What to print. A decision that the runtime cannot express gives its neutral reply."""

    def sample(
        self,
        event_name: str,
        cwd: str,
        session: str,
        *,
        prompt: str = "",
        path: str = "",
        command: str = "",
    ) -> Payload:
        """A payload as the client would send it: an edit if `path` is given, else a shell command."""


# Not through importlib, whose own imports would cost every hook a hundredth of its time.
_ADAPTERS: dict[str, Adapter] = {
    name.replace("_", "-"): __import__(f"{adapters.__name__}.{name}", fromlist=["TRAITS"])
    for name, suffix in map(os.path.splitext, names_in(adapters.__path__[0]))
    if suffix == ".py" and name[0].isalpha()
}
NAMES = tuple(_ADAPTERS)
TRAITS = {name: module.TRAITS for name, module in _ADAPTERS.items()}
INSTRUCTION_FILES = ("AGENTS.md", *(file for traits in TRAITS.values() for file in traits.instruction_files))


def adapter(name: str) -> Adapter:
    if name not in NAMES:
        raise ValueError(f"unknown runtime; the runtimes are {', '.join(NAMES)}")
    return _ADAPTERS[name]


def sender(name: str, payload: Payload) -> str:
    """The runtime that really sent a payload to the hook that was installed for `name`."""
    runners = (
        other
        for other, traits in TRAITS.items()
        if traits.also_runs and traits.also_runs.runtime == name and traits.also_runs.payload_key in payload
    )
    # A key such as `timestamp` tells less than one with the client's name in it.
    return max(runners, key=lambda other: other in " ".join(payload), default=name)


def has_own_hooks(name: str, root: str) -> bool:
    """Whether a client that runs another's hooks also has kbhooks in its own, in any scope."""
    also_runs = TRAITS[name].also_runs
    files = (
        os.path.join(root, expand_place(place)) for place in (also_runs.own_hook_files if also_runs else ())
    )
    return any("kbhooks" in text and f" {name} " in text for text in map(read_optional, files))
