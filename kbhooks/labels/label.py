"""A record's label, computed from its evidence each time that it is read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from kbhooks.core.digest import digest
from kbhooks.labels.subject import Subjects, whereabouts
from kbhooks.project.project import Project
from kbhooks.records.record import Record

if TYPE_CHECKING:
    from kbhooks.labels.deletions import Deletions
    from kbhooks.labels.sources import Sources

# The most trusted first.
LABELS = ("confirmed", "verified", "unverified", "stale", "failing")


class Label:
    def __init__(self, name: str, detail: str = "") -> None:
        self.name = name
        # Why, in a few words. It may quote the note, so it is no safer to print than the note is.
        self.detail = detail


class Labeller:
    """Labels many records of one project, and looks at each cited file only once."""

    def __init__(self, project: Project, is_live: Callable[[Record], bool]) -> None:
        """`is_live` is asked about the records that pages have as their sources."""
        self._project = project
        self._is_live = is_live
        self._deletions: dict[str, Deletions] = {}
        self.subjects = Subjects(project)

    def label(self, record: Record) -> Label:
        """A reader who cannot look at its subject gets the label of its seals."""
        if not record.may_be_checked:
            return Label("unverified")
        subject = self.subjects.of(record)
        label = self._judged(record, subject)
        if subject is None:
            unchecked = f"about {whereabouts(record)}, not checked here"
            label.detail = f"{label.detail}; {unchecked}" if label.detail else unchecked
        return label

    def _judged(self, record: Record, subject: Project | None) -> Label:
        proof, confirmation = record.proof, record.confirmation
        if proof and proof.command and proof.exit_code:
            return Label(
                "failing", f"`{proof.command}` failed on {proof.day} with exit code {proof.exit_code}"
            )
        if reason := next(self.staleness(record, subject), ""):
            return Label("stale", reason)
        if confirmation and (confirmation.holds or self._is_reformatted(record, "confirmed")):
            return Label("confirmed", f"by {confirmation.by} on {confirmation.day}")
        if proof and proof.command and (proof.holds or self._is_reformatted(record, "proof")):
            return Label("verified", f"`{proof.command}` passed on {proof.day}")
        if (proof and proof.was_sealed) or (confirmation and confirmation.was_sealed):
            return Label("unverified", "edited since " + ("its proof ran" if proof else "it was confirmed"))
        return Label("unverified")

    def _is_reformatted(self, record: Record, key: str) -> bool:
        from kbhooks.labels.reformatted import is_still_sealed

        return is_still_sealed(self._project, record, key)

    def staleness(self, record: Record, subject: Project | None) -> Iterator[str]:
        """Every reason for which it is stale. `subject` is what `subjects` says that it is about."""
        vouched, reasons = record.confirmation, self._reasons(record, subject)
        if vouched and vouched.despite and (vouched.holds or self._is_reformatted(record, "confirmed")):
            return (one for one in reasons if _reason_key(one) not in vouched.despite)
        return reasons

    def excuses(self, record: Record) -> list[str]:
        """What a confirmation lists as `despite`, so that none of today's reasons makes it stale."""
        return sorted(set(map(_reason_key, self._reasons(record, self.subjects.of(record)))))

    def _reasons(self, record: Record, subject: Project | None) -> Iterator[str]:
        if "stale" in record.statuses:
            yield record.text("stale_reason") or "its status says so"
        for citation in record.citations():
            if subject and (change := self.subjects.evidence(subject).check(citation).change):
                yield f"{citation.at} {change}"
        if "sources" in record.meta and record.is_editable:
            yield from self.sources.changes(record)
        if not subject or not record.named_paths or record.origin.revision:
            return
        if subject.tree not in self._deletions:
            from kbhooks.labels.deletions import Deletions

            self._deletions[subject.tree] = Deletions(subject)
        for change in self._deletions[subject.tree].changes(record):
            if not self.subjects.is_for_any_project(record):
                yield change

    @cached_property
    def sources(self) -> Sources:
        from kbhooks.labels.sources import Sources

        return Sources(self._project, self.subjects, self._is_live)


def _reason_key(reason: str) -> str:
    """The day of a deletion differs between time zones, and after a rebase."""
    return digest(re.sub(r" on [\d-]{10}$", "", reason), 8)
