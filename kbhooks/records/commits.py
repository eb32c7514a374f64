"""One store's past, as the repository that holds it tells it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from kbhooks.core import limits
from kbhooks.core.checkouts import worktree_of
from kbhooks.core.decoding import decode
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.git import PLAIN_OUTPUT, refusal
from kbhooks.core.project import Project
from kbhooks.records.reading import parse_note
from kbhooks.records.record import Record
from kbhooks.records.stores import Store, is_note_name, stores_of

_COMMIT_FORMAT = "--format=%x01%H%x00%ct%x00%cs%x00%an%x00%s"


class Commit(NamedTuple):
    revision: str
    time: int
    # The day where it was made, so that every reader sees the same one.
    date: str
    author: str
    subject: str


class Change(NamedTuple):
    """What one commit did to one note. A blob is "" where the file was not there."""

    commit: Commit
    name: str
    old_name: str
    blob: str
    old_blob: str


class Past:
    def __init__(self, store: Store, top: str, git: Any) -> None:
        self.store = store
        self.top = top
        self._git = git
        # GitPython's own reader of objects takes only names of SHA-1's length.
        self._objects = git.cat_file("--batch", istream=subprocess.PIPE, as_process=True)
        folder = relative_to(os.path.realpath(store.folder), top)
        self._prefix = f"{folder}/" if folder else ""
        self._pathspec = f":(literal){folder or '.'}"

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

    def changes(self, most_commits: int = -1) -> Iterator[Change]:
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
                if is_note_name(name) and not is_link and (blob != old_blob or new != old):
                    yield Change(commit, name, old.removeprefix(self._prefix), blob, old_blob)

    def records_at(self, commit: Commit) -> Iterator[Record]:
        for entry in self._git.ls_tree("-r", "-z", commit.revision, "--", self._pathspec).split("\0"):
            about, _, path = entry.partition("\t")
            is_file = about.startswith("100")
            if is_file and (record := self.record(path.removeprefix(self._prefix), about.split()[2], commit)):
                yield record

    def record(self, name: str, blob: str, commit: Commit) -> Record | None:
        """None for what is no note, or is one that could not be read from a file either."""
        if not blob or not is_note_name(name):
            return None
        try:
            record = parse_note(decode(self._content(blob)), name)
        except KbError:
            return None
        if record:
            record.path, record.store = os.path.join(self.store.folder, name), self.store.name
            record.in_vault, record.revision = self.store.is_vault, commit.revision
        return record

    def close(self) -> None:
        self._objects.proc.communicate()

    def _content(self, blob: str) -> bytes:
        """Empty for a blob that is missing, or past the limit of a note."""
        self._objects.stdin.write(f"{blob}\n".encode())
        self._objects.stdin.flush()
        size = self._objects.stdout.readline().rpartition(b" ")[2].strip()
        left, content = int(size) + 1 if size.isdigit() else 0, b""
        for start in range(0, left, limits.NOTE_BYTES + 1):
            content = self._objects.stdout.read(min(left - start, limits.NOTE_BYTES + 1))
        return content[:-1] if left <= limits.NOTE_BYTES + 1 else b""

    def _log(self, *arguments: str) -> Iterator[tuple[Commit, Iterator[str]]]:
        printed = self._git.log("-z", _COMMIT_FORMAT, *arguments)
        for entry in ("\0" + printed).split("\0\x01")[1:]:
            revision, time, date, author, subject, *fields = entry.split("\0")
            yield Commit(revision, int(time), date, author, subject), filter(None, fields)


@contextmanager
def pasts(project: Project) -> Iterator[list[Past]]:
    """The past of each store that has one, as the reader's branch has it. The project's own come first."""
    if not project.worktree:
        raise KbError("history comes from Git, and this folder is no Git repository", "git init")
    try:
        import git
    except ImportError:
        raise KbError("git is not on PATH", "install Git, then run this again") from None

    found = []
    for store in stores_in_tree(project):
        worktree = worktree_of(os.path.realpath(store.folder))
        if worktree and worktree.has_commits():
            runner = git.Git(worktree.top)
            runner.set_persistent_git_options(c=PLAIN_OUTPUT)
            found.append(Past(store, worktree.top, runner))
    try:
        yield sorted(found, key=lambda past: past.top != project.tree)
    except git.GitCommandError as error:
        said = error.stderr.strip().removeprefix("stderr: ")
        raise refusal(project.tree, "log", said.strip("'\n")) from None
    finally:
        for past in found:
            past.close()


def stores_in_tree(project: Project) -> list[Store]:
    """The stores as the reader's own working tree has them, without other worktrees' records."""
    stores = []
    for store in stores_of(project):
        inner = None if store.place else relative_to(store.folder, project.root)
        folder = os.path.join(project.tree, inner or "")
        if inner is not None and not store.unlanded and os.path.isdir(folder) and not os.path.islink(folder):
            stores.append(Store(store.name, os.path.normpath(folder), bound=project.tree))
        elif not store.unlanded:
            stores.append(store)
    return stores
