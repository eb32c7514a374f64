"""Following a command as the shell would run it, without running anything."""

from __future__ import annotations

import os

from kbhooks.core import limits
from kbhooks.guard.calls import CREATES, INDEX, UNKNOWN, Ran, is_known, is_path
from kbhooks.guard.lexer import NESTING, Lexer, PastLimit, Unreadable
from kbhooks.guard.programs import run_program
from kbhooks.guard.syntax import parse, salvage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from kbhooks.guard.calls import Reading
    from kbhooks.guard.lexer import Redirect, Token, Word
    from kbhooks.guard.programs import Row
    from kbhooks.guard.syntax import Command, Script

    # What flows through a pipe. A function stands for text that is worked out only if it is needed.
    Stream = list[str | Callable[[], str]]
    # Whether a command succeeds; None if that cannot be told.
    Status = bool | None

# A step is a word, a command or a file that is looked at. A call gets one for each character of its
# text, and this many more for whatever its loops and expansions multiply.
_SPARE_STEPS = 100_000
_STEP_CHARS = 64
DECLARING = ("export", "local", "declare", "readonly", "typeset")


class Run:
    """What a command's shells and subshells have in common."""

    def __init__(self, reading: Reading, programs: dict[str, Any], past: bool) -> None:
        self.reading = reading
        self.programs: dict[str, Row | str] = {}
        if programs:
            from kbhooks.guard.program_config import usable_entries

            self.programs = usable_entries(programs)
        # The part of the call that is being followed.
        self.ran = reading.ran
        self.past = past
        self._steps = self._reserve = 0
        self.depth = 0
        self.unresolved = 0
        self.table = ""
        self.content: list[str] = []
        # What the command has made so far, by path: folders, links with their targets, files with their text.
        self.folders: set[str] = set()
        self.repositories: list[str] = []
        self.links: dict[str, str] = {}
        self.files: dict[str, str] = {}
        # The output of each `<(command)`, by the path that stands for it.
        self.pipes: dict[str, Stream] = {}

    def allow_for(self, text: str) -> None:
        if len(text) > limits.COMMAND_CHARS:
            raise PastLimit(f"{limits.COMMAND_CHARS:,} characters")
        self._steps = len(text) + _SPARE_STEPS
        self._reserve = len(text) + _SPARE_STEPS // 2

    def spend(self, steps: int, characters: int = 0) -> None:
        self._steps -= steps + characters // _STEP_CHARS
        if self._steps < 0:
            raise PastLimit(f"{_SPARE_STEPS:,} words, commands and files that it may expand to")

    def has_time(self) -> bool:
        """Loops stop repeating once half the spare steps are spent, so that what follows is still read."""
        return self.allows(self._steps > self._reserve)

    def allows(self, is_within_cap: bool) -> bool:
        """Every cap is checked through here, so that what it leaves out is watched by the stop's check."""
        self.reading.blind |= not is_within_cap
        return is_within_cap

    def first(self, most: int, items: list[str]) -> list[str]:
        return items if self.allows(len(items) <= most) else items[:most]

    def descend(self, levels: int) -> None:
        self.depth += levels
        if self.depth > 2 * limits.SHELL_DEPTH:
            raise PastLimit(NESTING)

    def enter(self, kind: str) -> Ran:
        """Start a part within the present one. That one is given back, for the caller to return to."""
        outer = self.ran
        self.ran = Ran(kind, outer.followed if kind in ("command", "program") else {})
        if kind != "command":
            outer.inner.append(self.ran)
        return outer

    def text_of(self, stream: Stream) -> str:
        pieces = []
        for piece in stream:
            pieces.append(piece if isinstance(piece, str) else piece())
            self.spend(1, len(pieces[-1]))
        return "".join(pieces)


class Shell:
    def __init__(self, run: Run, cwd: str) -> None:
        self.run = run
        # As `pwd` would print it, or UNKNOWN.
        self.cwd = cwd
        # Every value is a list, as an array's is. "@" holds the arguments.
        self.variables: dict[str, list[str]] = {}
        # The values that the running function's local variables hide.
        self.shadowed: dict[str, list[str]] = {}
        self.functions: dict[str, Script] = {}
        self.pushed: tuple[str, ...] = ()
        self.stops_on_error = False
        # The builtin (exit, return, break or continue) that is cutting the script short.
        self.leaving = ""
        self.is_dead = False
        self.stdin: Stream = []
        self.stdout: Stream = []

    def fork(self) -> Shell:
        self.run.spend(1, len(self.variables) + len(self.functions))
        child = Shell(self.run, self.cwd)
        vars(child).update(vars(self), variables=dict(self.variables), functions=dict(self.functions))
        return child

    def path(self, word: str) -> str | None:
        """The absolute path that a word names, if enough of it is known."""
        path = os.path.join(self.cwd, word)
        if not word or self.is_dead or UNKNOWN in (word[0], path[0]) or not is_path(path):
            return None
        self.run.spend(0, 16 * path.count("/"))
        for link, target in self.run.links.items():
            self.run.spend(1)
            if (os.path.normpath(path) + "/").startswith(link + "/") and path != link:
                return target + os.path.normpath(path)[len(link) :]
        return path

    def is_folder(self, path: str) -> bool:
        path = self.run.links.get(path, path)
        return os.path.isdir(path) or os.path.normpath(path) in self.run.folders

    def can_enter(self, path: str) -> bool:
        return self.is_folder(path) or (self.run.past and is_known(path))

    def write(self, word: str, how: str, by: str, text: Stream | None = None) -> None:
        path = self.path(word)
        if path is None or (how == INDEX and UNKNOWN in path):
            self.run.reading.blind |= not self.is_dead
            self.run.unresolved += 1
        elif not path.startswith("/dev/") or path.startswith("/dev/shm/"):
            target = self.run.links.get(path, path) if how == CREATES else path
            self.run.reading.writes.append((target, how, by))
            self.run.ran.writes.append(target)
            if text is not None:
                written = self.run.text_of([piece if isinstance(piece, str) else UNKNOWN for piece in text])
                self.run.files[os.path.normpath(path)] = written
                self.run.content.append(written.replace(UNKNOWN, ""))

    def read(self, word: str) -> Callable[[], str]:
        """Note that a file is read, and give its text on demand."""
        path = self.path(word)
        if path and is_known(path):
            self.run.reading.reads.append(os.path.realpath(path))

        def text() -> str:
            from kbhooks.guard.special.printing import file_text

            return file_text(self, word)

        return text

    def pass_on(self, stream: Stream) -> None:
        self.run.spend(0, 8 * len(stream))
        self.stdout += stream

    def expand(self, word: Word) -> list[str]:
        """The arguments that a word becomes."""
        self.run.spend(1, sum(len(part[1]) for part in word))
        for kind, text, quoted in word:
            if kind != "text" or not (quoted or set(text).isdisjoint("*?[{~(")):
                from kbhooks.guard.words import expand

                return expand(self, word)
        return ["".join([part[1] for part in word])]

    def join(self, word: Word) -> str:
        """A word as one piece of text, as in an assignment or a heredoc."""
        from kbhooks.guard.words import join

        return join(self, word)

    def run_text(self, text: str) -> Status:
        self.run.spend(1, 4 * len(text) if self.run.depth else 0)
        return self.run_tokens(Lexer(text, self.run.depth).legible(), "text")

    def run_tokens(self, tokens: list[Token], kind: str) -> Status:
        outer, status = self.run.enter(kind), None
        try:
            script = parse(tokens)
        except Unreadable:
            # It may be another shell's syntax. Rules still hear of its commands, but not of their joints.
            self.run.reading.blind = True
            self.run.ran.kind, script = "substitution", salvage(tokens)
            self.skip(script)
        else:
            status = self.run_script(script)
        self.run.ran.script, self.run.ran = script, outer
        return status

    def run_script(self, script: Script) -> Status:
        """Where a status cannot be told, both ways are judged and the shell goes on as after a success."""
        self.run.descend(1)
        status: Status = True
        before = ";"
        for pipeline, after in script:
            if self.leaving or (before, status) in (("&&", False), ("||", True)):
                self.skip([(pipeline, ";")])
            elif before == "||" and status is None:
                status = self.fork()._pipeline(pipeline) or None
            elif before == "&&" and status is None:
                status = False if self._pipeline(pipeline) is False else None
                self.leaving = ""
            else:
                status = (self.fork() if after == "&" else self)._pipeline(pipeline)
                if status is False and after == ";" and self.stops_on_error and pipeline[0].kind == "simple":
                    self.leaving = "exit"
            before = after
        self.run.descend(-1)
        return status

    def skip(self, script: Script) -> None:
        """A branch that seems dead writes nothing, but rules still hear of its commands."""
        ghost = self.ghost()
        ghost.run_script(script)
        if self.leaving:
            self.functions = ghost.functions

    def ghost(self) -> Shell:
        """A shell that touches no file here."""
        ghost = self.fork()
        ghost.is_dead, ghost.cwd, ghost.leaving, ghost.stdin, ghost.stdout = True, UNKNOWN, "", [], []
        return ghost

    def _pipeline(self, commands: list[Command]) -> Status:
        if len(commands) == 1:
            return self._command(commands[0])
        stream, status = self.stdin, None
        for command in commands:
            stage = self.fork()
            stage.stdin, stream = stream, []
            stage.stdout = stream
            status = stage._command(command)
        self.pass_on(stream)
        return status

    def _command(self, command: Command) -> Status:
        outer, around = (self.stdin, self.stdout), self.run.enter("command")
        around.followed.setdefault(command, []).append(self.run.ran)
        files = [self._redirect(redirect) for redirect in command.redirects]
        stdout = self.stdout
        if command.kind == "simple":
            status = self._simple(command.words)
        else:
            from kbhooks.guard.flow import run_compound

            status = run_compound(self, command)
        self.stdin, self.stdout = outer
        for path, takes_stdout in filter(None, files):
            self.write(path, CREATES, "a redirection", stdout if takes_stdout else None)
        self.run.ran = around
        return status

    def _redirect(self, redirect: Redirect) -> tuple[str, bool] | None:
        """Set up one redirection. If it writes a file, give its path and whether the output goes there."""
        operator, descriptor, word = redirect
        if operator in ("<<", "<<<"):
            self.stdin = [self.join(word) + "\n" * (operator == "<<<")]
            return None
        target = "".join(self.expand(word)[:1])
        if operator == "<":
            self.stdin = [self.read(target)]
            return None
        takes_stdout = descriptor in ("", "1") and operator[0] != "<"
        if takes_stdout:
            self.stdout = []
        if operator in (">&", "<&") and (target.rstrip("-").isdecimal() or target == "-"):
            return None
        return self.path(target) or UNKNOWN, takes_stdout

    def _simple(self, words: list[Word]) -> Status:
        self.run.spend(1)
        kind, start, _ = words[0][0] if words and words[0] else ("", "", False)
        if kind == "text" and ("=" in start or start in DECLARING):
            from kbhooks.guard.variables import run_with_assignments

            return run_with_assignments(self, words)
        return self.run_words(words)

    def run_words(self, words: list[Word]) -> Status:
        arguments = [argument for word in words for argument in self.expand(word)]
        if arguments and arguments[0] in self.functions:
            from kbhooks.guard.flow import call_function

            return call_function(self, arguments)
        return run_program(self, arguments)


def read_command(text: str, cwd: str, run: Run) -> None:
    """Fill in the reading. Past a limit it holds what was found up to there."""
    reading = run.reading
    try:
        run.allow_for(text)
        Shell(run, cwd).run_text(text.replace("\r\n", "\n"))
    except (PastLimit, RecursionError) as error:
        reading.blind, reading.limit = True, str(error) if isinstance(error, PastLimit) else NESTING
    reading.content = "".join(run.content)
