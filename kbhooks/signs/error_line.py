"""The one line of a failure that says what went wrong. The lists of words are model-written."""

from __future__ import annotations

from kbhooks.core.digest import checksum
from kbhooks.recall.symptoms import file_words, has_sign, telling, words_of


def _phrases(text: str) -> tuple[str, ...]:
    """Each matches from the start of a word, in a line that has a space for every mark."""
    return tuple(f" {phrase.strip()}" for phrase in text.split(","))


# The command itself was not understood.
_MISUSE = _phrases("""
    unrecogni, not recogni, unexpected argument, no such option, no such command, unknown command,
    unknown flag, unknown option, unknown shorthand, unknown argument, invalid option, illegal option,
    invalid choice, bad option, missing script, script not found, no rule to make, command not found,
    is not a git command""")
# The cause lies in the machine, the tools or the command, and so will be there for the next session too.
_CAUSES = _MISUSE + _phrases("""
    not found, no such, no module named, cannot find, could not find, couldn t find, not installed,
    cannot import, cannot open, can t open, cannot load, failed to load, could not resolve, failed to resolve,
    unable to, does not exist, already exists, file exists, denied, not permitted, not allowed, read only,
    forbidden, unauthorized, authentication, refused, connect to, connecting to, unreachable, timed out,
    certificate verif, rate limit, too many open, too many conn, in use, is locked, lock file, lockfile, busy,
    no space, out of memory, format error, not set, unbound, environment, incompatible, unsupported,
    not supported, out of date, out of sync, not running, enoent, eacces, eperm, econn, eresolve,
    enotfound""")
# The code that is being written is not right yet.
_FINDINGS = _phrases("""
    assert, expect, want, mismatch, syntaxerror, nameerror, indentationerror, error ts, error e0, error cs,
    is unused, never used, cannot find symbol, nonetype object, cannot read propert, nil pointer, nullpointer,
    index out of range""")
_STYLE_CHECKS = ("lint", "fmt", "format", "ruff", "flake8", "prettier", "biome", "clippy", "rubocop", "black")
# How lines start, and what they hold, when they sum up, advise, echo the command or show code.
_NOISE_OPENINGS = (
    *("$ ", "> ", "+ ", "#", "//", "at ", 'file "', "raise ", "throw ", "return ", "if ", "traceback", "___"),
    *("warn", "npm warn", "hint", "note", "help", "info", "debug", "usage", "for more", "see ", "try ", "! "),
    *(
        "ok ",
        "pass ",
        "(pass)",
        "✓",
        "✔",
        "=== ",
        "--- ",
        "fail\t",
        "fail ",
        "(fail)",
        "found ",
        "ran ",
        "i ",
    ),
    # The client's own words, whatever it was that ran.
    "command timed out after",
    *("(use ", "modified:", "untracked files", "changes not staged", "on branch", "your branch"),
    *(
        "during handling",
        "the above exception",
        "tests:",
        "test suites:",
        "test files",
        "nothing to",
        "no changes",
    ),
)
_NOISE = (
    *(
        "warning:",
        "│",
        " := ",
        "exited with",
        "exit code",
        "exit status",
        "non-zero",
        "] error ",
        "task failed",
    ),
    *(
        "script failed",
        "command failed",
        "build failed",
        "elifecycle",
        "complete log",
        "were emitted",
        " passed",
    ),
    *("could not compile", "aborting due to", "test failed", "tests failed", "failed to push some"),
)
_NAMED = ("error:", "fatal:", "panic:", "exception:", "err!")
_PYTEST_MARK = "E   "
_MARKS = str.maketrans(dict.fromkeys("\"'`()[]{}<>,;:.=|-\t", " "))
_FEW_WORDS = 2
_OF_ANY_TEST = {
    "assert",
    "expect",
    "received",
    "tobe",
    "toequal",
    "equal",
    "want",
    "true",
    "false",
    "none",
}


class ErrorLine:
    def __init__(self, line: str) -> None:
        # Without the task's tag and the test's place, which differ each time that it is met.
        self.text, columns = _without_place(line.removeprefix(_PYTEST_MARK).strip())
        lowered = self.text.lower()
        plain = " " + " ".join(lowered.translate(_MARKS).split())
        is_wrong_code = columns or _holds(plain, _FINDINGS)
        self.has_cause = _holds(plain, _CAUSES) and not _holds(plain, _FINDINGS)
        self.is_misuse = _holds(plain, _MISUSE)
        # What any unfinished change prints. It says nothing about the next session.
        self.is_finding = is_wrong_code and not self.has_cause
        is_named = _holds(lowered, _NAMED) or line.startswith(_PYTEST_MARK)
        # Beside a failed assertion, other errors are mostly what the tests provoke and log.
        self.rank = self.has_cause, self.is_finding, is_named, has_sign(lowered)
        self.may_return = any(self.rank) and not self.is_finding

    @property
    def is_symptom(self) -> bool:
        """Not `assert 3 == 4`, which would bring its record at any failing test."""
        return not self.is_finding or bool(telling(set(words_of(self.text))) - _OF_ANY_TEST)

    @property
    def key(self) -> str:
        """The same for lines that differ only in paths, numbers and ids, unless only a file's name tells."""
        words = words_of(self.text)
        path = next((chunk for chunk in self.text.split() if "/" in chunk), "")
        return checksum(" ".join(words if telling(set(words)) else [*words, *sorted(file_words(path))]))


def error_line(lines: list[str], command: str, *, has_failed: bool) -> ErrorLine | None:
    """None where the output only sums up, or a check of style only lists what it found.

    Where the command is not known to have failed, its last words must name a cause.
    """
    said = [line for line in (lines if has_failed else lines[-3:]) if not _is_noise(line)]
    # Python puts the cause last, and most other programs first.
    if any(line.startswith("Traceback") for line in lines):
        said.reverse()
    found = [ErrorLine(line) for line in said]
    found = [one for one in found if any(one.rank)] or found[-1:]
    for best in sorted(found, key=lambda one: one.rank, reverse=True):
        words = words_of(best.text)
        if (
            best.is_finding
            or len(words) > _FEW_WORDS
            or (len(words) > 1 and (best.has_cause or telling(set(words))))
        ):
            checks_style = _holds(command.partition("<<")[0].partition('"')[0], _STYLE_CHECKS)
            return best if best.has_cause or (has_failed and not checks_style) else None
    return None


def _is_noise(line: str) -> bool:
    lowered = line.lower()
    # A count, or the number of a line of code.
    first = lowered.lstrip("=*> ").partition(" ")[0]
    is_numbered = first.isdecimal() and (len(first) != 3 or not lowered[4:5].isalpha() or "fail" in lowered)
    return not line or is_numbered or lowered.startswith(_NOISE_OPENINGS) or _holds(lowered, _NOISE)


def _without_place(line: str) -> tuple[str, bool]:
    """And whether the place has a column too, as a compiler's findings do. That one stays."""
    tag, _, rest = line.partition("] ")
    if tag.startswith("[") and ":" in tag and rest:
        line = rest.strip()
    place, _, rest = line.partition(" ")
    name, *numbers = place.replace("(", ":").replace(",", ":").replace(")", "").rstrip(":").split(":")
    if "." not in name or not all(map(str.isdecimal, numbers)):
        return line, False
    return (rest.strip(), False) if len(numbers) == 1 else (line, len(numbers) == 2)


def _holds(text: str, phrases: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, phrases))
