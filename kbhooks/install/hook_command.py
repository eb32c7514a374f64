"""The command line that a runtime's config holds, and how ours is told from other people's.

Codex asks for approval again whenever this text changes, so whatever may change goes in the launcher.
"""

import os
import re
import shlex

from kbhooks.core.environment import user_config_folder
from kbhooks.core.events import EVENTS, WORKTREE_EVENTS
from kbhooks.core.files import relative_to
from kbhooks.install.runtime_specs import RuntimeSpec

LAUNCHER = ".kbhooks/hook"

# Walks up from the working folder, and tries a linked worktree's main checkout before the worktree.
# The launcher is sourced, which spares a second shell. `${PWD%/}` because Gemini CLI would fill in `$PWD`.
_FROM_PROJECT = (
    'cd -P START; d=${PWD%/}; while [ "$d" ]; do g=$d; [ -f "$d/.git" ] && read -r g g <"$d/.git"; '
    'for r in "${g%/.git/worktrees/*}" "$d"; do [ -f "$r/.kbhooks/hook" ] && '
    'set -- CALL "$r" && . "$r/.kbhooks/hook"; done; d=${d%/*}; done'
)
_LAUNCHES = re.compile(r"kbhooks(/hook|[\"']? hook)(?![\w./-])")
_CALL = re.compile(rf"(?:hook[\"']*|--) ([a-z][a-z-]*) ({'|'.join(EVENTS + WORKTREE_EVENTS)})\b")
# These have no neutral reply. This is for a checkout without the launcher, such as that of an old branch.
_WITHOUT_LAUNCHER = {
    "worktree-create": "w=$(git rev-parse --show-toplevel)/.claude/worktrees/task-$$ && "
    'git worktree add -q "$w" >&2 && echo "$w"',
    "worktree-remove": 'echo "the worktree stays, as kbhooks is not here" >&2; exit 1',
}


def user_launcher() -> str:
    return os.path.join(user_config_folder(), "hook").replace(os.sep, "/")


def stored_command(installer: RuntimeSpec, scope: str, event: str) -> str:
    if installer.command:
        in_project = f"../{LAUNCHER}" if installer.runs_beside_config else LAUNCHER
        launcher = _from_home() if scope == "user" else in_project
        return installer.command.format(launcher=launcher, runtime=installer.name, event=event)
    call = f"{installer.name} {event}"
    if scope == "user":
        script = f'h={_from_home()}; [ -f "$h" ] && set -- {call} "$h" && . "$h"'
    else:
        # A hook that follows the agent's `cd` must not run the launcher of a repository that it cloned.
        start = f'"${{{installer.start_variable}:-.}}"' if installer.start_variable else "."
        script = _FROM_PROJECT.replace("START", start).replace("CALL", call)
    if event in WORKTREE_EVENTS:
        return "eval " + shlex.quote(f"{script}; {_WITHOUT_LAUNCHER[event]}")
    # The trap absorbs a damaged launcher. Inside `eval`, the script is a mere string to PowerShell, in
    # which some clients run this line on Windows.
    return "eval " + shlex.quote(f'trap "exit 0" EXIT; {script}') + "; exit 0"


def hook_call(command: object) -> tuple[str, str] | None:
    """The runtime and event of a kbhooks hook command, however and whenever it was written."""
    if isinstance(command, str) and _LAUNCHES.search(command) and (call := _CALL.search(command)):
        return call[1], call[2]
    return None


def _from_home() -> str:
    """The user's launcher as a shell word that still holds when their settings move to another machine."""
    below_home = relative_to(user_launcher(), os.path.expanduser("~"))
    return f"~/{shlex.quote(below_home)}" if below_home else shlex.quote(user_launcher())
