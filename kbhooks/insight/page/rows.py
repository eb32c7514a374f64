"""What the page holds of each record. Every text is masked, and an empty field is left out."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from kbhooks.core.secrets.scanner import MASKED_CHARS
from kbhooks.core.text import pasteable
from kbhooks.insight.page.markup import Renderer, shown
from kbhooks.insight.page.steps import steps
from kbhooks.labels.diff import evidence_report, is_sound
from kbhooks.labels.label import Label, Labeller
from kbhooks.labels.proofs import proof_fields
from kbhooks.project.project import Project
from kbhooks.records.history.ages import ages
from kbhooks.records.record import SYMPTOMS, WRITTEN_BY, Record
from kbhooks.records.trigger import FIELDS, rules_among

Row = dict[str, Any]

# The page holds this much of the records' bodies in all.
BODIES_CHARS = 10_000_000
DOUBTFUL = ("failing", "stale")
NEW = "new this week"
# What a reader can filter by, given a row and the days of the week.
MARKS: dict[str, Callable[[Row, set[str]], object]] = {
    NEW: lambda row, week: row["created"] in week,
    "changed this week": lambda row, week: row["changed"] in week and row["created"] not in week,
    "not landed": lambda row, _: row["unlanded"],
    "uncommitted": lambda row, _: row["is_uncommitted"],
    "rule": lambda row, _: row["rule"],
    "helped": lambda row, _: row["helped"],
    "met a repeat": lambda row, _: row["met_again"],
    "never seen": lambda row, _: not (row["helped"] or row["recalled"]),
}
_USES = ("recalled", "reused", "fired", "met_again")
_DIGESTS = ("hash", "seal", "gist")


def longest_body(lengths: list[int], budget: int) -> int | None:
    """The length to which the longest are cut so that all fit; None if they fit whole."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := budget // (len(lengths) - done)):
            return share
        budget -= length
    return None


class Rows:
    def __init__(
        self,
        project: Project,
        records: list[Record],
        is_live: Callable[[Record], bool],
        uses: list[dict[str, Any]],
        today: date,
    ) -> None:
        self._project = project
        self._labeller = Labeller(project, is_live)
        self._renderer = Renderer(records)
        self._uses = {use["id"]: use for use in uses}
        self._rules = dict(rules_among(records))
        # Where a colleague works, it may be tomorrow already.
        self._week = {str(today - timedelta(back)) for back in range(-1, 8)}
        self._ages = ages(records, min(self._week))
        self.body_chars = longest_body([len(record.body) for record in records], BODIES_CHARS)

    def row(self, record: Record) -> Row:
        age, use, label = self._ages[record], self._uses.get(record.id, {}), self._labeller.label(record)
        row = {
            "id": record.id,
            "title": record.title,
            "summary": record.summary,
            "kind": record.kind,
            "path": self._project.display(record.path),
            **age._asdict(),
            **record.author._asdict(),
            "unlanded": record.origin.unlanded,
            "symptoms": record.symptoms,
            "tags": record.tags,
            "rule": self._rule(record),
            **self._standing(record, label),
            **{name: use.get(name, 0) for name in _USES},
            # A recall only says that it was shown.
            "helped": sum(use.get(name, 0) for name in _USES if name != "recalled"),
        }
        row["fields"] = _other_fields(record, row)
        row["marks"] = [mark for mark, holds in MARKS.items() if holds(row, self._week)]
        row = {name: value for name, value in (_masked(row) | self._body(record)).items() if value}
        # Either may have had nothing printable.
        return {"id": "", "title": "Untitled"} | row

    def _standing(self, record: Record, label: Label) -> Row:
        """The label, all that it rests on, and what to do about it."""
        project, labeller = self._project, self._labeller
        subject = labeller.subjects.of(record) if record.may_be_checked else None
        evidence = evidence_report(subject, record) if record.citations() else []
        reasons = list(labeller.staleness(record, subject)) if label.name in DOUBTFUL else []
        # A stale record's detail is its first reason, perhaps with a remark.
        reasons = [label.detail, *reasons[label.name == "stale" :]] if label.detail else []
        offered = steps(project, labeller, record, label.name, evidence)
        return {
            "label": label.name,
            "reasons": reasons,
            "evidence": [entry | {"is_sound": is_sound(entry)} for entry in evidence],
            "proof": self._proof(record),
            # With a mask in it, a command would name another record or file.
            "steps": [(when, pasteable(command)) for when, command in offered if shown(command) == command],
        }

    def _proof(self, record: Record) -> dict[str, str]:
        if not (proof := record.proof) or not proof.command:
            return {}
        if proof.exit_code is None:
            return {"command": proof.command, "result": "It has never run."}
        result = f"failed with exit code {proof.exit_code}" if proof.exit_code else "passed"
        output = proof_fields(self._project, record).get("output", "")
        return {"command": proof.command, "result": f"It {result} on {proof.day}.", "output": output}

    def _rule(self, record: Record) -> list[str]:
        if not (rule := self._rules.get(record)):
            return []
        when, *needs = (
            [f"{key} {field}: {' or '.join(patterns)}" for field, patterns in getattr(rule, key).items()]
            for key in FIELDS
        )
        return [*when, f"then: {rule.then}", *(line for lines in needs for line in lines)]

    def _body(self, record: Record) -> Row:
        limit = len(record.body) if self.body_chars is None else self.body_chars
        text, left_out = shown(record.body[: limit + MASKED_CHARS]), max(len(record.body) - limit, 0)
        return {
            "body": self._renderer.html(record, text[:limit] + "…" if left_out else text),
            "cut": left_out,
        }


def _other_fields(record: Record, row: Row) -> list[str]:
    """The front matter that the row does not have yet. A key stays with its value, which it may give away."""
    placed = {"format", "tags"}
    repeats = [row[name] for name in ("title", "summary", "kind", "created", "changed")]
    placed |= {"proof"} if row["proof"] else set()
    placed |= {WRITTEN_BY} if any(record.author) else set()
    placed |= {"then", *FIELDS} if row["rule"] else set()
    placed |= {"evidence"} if not record.foreign else set()
    placed |= {
        key for key in (SYMPTOMS, "symptom") if record.meta.get(key) in (record.texts(key), record.text(key))
    }
    return [
        f"{key}: {text}"
        for key, value in record.meta.items()
        if key not in placed and value not in repeats and (text := _as_lines(value))
    ]


def _as_lines(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_as_lines(item)}" for key, item in value.items() if key not in _DIGESTS)
    return "\n".join(map(_as_lines, value)) if isinstance(value, list) else str(value or "")


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_masked, value))
    return shown(value) if isinstance(value, str) else value
