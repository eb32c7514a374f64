"""A record's label, computed from its evidence each time that it is read."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kbhooks.core.project import Project
    from kbhooks.records.evidence import Evidence
    from kbhooks.records.record import Record
    from kbhooks.records.sources import Sources, Superseded

LABELS = ("confirmed", "verified", "unverified", "stale", "failing")
# Keys that tell an agent what to do, as the text does.
_ACTING_KEYS = ("apply", "fix", "solution", "resolution", "when", "then", "first", "after")


class Label:
    def __init__(self, name: str, detail: str = "") -> None:
        self.name = name
        # Why, in a few words. It may quote the note, so it is no safer to print than the note is.
        self.detail = detail


class Labeller:
    """Labels many records of one project, and looks at each cited file only once."""

    def __init__(self, project: Project, superseded: Superseded | None = None) -> None:
        self._project = project
        self._superseded = superseded
        self._evidence: Evidence | None = None
        self._sources: Sources | None = None

    def label(self, record: Record) -> Label:
        proof = record.entry("proof") if "proof" in record.meta else {}
        command = proof.get("command", "")
        if command and proof.get("exit", "0") not in ("0", ""):
            return Label("failing", f"`{command}` failed on {_day(proof)} with exit code {proof['exit']}")
        if reason := self._staleness(record):
            return Label("stale", reason)
        confirmed = record.entry("confirmed") if "confirmed" in record.meta else {}
        if confirmed and confirmed.get("seal") == seal(record, "confirmed", confirmed):
            return Label("confirmed", f"by {confirmed.get('by') or 'a human'} on {_day(confirmed)}")
        if command and proof.get("seal") == seal(record, "proof", proof):
            return Label("verified", f"`{command}` passed on {_day(proof)}")
        if proof.get("seal") or confirmed.get("seal"):
            return Label("unverified", "edited since " + ("its proof ran" if proof else "it was confirmed"))
        return Label("unverified")

    def _staleness(self, record: Record) -> str:
        if "stale" in record.statuses:
            return record.text("stale_reason") or "its status says so"
        for citation in record.citations():
            if change := self.evidence().check(citation).change:
                return f"{citation['at']} {change}"
        if "sources" not in record.meta or (record.foreign and record.store):
            return ""
        if self._sources is None:
            from kbhooks.records.sources import Sources

            self._sources = Sources(self._project, self._superseded)
        return self._sources.change(record)

    def evidence(self) -> Evidence:
        if self._evidence is None:
            from kbhooks.records.evidence import Evidence

            self._evidence = Evidence(self._project)
        return self._evidence


def label_of(record: Record, project: Project) -> Label:
    return Labeller(project).label(record)


def claim_hash(record: Record, *more: str) -> str:
    """A digest of what the record says. Line ends, blank lines and the layout of the YAML do not count."""
    from kbhooks.core.digest import digest

    body = "\n".join([bare for line in record.body.split("\n") if (bare := line.rstrip())])
    return digest("\0".join([record.title.strip(), record.summary.strip(), body, *more]))


def seal(record: Record, key: str, entry: dict[str, str]) -> str:
    """Ties the `proof` or `confirmed` entry to the text and the evidence as they are now."""
    cited = [citation.get("hash", "") for citation in record.citations()]
    given = [entry.get(name, "").strip() for name in ("command", "exit", "by")]
    rules = [f"{name}: {record.meta[name]}" for name in _ACTING_KEYS if name in record.meta]
    return claim_hash(record, key, _day(entry), *given, *cited, *rules)


def _day(entry: dict[str, str]) -> str:
    from kbhooks.records.record import iso_date

    return iso_date(entry.get("date", "")) or "an unknown date"
