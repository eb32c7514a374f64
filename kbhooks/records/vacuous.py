"""Recognising a shell command that plainly cannot fail, and so proves nothing. In doubt, it can fail."""

from __future__ import annotations

import ast
import os
import shlex
import warnings

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from kbhooks.core import limits

_SUCCEED = {"true", ":", "echo", "printf", "sleep", "pwd", "date", "whoami", "hostname", "uname", "id"}
_SUCCEED |= {"cd", "export", "set", "wait", "yes", "tee", "tr"}
# These can fail on a file that they are given, but not on what a pipe feeds them.
_FILTERS = {"cat", "head", "tail", "sort", "uniq", "wc", "ls", "env"}
_WRAPPERS = {"env", "command", "builtin", "exec", "time", "nice", "nohup"}
_SHELLS = {"sh", "bash", "dash", "zsh"}
_GROUPS = {"program", "subshell", "compound_statement"}


def cannot_fail(command: str, depth: int = 0) -> bool:
    tree = Parser(Language(tree_sitter_bash.language())).parse(command.encode("utf-8", "replace"))
    # With these, any command's failure may be the whole one's.
    strict = any(sign in command for sign in ("set -", "pipefail", "trap ", "$?"))
    return not tree.root_node.has_error and _succeeds(tree.root_node, strict, depth)


def _succeeds(node: Node, strict: bool, depth: int) -> bool:
    if depth > limits.SHELL_DEPTH:
        return False
    parts = [child for child in node.named_children if child.type != "comment"]
    if node.type in _GROUPS and parts and node.children[-1].type == "&":
        return True
    if node.type == "redirected_statement":
        reads = any(b"<" in (part.text or b"") for part in parts[1:])
        return not reads and _succeeds(parts[0], strict, depth + 1)
    if node.type in _GROUPS or node.type in ("list", "pipeline"):
        outcomes = [_succeeds(part, strict, depth + 1) for part in parts]
        operators = {child.type for child in node.children}
        if "||" in operators:
            return any(outcomes)
        leaves_early = any(b"exit" in (part.text or b"") for part in parts[:-1])
        return all(outcomes if strict or leaves_early or "&&" in operators else outcomes[-1:])
    if node.type in ("command", "test_command", "negated_command"):
        return _program_succeeds(_words(node), depth)
    is_setting = node.type in ("variable_assignment", "variable_assignments", "declaration_command")
    return is_setting and not any(mark in (node.text or b"") for mark in (b"$(", b"`"))


def _words(node: Node) -> list[str]:
    kept = [child.text or b"" for child in node.children if child.type != "variable_assignment"]
    try:
        return shlex.split(b" ".join(kept).decode())
    except ValueError:
        return []


def _program_succeeds(words: list[str], depth: int) -> bool:
    while len(words) > 1 and (os.path.basename(words[0]) in _WRAPPERS or "=" in words[0]):
        words = words[1:]
    program, arguments = (os.path.basename(words[0]), words[1:]) if words else ("", [])
    if program in _SHELLS and arguments[:1] == ["-c"] and arguments[1:]:
        return cannot_fail(arguments[1], depth + 1)
    if program.startswith("python") and arguments[:1] == ["-c"] and arguments[1:]:
        return _python_succeeds(arguments[1])
    if program in ("test", "[", "[["):
        return _is_tautology([word for word in arguments if word not in ("]", "]]")])
    if program in _FILTERS:
        return all(word.startswith("-") or word.isdecimal() or word == "." for word in arguments)
    return program in _SUCCEED or words in (["exit"], ["exit", "0"], ["!", "false"])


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
