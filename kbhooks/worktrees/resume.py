"""Reading a thread back, with what happened since it was written."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass

from kbhooks.core import limits
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line, operand
from kbhooks.git.queries import changes, resolve
from kbhooks.git.run import Git
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.records.kinds import KINDS
from kbhooks.records.parse import parse_note
from kbhooks.worktrees.commit import is_record
from kbhooks.worktrees.merge.branch import uncommitted_work
from kbhooks.worktrees.merge.is_merged import base_tips
from kbhooks.worktrees.thread import file_digests, last_seen
from kbhooks.worktrees.thread_file import read_thread, thread_path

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


def brief(project: Project, tree: Worktree) -> Brief:
    thread = read_thread(project, tree)
    if not thread.entries:
        name = shlex.quote(tree.name)
        raise KbError(f"{name} has no open thread", f'kbhooks start {name} --goal "GOAL"')
    commit, files = last_seen(thread.text)
    bases = base_tips(project, tree)
    known = [*bases, *([commit] if commit and resolve(tree.top, f"{commit}^{{commit}}") else [])]
    # A commit of nothing but the thread is no news to it.
    log = ("log", "--format=%h %s", "HEAD", "--not", *known)
    commits = Git(tree.top).ask(*log, "--", ".", f":(exclude,literal){thread_path(project, tree)}")
    steps = [word for word, _ in thread.entries if word in ("next", "done")]
    now = file_digests(project, tree)
    return Brief(
        name=tree.name,
        path=tree.top,
        goal=thread.goal,
        next=thread.next_step,
        next_may_be_done=bool(thread.next_step) and steps[-1] == "done",
        done=thread.said("done")[-_RECENT:],
        decisions=[*_decision_records(project, tree, bases), *thread.said("decided")][-_RECENT:],
        drift={
            "commits": commits.splitlines(),
            "changes": [path for path, found in now.items() if files.get(path) != found],
        },
    )


def _decision_records(project: Project, tree: Worktree, bases: list[str]) -> list[str]:
    """The decisions that this worktree recorded, oldest first."""
    folder = f"{project.store_folder}/{KINDS['decision'].folder}/"
    fork = Git(tree.top).ask("merge-base", "HEAD", *bases)
    paths = {*uncommitted_work(project, tree), *(changes(tree.top, fork, "HEAD", folder) if fork else ())}
    files = [
        os.path.join(tree.top, path) for path in paths if path.startswith(folder) and is_record(project, path)
    ]
    files = [file for file in files if os.path.isfile(file) and os.path.realpath(file) == file]
    found = []
    for file in sorted(files, key=os.path.getmtime)[-_RECENT:]:
        with suppress(KbError):
            if record := parse_note(text_or_nothing(file, limits.NOTE_BYTES), os.path.basename(file)):
                found.append(f"{one_line(record.title, 120)} (kbhooks show {operand(record.stem)})")
    return found
