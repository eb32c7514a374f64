"""One store's past, as the repository that holds it tells it."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from kbhooks.core import limits
from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.text import operand
from kbhooks.git.run import PLAIN_OUTPUT, STRAY_VARIABLES, Git, git_environment, refusal
from kbhooks.git.worktree import worktree_of
from kbhooks.project.project import Project
from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.parse import parse_note
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_in_tree
from kbhooks.records.stores.store import Store, is_verdict_name

_PATHS_AT_ONCE = 200
_COMMIT_FORMAT = "--format=%x01%H%x00%ct%x00%cs%x00%an%x00%s"


class Commit(NamedTuple):
    revision: str
    time: int
    # The day where it was made, so that every reader sees the same one.
    date: str
    author: str
    subject: str


class NoteChange(NamedTuple):
    """What one commit did to one note. A blob is "" where the file was not there."""

    commit: Commit
    name: str
    old_name: str
    blob: str
    old_blob: str


class Past:
    def __init__(self, store: Store, top: str, git: Any, read: Callable[[str], bytes]) -> None:
        self.store = store
        self.top = top
        self._git = git
        # GitPython's own reader of objects takes only names of SHA-1's length.
        self._read = read
        folder = relative_to(os.path.realpath(store.folder), top)
        self._prefix = f"{folder}/" if folder else ""
        self._pathspec = f":(literal){self._prefix + store.file or '.'}"

    def commit(self, revision: str) -> Commit | None:
        status, found, _ = self._git.rev_parse(
            *("--verify", "--quiet", "--end-of-options", revision + "^{commit}"),
            with_exceptions=False,
            with_extended_output=True,
        )
        return None if status or not found.isalnum() else next(self._log("-1", found, "--"))[0]

    def mainline(self) -> list[Commit]:
        """The states that the checked-out branch went through, newest first."""
        return [commit for commit, _ in self._log("--first-parent", "HEAD", "--")]

    def changes(self, most_commits: int = -1) -> Iterator[NoteChange]:
        """Newest first. A merge counts only for the text that it wrote itself."""
        options = (
            "--raw",
            "--no-abbrev",
            "--root",
            "-M",
            "-c",
            "--date-order",
            f"--max-count={most_commits}",
        )
        for commit, fields in self._log(*options, "HEAD", "--", self._pathspec):
            for header in fields:
                *modes_and_blobs, status = header.lstrip("\n").split(" ")
                old = next(fields)
                new = next(fields) if status[0] == "R" and len(modes_and_blobs) == 4 else old
                old_blob, blob = (one if one.strip("0") else "" for one in modes_and_blobs[-2:])
                name, is_link = new.removeprefix(self._prefix), "120000" in modes_and_blobs
                is_record = self.store.holds(name) and not is_verdict_name(name)
                if is_record and not is_link and (blob != old_blob or new != old):
                    yield NoteChange(commit, name, old.removeprefix(self._prefix), blob, old_blob)

    def records_at(self, commit: Commit, files: Collection[str] | None = None) -> Iterator[Record]:
        """All of them, or those in files of these names, in whichever folder."""
        places = [self._pathspec]
        if files is not None:
            folders = self._git.ls_tree("-r", "-d", "-z", "--name-only", commit.revision, "--", *places)
            inner = [f"{one}/" for one in folders.split("\0") if one and f"{one}/".startswith(self._prefix)]
            places = [f":(literal){folder}{file}" for folder in {self._prefix, *inner} for file in files]
        for start in range(0, len(places), _PATHS_AT_ONCE):
            listed = self._git.ls_tree(
                "-r", "-z", commit.revision, "--", *places[start : start + _PATHS_AT_ONCE]
            )
            for about, _, path in (entry.partition("\t") for entry in listed.split("\0")):
                if about.startswith("100"):
                    yield from with_lessons(
                        self.record(path.removeprefix(self._prefix), about.split()[2], commit)
                    )

    def record(self, name: str, blob: str, commit: Commit) -> Record | None:
        """None for what is no note, or is one that could not be read from a file either."""
        if not blob or not self.store.holds(name):
            return None
        with suppress(KbError):
            return parse_note(decode(self._read(blob)), name, self.store.origin(name, commit.revision))
        return None

    def _log(self, *arguments: str) -> Iterator[tuple[Commit, Iterator[str]]]:
        printed = self._git.log("-z", _COMMIT_FORMAT, *arguments)
        for entry in ("\0" + printed).split("\0\x01")[1:]:
            revision, time, date, author, subject, *fields = entry.split("\0")
            yield Commit(revision, int(time), date, author, subject), filter(None, fields)


def stores_without_git(project: Project) -> list[Store]:
    stores = (store for store in stores_in_tree(project) if os.path.exists(store.path))
    return [store for store in stores if not worktree_of(os.path.realpath(store.folder))]


def no_history(project: Project, store: Store) -> KbError:
    folder = store.folder if store.name else project.root
    return KbError(
        f"history comes from Git, and {project.display(folder) or 'this folder'} is no Git repository",
        f"git init {operand(folder)}" if store.name else "git init",
    )


@contextmanager
def pasts(project: Project) -> Iterator[list[Past]]:
    """The past of each store that has one, as the reader's branch has it. The project's own come first."""
    try:
        import git
    except ImportError:
        raise KbError("git is not on PATH", "install Git, then run this again") from None

    found, standing = [], project.worktree or worktree_of(project.start)
    own = standing and standing.top
    with ExitStack() as stack:
        # GitPython can add to the environment of its calls, but cannot take anything out of it.
        stray = {name: os.environ.pop(name) for name in STRAY_VARIABLES if name in os.environ}
        stack.callback(os.environ.update, stray)
        for store in stores_in_tree(project):
            worktree = worktree_of(os.path.realpath(store.folder))
            if worktree and worktree.has_commits():
                runner = git.Git(worktree.top)
                runner.update_environment(**git_environment())
                runner.set_persistent_git_options(c=PLAIN_OUTPUT)
                read = stack.enter_context(Git(worktree.top).blobs(limits.NOTE_BYTES))
                found.append(Past(store, worktree.top, runner, read))
        try:
            yield sorted(found, key=lambda past: past.top != own)
        except git.GitCommandError as error:
            said = error.stderr.strip().removeprefix("stderr: ")
            raise refusal(project.tree, "log", said.strip("'\n")) from None
