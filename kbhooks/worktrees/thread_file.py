"""A thread: one worktree's goal and its steps, written down ahead, in `kb/threads/NAME.md` of that worktree.

Session start reads these, so nothing here starts a process.
"""

import os
import re
import shlex
from contextlib import suppress

from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, relative_to
from kbhooks.core.text import one_line
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.recall.quotes import quoted
from kbhooks.records.kinds import THREADS_FOLDER

# An entry is a line `- Word: text`.
WORDS = ("goal", "next", "done", "decided")
# One that a formatter has spread over several lines.
_WRAPPED = rf"(?mi)^- +(?:{'|'.join(WORDS)}):.*(?:\n +(?![-*+] )\S.*)+"


class Thread:
    def __init__(self, text: str) -> None:
        self.text = re.sub(_WRAPPED, lambda entry: " ".join(entry[0].split()), text)
        self.entries = [entry for line in self.text.split("\n") if (entry := entry_of(line))]

    def said(self, word: str) -> list[str]:
        """The entries of one sort, oldest first."""
        return [text for sort, text in self.entries if sort == word]

    @property
    def goal(self) -> str:
        return "".join(self.said("goal")[-1:])

    @property
    def next_step(self) -> str:
        """The step last written ahead, unless it has been reported done in the same words."""
        step = ""
        for word, text in self.entries:
            if word == "next":
                step = text
            elif word == "done" and text.casefold().rstrip(".") == step.casefold().rstrip("."):
                step = ""
        return step

    def summary(self) -> str:
        parts = [one_line(self.goal, 80), self.next_step and f"next: {one_line(self.next_step, 80)}"]
        return "; ".join(part for part in parts if part)


def entry_of(line: str) -> tuple[str, str] | None:
    word, _, text = one_line(line).lstrip("-*+ ").partition(":")
    word, text = word.strip("* ").lower(), text.removeprefix("**").strip()
    return (word, text) if word in WORDS and text else None


def thread_path(project: Project, tree: Worktree) -> str:
    """Where a worktree keeps its thread, relative to its top."""
    return f"{project.store_folder}/{THREADS_FOLDER}/{tree.key}.md"


def read_thread(project: Project, tree: Worktree) -> Thread:
    """A thread without entries is not open."""
    path = os.path.realpath(os.path.join(tree.top, thread_path(project, tree)))
    with suppress(OSError, KbError):
        if relative_to(path, tree.top):
            return Thread(project.decode(read_bytes(path, limits.NOTE_BYTES)))
    return Thread("")


def open_threads(project: Project) -> list[tuple[Worktree, Thread]]:
    trees = project.worktree.linked_trees() if project.worktree else []
    return [(tree, thread) for tree in trees if (thread := read_thread(project, tree)).entries]


def thread_line(tree: Worktree, thread: Thread) -> str:
    """Fit to be put before a model: a thread can arrive by a pull, like any note."""
    return quoted(one_line(f"{tree.name}: {thread.summary()} (kbhooks resume {shlex.quote(tree.name)})"))
