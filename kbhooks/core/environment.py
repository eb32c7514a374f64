"""What the environment says about who is running, and where the user's own files are."""

from __future__ import annotations

import os

# Set in the shell that a runtime gives its agent.
AGENT_MARKERS = (
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ID",
    "AI_AGENT",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_CI",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "ANTIGRAVITY_AGENT",
    "ANTIGRAVITY_CONVERSATION_ID",
    "GEMINI_CLI",
    "CURSOR_AGENT",
    "COPILOT_CLI",
    "COPILOT_AGENT_SESSION_ID",
    "OPENCODE",
    "OPENCODE_SESSION_ID",
)
SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "COPILOT_AGENT_SESSION_ID",
    "ANTIGRAVITY_CONVERSATION_ID",
    "OPENCODE_SESSION_ID",
)
OWN_CLONE_MARKERS = ("CI", "COPILOT_AGENT_PROMPT", "CLAUDE_CODE_REMOTE")

_NO = ("0", "false", "no", "off")


def agent_marker() -> str | None:
    """The variable that shows an agent to be running this process, if any does."""
    return next((name for name in AGENT_MARKERS if os.environ.get(name)), None)


def person_at_terminal() -> bool:
    """Whether somebody would see a prompt. An agent's command may have its client's terminal."""
    return os.isatty(0) and not agent_marker()


def session_ids() -> list[str]:
    """The sessions that the environment names: several if one client was started from another."""
    return [os.environ[name] for name in SESSION_VARIABLES if os.environ.get(name)]


def clone_is_agents_own() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", *_NO) for name in OWN_CLONE_MARKERS)


def hooks_are_off() -> bool:
    return os.environ.get("KBHOOKS", "").strip().lower() in _NO


def is_probe() -> bool:
    """`doctor` is firing this hook, so it should leave no trace of use."""
    return bool(os.environ.get("KBHOOKS_PROBE"))


def user_config_folder() -> str:
    return _user_folder("XDG_CONFIG_HOME", ".config")


def user_data_folder() -> str:
    return _user_folder("XDG_DATA_HOME", os.path.join(".local", "share"))


def _user_folder(variable: str, default: str) -> str:
    base = os.environ.get(variable, "")
    return os.path.join(
        base if os.path.isabs(base) else os.path.join(os.path.expanduser("~"), default), "kbhooks"
    )
