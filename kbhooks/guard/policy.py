"""Whose files a call changes, and so whether it may."""

from __future__ import annotations

import os

from kbhooks.core.files import names_in, read_optional, relative_to
from kbhooks.git.worktree import Worktree, worktree_at
from kbhooks.guard.client_files import is_clients_own
from kbhooks.guard.shell.reading import (
    CREATES,
    EDITS,
    FILLS,
    INDEX,
    LINKS,
    MAKES,
    PULL,
    REMOVES,
    UNKNOWN,
    Reading,
    Target,
    shown,
)
from kbhooks.project.project import CONFIG_FILE, Project

_AROUND_A_PULL = {"git checkout", "git switch", "git stash"}


class Verdict:
    def __init__(self, reading: Reading) -> None:
        # The first thing changed in the shared checkout; "." is the whole of it, or its index or HEAD.
        self.shared: str | None = None
        self.state = False
        # All that it does to the shared checkout is what `kbhooks sync` is for.
        self.only_pulls = False
        # The limit that kept the call from being read, where the guard would have had a say.
        self.limit = ""
        # The project's files that are written, in any of its trees: absolute, and relative to that tree.
        self.changed: list[tuple[str, str]] = []
        self.changed_in_shared: list[str] = []
        # It is worth asking `destroys` about the worktrees that other sessions work in.
        self.endangers_trees = False
        self.findings: list[tuple[Target, str]] = []
        self._reading = reading

    def explanation(self) -> list[str]:
        lines = [
            f"{by} {'changes the index or HEAD at' if how == INDEX else how} {shown(path)}: {finding}"
            for (path, how, by, _), finding in self.findings
        ]
        if self._reading.limit:
            lines.append(f"the command is past the limit of {self._reading.limit}")
        elif self._reading.blind:
            lines.append("part of the command may write in ways that its text does not show")
        return lines or ["nothing is written"]


def judge(project: Project, reading: Reading) -> Verdict:
    """Makes the reading blind if Git cannot say whether a path is ignored."""
    verdict = Verdict(reading)
    if reading.limit and project.shared and not _reason_to_allow(project, project.shared, "."):
        verdict.limit = reading.limit
    verdict.endangers_trees = bool(reading.removed_trees)
    if not reading.writes:
        return verdict
    owners = _Owners(project, reading.new_trees)
    targets = [owners.target(*write) for write in dict.fromkeys(reading.writes)]
    reasons = [_reason_to_pass(project, target) for target in targets]
    undecided = [target for target, reason in zip(targets, reasons, strict=True) if not reason]
    ignored, unanswered = set[str](), set[str]()
    if undecided and project.worktree:
        from kbhooks.guard.ignores import ignored_among

        ignored, unanswered = ignored_among(undecided)
        reading.blind |= bool(unanswered)
    culprits = set()
    for target, reason in zip(targets, reasons, strict=True):
        path, how, by, top = target
        if _is_state(project, path, how):
            verdict.state, reason = True, "kbhooks' own state"
        elif not reason and how != INDEX and path in ignored:
            reason = "ignored by Git"
        elif not reason:
            relative = "." if how == INDEX else shown(relative_to(path, top) or ".")
            if how != INDEX:
                verdict.changed.append((shown(path), relative))
                verdict.changed_in_shared += [relative] if top == project.root else []
            reason = _reason_to_allow(project, top, relative)
            if how != INDEX and path in unanswered:
                reason = reason or "Git did not say whether it is ignored"
            if not reason:
                verdict.shared = verdict.shared or relative
                culprits.add(by)
        verdict.findings.append((target, reason or "in the shared checkout"))
    verdict.only_pulls = culprits - _AROUND_A_PULL == {PULL}
    verdict.changed = list(dict.fromkeys(verdict.changed))
    verdict.endangers_trees |= any(map(_is_sweeping, targets))
    return verdict


def destroys(reading: Reading, verdict: Verdict, tree: str, *, shares_it: bool) -> bool:
    """Whether the call takes this worktree away or, unless the caller works there too, sweeps through it."""
    sweeps = [target for target, _ in verdict.findings if _is_sweeping(target)]
    return os.path.isdir(tree) and (
        any(tree == name or tree.endswith(os.sep + name) for name in reading.removed_trees)
        or any(how == REMOVES and relative_to(tree, path) is not None for path, how, _, _ in sweeps)
        or (not shares_it and any(top == tree for *_, top in sweeps))
    )


def _is_sweeping(target: Target) -> bool:
    """Whether uncommitted work could be wiped out, and not just edited."""
    path, how, by, _ = target
    return how == REMOVES or by in ("git reset", "git stash") or (how == EDITS and os.path.isdir(path))


def _is_state(project: Project, path: str, how: str) -> bool:
    if how == INDEX or (how == MAKES and os.path.isdir(path)):
        return False
    takes_settings = how == REMOVES and path == os.path.dirname(project.local)
    return takes_settings or relative_to(path, project.local) is not None


def _reason_to_pass(project: Project, target: Target) -> str:
    """Why this is no change to a file of the project, ignore rules aside."""
    path, how, _, top = target
    if not top:
        return "outside this project"
    relative = relative_to(path, top) or ""
    if how == INDEX:
        return ""
    if how == MAKES and os.path.isdir(path):
        return "there already"
    if relative.startswith(UNKNOWN):
        return "not known until it runs"
    if ".git/" in relative and "/.git/" in f"/{relative}":
        return "Git's own file"
    if top == project.root and relative_to(path, os.path.join(top, project.config.worktrees)) is not None:
        return "in the worktrees' folder"
    if _is_state(project, path, CREATES):
        return "kbhooks' own state"
    # A whole folder of them is not swept away unasked.
    is_one = how == MAKES or not os.path.isdir(path)
    return "the client's own plan or memory" if is_one and is_clients_own(project, top, path) else ""


def _reason_to_allow(project: Project, top: str, relative: str) -> str:
    if not project.worktree:
        return "the guard is off outside Git"
    if top != project.shared:
        return "in a linked worktree"
    if not Worktree(top, project.worktree.common_dir, project.worktree.common_dir).has_commits():
        return "the guard is off before the first commit"
    # `land` may refuse under that fault, so a worktree is no way to mend it.
    if relative == CONFIG_FILE and any(
        error.message.startswith(relative) for error in project.config.errors()
    ):
        return "the config has a fault to mend"
    if project.config.guard_allow and relative != ".":
        from kbhooks.core.globs import matches_path

        if any(matches_path(pattern, relative) for pattern in project.config.guard_allow):
            return "allowed by guard.allow"
    return ""


class _Owners:
    """Finds the working tree of this project that owns a path, looking at each folder once."""

    def __init__(self, project: Project, new_trees: list[str]) -> None:
        self._project = project
        self._folders: dict[str, str] = {}
        self._checkouts: dict[str, Worktree | None] = {}
        for tree in map(os.path.realpath, new_trees):
            if project.worktree and not names_in(tree):
                self._checkouts[tree] = Worktree(tree, "", project.worktree.common_dir)

    def target(self, path: str, how: str, by: str) -> Target:
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or (how not in (REMOVES, LINKS) and os.path.islink(path)):
            path = os.path.realpath(path)
        else:
            if folder not in self._folders:
                self._folders[folder] = os.path.realpath(folder)
            path = os.path.join(self._folders[folder], name)
        shared = self._project.shared
        if how in (REMOVES, EDITS) and shared and relative_to(shared, path):
            path = shared
        is_folder = how in (MAKES, FILLS, INDEX) or (os.path.isdir(path) and not os.path.islink(path))
        return (
            path,
            how,
            by,
            self._top(path if is_folder or path in self._checkouts else os.path.dirname(path)),
        )

    def _top(self, folder: str) -> str:
        project = self._project
        worktree = self._checkout(folder)
        if not project.worktree:
            return project.root if not worktree and relative_to(folder, project.root) is not None else ""
        while worktree and worktree.common_dir != project.worktree.common_dir:
            above = os.path.dirname(worktree.top)
            outer = self._checkout(above) if above != worktree.top else None
            worktree = outer if outer and _is_submodule(worktree, outer) else None
        return worktree.top if worktree else ""

    def _checkout(self, folder: str) -> Worktree | None:
        passed = []
        while folder not in self._checkouts:
            found, above = worktree_at(folder), os.path.dirname(folder)
            if found or above == folder:
                self._checkouts[folder] = found
            else:
                passed.append(folder)
                folder = above
        self._checkouts.update(dict.fromkeys(passed, self._checkouts[folder]))
        return self._checkouts[folder]


def _is_submodule(inner: Worktree, outer: Worktree) -> bool:
    settings = (
        line.partition("=") for line in read_optional(os.path.join(outer.top, ".gitmodules")).split("\n")
    )
    paths = [value.strip().strip('"') for key, _, value in settings if key.strip() == "path"]
    return not inner.is_linked and relative_to(inner.top, outer.top) in paths
