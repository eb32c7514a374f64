"""The tools of MCP servers that change files on this machine.

Each client puts the server's name before the tool's in its own way: mcp__files__write_file,
mcp_files_write_file, files-write_file, files_write_file or MCP:write_file. The user names the server, so
a tool is known by the end of its name.
"""

from __future__ import annotations

import os
import re
import shlex
from typing import Any

_EDITS = (
    # The reference filesystem server, and those modelled on it.
    *("write_file", "edit_file", "create_file", "modify_file", "append_file"),
    # Desktop Commander.
    "edit_block",
    # Serena.
    *("create_text_file", "replace_content", "replace_regex", "replace_symbol_body", "rename_symbol"),
    *("insert_after_symbol", "insert_before_symbol", "safe_delete_symbol"),
    *("replace_lines", "delete_lines", "insert_at_line"),
    # JetBrains IDEs.
    *("create_new_file", "replace_text_in_file", "reformat_file", "rename_refactoring"),
)
# These are read as the command that does the same, which knows a folder from a file.
_COMMANDS = {"create_directory": "mkdir -p", "move_file": "mv", "copy_file": "cp -r", "delete_file": "rm -r"}
MATCHER = f"^.+[_:-]({'|'.join([*_EDITS, *_COMMANDS])})$"

_PATHS = ("path", "file_path", "filePath", "relative_path", "pathInProject", "source", "destination")
_TEXTS = "content contents text newText new_string body repl replace"
# A word in the name of the server or of an argument which shows that the path is on another machine.
_ELSEWHERE = {"owner", "repo", "repository", "branch", "bucket", "host", "url", "id", "connection"}
_ELSEWHERE |= {"remote", "ssh", "sftp", "ftp", "sandbox", "container", "pod", "vault"}
_ELSEWHERE |= {"github", "gitlab", "drive", "gdrive", "dropbox", "s3", "e2b", "obsidian"}


def as_own_tool(name: str, arguments: dict[str, Any]) -> tuple[tuple[str, str, str], dict[str, Any]] | None:
    """A row for a table of tools, and the arguments that go with it. None if no file here is changed."""
    if command := _own_command(name, arguments):
        return ("shell", "", "command"), {"command": command}
    found = re.match(MATCHER, name)
    if not found or arguments.get("dryRun") is True or arguments.get("dry_run") is True:
        return None
    folder = arguments.get("projectPath")
    paths = [
        os.path.join(folder if isinstance(folder, str) else "", os.path.expanduser(path))
        for path in map(arguments.get, _PATHS)
        if path and isinstance(path, str) and "://" not in path
    ]
    # A server's name is the weaker sign: it does not outweigh a whole path into the checkout.
    signs = [*arguments, "" if all(map(os.path.isabs, paths)) else name]
    words = re.findall("[A-Z]?[a-z0-9]+|[A-Z]+", " ".join(signs))
    if not paths or not _ELSEWHERE.isdisjoint(map(str.lower, words)):
        return None
    if found[1] in _COMMANDS:
        return ("shell", "", "command"), {"command": f"{_COMMANDS[found[1]]} -- {shlex.join(paths)}"}
    return ("edit", "path", _TEXTS), arguments | {"path": paths[0]}


def _own_command(name: str, arguments: dict[str, Any]) -> str:
    """A call of kbhooks' own server that changes an existing record, as the command that does the same."""
    tool = re.search("kbhooks[_:-]+(add|correct)$", name)
    if not tool or not arguments.get("supersedes" if tool[1] == "add" else "id"):
        return ""
    words = [
        str(one) if key == "id" else f"--{key.replace('_', '-')}={one}"
        for key, value in arguments.items()
        # The server judges a proof itself.
        if value and key not in ("cwd", "proof")
        for one in (value if isinstance(value, list) else [value])
    ]
    return f"cd {shlex.quote(str(arguments.get('cwd') or '.'))} && kbhooks {tool[1]} {shlex.join(words)}"
