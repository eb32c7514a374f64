"""What unsent commits would publish of a store, and which of it must not leave this machine."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.secrets.scanner import secret_spans
from kbhooks.core.text import one_line
from kbhooks.git.run import AS_STORED, LITERAL, Git
from kbhooks.git.worktree import Worktree
from kbhooks.project.project import Project
from kbhooks.records.history.forgotten import forgotten_versions
from kbhooks.records.parse import parse_note
from kbhooks.records.record import Record
from kbhooks.records.stores.joined import stores_of
from kbhooks.records.stores.store import is_note_name, is_note_or_source
from kbhooks.worktrees.many.held_stores import held_folders

_SHOWN = 10
_EXACT = LITERAL | AS_STORED
Reader = Callable[[str], bytes]


class Gate(NamedTuple):
    """Where one repository has stores, and what a refusal tells its user to run."""

    project: Project
    tree: Worktree
    folders: list[str]
    cure: str = ""
    # Commits that came from another remote than the one that is pushed to.
    pulled: tuple[str, ...] = ()

    def name_of(self, path: str) -> str:
        """A file's name within its store; empty if it is in none."""
        if path in self.folders:
            return os.path.basename(path)  # A store may be one file.
        folder = next((one for one in self.folders if path.startswith(one + "/")), "")
        # The top of a project may be a store too, and its code is no part of that.
        is_code = not folder and self.tree.top == self.project.root and not is_note_or_source(path)
        return "" if is_code else path.removeprefix(folder + "/")

    def allows_secrets(self, path: str) -> bool:
        from kbhooks.lint.run import is_ignored

        shown = path if self.tree.top == self.project.root else os.path.join(self.tree.top, path)
        return is_ignored(self.project.config.lint_ignore, "secret", shown)


def gate_of(project: Project, root: Worktree, cure: str, pulled: tuple[str, ...]) -> Gate:
    stores = (store for store in stores_of(project) if not store.unlanded and not store.place)
    inside = (relative_to(os.path.realpath(store.path), project.root) for store in stores)
    return Gate(
        project,
        root,
        [*held_folders(project), *(one or "." for one in inside if one is not None)],
        cure,
        pulled,
    )


class Commit(NamedTuple):
    name: str
    parents: list[str]
    # The author's, which a rebase keeps.
    time: str
    message: str


class Version(NamedTuple):
    path: str
    blob: str


@dataclass
class Leaks:
    # The commits that bring any of it.
    commits: set[str] = field(default_factory=set)
    # The secrets that the remote lacks, and the files that have held one.
    secrets: set[str] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)
    # Each version of each forgotten record, and the ids that no other record has taken since.
    forgotten: set[Version] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)
    # For people: each finding, and the first commit with it.
    findings: dict[str, str] = field(default_factory=dict)

    def note(self, commit: Commit, finding: str) -> None:
        self.commits.add(commit.name)
        self.findings.setdefault(finding, commit.name)

    def listed(self) -> list[str]:
        lines = [f"  {commit[:10]} {one_line(finding, 300)}" for finding, commit in self.findings.items()]
        return [*lines[:_SHOWN], f"  and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else lines

    def unnamed(self, message: str) -> str:
        """A commit's message without the forgotten ids. One of a single word could mean anything in prose."""
        for one in sorted(self.ids):
            # Unsent commits may still have the subjects of version 0.1.0, which cut an id short.
            ours = rf"(?m)(?<=docs: record ){re.escape(one)}$"
            ours += rf"|(?:(?<=Record )|(?<=kbhooks' files and )){re.escape(one_line(one, 60))}$"
            anywhere = rf"|(?<![\w-]){re.escape(one)}(?![\w-])" if "-" in one else ""
            message = re.sub(ours + anywhere, "a note", message)
        return message


def unsent_commits(folder: str, tips: Iterable[str], sent: Iterable[str]) -> list[Commit]:
    """Parents first."""
    listing = ("log", "-z", "--topo-order", "--reverse", "--format=%H%n%P%n%at%n%B", "--stdin")
    printed = Git(folder, env=_EXACT).out(
        *listing, stdin=_lines([*tips, *(f"^{one}" for one in sent if one)])
    )
    entries = (entry.split("\n", 3) for entry in printed.split("\0") if entry)
    return [Commit(name, parents.split(), time, message) for name, parents, time, message in entries]


def find_leaks(gate: Gate, tips: list[str], sent: list[str]) -> Leaks:
    """In the commits that lead to these tips, and not to those that were sent."""
    leaks = Leaks()
    with Git(gate.tree.top).blobs() as read:
        for tip in tips:
            story = _StoreHistory(gate, read, tip, [*filter(None, sent), *gate.pulled])
            story.find_secrets(leaks)
            story.find_forgotten(leaks)
    return leaks


def secrets_in(text: str) -> set[str]:
    return {text[start:end] for start, end, _ in secret_spans(text)}


class _StoreHistory:
    """What became of the stores' files on the way to one tip."""

    def __init__(self, gate: Gate, read: Reader, tip: str, sent: list[str]) -> None:
        self.gate, self.read, self.tip, self.sent = gate, read, tip, sent
        # What each commit has that none of its parents has.
        self.added: list[tuple[Commit, Version]] = []
        # The blobs that the commits changed or deleted and did not bring themselves: the remote has those.
        self.inherited: set[str] = set()
        # For each parent of each commit: the blobs that went, and those that came, by path.
        self.steps: list[tuple[dict[str, str], dict[str, str]]] = []
        commits = unsent_commits(gate.tree.top, [tip], sent)
        diffs, brought = self._diffs(commits), set()
        for commit in commits:
            steps = [next(diffs) for _ in commit.parents or [""]]
            self.steps += steps
            self.inherited |= {blob for went, _ in steps for blob in went.values() if blob not in brought}
            for path, blob in steps[0][1].items():
                if all(path in came for _, came in steps):
                    self.added.append((commit, Version(path, blob)))
                    brought.add(blob)

    def find_secrets(self, leaks: Leaks) -> None:
        known: set[str] | None = None
        messages = {(commit.name, ""): (commit, Version("", "")) for commit, _ in self.added}
        for commit, (path, blob) in (*self.added, *messages.values()):
            text = decode(self.read(blob)) if blob else commit.message
            if not (spans := secret_spans(text)) or self.gate.allows_secrets(path):
                continue
            if known is None:
                known = {one for old in self.inherited for one in secrets_in(decode(self.read(old)))}
            line, counted_to = 1, 0
            for start, end, kind in spans:
                line, counted_to = line + text.count("\n", counted_to, start), start
                if text[start:end] not in known:
                    place = f"{path}:{line}" if path else "its message"
                    leaks.note(commit, f"{place}: a secret ({kind})")
                    leaks.secrets.add(text[start:end])
                    leaks.paths.update([path] if path else [])

    def find_forgotten(self, leaks: Leaks) -> None:
        """A record's version is forgotten if it neither leads to one that stays nor follows one that left."""
        notes = [(commit, one) for commit, one in self.added if is_note_name(self.gate.name_of(one.path))]
        if not notes:
            return
        marks = forgotten_versions(self.gate.tree)
        # What was committed again after `forget` is wanted after all.
        latest = {one.blob: commit for commit, one in notes}
        marked = {blob for blob, commit in latest.items() if f"{commit.time} {blob}" in marks}
        last = versions_in(self.gate.tree.top, self.tip)
        staying = {one.blob for one in last} - marked
        if latest.keys() <= staying:
            return
        earlier: dict[str, set[str]] = defaultdict(set)
        later: dict[str, set[str]] = defaultdict(set)
        for old, new in self._successions():
            later[old].add(new)
            earlier[new] |= {old} - marked
        safe = _reached(staying, earlier)
        if doubtful := {one.path for _, one in notes if one.blob not in safe}:
            safe |= _reached(self.inherited | self._ever_sent(doubtful), later)
        taken = {_id_of(one.path) for one in last if one.blob in safe and self._is_stored(one.path)}
        for commit, one in notes:
            # `forget` does not take another tool's note, except in kb/.
            if one.blob not in safe and (self.gate.project.in_store(one.path) or self._is_ours(one)):
                leaks.note(commit, f"{one.path}: a record that was forgotten")
                leaks.forgotten.add(one)
                leaks.ids |= {_id_of(one.path)} - taken

    def _diffs(self, commits: list[Commit]) -> Iterator[tuple[dict[str, str], dict[str, str]]]:
        pairs = (f"{one.name} {parent}".strip() for one in commits for parent in one.parents or [""])
        options = ("--stdin", "--always", "--root", "-r", "-z", "--no-renames", "--", *self.gate.folders)
        printed = Git(self.gate.tree.top, env=_EXACT).out("diff-tree", *options, stdin=_lines(pairs))
        steps: list[tuple[dict[str, str], dict[str, str]]] = []
        fields = iter(printed.split("\0")[:-1])
        for header in fields:
            if not header.startswith(":"):
                steps.append(({}, {}))
            elif self.gate.name_of(path := next(fields)):
                about = header[1:].split()
                for files, mode, blob in zip(steps[-1], about[:2], about[2:4], strict=True):
                    if mode.startswith("100"):
                        files[path] = blob
        return iter(steps)

    def _successions(self) -> Iterator[tuple[str, str]]:
        """Each blob with the one that took its place, at the same path or under a new name."""
        for went, came in self.steps:
            # Git's likeness is no guide: any two short records share most of their lines.
            arrivals = defaultdict(list)
            for path in came.keys() - went.keys() if went.keys() - came.keys() else ():
                for trait in self._traits(Version(path, came[path])):
                    arrivals[trait].append(came[path])
            moved = set(came.values())
            for path, old in went.items():
                if old not in moved and path in came:
                    yield old, came[path]
                elif old not in moved and arrivals:
                    yield from (
                        (old, new) for one in self._traits(Version(path, old)) for new in arrivals[one]
                    )

    def _traits(self, version: Version) -> set[str]:
        note = self._note(version)
        return {_id_of(version.path), *((note.title, note.summary) if note else ())} - {""}

    def _note(self, version: Version) -> Record | None:
        try:
            return parse_note(decode(self.read(version.blob)), self.gate.name_of(version.path))
        except KbError:
            return None

    def _is_ours(self, version: Version) -> bool:
        note = self._note(version)
        return bool(note and not note.foreign)

    def _is_stored(self, path: str) -> bool:
        return any(folder in (".", path) or path.startswith(folder + "/") for folder in self.gate.folders)

    def _ever_sent(self, paths: set[str]) -> set[str]:
        """The blobs that these files have had on any remote, also through commits other than ours."""
        top = self.gate.tree.top
        tips = [*self.sent, *Git(top).out("rev-parse", "--remotes").split()]
        options = ("--format=", "--raw", "--no-abbrev", "--no-renames", "--full-history", "--stdin")
        listed = _lines([*tips, "--", *(path for path in paths if "\n" not in path)])
        printed = Git(top, env=_EXACT).out("log", *options, stdin=listed) if tips else ""
        return {line.split()[3] for line in printed.split("\n") if line.startswith(":")}


def versions_in(folder: str, commit: str) -> dict[Version, str]:
    """Each file of a commit, with its mode."""
    entries = Git(folder, env=_EXACT).out("ls-tree", "-r", "-z", commit).split("\0")[:-1]
    parts = (entry.split("\t", 1) for entry in entries)
    return {Version(path, about.split()[2]): about[:6] for about, path in parts if about.startswith("100")}


def _reached(start: set[str], edges: dict[str, set[str]]) -> set[str]:
    reached, waiting = set(start), list(start)
    while waiting:
        further = edges.get(waiting.pop(), set()) - reached
        reached |= further
        waiting += further
    return reached


def _id_of(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _lines(lines: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in lines))
