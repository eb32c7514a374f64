"""Running Git, with the same clean environment and the same errors everywhere."""

from __future__ import annotations

import os
import re
import shlex
import stat
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kbhooks.core.errors import KbError
from kbhooks.runtimes.agents import person_at_terminal

STRAY_VARIABLES = (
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
# A replacement would show us other objects than those that a push sends.
AS_STORED = {"GIT_NO_REPLACE_OBJECTS": "1"}
# For calls whose paths are names of files, which may hold `*` or start with `:`.
LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}
_PIECE_BYTES = 1024 * 1024
# A partial clone would fetch the objects that it lacks.
OFFLINE = {"GIT_ALLOW_PROTOCOL": ""}
# Tells kbhooks' own pre-commit hook that kbhooks is making the commit.
OWN_COMMIT_MARKER = "KBHOOKS_COMMIT"

# These two find what Git does not translate.
LOCK_FILE = r"(?:[A-Za-z]:)?/[^\n'\"]*?/(?:index|HEAD|config|packed-refs|refs/[^\s'\"]+)\.lock"
_OWNERSHIP_CURE = r"git config --global --add safe\.directory .+"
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
    there = f"git -C {shlex.quote(folder)}"
    if cure := re.search(_OWNERSHIP_CURE, said):
        hint = f"if the user trusts the folder's owner: {cure[0]}"
    elif lock := re.search(LOCK_FILE, said):
        hint = f"run this again; if no git is running and the lock stays: rm {shlex.quote(lock[0])}"
    elif "refusing to merge unrelated histories" in said:
        hint = f"if this clone is shallow, fetch its history and run this again: {there} fetch --unshallow"
    else:
        hint = _HINTS.get(command, "kbhooks doctor").format(git=there)
    return GitError(f"git {command} failed: {said}", hint)


def too_late(command: str, seconds: float) -> GitError:
    return GitError(f"git {command} took more than {seconds:g} seconds", "run this again")


def git_command(folder: str, settings: tuple[str, ...]) -> list[str]:
    return ["git", "-C", folder, *(word for setting in settings for word in ("-c", setting))]


def git_environment(env: dict[str, str] | None = None) -> dict[str, str]:
    """The locale stays the user's, since their hooks and filters run in it."""
    environment = {name: value for name, value in os.environ.items() if name not in STRAY_VARIABLES}
    # Without optional locks, a `git status` from a hook cannot make the user's own git command fail.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", OWN_COMMIT_MARKER: "1"}
    if not person_at_terminal():
        environment["GIT_TERMINAL_PROMPT"] = "0"
        # GnuPG opens this terminal by name, also from a session that has none.
        environment.pop("GPG_TTY", None)
    return environment | (env or {})


class Git:
    """Git in one folder, for calls that leave branches and working trees alone. See also git.protected."""

    def __init__(
        self,
        folder: str,
        env: dict[str, str] | None = None,
        timeout: float | None = None,
        settings: tuple[str, ...] = (),
    ) -> None:
        self._folder = folder
        self._env = {"LANGUAGE": "en"} | (env or {})
        self._timeout = timeout
        self._command = git_command(folder, (*PLAIN_OUTPUT, *settings))

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Whatever its exit code. Raises GitError if Git is missing, late, or distrusts the repository."""
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                input=stdin,
                capture_output=True,
                env=git_environment(self._env),
                timeout=self._timeout,
                start_new_session=not person_at_terminal(),
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH", "install Git, then run this again") from None
        except subprocess.TimeoutExpired as late:
            raise too_late(arguments[0], late.timeout) from None
        # To a caller that asks a question, this failure would look like a no.
        if done.returncode and re.search(_OWNERSHIP_CURE, said := os.fsdecode(done.stderr)):
            raise refusal(self._folder, arguments[0], said.strip())
        return done

    def out(self, *arguments: str, stdin: bytes = b"") -> str:
        """What Git printed, less the last newline. Raises GitError if it failed."""
        done = self.run(*arguments, stdin=stdin)
        if done.returncode:
            said = (done.stderr or done.stdout).decode("utf-8", "replace")
            raise refusal(self._folder, arguments[0], said.strip())
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *arguments: str) -> str:
        """What Git printed; empty if it failed, which for a question means no."""
        done = self.run(*arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def paths(self, *arguments: str) -> list[str]:
        """The entries printed by a command that was given `-z`."""
        return [entry for entry in self.out(*arguments).split("\0") if entry]

    @contextmanager
    def blobs(self, limit: int = sys.maxsize) -> Iterator[Callable[[str], bytes]]:
        """A function from a blob's name to its bytes, served by one process.

        It raises GitError for a blob that Git cannot give, or that is past the limit.
        """
        command, pipe = [*self._command, "cat-file", "--batch"], subprocess.PIPE
        environment = git_environment(self._env | AS_STORED)
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as process:

            def read(blob: str) -> bytes:
                assert process.stdin and process.stdout
                process.stdin.write(f"{blob}\n".encode())
                process.stdin.flush()
                size = process.stdout.readline().rpartition(b" ")[2].strip()
                left = int(size) + 1 if size.isdigit() else 0
                if 0 < left <= limit + 1:
                    return process.stdout.read(left)[:-1]
                for start in range(0, left, _PIECE_BYTES):
                    process.stdout.read(min(left - start, _PIECE_BYTES))
                raise GitError(f"Git cannot read the object {blob}", "git fsck")

            yield read


def uncommitted(tree: str, *pathspecs: str, timeout: float | None = None) -> dict[str, str]:
    """Each changed or untracked file of a working tree, with its two status letters."""
    status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", *pathspecs)
    found = {entry[3:]: entry[:2] for entry in Git(tree, timeout=timeout).paths(*status)}
    # Claude Code's sandbox lays /dev/null over the names that it protects, and Git lists those as untracked.
    return {path: how for path, how in found.items() if how != "??" or not _is_device(f"{tree}/{path}")}


def _is_device(path: str) -> bool:
    try:
        return stat.S_ISCHR(os.lstat(path).st_mode)
    except OSError:
        return False


def not_checked_out(tree: str, *paths: str) -> list[str]:
    """The tracked files at or below these paths that a sparse checkout leaves out."""
    listed = Git(tree).paths("ls-files", "-z", "-t", "--", *(f":(literal){path}" for path in paths))
    return [one[2:] for one in listed if one[0] == "S" and not os.path.lexists(os.path.join(tree, one[2:]))]


def widening(tree: str, paths: list[str]) -> str:
    """The command that brings these files into a sparse checkout."""
    is_cone = Git(tree).run("config", "--type=bool", "core.sparseCheckoutCone").stdout.strip() == b"true"
    tops = sorted({("" if is_cone else "/") + path.partition("/")[0] for path in paths})
    return shlex.join(["git", "-C", tree, "sparse-checkout", "add", *tops])
