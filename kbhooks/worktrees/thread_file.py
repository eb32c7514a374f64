"""A thread: a goal and its steps, written down ahead, in `kb/threads/NAME.md` of a worktree or a project.

Session start reads these, so nothing here starts a process.
"""

import os
import re
from contextlib import suppress
from functools import cached_property

from kbhooks.core import limits
from kbhooks.core.digest import checksum
from kbhooks.core.errors import KbError
from kbhooks.core.files import names_in, read_bytes, relative_to
from kbhooks.core.text import one_line, operand
from kbhooks.git.worktree import Worktree, worktree_of
from kbhooks.project.family import is_root, repository_of
from kbhooks.project.project import Project
from kbhooks.recall.quotes import quoted
from kbhooks.records.kinds import THREADS_FOLDER
from kbhooks.records.stores.joined import store_to_write, stores_of

# In the file of a thread that belongs to no worktree.
NO_WORKTREE = "<!-- no worktree -->"
# An entry is a line `- Word: text`.
WORDS = ("goal", "next", "done", "decided", "closed")
# One that a formatter has spread over several lines.
_WRAPPED = rf"(?mi)^- +(?:{'|'.join(WORDS)}):.*(?:\n +(?![-*+] )\S.*)+"


class Thread:
    def __init__(self, text: str) -> None:
        self.text = re.sub(_WRAPPED, lambda entry: " ".join(entry[0].split()), text)
        self.entries = [entry for line in self.text.split("\n") if (entry := entry_of(line))]
        # A thread that is taken up again starts afresh.
        ends = [at + 1 for at, (word, _) in enumerate(self.entries) if word == "closed"]
        del self.entries[: max(ends, default=0)]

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


class Place:
    """Where one thread is kept, open or not."""

    def __init__(
        self, project: Project, name: str, file: str, bound: str, tree: Worktree | None = None
    ) -> None:
        self.project = project
        self.name = name
        self.file = file
        # No link may lead out of this folder.
        self.bound = bound
        # The worktree whose thread it is, and the folder in which the work is done.
        self.tree = tree
        self.folder = tree.top if tree else project.root
        # What the reader calls it: the name, after that of its repository if that is another.
        self.label = name

    @cached_property
    def thread(self) -> Thread:
        """One without entries is not open."""
        path = os.path.realpath(self.file)
        with suppress(OSError, KbError):
            if relative_to(path, self.bound):
                return Thread(self.project.decode(read_bytes(path, limits.NOTE_BYTES)))
        return Thread("")

    @property
    def is_open(self) -> bool:
        """A worktree's thread that a merge has brought to the base, or that outlived its worktree, is not."""
        needs_mark = self.project.worktree and not self.tree
        return bool(self.thread.entries) and not (needs_mark and NO_WORKTREE not in self.thread.text)


def place_in_tree(project: Project, tree: Worktree) -> Place:
    if project.lender:
        folder, bound = _folders(project)[0]
        return Place(project, tree.name, os.path.join(folder, f"{tree.key}.md"), bound, tree)
    return Place(project, tree.name, os.path.join(tree.top, thread_path(project, tree)), tree.top, tree)


def new_place(project: Project, name: str) -> Place:
    """For a thread without a worktree."""
    folder, bound = _folders(project)[0]
    return Place(project, name, os.path.join(folder, f"{name}.md"), bound)


def read_thread(project: Project, tree: Worktree) -> Thread:
    return place_in_tree(project, tree).thread


def own_goal(project: Project) -> str:
    """That of the worktree in which the reader stands; "" if it has none."""
    tree = project.worktree or worktree_of(project.start)
    owner = tree and tree.key and (project if project.worktree else repository_of(tree.top, tree))
    return read_thread(owner, tree).goal if owner and tree else ""


def open_threads(project: Project) -> list[Place]:
    """The project's own, then those of the repositories under it, or of the one that it lies in."""
    places = _places(project)
    for other in _relatives(project):
        for place in _places(other):
            inner = relative_to(other.root, project.root)
            place.label = f"{inner}/{place.name}" if inner else place.name
            places.append(place)
    found: dict[str, Place] = {}
    for place in places:
        # Of two with one name, a worktree's counts.
        if place.is_open and (place.label not in found or place.tree):
            found[place.label] = place
    return list(found.values())


def thread_line(place: Place) -> str:
    """Fit to be put before a model: a thread can arrive by a pull, like any note."""
    return quoted(
        one_line(f"{place.label}: {place.thread.summary()} (kbhooks resume {operand(place.label)})")
    )


def _places(project: Project) -> list[Place]:
    trees = project.worktree.linked_trees() if project.worktree else []
    return [place_in_tree(project, tree) for tree in trees] + [
        Place(project, name.removesuffix(".md"), os.path.join(folder, name), bound)
        for folder, bound in _folders(project)
        for name in names_in(folder)
        if name.endswith(".md")
    ]


def _folders(project: Project) -> list[tuple[str, str]]:
    """Each folder that may hold threads, with its bound. A new one goes into the first."""
    if lender := project.lender:
        inner = relative_to(project.root, lender.root) or ""
        return [(os.path.join(lender.store, THREADS_FOLDER, inner), lender.root)]
    if not project.is_personal:
        return [(os.path.join(project.store, THREADS_FOLDER), project.root)]
    # A store with a URL is shared with others, so the state folder stands in for it.
    stores = [
        store for store in stores_of(project) if store.name and not (store.file or "url" in store.entry)
    ]
    first = project.local
    with suppress(KbError):
        if (chosen := store_to_write(project)).path in (store.path for store in stores):
            first = chosen.path
    own = f"{os.path.basename(project.root).lstrip('.')}-{checksum(project.root)[:8]}"
    tops = dict.fromkeys([first, *(store.path for store in stores), project.local])
    return [(os.path.join(top, THREADS_FOLDER, own), os.path.realpath(top)) for top in tops]


def _relatives(project: Project) -> list[Project]:
    """Of many repositories, only those that have a worktree or a thread are looked into."""
    if not is_root(project):
        return []
    tops = [
        store.home
        for store in stores_of(project)
        if relative_to(store.home, project.root)
        and (names_in(f"{store.home}/.git/worktrees") or names_in(f"{store.path}/{THREADS_FOLDER}"))
    ]
    lent = os.path.join(project.store, THREADS_FOLDER)
    for folder, _, files in os.walk(lent):
        tops += [os.path.join(project.root, inner)] if files and (inner := relative_to(folder, lent)) else []
    return [found for top in dict.fromkeys([project.tree, *tops]) if (found := repository_of(top))]
