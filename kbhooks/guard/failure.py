"""What a shell call could do if a required step failed every time that it ran.

Any other program may succeed or fail, whatever the disk says now, and every way is followed by bash's
rules. If none leads to a command, or to a successful end, then getting there shows that the step succeeded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from kbhooks.guard.shell.lexer import literal
from kbhooks.guard.shell.reading import Ran
from kbhooks.guard.shell.syntax import Command, Script

Followed = dict[Command, list[Ran]]

# A state of the shell is a sum of these.
_FAILED, _ERREXIT, _PIPEFAIL = 1, 2, 4
_EXIT, _RETURN, _BREAK, _CONTINUE = 8, 16, 32, 64
# Where a command stands: in a condition, where `set -e` rests; in a function; right inside a loop.
_TESTED, _IN_FUNCTION, _IN_LOOP = 128, 256, 512
_LEAVING = _EXIT | _RETURN | _BREAK | _CONTINUE
_PLACE = _TESTED | _IN_FUNCTION | _IN_LOOP

_OPTIONS = {"errexit": _ERREXIT, "pipefail": _PIPEFAIL}
_LEAVES = ("exit", "return", "break", "continue")
_SAME_SHELL = ("eval", "source", ".", "builtin", "command", "time", "trap")
_SHELLS = ("bash", "sh", "dash", "zsh", "ksh")


class Failure:
    """With `trusts_pipes`, a failure in a pipeline fails it as long as its errors reach the output."""

    def __init__(self, call: Ran, is_step: Callable[[list[str]], bool], trusts_pipes: bool = False) -> None:
        self._is_step = is_step
        self._trusts_pipes = trusts_pipes
        self._known: dict[tuple[int, Command, int], set[int]] = {}
        # The steps that are tried, and all else that may run although they fail.
        self.steps: list[Ran] = []
        self.reached: set[Ran] = set()
        self.may_pass = any(not end & _FAILED for end in self._simple(call, 0))

    def _script(self, followed: Followed, script: Script, starts: Iterable[int]) -> set[int]:
        states = at_start = set(starts)
        before = ";"
        for pipeline, after in script:
            if before in (";", "&"):
                at_start = states
            passed_over = {"&&": _FAILED, "||": 0}.get(before)
            ends = set()
            for state in states:
                if state & _LEAVING or state & _FAILED == passed_over:
                    ends.add(state)
                else:
                    tested = _TESTED if after in ("&&", "||") else 0
                    ends |= _back(self._pipeline(followed, pipeline, state | tested), state)
            if after == "&":
                ends = {state if state & _LEAVING else state & ~_FAILED for state in at_start}
            states, before = ends, after
        return states

    def _pipeline(self, followed: Followed, commands: list[Command], state: int) -> set[int]:
        first = commands[0]
        if first.kind == "not":
            commands = [*first.bodies[0][0][0], *commands[1:]]
            ends = self._pipeline(followed, commands, state | _TESTED)
            if not state & _ERREXIT:
                # Bash heeds a `set -e` that is first given under the `!`.
                ends = ends | self._pipeline(followed, commands, state)
            return {end if end & _LEAVING else end ^ _FAILED for end in ends}
        if len(commands) == 1:
            ends = self._command(followed, first, state)
            return _checked(ends) if first.kind in ("simple", "subshell") else ends
        stages = [_ended(self._command(followed, one, state & ~_IN_LOOP), state) for one in commands]
        if not (state & _PIPEFAIL or (self._trusts_pipes and _shows_errors(commands))):
            return _checked(stages[-1])
        passes = {state & ~_FAILED} if all(state & ~_FAILED in stage for stage in stages) else set()
        return _checked(passes | {state | _FAILED})

    def _command(self, followed: Followed, command: Command, state: int) -> set[int]:
        key = id(followed), command, state
        if key not in self._known:
            ends = set()
            for ran in followed.get(command, ()):
                ends |= self._simple(ran, state, keeps_status=_gives_last_status(command))
            if command.kind != "simple":
                ends = self._compound(followed, command, state)
            elif command not in followed:
                # The guard saw no way to it, but it still ends a loop or the shell if it is reached.
                name, *arguments = [literal(word) or "" for word in command.words] or [""]
                ends = _leave(name, arguments, state) if name in _LEAVES else _either(state)
            # A file that cannot be opened keeps the command from running.
            if any(operator not in (">&", "<<", "<<<") for operator, _, _ in command.redirects):
                ends |= _checked({state | _FAILED})
            self._known[key] = ends
        return self._known[key]

    def _compound(self, followed: Followed, command: Command, state: int) -> set[int]:
        kind, bodies = command.kind, command.bodies
        if kind == "subshell":
            return _ended(self._script(followed, bodies[0], [state & ~_IN_LOOP]), state)
        if kind == "group":
            return self._script(followed, bodies[0], [state])
        if kind in ("for", "while", "until"):
            return self._loop(followed, command, state)
        if kind == "if":
            ends, untaken = set(), {state}
            for condition, body in zip(bodies[::2], bodies[1::2], strict=False):
                tested = _back(self._script(followed, condition, [one | _TESTED for one in untaken]), state)
                untaken = {one for one in tested if one & _FAILED and not one & _LEAVING}
                ends |= self._script(followed, body, tested - untaken)
            otherwise = self._script(followed, bodies[-1], untaken) if len(bodies) % 2 else None
            return ends | ({one & ~_FAILED for one in untaken} if otherwise is None else otherwise)
        ends = _either(state)
        for body in bodies if kind != "function" else ():
            ends |= self._script(followed, body, [state])
        return ends

    def _loop(self, followed: Followed, command: Command, state: int) -> set[int]:
        is_for = command.kind == "for"
        # Only a word that is written out promises a first round.
        is_entered = any(all(part[0] == "text" for part in word) for word in command.words[3:])
        ends = {state & ~_FAILED} if is_for and not is_entered else set()
        waiting, seen = {state | _IN_LOOP}, set[int]()
        while waiting:
            seen |= waiting
            if not is_for:
                tested = self._script(followed, command.bodies[0], [one | _TESTED for one in waiting])
                tested = _back(tested, state | _IN_LOOP)
                done = {one for one in tested if one & (_FAILED | _LEAVING) == (command.kind == "while")}
                ends |= {end for one in done for end in _either(one)}
                waiting = tested - done
            rounds, waiting = self._script(followed, command.bodies[-1], waiting), set()
            for one in rounds:
                if one & (_EXIT | _RETURN):
                    ends.add(one)
                    continue
                if one & _BREAK or is_for:
                    ends.add(one & ~_LEAVING)
                if one & _LEAVING != _BREAK:
                    waiting.add(one & ~_LEAVING)
                if one & _BREAK and one & _CONTINUE and state & _IN_LOOP:
                    ends.add(one)
            waiting -= seen
        return _back(ends, state)

    def _simple(self, command: Ran, state: int, keeps_status: bool = False) -> set[int]:
        """Its substitutions, and then its program or function."""
        ends = _either(state)
        for ran in command.inner:
            if ran.kind == "program":
                ends = self._program(ran, state, keeps_status)
            elif ran.kind == "substitution":
                self._script(ran.followed, ran.script, [state & ~(_ERREXIT | _IN_LOOP)])
            else:
                inside = state & ~_IN_LOOP | (_IN_FUNCTION if ran.kind == "function" else 0)
                ends = {
                    end & ~_RETURN for end in _back(self._script(ran.followed, ran.script, [inside]), state)
                }
        if not self._runs_step(command):
            self.reached.add(command)
        return ends

    def _program(self, ran: Ran, state: int, keeps_status: bool = False) -> set[int]:
        name, *arguments = ran.words or [""]
        if not self._runs_step(ran):
            self.reached.add(ran)
        elif not any(map(self._holds_step, ran.inner)):
            self.steps.append(ran)
            return {state | _FAILED}
        if name in _LEAVES:
            return _leave(name, [] if keeps_status else arguments, state)
        if name in ("true", ":", "false"):
            return {state | _FAILED if name == "false" else state & ~_FAILED}
        if name == "set":
            return _either(_with_options(arguments, state))
        start = state
        if name not in _SAME_SHELL:
            start = _with_options(arguments, 0) if name.removesuffix(".exe") in _SHELLS else 0
        ends = _either(start)
        for inner in ran.inner:
            if inner.kind == "program":
                ends = self._program(inner, start)
            else:
                # What a trap runs, it runs after any status.
                starts = _either(start & ~_ERREXIT) if name == "trap" else {start}
                inside = _IN_FUNCTION if name in ("source", ".") else 0
                ends = self._script(inner.followed, inner.script, [one | inside for one in starts])
                ends = {end & ~_RETURN if inside else end for end in _back(ends, start)}
                ends = ends if inner.kind == "text" else _either(start)
        if name == "trap":
            return _either(state) | {end for end in ends if end & _EXIT and not end & _FAILED}
        if name not in _SAME_SHELL:
            ends = _ended(ends, state)
        ends = ends if ran.relays else _either(state)
        return {end | _EXIT for end in ends} if name == "exec" and ran.inner else ends

    def _runs_step(self, ran: Ran) -> bool:
        """Whether it is the step, or only wraps it."""
        if ran.words and self._is_step(ran.words):
            return True
        return any(inner.kind == "program" and self._runs_step(inner) for inner in ran.inner)

    def _holds_step(self, ran: Ran) -> bool:
        own = [one for runs in ran.followed.values() for one in runs] if ran.script else []
        return bool(ran.words and self._is_step(ran.words)) or any(map(self._holds_step, [*ran.inner, *own]))


def _either(state: int) -> set[int]:
    return {state | _FAILED, state & ~_FAILED}


def _back(ends: set[int], state: int) -> set[int]:
    """The states in the place where `state` stood."""
    return {end & ~_PLACE | state & _PLACE for end in ends}


def _ended(ends: set[int], state: int) -> set[int]:
    """Nothing but its status comes back from another process."""
    return {state & ~_FAILED | end & _FAILED for end in ends}


def _checked(ends: set[int]) -> set[int]:
    stops = _FAILED | _ERREXIT
    return {end | _EXIT if end & (stops | _TESTED | _LEAVING) == stops else end for end in ends}


def _leave(name: str, arguments: list[str], state: int) -> set[int]:
    if name in ("break", "continue"):
        # With a count it may do either to any loop. Outside one, it is a mistake that bash goes on from.
        how = _BREAK | _CONTINUE if arguments else _BREAK if name == "break" else _CONTINUE
        return {state & ~_FAILED | how} | (set() if state & _IN_LOOP else _either(state))
    if name == "return" and not state & _IN_FUNCTION:
        return {state | _FAILED}
    state |= _EXIT if name == "exit" else _RETURN
    if not arguments:
        return {state}
    if arguments[0].isdecimal() and len(arguments[0]) < 4:
        return {state | _FAILED if int(arguments[0]) % 256 else state & ~_FAILED}
    return _either(state)


def _with_options(arguments: list[str], state: int) -> int:
    """After `set`, or a shell, is given these."""
    words = iter(arguments)
    for word in words:
        if word == "--" or not word.startswith(("-", "+")):
            break
        if not word.startswith("--"):
            options = (_ERREXIT if "e" in word else 0) | (
                _OPTIONS.get(next(words, ""), 0) if "o" in word else 0
            )
            state = state | options if word[0] == "-" else state & ~options
    return state


def _gives_last_status(command: Command) -> bool:
    """Whether it is like `exit $?`."""
    parts = [part[:2] for word in command.words[1:] for part in word]
    return parts == [("parameter", [("text", "?", False)])] and literal(command.words[0]) in (
        "exit",
        "return",
    )


def _shows_errors(pipeline: list[Command]) -> bool:
    """Whether what its commands complain of is in the call's output, and not in a file."""
    is_merged = False
    for command in pipeline:
        for operator, descriptor, target in command.redirects:
            if (operator, descriptor, literal(target)) == (">&", "2", "1"):
                is_merged = True
            elif descriptor == "2" or operator.startswith("&"):
                return False
    return not is_merged or not any(
        operator in (">", ">>", ">|") for command in pipeline for operator, _, _ in command.redirects
    )
