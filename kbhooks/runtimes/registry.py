"""Which adapter reads a payload."""

from __future__ import annotations

import os
import sys

from kbhooks.core.files import read_optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from kbhooks.core.events import Decision, Event
    from kbhooks.runtimes.payloads import Payload

    class Adapter(Protocol):
        """What each runtime's module defines. `event_name` is one of core.events.EVENTS."""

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


NAMES = ("claude-code", "codex", "antigravity", "gemini-cli", "cursor", "copilot", "opencode")

# The clients that also run Claude Code's hooks. For each: its own hook file in a project, the variable
# that moves its user folder, that folder's default, and the hook file in there.
_OWN_HOOKS = {
    "cursor": (".cursor/hooks.json", "", "~/.cursor", "hooks.json"),
    "copilot": (".github/hooks/kbhooks.json", "COPILOT_HOME", "~/.copilot", "hooks/kbhooks.json"),
}


def adapter(name: str) -> Adapter:
    if name not in NAMES:
        raise ValueError(f"unknown runtime; the runtimes are {', '.join(NAMES)}")
    module = "kbhooks.runtimes." + name.replace("-", "_")
    __import__(module)  # importlib would be one more import on every hook call.
    return sys.modules[module]


def speaker(name: str, payload: Payload) -> str:
    """The runtime that really sent a payload to the hook that was installed for `name`."""
    if name == "claude-code":
        if "cursor_version" in payload:
            return "cursor"
        if "timestamp" in payload:
            return "copilot"
    return name


def has_own_hooks(name: str, root: str) -> bool:
    """Whether a client that borrows Claude Code's hooks also has kbhooks in its own, in any scope."""
    if name not in _OWN_HOOKS:
        return False
    in_project, variable, folder, in_folder = _OWN_HOOKS[name]
    folder = os.environ.get(variable) or os.path.expanduser(folder)
    texts = map(read_optional, (os.path.join(root, in_project), os.path.join(folder, in_folder)))
    return any("kbhooks" in text and f" {name} " in text for text in texts)
