"""Following subshells, conditions, loops and functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbhooks.guard.shell.lexer import literal
from kbhooks.guard.shell.reading import SOME_NAME, UNKNOWN, is_known
from kbhooks.guard.shell.syntax import Command, Script

if TYPE_CHECKING:
    from kbhooks.guard.shell.state import Shell, Status


def run_compound(shell: Shell, command: Command) -> Status:
    return _KINDS[command.kind](shell, command)


def call_function(shell: Shell, arguments: list[str]) -> Status:
    outer, shell.shadowed = shell.shadowed, {"@": shell.variables.get("@", [UNKNOWN])}
    shell.variables["@"] = arguments[1:]
    # Taken away while it runs, so that a function which calls itself is followed once.
    body = shell.functions.pop(arguments[0])
    around = shell.run.enter("function")
    status = shell.run_script(body)
    shell.run.ran.script, shell.run.ran = body, around
    shell.functions[arguments[0]] = body
    shell.variables.update(shell.shadowed)
    shell.shadowed = outer
    shell.leaving = "" if shell.leaving == "return" else shell.leaving
    return status


def _subshell(shell: Shell, command: Command) -> Status:
    return shell.fork().run_script(command.bodies[0])


def _group(shell: Shell, command: Command) -> Status:
    return shell.run_script(command.bodies[0])


def _not(shell: Shell, command: Command) -> Status:
    status = _test(shell, command.bodies[0])
    return None if status is None else not status


def _function(shell: Shell, command: Command) -> Status:
    shell.functions[literal(command.words[0])] = command.bodies[0]
    return True


def _if(shell: Shell, command: Command) -> Status:
    bodies, ways = list(command.bodies), []
    status: Status = False
    while len(bodies) > 1 and not status:
        status, body = _test(shell, bodies.pop(0)), bodies.pop(0)
        if status is False:
            shell.skip(body)
        else:
            ways.append(body)
    if not status:
        ways.append(bodies.pop() if bodies else [])
    for body in bodies:
        shell.skip(body)
    return _one_of(shell, ways)


def _case(shell: Shell, command: Command) -> Status:
    from kbhooks.guard.shell.patterns import escape, fits

    subject = shell.join(command.words[1])
    if not is_known(subject):
        return _one_of(shell, [*command.bodies, []])
    for patterns, body in zip(command.patterns, command.bodies, strict=True):
        for word in patterns:
            pattern = "".join(escape(shell.join([part])) if part[2] else shell.join([part]) for part in word)
            if fits(shell.run, pattern, subject):
                return shell.run_script(body)
    return True


def _one_of(shell: Shell, ways: list[Script]) -> Status:
    """Judge every way, and keep only what those that carry on agree about."""
    if len(ways) == 1:
        return shell.run_script(ways[0])
    ends = []
    for way in ways:
        end = shell.fork()
        end.run_script(way)
        if not end.leaving:
            ends.append(end)
    for end in ends:
        shell.functions.update(end.functions)
    if ends:
        shell.cwd = ends[0].cwd if all(end.cwd == ends[0].cwd for end in ends) else UNKNOWN
        for name in {name for end in ends for name in end.variables}:
            values = [end.variables.get(name, [UNKNOWN]) for end in ends]
            shell.variables[name] = values[0] if values.count(values[0]) == len(values) else [UNKNOWN]
    return None


def _for(shell: Shell, command: Command) -> Status:
    _, variable, *rest = command.words
    values = [value for word in rest[1:] for value in shell.expand(word)]
    if not rest:
        values = shell.variables.get("@", [UNKNOWN]) if literal(variable) else [SOME_NAME]
    for value in values:
        shell.variables[literal(variable)] = [value]
        if not _repeats(shell, command.bodies[0]):
            break
    return None


def _while(shell: Shell, command: Command) -> Status:
    """The body is followed once, or once for each line that `read` takes from a known input."""
    condition, body = command.bodies
    while True:
        unread = len(shell.stdin), shell.stdin[:1]
        status = _test(shell, condition)
        if status is (command.kind == "until") or not _repeats(shell, body):
            return None
        if (len(shell.stdin), shell.stdin[:1]) == unread:
            return None


def _repeats(shell: Shell, body: Script) -> bool:
    shell.run_script(body)
    leaving = shell.leaving
    if leaving in ("break", "continue"):
        shell.leaving = ""
    return leaving in ("", "continue") and shell.run.has_time()


def _test(shell: Shell, condition: Script) -> Status:
    stops, shell.stops_on_error = shell.stops_on_error, False
    status = shell.run_script(condition)
    shell.stops_on_error = stops
    return status


_KINDS = {
    "subshell": _subshell,
    "group": _group,
    "not": _not,
    "function": _function,
    "if": _if,
    "case": _case,
    "for": _for,
    "while": _while,
    "until": _while,
}
