"""What the environment says about who is running: an agent, in which session, or a person."""

from __future__ import annotations

import os

from kbhooks.core.environment import NO
from kbhooks.core.system import reads_terminal, user_number
from kbhooks.runtimes.registry import TRAITS

SESSION_VARIABLES = [traits.session_variable for traits in TRAITS.values() if traits.session_variable]
AGENT_MARKERS = [
    *(name for traits in TRAITS.values() for name in traits.markers),
    *SESSION_VARIABLES,
    "AI_AGENT",
]
OWN_CLONE_MARKERS = [
    "CI",
    *(traits.own_clone_marker for traits in TRAITS.values() if traits.own_clone_marker),
]


def agent_marker() -> str | None:
    """The variable that shows an agent to be running this process, if any does."""
    return next((name for name in AGENT_MARKERS if os.environ.get(name)), None)


def marked_runtime() -> str:
    """The runtime that the environment names; "" if none, or if one client was started from another."""
    names = [
        name
        for name, traits in TRAITS.items()
        if any(os.environ.get(marker) for marker in (*traits.markers, traits.session_variable) if marker)
    ]
    return names[0] if len(names) == 1 else ""


def person_at_terminal() -> bool:
    """Whether somebody would see a prompt. An agent's command may have its client's terminal."""
    return reads_terminal() and not agent_marker()


def session_ids() -> list[str]:
    """The sessions that the environment names: several if one client was started from another."""
    return [os.environ[name] for name in SESSION_VARIABLES if os.environ.get(name)]


def clone_is_agents_own() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", *NO) for name in OWN_CLONE_MARKERS)


def temporary_folders() -> list[str]:
    """This process's own, then those that a client's sandbox gives its agent instead."""
    own = os.environ.get("TMPDIR") or "/tmp"
    inner = [
        traits.sandbox_folder.format(user=user_number())
        for traits in TRAITS.values()
        if traits.sandbox_folder
    ]
    return [own, *(os.path.join(outer, name) for name in inner for outer in {own, "/tmp"})]
