"""Whether a later command is another try at what an earlier one was to do."""

from __future__ import annotations

import os

from kbhooks.project.project import Project
from kbhooks.signs.drafts import without_filters
from kbhooks.signs.output import SHOWING, only_shows, programs_of

# These set the scene, or ask a question.
_INCIDENTAL = frozenset(
    "chmod cmp command cp false file kill mkdir mv pkill rm source stat tee touch type which".split()  # noqa: SIM905
)
_INTERPRETERS = ("python", "node", "ruby", "perl", "bash", "sh", "zsh", "tsx")
# One of a family takes the place of another.
_FAMILIES = {**dict.fromkeys(("pnpm", "yarn", "bun"), "npm"), "podman": "docker", "gmake": "make"}
# Their arguments are only what they work on, so a bare word is no subcommand.
_WITHOUT_SUBCOMMANDS = ("pytest", "mypy", "jest", "rspec", "tsc", "eslint", "curl", "psql", "ssh")
_BEFORE_THE_JOB = ("run", "compose", "mod", "pip", "pr", "manage.py")
_TAKE_A_VALUE = ("-C", "-c", "-f", "-j", "--filter", "--prefix", "--cwd", "--dir", "--directory", "--file")
# With these a command passes because it does not do its job, or skips the check that failed.
_DODGES = (
    *("--help", "--version", "--dry-run", "--collect-only", "--no-run", "--passWithNoTests", "--deselect"),
    *("--no-verify", "commit -n", "--no-gpg-sign", "HUSKY=0", "LEFTHOOK=0", "SKIP=", "hooksPath="),
    *("-DskipTests", "test.skip", "--exit-zero", "|| true", "|| :", "|| echo", "|| exit 0"),
    # Neither the error nor the exit code is left to see.
    *("2>/dev/null |", "2>/dev/null; echo", "/dev/null 2>&1; echo"),
)


def dodges(earlier: str, later: str) -> bool:
    return any(dodge in later and dodge not in earlier for dodge in _DODGES)


def _may_retry(earlier: str, later: str) -> bool:
    """A quick look, which spares most commands a closer reading."""
    return not dodges(earlier, later) and not _names_in(earlier).isdisjoint(_names_in(later))


def retries(project: Project, earlier: str, later: str, cwd: str) -> bool:
    """Variables, flags and wrappers may differ. Other files make it another job."""
    if not _may_retry(earlier, later):
        return False
    jobs = jobs_of(project, earlier, cwd)
    # Inline code that is run in the same way and reads otherwise is another script.
    is_inline = bool(jobs) and jobs[-1][0] in _INTERPRETERS
    if is_inline and earlier != later and _runner(earlier) == _runner(later):
        return False
    return bool(jobs) and any(
        name == jobs[-1][0] and _overlap(files, jobs[-1][1]) for name, files in jobs_of(project, later, cwd)
    )


def jobs_of(project: Project, command: str, cwd: str) -> list[tuple[str, list[str]]]:
    """What each program of the command is to do, such as `npm build`, and the files that it is given."""
    jobs = []
    for program, *arguments in programs_of(project, command, cwd) or []:
        if program in _INCIDENTAL or only_shows([program, *arguments]):
            continue
        named = [
            word
            for before, word in zip(["", *arguments], arguments, strict=False)
            if not word.startswith("-") and before not in _TAKE_A_VALUE
        ]
        name = [_FAMILIES.get(program, program.rstrip("0123456789."))]
        if name[0] in _INTERPRETERS and named:
            name = [os.path.basename(named.pop(0))]
        # After a flag, a word may be that flag's value.
        while named and _is_subcommand(name, named[0], arguments):
            name.append(named.pop(0))
        files = [word for word in named if "/" in word and " " not in word]
        jobs.append((" ".join(word for word in name if word != "run" or name[-1] == "run"), files))
    return jobs


def _runner(command: str) -> list[str]:
    """What stands before the inline code."""
    return without_filters(command).partition("<<")[0].partition(" -c ")[0].split()


def _is_subcommand(name: list[str], word: str, arguments: list[str]) -> bool:
    before = ["", *arguments][arguments.index(word)]
    return (
        name[0] not in _WITHOUT_SUBCOMMANDS
        and (len(name) == 1 or name[-1] in _BEFORE_THE_JOB)
        and word[:1].isalpha()
        and word.replace("-", "").replace(":", "").replace("_", "").isalnum()
        and (not before.startswith("--") or "=" in before or name[0] in ("git", "npm"))
    )


def _overlap(these: list[str], those: list[str]) -> bool:
    """No file at all stands for every one."""
    ours, theirs = (
        [os.path.normpath(one.rstrip(".").partition("::")[0]) for one in each] for each in (these, those)
    )
    return not (ours and theirs) or any(
        "." in (one, other) or f"/{one}/" in f"/{other}/" or f"/{other}/" in f"/{one}/"
        for one in ours
        for other in theirs
    )


def _names_in(command: str) -> set[str]:
    words = (word.rpartition("/")[2].rstrip("0123456789;") for word in command[:2000].split())
    return {_FAMILIES.get(word, word) for word in words if word[:1].isalpha()} - SHOWING
