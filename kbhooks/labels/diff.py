"""What became of a record's evidence. Only a hash is stored, so the old lines come from Git."""

from __future__ import annotations

import difflib
from typing import Any

from kbhooks.core.encodings import decode
from kbhooks.labels.evidence import NOT_HERE, OF_SOURCE, Evidence, Text, lines_of
from kbhooks.labels.reformatted import committed_versions
from kbhooks.project.project import Project
from kbhooks.records.parts import Citation
from kbhooks.records.record import Record

# The states of a citation whose lines are still there.
IN_PLACE = ("unchanged", "moved", "exists")
_SHOWN_LINES = 30
# difflib is quadratic at worst.
_COMPARED_LINES = 2000


def evidence_report(project: Project | None, record: Record) -> list[dict[str, Any]]:
    """For each citation: `at`, its `state`, where it is `now`, and a `diff` if the old lines can be found."""
    if project is None:
        return [{"at": one.at, "state": NOT_HERE, "now": one.at, "diff": []} for one in record.citations()]
    report, evidence = [], Evidence(project)
    for citation in record.citations():
        location = evidence.check(citation)
        moved = (location.path, location.first, location.last) != (
            citation.path,
            citation.first,
            citation.last,
        )
        unchanged = "unchanged" if citation.hash else "exists"
        state = location.change or ("moved" if moved else unchanged)
        entry = {"at": citation.at, "state": state, "now": location.at, "diff": []}
        old = None
        if citation.hash and location.change in ("changed", "is gone"):
            old = as_cited(project, citation)
        if old:
            new = evidence.text(location.path, OF_SOURCE in citation.hash)
            entry["now"], entry["diff"] = _compare(*old, new, location.path)
        report.append(entry)
    return report


def is_sound(entry: dict[str, Any]) -> bool:
    """Whether this citation of an `evidence_report` need not be made again."""
    return entry["state"] in (*IN_PLACE, NOT_HERE)


def has_changed(report: list[dict[str, Any]]) -> bool:
    return not all(map(is_sound, report))


def shown_lines(lines: list[str], more: str) -> list[str]:
    """`more` stands for those that are left out. The mask comes before the cut, which could hide a key."""
    from kbhooks.core.secrets.scanner import mask_secrets

    shown = [line[:200] for line in mask_secrets("\n".join(lines)).split("\n")]
    return [*shown[:_SHOWN_LINES], more] if len(shown) > _SHOWN_LINES else shown


def as_cited(project: Project, citation: Citation) -> tuple[list[str], int, int] | None:
    """The latest committed version of the file that holds the cited lines, and the slice that they are."""
    for content in committed_versions(project.tree, citation.path):
        text = Text.of(lines_of(decode(content)), OF_SOURCE in citation.hash)
        if places := text.find(citation, 1):
            return text.lines, places.start, places.stop
    return None


def _compare(old: list[str], start: int, end: int, new: Text, path: str) -> tuple[str, list[str]]:
    """Where the lines old[start:end] went in `new`, and how they differ there."""
    skipped = max(0, start - _COMPARED_LINES // 2)
    before, after = (lines[skipped : skipped + _COMPARED_LINES] for lines in (old, new.lines))
    start, end = start - skipped, end - skipped
    diff: list[str] = []
    places: list[int] = []
    for action, low, high, new_low, new_high in difflib.SequenceMatcher(None, before, after).get_opcodes():
        cited = range(max(low, start), min(high, end))
        if action == "equal":
            diff += [f"  {before[line]}" for line in cited]
            places += [line - low + new_low for line in cited]
        elif cited or start < low < end:
            diff += [f"- {before[line]}" for line in cited] + [
                f"+ {line}" for line in after[new_low:new_high]
            ]
            places += range(new_low, new_high)
    now = new.location(path, [skipped + place for place in places]).at if places else ""
    return now, shown_lines(diff, "  ...")
