"""Rewriting unsent commits without what must not be sent, and moving the branches to the new ones."""

import os
import posixpath
import shlex
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field

from kbhooks.actions.index import INDEX_FILE, without_entries
from kbhooks.core.encodings import byte_order_mark, decode
from kbhooks.core.files import remove, write_atomic
from kbhooks.core.secrets.scanner import secret_spans
from kbhooks.core.text import some_of
from kbhooks.git.fast_forward import changing
from kbhooks.git.files import on_disk
from kbhooks.git.protected import run_protected
from kbhooks.git.queries import changes, index_entries, make_commit, resolve, stored, unfinished
from kbhooks.git.run import AS_STORED, Git
from kbhooks.git.worktree import Worktree
from kbhooks.labels.reformatted import source_hash
from kbhooks.labels.sources import registration_name
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.worktrees.commit import Entries, require_settled, stage
from kbhooks.worktrees.remote.leaks import (
    Commit,
    Gate,
    Leaks,
    Reader,
    Version,
    find_leaks,
    secrets_in,
    unsent_commits,
    versions_in,
)

# A plain word, since brackets would break the front matter that it may stand in.
_STAND_IN = "REDACTED"
_KEPT = "refs/kbhooks/scrubbed/"
_IDENTITY = {
    f"GIT_{role}_{part}": f"%{role[0].lower()}{part[0].lower()}"
    for role in ("AUTHOR", "COMMITTER")
    for part in ("NAME", "EMAIL", "DATE")
}


@dataclass
class Scrubbed:
    findings: list[str] = field(default_factory=list)
    # For each branch that was moved, the command that puts it back.
    back: list[str] = field(default_factory=list)
    # The branches that still have the old commits.
    left: list[str] = field(default_factory=list)

    def report(self, again: str) -> str:
        if not self.findings:
            return f"the unsent commits hold nothing to take out; next: {again}"
        lines = ["took this out of the unsent commits; revoke any secret that is real:", *self.findings]
        lines += [f"the old commits are kept; to get back: {command}" for command in self.back]
        if self.left:
            lines.append(f"left as they are, with the old commits: {some_of(self.left, 10)}")
        return "\n".join([*lines, f"next: {again}"])


def scrub(gate: Gate, tips: list[str], sent: list[str], branches: list[str]) -> Scrubbed:
    """Clean what leads to these tips. These branches follow, and so does each working tree. Take a turn."""
    root = gate.tree
    leaks = find_leaks(gate, tips, sent)
    if not leaks.commits:
        return Scrubbed()
    trees = {tree.top: tree for tree in (*root.linked_trees(), root)}.values()
    heads = [(tree, "HEAD", head) for tree in trees if (head := resolve(tree.top, "HEAD"))]
    for tree, _, head in heads:
        if head in tips:
            require_settled(tree, gate.cure)
    loose = [f"refs/heads/{name}" for name in branches if all(tree.branch() != name for tree in trees)]
    # Git would undo the move of a branch that is being rebased.
    moving = [one for one in heads if not unfinished(one[0])]
    moving += [(root, ref, tip) for ref in loose if (tip := resolve(root.top, ref))]
    with Git(root.top).blobs() as read, tempfile.TemporaryDirectory(dir=root.git_dir) as folder:
        rewriter = _Rewriter(gate, leaks, read, {"GIT_INDEX_FILE": os.path.join(folder, "index")} | AS_STORED)
        for commit in unsent_commits(root.top, [old for *_, old in moving], [*sent, *gate.pulled]):
            rewriter.rewrite(commit)
    # The tips go last, so that a run that is cut short can be repeated.
    moving.sort(key=lambda one: one[2] in tips)
    back = [_move(tree, ref, old, rewriter.new[old]) for tree, ref, old in moving if old in rewriter.new]
    holding = (f"--contains={commit}" for commit in dict.fromkeys(leaks.findings.values()))
    left = Git(root.top).ask("for-each-ref", "--format=%(refname:short)", *holding, "refs/heads", "refs/tags")
    return Scrubbed(leaks.listed(), back, left.split())


@dataclass
class _Rewriter:
    gate: Gate
    leaks: Leaks
    read: Reader
    own_index: dict[str, str]
    # What stands for each commit that changed.
    new: dict[str, str] = field(default_factory=dict)
    _masked: dict[str, str] = field(default_factory=dict)

    def rewrite(self, commit: Commit) -> None:
        if commit.name not in self.leaks.commits and self.new.keys().isdisjoint(commit.parents):
            return
        top = self.gate.tree.top
        parents = list(dict.fromkeys(self.new.get(parent, parent) for parent in commit.parents))
        Git(top, env=self.own_index).out("read-tree", commit.name)
        stage(self.gate.tree, [], self._edits(commit), self.own_index)
        tree = Git(top, env=self.own_index).out("write-tree")
        if len(parents) == 1 and tree == resolve(top, f"{parents[0]}^{{tree}}"):
            was_empty = len(commit.parents) == 1 and not changes(top, commit.parents[0], commit.name)
            if not was_empty:
                self.new[commit.name] = parents[0]
                return
        asked = ("log", "-1", "--date=raw", "--format=" + "%x00".join(_IDENTITY.values()), commit.name, "--")
        identity = dict(zip(_IDENTITY, Git(top, env=AS_STORED).out(*asked).split("\0"), strict=True))
        message = self.leaks.unnamed(commit.message)
        if secrets_in(message) & self.leaks.secrets:
            message = _redacted(message)
        self.new[commit.name] = make_commit(top, tree, parents, message, identity)

    def _edits(self, commit: Commit) -> Entries:
        files, forgotten = versions_in(self.gate.tree.top, commit.name), self.leaks.forgotten
        edits: Entries = {one.path: None for one in forgotten if one in files}
        staying = {one.path for one in files.keys() - forgotten}
        gone = {posixpath.basename(one.path) for one in forgotten if one.path not in staying}
        for (path, old), mode in files.items():
            blob = self._without_secrets(old) if path in self.leaks.paths else old
            if gone and posixpath.basename(path) == INDEX_FILE:
                page = decode(self.read(blob))
                if (shorter := without_entries(page, gone)) != page:
                    blob = self._written(shorter.encode())
            if blob != old:
                edits.setdefault(path, f"{mode} {blob}")
        return self._registrations(files, edits) | edits

    def _registrations(self, files: dict[Version, str], edits: Entries) -> Entries:
        """The register has each source's hash, and lint would refuse one that lost a secret."""
        blobs, entries = dict(files.keys()), Entries()
        for path, entry in edits.items():
            store, _, file = path.rpartition(f"{RAW_FOLDER}/")
            if entry and (blob := blobs.get(noted := store + registration_name(file))):
                old, new = (source_hash(self.read(one)).encode() for one in (blobs[path], entry.split()[1]))
                entries[noted] = f"100644 {self._written(self.read(blob).replace(old, new))}"
        return entries

    def _without_secrets(self, blob: str) -> str:
        if blob not in self._masked:
            data = self.read(blob)
            holds_one = secrets_in(decode(data)) & self.leaks.secrets
            self._masked[blob] = self._written(_redacted_file(data)) if holds_one else blob
        return self._masked[blob]

    def _written(self, content: bytes) -> str:
        return Git(self.gate.tree.top).out("hash-object", "-w", "--stdin", stdin=content)


def _redacted(text: str) -> str:
    edges = [0, *(edge for start, end, _ in secret_spans(text) for edge in (start, end)), len(text)]
    return _STAND_IN.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _redacted_file(data: bytes) -> bytes:
    """Every other byte stays, unless the secret shows only once the file is read as a note is."""
    mark, encoding = byte_order_mark(data)
    with suppress(UnicodeError):
        text = _redacted(data[len(mark) :].decode(encoding, "surrogateescape"))
        if not secret_spans(decode(exact := mark + text.encode(encoding, "surrogateescape"))):
            return exact
    return _redacted(decode(data)).encode()


def _move(tree: Worktree, ref: str, old: str, new: str) -> str:
    """Returns the command that undoes it."""
    kept = _KEPT + old[:12]
    with changing(tree):
        run_protected(tree, "update-ref", kept, old)
        if ref == "HEAD":
            _update_files(tree, old, new)
        run_protected(tree, "update-ref", "-m", "kbhooks scrub", ref, new, old)
    undo = ("reset", "--keep") if ref == "HEAD" else ("update-ref", ref)
    return shlex.join(["git", "-C", tree.top, *undo, kept])


def _update_files(tree: Worktree, old: str, new: str) -> None:
    """Those that nobody has changed, in the index and on disk. An edit stays as it is, and is no obstacle."""
    paths = list(changes(tree.top, old, new))
    before, after = (
        {path: f"{mode} {blob} 0" for (path, blob), mode in versions_in(tree.top, commit).items()}
        for commit in (old, new)
    )
    for path in paths:
        if on_disk(tree.top, path) == stored(tree.top, old, path):
            if (content := stored(tree.top, new, path)) is None:
                remove(os.path.join(tree.top, path))
            else:
                write_atomic(os.path.join(tree.top, path), content)
    staged = index_entries(tree, paths)
    stage(tree, [], {path: after.get(path) for path in paths if staged[path] == before.get(path)})
    Git(tree.top).ask("update-index", "-q", "--refresh")
