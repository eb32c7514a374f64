"""Running git. Not for the usual hook call: it imports `subprocess`."""

from __future__ import annotations

import os
import re
import subprocess

from kbhooks.core.environment import person_at_terminal
from kbhooks.core.errors import KbError
from kbhooks.core.text import shell_word

_DROPPED_VARIABLES = (
    # A Git hook exports these, and they would point every call at the hook's repository and index.
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *(f"GIT_{way}_PATHSPECS" for way in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
)
# The user's settings that would change what we parse, each with the value that we expect.
PLAIN_OUTPUT = (
    "core.quotePath=false",
    "color.ui=false",
    "diff.ignoreSubmodules=none",
    "diff.relative=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "log.showSignature=false",
)
# A partial clone would fetch the objects that it lacks.
OFFLINE = {"GIT_ALLOW_PROTOCOL": ""}
# Tells kbhooks' own pre-commit hook that kbhooks is making the commit.
OWN_COMMIT_MARKER = "KBHOOKS_COMMIT"

# These two find what Git does not translate.
LOCK_FILE = re.compile(r"(?:[A-Za-z]:)?/[^\n'\"]*?/(?:index|HEAD|config|packed-refs|refs/[^\s'\"]+)\.lock")
_OWNERSHIP_CURE = re.compile(r"git config --global --add safe\.directory .+")
_CHECK_THE_REMOTE = "see that the remote can be reached and takes your credentials: {git} remote -v"
_HINTS = {
    "fetch": _CHECK_THE_REMOTE,
    "ls-remote": "check the URL and your access to it, then: kbhooks sync",
    "push": "if a hook or the remote gave a reason above, mend that and run this again; else "
    + _CHECK_THE_REMOTE,
    "commit": "mend what the Git hook or the signing program says above, then run this again",
    "commit-tree": "run this at a terminal, or check the key: {git} config user.signingKey",
}


class GitError(KbError):
    """Git refused. The message ends with its own words."""


def refusal(folder: str, command: str, said: str) -> GitError:
    """Git's own reason, with the command that helps."""
    there = f"git -C {shell_word(folder)}"
    if cure := _OWNERSHIP_CURE.search(said):
        hint = f"if the user trusts the folder's owner: {cure[0]}"
    elif lock := LOCK_FILE.search(said):
        hint = f"run this again; if no git is running and the lock stays: rm {shell_word(lock[0])}"
    elif "refusing to merge unrelated histories" in said:
        hint = f"if this clone is shallow, fetch its history and run this again: {there} fetch --unshallow"
    else:
        hint = _HINTS.get(command, "kbhooks doctor").format(git=there)
    return GitError(f"git {command} failed: {said}", hint)


def git_environment(env: dict[str, str] | None = None) -> dict[str, str]:
    """The locale stays the user's, since their hooks and filters run in it."""
    environment = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES}
    # Without optional locks, a `git status` from a hook cannot make the user's own git command fail.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", OWN_COMMIT_MARKER: "1"}
    if not person_at_terminal():
        environment["GIT_TERMINAL_PROMPT"] = "0"
        # GnuPG opens this terminal by name, also from a session that has none.
        environment.pop("GPG_TTY", None)
    return environment | (env or {})


def run_git(
    folder: str,
    *arguments: str,
    stdin: bytes = b"",
    env: dict[str, str] | None = None,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder` for its output, whatever its exit code, unless Git distrusts the repository."""
    settings = [word for setting in PLAIN_OUTPUT for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", "-C", folder, *settings, *arguments],
            input=stdin,
            capture_output=True,
            env=git_environment({"LANGUAGE": "en"} | (env or {})),
            timeout=timeout,
            start_new_session=not person_at_terminal(),
        )
    except FileNotFoundError:
        raise GitError("git is not on PATH", "install Git, then run this again") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} took more than {timeout:g} seconds", "run this again") from None
    # To a caller that asks a question, this failure would look like a no.
    if done.returncode and _OWNERSHIP_CURE.search(said := os.fsdecode(done.stderr)):
        raise refusal(folder, arguments[0], said.strip())
    return done


def git(
    folder: str,
    *arguments: str,
    stdin: bytes = b"",
    env: dict[str, str] | None = None,
    timeout: float | None = None,
) -> str:
    """What git printed, less the last newline. Raises GitError if it failed."""
    done = run_git(folder, *arguments, stdin=stdin, env=env, timeout=timeout)
    if done.returncode:
        raise refusal(folder, arguments[0], (done.stderr or done.stdout).decode("utf-8", "replace").strip())
    return os.fsdecode(done.stdout).removesuffix("\n")


def git_paths(folder: str, *arguments: str, timeout: float | None = None) -> list[str]:
    """The entries printed by a git command that was given `-z`."""
    return [entry for entry in git(folder, *arguments, timeout=timeout).split("\0") if entry]


def uncommitted(tree: str, *pathspecs: str, timeout: float | None = None) -> dict[str, str]:
    """Each changed or untracked file of a working tree, with its two status letters."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", *pathspecs)
    return {entry[3:]: entry[:2] for entry in git_paths(tree, *status, timeout=timeout)}


def not_checked_out(tree: str, *paths: str) -> list[str]:
    """The tracked files at or below these paths that a sparse checkout leaves out."""
    listed = git_paths(tree, "ls-files", "-z", "-t", "--", *(f":(literal){path}" for path in paths))
    return [one[2:] for one in listed if one[0] == "S" and not os.path.lexists(os.path.join(tree, one[2:]))]


def widening(tree: str, paths: list[str]) -> str:
    """The command that brings these files into a sparse checkout."""
    is_cone = run_git(tree, "config", "--type=bool", "core.sparseCheckoutCone").stdout.strip() == b"true"
    tops = sorted({("" if is_cone else "/") + path.partition("/")[0] for path in paths})
    return " ".join(map(shell_word, ["git", "-C", tree, "sparse-checkout", "add", *tops]))
