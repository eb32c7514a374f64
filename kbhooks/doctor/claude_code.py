"""Whether the way that the guard prints works in Claude Code's sandbox, and whose worktree hooks it has."""

from collections.abc import Iterator

from kbhooks.doctor.check import FAULT, OK, WARNING, Check, reinstall
from kbhooks.install.choices import Installation
from kbhooks.project.claude_code import (
    ALLOW_LAND,
    HOOKS_OPTION,
    NAME,
    ClientSettings,
    own_worktree_hooks,
)
from kbhooks.project.project import Project

_SANDBOX, _WORKTREES = "claude-code sandbox", "claude-code worktrees"


def check_client(project: Project, installations: list[Installation]) -> Iterator[Check]:
    installations = [installation for installation in installations if NAME in installation.runtimes]
    for installation in installations:
        if HOOKS_OPTION not in installation.options:
            continue
        if path := own_worktree_hooks(installation.project, installation.scope):
            message = f"{path} has a worktree hook of its own, beside kbhooks'"
            yield Check(FAULT, _WORKTREES, message, reinstall(installation.scope))
        else:
            yield Check(OK, _WORKTREES, "kbhooks makes and removes them")
    settings = ClientSettings(project)
    if installations and settings.has_sandbox and project.is_set_up() and project.guard_mode != "off":
        scope = installations[0].scope
        yield from _check_sandbox(settings, ALLOW_LAND + " --scope user" * (scope == "user"))


def _check_sandbox(settings: ClientSettings, allow_land: str) -> Iterator[Check]:
    if not settings.may_enter_worktree:
        message = "it stops `kbhooks start`, and EnterWorktree is denied, so an agent gets no worktree"
        yield Check(FAULT, _SANDBOX, message, "take EnterWorktree out of permissions.deny")
    if settings.lets_land_out:
        yield Check(OK, _SANDBOX, "`kbhooks land` runs outside it")
    elif settings.may_leave_sandbox:
        yield Check(
            WARNING, _SANDBOX, "`kbhooks land` fails in it, and needs your approval each time", allow_land
        )
    else:
        yield Check(FAULT, _SANDBOX, "`kbhooks land` fails in it, and no command may leave it", allow_land)
