"""What the rest of kbhooks needs to know of a runtime, apart from its payloads."""

from __future__ import annotations


class OtherHooks:
    """A client that also runs the hooks which were installed for another runtime."""

    def __init__(self, runtime: str, payload_key: str, own_hook_files: tuple[str, ...]) -> None:
        self.runtime = runtime
        # Only this client's payloads have the key.
        self.payload_key = payload_key
        # Where its own hooks are, spelled as places are in installers/NAME.yaml.
        self.own_hook_files = own_hook_files


class Traits:
    def __init__(
        self,
        *,
        markers: tuple[str, ...],
        session_variable: str = "",
        own_clone_marker: str = "",
        instruction_files: tuple[str, ...] = (),
        sandbox_folder: str = "",
        also_runs: OtherHooks | None = None,
        note_folders: tuple[str, ...] = (),
        note_settings: tuple[str, ...] = (),
        settings_files: tuple[str, ...] = (),
    ) -> None:
        # Variables that are set in the shell which it gives its agent, beside the one for the session's id.
        self.markers = markers
        self.session_variable = session_variable
        # Set where the agent has a clone to itself, as in a cloud.
        self.own_clone_marker = own_clone_marker
        # What it loads into every session, beside AGENTS.md.
        self.instruction_files = instruction_files
        # The agent's temporary folder in its sandbox, below the usual one. {user} is the user's number.
        self.sandbox_folder = sandbox_folder
        self.also_runs = also_runs
        # Where it has its agent keep plans and memory, spelled as places are in installers/NAME.yaml.
        self.note_folders = note_folders
        # The settings that name further such folders, as dotted keys.
        self.note_settings = note_settings
        # The files that it reads settings from, the one that wins first.
        self.settings_files = settings_files
