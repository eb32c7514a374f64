"""Running git. Not for the usual hook call: it imports `subprocess`."""

from __future__ import annotations

import os
import subprocess

from kbhooks.core.errors import KbError

# A Git hook exports these, and they would point every call at the hook's repository and index.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Tells kbhooks' own pre-commit hook that kbhooks is making the commit.
OWN_COMMIT_MARKER = "KBHOOKS_COMMIT"


class GitError(KbError):
    """Git refused. The message ends with its own words."""


def git_environment(env: dict[str, str] | None = None) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES}
    # Without optional locks, a `git status` from a hook cannot make the user's own git command fail.
    environment |= {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_OPTIONAL_LOCKS": "0",
        "LC_ALL": "C",
        OWN_COMMIT_MARKER: "1",
    }
    return environment | (env or {})


def run_git(
    folder: str,
    *arguments: str,
    stdin: bytes = b"",
    env: dict[str, str] | None = None,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`, whatever its exit code. It never asks at the terminal."""
    try:
        return subprocess.run(
            ["git", "-C", folder, "-c", "core.quotePath=false", *arguments],
            input=stdin,
            capture_output=True,
            env=git_environment(env),
            timeout=timeout,
        )
    except FileNotFoundError:
        raise GitError("git is not on PATH", "install Git, then run this again") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} took more than {timeout:g} seconds", "run this again") from None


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
        said = (done.stderr or done.stdout).decode("utf-8", "replace").strip()
        raise GitError(f"git {arguments[0]} failed: {said}", "put right what git names, then run this again")
    return os.fsdecode(done.stdout).removesuffix("\n")


def git_paths(folder: str, *arguments: str, timeout: float | None = None) -> list[str]:
    """The entries printed by a git command that was given `-z`."""
    return [entry for entry in git(folder, *arguments, timeout=timeout).split("\0") if entry]


def uncommitted(tree: str, *pathspecs: str, timeout: float | None = None) -> dict[str, str]:
    """Each changed or untracked file of a working tree, with its two status letters."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", *pathspecs)
    return {entry[3:]: entry[:2] for entry in git_paths(tree, *status, timeout=timeout)}
