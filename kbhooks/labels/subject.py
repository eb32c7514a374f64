"""A record's subject: the checkout that its evidence, its paths and its proof refer to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from kbhooks.core.digest import digest
from kbhooks.core.files import relative_to
from kbhooks.git.worktree import worktree_of
from kbhooks.labels.evidence import Evidence
from kbhooks.project.family import outer_projects
from kbhooks.project.project import Project
from kbhooks.records.parts import Citation, paths_in
from kbhooks.records.record import Record

if TYPE_CHECKING:
    from kbhooks.project.checkouts import Checkouts

_ENTERED_FOLDER = r"(?:\bcd|\s-C)\s+[\"']?([\w./-]+)"


class Subjects:
    """For many records and one reader."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._evidence: dict[str, Evidence] = {}

    @cached_property
    def checkouts(self) -> Checkouts:
        from kbhooks.project.checkouts import Checkouts

        return Checkouts(self._project)

    def of(self, record: Record) -> Project | None:
        """None if this reader cannot look there."""
        if record.repository:
            subject = self.checkouts.named(record.repository, record.origin.home)
            if subject and not subject.worktree_key and (written := self.written_in(record)):
                has_landed = all(
                    self._has(subject, one) or self._once_had(subject, one) for one in record.citations()
                )
                return subject if has_landed else written
            return subject
        holder = self.holder(record)
        if holder and (not record.origin.home or record.origin.scope or not holder.worktree):
            return self._root_meant(record, holder) or holder
        return self._inferred(record, holder)

    def written_in(self, record: Record) -> Project | None:
        """The worktree in which a record that names its repository was written, while that is there."""
        key = record.repository.get("worktree", "")
        found = self.checkouts.named(record.repository, record.origin.home, key) if key else None
        tree = found and (found.worktree or worktree_of(found.tree))
        return found if tree and tree.key == key else None

    def holder(self, record: Record) -> Project | None:
        """The project whose store has it; None for a store that is no project's."""
        project, origin = self._project, record.origin
        if origin.home:
            return self.checkouts.at(origin.home, origin.unlanded)
        tops = () if project.is_personal else (project.root, project.tree)
        return project if not origin.store or any(relative_to(origin.path, top) for top in tops) else None

    def is_for_any_project(self, record: Record) -> bool:
        """Whether it names no project, in a store that serves many: the user's own, or a team's."""
        from kbhooks.project.config import place_of
        from kbhooks.records.stores.joined import stores_of

        if record.repository or record.citations() or self.holder(record):
            return False
        entry = next((one.entry for one in stores_of(self._project) if one.name == record.origin.store), {})
        everywhere = Project(self._project.root, None, is_personal=True).without_trace().config.stores
        places = [place_of(one, self._project.root) for one in (entry, *everywhere) if one]
        return bool(entry) and ("url" in entry or places[0] in places[1:])

    def evidence(self, subject: Project) -> Evidence:
        if subject.tree not in self._evidence:
            self._evidence[subject.tree] = Evidence(subject)
        return self._evidence[subject.tree]

    def _root_meant(self, record: Record, holder: Project) -> Project | None:
        """Without `repository`, what was written at a root may name `billing/a.txt` in billing's store."""
        citations, command = record.citations(), record.proof.command if record.proof else ""
        paths = [one.path for one in citations] or [
            *(path for path in paths_in(command) if "/" in path and not path.startswith(("/", ".."))),
            *(re.findall(_ENTERED_FOLDER, command) if "cd " in command or " -C" in command else ()),
        ]
        if not paths or any(_is_in(holder, path) for path in paths):
            return None
        for root in outer_projects(holder):
            if (
                any(self._has(root, one) for one in citations)
                if citations
                else any(_is_in(root, one) for one in paths)
            ):
                return root
            foreign = (path for path in paths if not _is_in(holder, path.partition("/")[0]))
            trees = (worktree_of(os.path.normpath(os.path.join(root.tree, path))) for path in foreign)
            if any(tree and relative_to(tree.top, root.tree) for tree in trees):
                return root
        return None

    def _inferred(self, record: Record, holder: Project | None) -> Project | None:
        """Any project may have written into a shared store, so one must show signs of being meant."""
        from kbhooks.project.trust import is_allowed

        citations, command = record.citations(), record.proof.command if record.proof else ""
        if not citations and not command:
            return holder or self.checkouts.standing
        for one in self._candidates(holder):
            if any(self._has(one, citation) for citation in citations):
                return one
            if not citations and not one.lender and is_allowed(one, "proof", command):
                return one
        for one in self._candidates(holder):
            if any(self._once_had(one, citation, one is holder) for citation in citations):
                return one
        return None

    def _candidates(self, holder: Project | None) -> Iterator[Project]:
        yield from filter(None, dict.fromkeys([holder, self.checkouts.standing, self._project]))
        yield from outer_projects(self._project)

    def _has(self, project: Project, citation: Citation) -> bool:
        evidence = self.evidence(project)
        return not isinstance(evidence.lines(citation.path), str) and not evidence.check(citation).change

    def _once_had(self, project: Project, citation: Citation, is_holder: bool = False) -> bool:
        """The cited lines; where the store is, or without a hash, any file of that name."""
        is_loose = is_holder or not citation.hash
        if is_loose and _is_in(project, citation.path):
            return True

        def look() -> dict[str, bool]:
            from kbhooks.labels.diff import as_cited
            from kbhooks.labels.reformatted import committed_versions

            versions = committed_versions(project.tree, citation.path)
            return {"had": any(versions) if is_loose else bool(as_cited(project, citation))}

        tree = project.worktree or worktree_of(os.path.normpath(os.path.join(project.tree, citation.path)))
        name = os.path.join("once-had", digest(f"{project.tree}\0{citation.at}\0{citation.hash}"))
        return bool(tree and self._project.cached(name, [tree.head()], look).get("had"))


def _is_in(project: Project, path: str) -> bool:
    return os.path.lexists(os.path.join(project.tree, path))


def whereabouts(record: Record) -> str:
    """What to call a subject that is not here."""
    noted = record.repository
    remote = f" ({noted['remote']})" if "/" in noted.get("remote", "") else ""
    return noted["name"] + remote if noted else "another project"
