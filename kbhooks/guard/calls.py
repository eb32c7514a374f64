"""Reading one tool call: an edit, a patch, a read or a shell command."""

from __future__ import annotations

import os
import re

from kbhooks.core.events import ToolCall
from kbhooks.core.paths import absolute, native, resolved
from kbhooks.core.system import WINDOWS
from kbhooks.guard.shell.reading import CREATES, Reading, is_path
from kbhooks.project.project import Project

# A cmdlet where a command starts, a variable of the environment, an assignment, or a call of .NET.
_POWERSHELL = (
    r"(?m)(?:^|[;|({])[ \t]*+(?:(?i:(?:add|clear|copy|expand|foreach|get|invoke|move|new|out|pop|push|remove"
    r"|rename|select|set|start|test|where|write)-)[A-Z][a-z]|(?i:[a-z]++-(?:item|content|location|file)\b)"
    r"|\$\w++ *+=)|\$env:\w|\]::\w"
)
# `NAME=value`, which PowerShell does not have. On Windows, such a command is Git Bash's.
_POSIX = r"(?:^|&&)\s*+(?:export )?[A-Za-z_]\w*+="


def shell_call(command: str) -> ToolCall:
    """A command that comes without a payload. Its own text tells the language, or else the system does."""
    call = ToolCall("shell", text=command)
    unquoted = re.sub(r"'[^']*+'|\"[^\"]*+\"", "", command)
    reads_so = "<<" not in unquoted and bool(re.search(_POWERSHELL, unquoted))
    call.is_powershell = reads_so or (WINDOWS and not re.search(_POSIX, unquoted))
    return call


def read_call(call: ToolCall, cwd: str, project: Project | None = None, past: bool = False) -> Reading:
    """`past` is for a call made long ago: the folders that it enters are taken to have been there."""
    cwd = os.path.abspath(native(cwd))
    reading = Reading(cwd)
    paths = [absolute(os.path.expanduser(path), cwd) for path in call.paths if path and is_path(path)]
    if call.kind == "shell":
        from kbhooks.guard.interpreter import Interpreter, read_command
        from kbhooks.guard.table import table_for

        kind = Interpreter
        if call.is_powershell:
            from kbhooks.guard.powershell.shell import PowerShell

            kind = PowerShell
        read_command(call.text, cwd, reading, table_for(project), past, kind)
    elif call.kind == "patch":
        from kbhooks.guard.patches import read_patch

        changes, reading.content = read_patch(call.text)
        reading.writes = [(absolute(path, cwd), how, "the patch") for path, how in changes if is_path(path)]
    elif call.kind == "edit":
        reading.writes = [(path, CREATES, "the edit") for path in paths]
        reading.content = call.text
    elif call.kind == "read":
        reading.reads = [resolved(path) for path in paths]
        reading.lines = dict.fromkeys(reading.reads, call.lines) if call.lines else {}
    return reading
