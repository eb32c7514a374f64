"""What a person can do about a record. A command is offered only if kbhooks would take it."""

import shlex
from collections.abc import Iterator
from typing import Any

from kbhooks.actions.amendment import check_amendable
from kbhooks.actions.verify import Renewal, prepared
from kbhooks.core.errors import KbError
from kbhooks.core.text import operand
from kbhooks.labels.citations import sources_to_renew
from kbhooks.labels.diff import has_changed, is_sound
from kbhooks.labels.label import Labeller
from kbhooks.project.project import Project
from kbhooks.records.record import Record

# When to take it, and its command; or advice, and "".
Step = tuple[str, str]


def steps(
    project: Project, labeller: Labeller, record: Record, label: str, evidence: list[dict[str, Any]]
) -> list[Step]:
    """`evidence` is its `evidence_report`."""
    found: list[Step] = []
    if record.is_editable:
        try:
            check_amendable(project, record)
        except KbError as error:
            return [(f"kbhooks cannot change it from here: {error.message}.", "")]
        found += _mending(project, labeller, record, label, evidence)
    elif label == "stale":
        # Its lines cannot be cited again, so a human's word outweighs today's reasons.
        found.append(("If it still holds", f"kbhooks confirm {operand(record.id)}"))
    elif label == "failing":
        found.append(("kbhooks never rewrites this record, so its proof is yours to edit.", ""))
    if label in ("verified", "unverified"):
        found.append(("If it is right", f"kbhooks confirm {operand(record.id)}"))
    return [*found, ("If it is wrong", f"kbhooks retire {operand(record.id)} --reason 'It is wrong'")]


def _mending(
    project: Project, labeller: Labeller, record: Record, label: str, evidence: list[dict[str, Any]]
) -> Iterator[Step]:
    if label not in ("stale", "failing"):
        if label == "unverified" and record.proof and record.proof.command:
            yield _verify(project, record, "To run its proof", [], [])
        return
    if "stale" in record.statuses:
        yield "If it still holds, take `status: stale` out of its file.", ""
    is_changed, sources = has_changed(evidence), sources_to_renew(labeller.sources, record)
    followed = (one for one in evidence if one["state"] == "changed" or is_sound(one))
    lines = [entry["now"] for entry in followed if entry["now"]]
    if is_changed and not lines:
        yield "Its evidence is gone. If it still holds, give `verify` other lines with `--evidence`.", ""
    elif is_changed or sources:
        when = "If it still holds" + (", on the evidence that is left" if len(lines) < len(evidence) else "")
        yield _verify(project, record, when, lines if is_changed else [], sources)
    elif label == "failing":
        yield _verify(project, record, "When the cause is mended", [], [])
    elif "stale" not in record.statuses:
        # It names a file that was deleted after it was last written, and confirming writes it.
        yield "If it still holds", f"kbhooks confirm {operand(record.id)}"


def _verify(project: Project, record: Record, when: str, lines: list[str], sources: list[str]) -> Step:
    try:
        prepared(project, record, Renewal("", lines, sources))
    except KbError as error:
        return f"kbhooks cannot verify it as it stands: {error.message}.", ""
    options = [f"--evidence {shlex.quote(one)}" for one in lines]
    options += [f"--source {shlex.quote(one)}" for one in sources]
    return when, " ".join(["kbhooks verify", operand(record.id), *options])
