"""Writing a step down in a worktree's thread."""

import json
import os
import re

from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, write_atomic
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import as_text, one_line
from kbhooks.git.files import on_disk
from kbhooks.git.queries import resolve
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.worktrees import registry
from kbhooks.worktrees.commit import is_store_file
from kbhooks.worktrees.merge.branch import uncommitted_work
from kbhooks.worktrees.thread_file import entry_of, open_threads, read_thread, thread_path

# The worktree as it was at the last entry: its commit, and a digest of each uncommitted file.
_SEEN = re.compile(r"(?m)^\s*<!-- seen: (.*?) -->(?: <!-- pragma.*)?\s*$\n?")

_ENTRY_CHARS = 1000

_KEPT_ENTRIES = 200

_KEPT_FILES = 500


def choose_thread(project: Project, name: str | None, command: str) -> Worktree:
    """The worktree that is named, else the caller's, else the only one with an open thread."""
    if name or registry.own_worktree(project):
        return registry.choose(project, name, command)
    threads = open_threads(project)
    if len(threads) == 1:
        return threads[0][0]
    if not threads:
        raise KbError("there is no open thread", 'kbhooks start NAME --goal "GOAL"')
    lines = [f"  {tree.name}: {thread.summary()}" for tree, thread in threads]
    raise KbError("\n".join([f"{len(threads)} threads are open:", *lines]), f"kbhooks {command} NAME")


def write_down(project: Project, tree: Worktree, entries: list[tuple[str, str]]) -> None:
    """Append entries to the thread, which opens it. Lines that someone else wrote there stay."""
    path = os.path.join(tree.top, thread_path(project, tree))
    if relative_to(os.path.realpath(os.path.dirname(path)), tree.top) is None:
        raise KbError(
            f"{path} lies behind a link that leads out of the worktree", "put the folder itself there"
        )
    thread = read_thread(project, tree)
    entries = [
        (word, one_line(mask_secrets(as_text(text)), _ENTRY_CHARS)) for word, text in entries if text.strip()
    ]
    # Repeating `start --goal` must not pass drift off as known.
    entries = [entry for entry in entries if entry != ("goal", thread.goal)]
    if not entries:
        return
    text = _SEEN.sub("", thread.text).rstrip() or f"# {tree.name}\n"
    lines = [*text.split("\n"), *(f"- {word.capitalize()}: {text}" for word, text in entries)]
    steps = [at for at, line in enumerate(lines) if (entry := entry_of(line)) and entry[0] != "goal"]
    too_old = set(steps[:-_KEPT_ENTRIES])
    files = dict(list(file_digests(project, tree).items())[:_KEPT_FILES])
    seen = json.dumps({"commit": resolve(tree.top, "HEAD"), "files": files}).replace(">", "\\u003e")
    kept = "\n".join(line for at, line in enumerate(lines) if at not in too_old)
    write_atomic(path, f"{kept}\n\n<!-- seen: {seen} --> <!-- pragma: allowlist secret -->\n")


def last_seen(text: str) -> tuple[str, dict[str, str]]:
    try:
        seen = json.loads(_SEEN.findall(text)[-1])
        return seen["commit"] if re.fullmatch("[0-9a-f]+", seen["commit"]) else "", dict(seen["files"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return "", {}


def file_digests(project: Project, tree: Worktree) -> dict[str, str]:
    paths = sorted(path for path in uncommitted_work(project, tree) if not is_store_file(project, path))
    return {path: digest(on_disk(tree.top, path) or b"", 8) for path in paths}
