"""What a fresh checkout lacks: the ignored files that the project needs, and its set-up command."""

import os

from kbhooks.core import limits
from kbhooks.core.digest import digest
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, relative_to, write_atomic
from kbhooks.core.process import run_command
from kbhooks.git.files import copy_file
from kbhooks.git.protected import nul_list
from kbhooks.git.queue import Tell
from kbhooks.git.run import Git
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees.consent import ASK_THE_USER, Request, is_granted

_INCLUDE_FILE = ".worktreeinclude"
# In a worktree's Git folder: a digest of the set-up command that succeeded there.
_SET_UP = "kbhooks-set-up"
_SETUP_SECONDS = 1800
_SHOWN_LINES = 30


def copy_included(project: Project, folder: str) -> list[str]:
    """Copy the ignored files that `.worktreeinclude` or `start.copy` names, unless `folder` has them."""
    lines = text_or_nothing(os.path.join(project.root, _INCLUDE_FILE), limits.CONFIG_BYTES).split("\n")
    lines = [line.strip().removeprefix("./") for line in (*lines, *project.config.start_copy)]
    patterns = [f"--exclude={line}" for line in lines if line and line[0] != "#" and "\0" not in line]
    if not patterns:
        return []
    # File names are UTF-8 whatever the locale.
    patterns = [os.fsdecode(pattern.encode()) for pattern in patterns]
    listing = Git(project.root).run("ls-files", "-z", "--others", "--ignored", *patterns).stdout
    named = os.fsdecode(listing).split("\0")[:-1]
    state = f"{relative_to(project.local, project.root)}/"
    named = [path for path in named if not path.endswith("/") and not path.startswith(state)]
    ignored = Git(project.root).run("check-ignore", "-z", "--stdin", stdin=nul_list(named)).stdout
    paths = [os.fsdecode(path) for path in ignored.split(b"\0") if path]
    missing = [path for path in paths if not os.path.lexists(os.path.join(folder, path))]
    for path in missing:
        copy_file(project.root, folder, path)
    return missing


def set_up(project: Project, tree: Worktree, again: str, tell: Tell) -> None:
    """Run `start.setup`, if the user allowed it and it has not succeeded in this worktree yet."""
    command, marker = project.config.start_setup, os.path.join(tree.git_dir, _SET_UP)
    if not command or read_optional(marker) == digest(command):
        return
    if not is_granted(project, Request("setup", command)):
        tell(f"warning: the set-up command is not allowed on this machine, so it did not run: {command}")
        tell(f"hint: {ASK_THE_USER}, then: {again}")
        return
    tell(f"setting up: {command}")
    outcome = run_command(command, tree.top, _SETUP_SECONDS)
    if outcome.exit_code:
        problem = f"the worktree is there, but its set-up command ended with exit code {outcome.exit_code}"
        raise KbError(problem + last_lines(outcome.output), f"put that right, then: {again}")
    write_atomic(marker, digest(command), durable=False)


def last_lines(output: str) -> str:
    """The end of a command's output, to follow a message."""
    return "".join(f"\n  {line[:300]}" for line in output.strip().splitlines()[-_SHOWN_LINES:])
