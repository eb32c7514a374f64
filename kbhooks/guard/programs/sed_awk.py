"""sed, awk and line editors, whose scripts can write files."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from kbhooks.guard.shell.reading import CREATES, EDITS

if TYPE_CHECKING:
    from kbhooks.guard.programs.call import Call

_SED_WRITE = (
    r"(?m)(?:^|[;{])\s?(?:[\d,$]{0,20}|/[^/\n]{0,200}/|s/[^/\n]{0,200}/[^/\n]{0,200}/[gpI]*) ?w +(\S+)$"
)
_AWK_TOKEN = r'"(?:[^"\\\n]|\\.)*"?|\w+|>>?|[();{}\n]'
_EDITOR_WRITE = r"(?m)(?:^|[|+:])[ %]?(?:wq?a?|x|write|update)!?(?: +([^\s|]+))? ?(?:$|\|)"


def sed(call: Call) -> None:
    for script in call.values("script", "-e", "--expression"):
        if "w " in script:
            for name in re.findall(_SED_WRITE, script):
                call.write(name, CREATES)
        first, _, last = script.removesuffix("p").partition(",")
        if call.has("-n") and first.isdecimal() and last.isdecimal() and len(script) < 20:
            reading = call.shell.run.reading
            for path in reading.reads[-1:] if len(call.operands) == 1 else ():
                # Of two parts of one file, all between them counts as read.
                ends = [int(first), int(last), *reading.lines.get(path, ())]
                reading.lines[path] = min(ends), max(ends)


def awk(call: Call) -> None:
    if "inplace" in call.values("-i", "--include"):
        for word in call.operands:
            if "=" not in word:
                call.write(word, EDITS)
    for script in call.values("script", "-e", "--source"):
        if (">" in script and "print" in script) or "system" in script:
            _awk_writes(call, script)


def editor(call: Call) -> None:
    files = [word for word in call.operands if not word.startswith("+") and word != "-"]
    commands = [*call.values("-c"), *(word for word in call.operands if word.startswith("+"))]
    for name in re.findall(_EDITOR_WRITE, "\n".join([*commands, call.shell.run.text_of(call.shell.stdin)])):
        for word in [name] if name else files:
            call.write(word, CREATES)


def _awk_writes(call: Call, script: str) -> None:
    """`>` redirects only in a print statement and outside parentheses; elsewhere it compares."""
    tokens = re.findall(_AWK_TOKEN, script)
    given = {name: f'"{value}"' for name, _, value in (word.partition("=") for word in call.values("-v"))}
    for command in re.findall(r'\bsystem\("([^"\\]*)"\)', script):
        call.shell.fork().run_text(command)
    depth = None
    for token, following in pairwise(given.get(token, token) for token in tokens):
        if token in ("print", "printf"):
            depth = 0
        elif token in ";{}\n":
            depth = None
        elif depth is not None:
            depth += (token == "(") - (token == ")")
            if token[0] == ">" and not depth and following[0] == '"':
                call.write(following.strip('"'), CREATES)
