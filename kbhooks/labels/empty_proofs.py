"""Recognising a shell command that plainly cannot fail, and so proves nothing. In doubt, it can fail."""

from __future__ import annotations

import ast
import os
import re
import warnings

from kbhooks.guard.shell.grammar import parse
from kbhooks.guard.shell.lexer import Lexer, PastLimit, Redirect, Unreadable, literal
from kbhooks.guard.shell.state import DECLARING
from kbhooks.guard.shell.syntax import Command, Script

_OPTIONS = r"( -[-\w=,]+)*"
# Each program with the arguments on which it succeeds. Others can fail: `id root`, `cd build`, `sort -c`.
_SUCCEED = {
    program: arguments
    for programs, arguments in {
        # After a pipe, `tee` and `tr` hide the failure that the proof was meant to show.
        "true : echo yes tee tr": ".*",
        "printf": r"([^%]|%%|%-?\d*[sb])*",
        "sleep": r" [\d.]+[smhd]?",
        "date": r"( -[uR]| -I\w*)*( \+.*)?",
        "cd": r"( \.\.?| /)?",
        "set": r"( [-+]\w+| pipefail)*",
        "exit": "( 0)?",
        "hostname wait whoami": "",
        "cat env id pwd uname uniq wc": _OPTIONS,
        "ls": _OPTIONS + r"( \.)?",
        "head tail": r"( -[nc] [-+]?\d+| -[-\w=+]+)*",
        "sort": r"( -k [\w,.]+| -(?!-check|\w*[cC])[-\w=,]+)*",
    }.items()
    for program in programs.split()
}
# The shell itself ends on `${NAME:?}`, on an unset name after `set -u`, and after `exec`.
_SHELL_MAY_END = r"\$\{\w+:?\?|\bset\b[^;&|\n]* (-\w*u|nounset).*\$|\bexec \w.*[;\n]"
_WRAPPERS = {"env", "command", "builtin", "exec", "time", "nice", "nohup"}
_SHELLS = {"sh", "bash", "dash", "zsh"}


def cannot_fail(command: str, depth: int = 0) -> bool:
    if re.search(_SHELL_MAY_END, command, re.DOTALL):
        return False
    # With these, any command's failure may be the whole one's.
    is_strict = any(sign in command for sign in ("set -", "pipefail", "trap ", "$?"))
    try:
        return _script_succeeds(parse(Lexer(command, depth).tokens()), is_strict, depth)
    except (Unreadable, PastLimit):
        return False


def _script_succeeds(script: Script, is_strict: bool, depth: int) -> bool:
    succeeds, before = True, ";"
    for pipeline, after in script:
        stages = [_command_succeeds(command, is_strict, depth) for command in pipeline]
        passes = all(stages) if is_strict else stages[-1]
        succeeds = {"||": succeeds or passes, "&&": succeeds and passes}.get(before, passes) or after == "&"
        if not succeeds and ((is_strict and after == ";") or any(map(_may_exit, pipeline))):
            return False
        before = after
    return succeeds


def _may_exit(command: Command) -> bool:
    inner = (one for body in command.bodies for pipeline, _ in body for one in pipeline)
    return "exit" in map(literal, command.words) or any(map(_may_exit, inner))


def _command_succeeds(command: Command, is_strict: bool, depth: int) -> bool:
    if any(map(_may_not_open, command.redirects)):
        return False
    if command.kind in ("subshell", "group"):
        return _script_succeeds(command.bodies[0], is_strict, depth)
    if command.kind == "not":
        return [literal(word) for one in command.bodies[0][0][0] for word in one.words] == ["false"]
    # No two expansions are known to give the same text.
    words = [
        "".join(text if kind == "text" else f"${id(word)}" for kind, text, _ in word)
        for word in command.words
    ]
    if words and all("=" in word or word in DECLARING for word in words):
        return all(kind != "command" for word in command.words for kind, _, _ in word)
    return command.kind == "simple" and _program_succeeds(words, depth)


def _may_not_open(redirect: Redirect) -> bool:
    operator, _, target = redirect
    path = "".join(text for kind, text, _ in target if kind == "text")
    return operator.startswith("<") or os.path.dirname(path) not in ("", ".", "/dev", "/tmp")


def _name(word: str) -> str:
    """`/bin/test` is the system's program, and `script/test` the project's own."""
    return os.path.basename(word) if os.path.isabs(word) else word


def _program_succeeds(words: list[str], depth: int) -> bool:
    while len(words) > 1 and (_name(words[0]) in _WRAPPERS or "=" in words[0]):
        words = words[1:]
    program, arguments = (_name(words[0]), words[1:]) if words else ("", [])
    if program in _SHELLS and arguments[:1] == ["-c"] and arguments[1:]:
        return cannot_fail(arguments[1], depth + 1)
    if program.startswith("python") and arguments[:1] == ["-c"] and arguments[1:]:
        return _python_succeeds(arguments[1])
    if program in ("test", "[", "[["):
        return _is_tautology([word for word in arguments if word not in ("]", "]]")])
    spelled = "".join(f" {word}" for word in arguments)
    return program in _SUCCEED and bool(re.fullmatch(_SUCCEED[program], spelled, re.DOTALL))


def _is_tautology(test: list[str]) -> bool:
    if len(test) == 3:
        return test[0] == test[2] and test[1] in ("=", "==", "-eq", "-le", "-ge")
    return len(test) == 1 and test[0].isalnum()


def _python_succeeds(code: str) -> bool:
    """Whether the code does no more than print literals and exit with 0."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError):
        return False
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    names |= {node.name for node in nodes if isinstance(node, ast.alias)}
    names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.module or "." for node in nodes if isinstance(node, ast.ImportFrom)}
    return names <= {"print", "exit", "sys"} and not any(map(_may_stop, nodes))


def _may_stop(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("exit"):
        return [ast.unparse(argument) for argument in node.args] not in ([], ["0"])
    if isinstance(node, ast.Assert):
        return not (isinstance(node.test, ast.Constant) and node.test.value)
    return isinstance(node, ast.Raise)
