"""Writing a thread down, and reading it back with what happened since."""

from __future__ import annotations

import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass

from kbhooks.core import limits
from kbhooks.core.checkouts import Worktree
from kbhooks.core.decoding import text_or_nothing
from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to, write_atomic
from kbhooks.core.git import Git
from kbhooks.core.project import STORE_FOLDER, Project
from kbhooks.core.text import as_text, one_line, operand
from kbhooks.records.kinds import KINDS
from kbhooks.records.reading import parse_note
from kbhooks.records.secrets import mask_secrets
from kbhooks.work import worktrees
from kbhooks.work.committing import is_record, is_store_file
from kbhooks.work.landed import base_tips
from kbhooks.work.readying import uncommitted_work
from kbhooks.work.revisions import changes, on_disk, resolve
from kbhooks.work.threads import entry_of, open_threads, read_thread, thread_path

# The worktree as it was at the last entry: its commit, and a digest of each uncommitted file.
_SEEN = re.compile(r"(?m)^\s*<!-- seen: (.*) -->\s*$\n?")
_ENTRY_CHARS = 1000
_KEPT_ENTRIES = 200
_KEPT_FILES = 500
_RECENT = 5


@dataclass
class Brief:
    name: str
    path: str
    goal: str
    next: str
    # True if a step was reported done, in other words, after `next` was written.
    next_may_be_done: bool
    done: list[str]
    decisions: list[str]
    # What the thread does not know of: "commits" and "changes".
    drift: dict[str, list[str]]


def choose_thread(project: Project, name: str | None, command: str) -> Worktree:
    """The worktree that is named, else the caller's, else the only one with an open thread."""
    if name or worktrees.own_worktree(project):
        return worktrees.choose(project, name, command)
    threads = open_threads(project)
    if len(threads) == 1:
        return threads[0][0]
    if not threads:
        raise KbError("there is no open thread", 'kbhooks start NAME --goal "GOAL"')
    lines = [f"  {tree.name}: {thread.summary()}" for tree, thread in threads]
    raise KbError("\n".join([f"{len(threads)} threads are open:", *lines]), f"kbhooks {command} NAME")


def write_down(tree: Worktree, entries: list[tuple[str, str]]) -> None:
    """Append entries to the thread, which opens it. Lines that someone else wrote there stay."""
    path = os.path.join(tree.top, thread_path(tree))
    if relative_to(os.path.realpath(os.path.dirname(path)), tree.top) is None:
        raise KbError(
            f"{path} lies behind a link that leads out of the worktree", "put the folder itself there"
        )
    thread = read_thread(tree)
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
    files = dict(list(_digests(tree).items())[:_KEPT_FILES])
    seen = json.dumps({"commit": resolve(tree.top, "HEAD"), "files": files}).replace(">", "\\u003e")
    kept = "\n".join(line for at, line in enumerate(lines) if at not in too_old)
    write_atomic(path, f"{kept}\n\n<!-- seen: {seen} -->\n")


def brief(project: Project, tree: Worktree) -> Brief:
    thread = read_thread(tree)
    if not thread.entries:
        name = shlex.quote(tree.name)
        raise KbError(f"{name} has no open thread", f'kbhooks start {name} --goal "GOAL"')
    commit, files = _seen(thread.text)
    bases = base_tips(project, tree)
    known = [*bases, *([commit] if commit and resolve(tree.top, f"{commit}^{{commit}}") else [])]
    # A commit of nothing but the thread is no news to it.
    log = ("log", "--format=%h %s", "HEAD", "--not", *known)
    commits = Git(tree.top).ask(*log, "--", ".", f":(exclude,literal){thread_path(tree)}")
    steps = [word for word, _ in thread.entries if word in ("next", "done")]
    now = _digests(tree)
    return Brief(
        name=tree.name,
        path=tree.top,
        goal=thread.goal,
        next=thread.next_step,
        next_may_be_done=bool(thread.next_step) and steps[-1] == "done",
        done=thread.said("done")[-_RECENT:],
        decisions=[*_decision_records(tree, bases), *thread.said("decided")][-_RECENT:],
        drift={
            "commits": commits.splitlines(),
            "changes": [path for path, found in now.items() if files.get(path) != found],
        },
    )


def _seen(text: str) -> tuple[str, dict[str, str]]:
    try:
        seen = json.loads(_SEEN.findall(text)[-1])
        return seen["commit"] if re.fullmatch("[0-9a-f]+", seen["commit"]) else "", dict(seen["files"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return "", {}


def _digests(tree: Worktree) -> dict[str, str]:
    paths = sorted(path for path in uncommitted_work(tree) if not is_store_file(path))
    return {path: digest(on_disk(tree.top, path) or b"", 8) for path in paths}


def _decision_records(tree: Worktree, bases: list[str]) -> list[str]:
    """The decisions that this worktree recorded, oldest first."""
    folder = f"{STORE_FOLDER}/{KINDS['decision'].folder}/"
    fork = Git(tree.top).ask("merge-base", "HEAD", *bases)
    paths = {*uncommitted_work(tree), *(changes(tree.top, fork, "HEAD", folder) if fork else ())}
    files = [os.path.join(tree.top, path) for path in paths if path.startswith(folder) and is_record(path)]
    files = [file for file in files if os.path.isfile(file) and os.path.realpath(file) == file]
    found = []
    for file in sorted(files, key=os.path.getmtime)[-_RECENT:]:
        with suppress(KbError):
            if record := parse_note(text_or_nothing(file, limits.NOTE_BYTES), os.path.basename(file)):
                found.append(f"{one_line(record.title, 120)} (kbhooks show {operand(record.stem)})")
    return found
