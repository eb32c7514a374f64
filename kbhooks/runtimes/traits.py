"""What the rest of kbhooks needs to know of a runtime, apart from its payloads."""

from __future__ import annotations

from typing import NamedTuple


class Borrowing(NamedTuple):
    """A client that also runs the hooks which were installed for another runtime."""

    lender: str
    # Only the borrower's payloads have this key.
    payload_key: str
    # Where its own hooks are, spelled as places are in installers/NAME.yaml.
    own_hook_files: tuple[str, ...]


class Traits(NamedTuple):
    # Variables that are set in the shell which it gives its agent, beside the one for the session's id.
    markers: tuple[str, ...]
    session_variable: str = ""
    # Set where the agent has a clone to itself, as in a cloud.
    own_clone_marker: str = ""
    # What it loads into every session, beside AGENTS.md.
    instruction_files: tuple[str, ...] = ()
    borrows: Borrowing | None = None
