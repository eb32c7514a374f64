"""Checks of what records rest on: cited lines, proofs, sources and raw/."""

import os
from collections.abc import Iterator

from kbhooks.core.secrets.scanner import masked_line
from kbhooks.core.text import operand
from kbhooks.labels.evidence import Location
from kbhooks.labels.reformatted import is_same_source
from kbhooks.labels.sources import raw_change, registered, registration
from kbhooks.lint.findings import ERROR, WARNING, Problem, Repair
from kbhooks.lint.survey import NoteFile, Survey, each_note
from kbhooks.records.parts import Citation, split_citation


def _checked(note: NoteFile, survey: Survey, citations: list[Citation]) -> list[tuple[Citation, Location]]:
    """None of them, if they are in a project that is not here."""
    subjects = survey.labeller.subjects
    subject = subjects.of(note.record) if citations else None
    return [(one, subjects.evidence(subject).check(one)) for one in citations] if subject else []


@each_note
def missing_evidence(note: NoteFile, survey: Survey) -> Iterator[Problem]:
    for citation, now in _checked(note, survey, note.record.citations()):
        change = now.change
        if change and change != "changed":
            # With a hash it was there once, so this is staleness, which never blocks.
            went_stale = citation.hash and "outside" not in change
            message = f"the evidence {masked_line(citation.at, 200)} {change}"
            yield note.problem("evidence", message, WARNING if went_stale else ERROR)


@each_note
def changed_evidence(note: NoteFile, survey: Survey) -> Iterator[Problem]:
    record = note.record
    for citation, now in _checked(note, survey, record.citations()):
        if now.change == "changed":
            message = f"the evidence {masked_line(citation.at, 200)} changed"
            yield note.problem("evidence", f"{message}; see: kbhooks show {operand(record.id)}")


@each_note
def moved_evidence(note: NoteFile, survey: Survey) -> Iterator[Problem]:
    entries, moves = note.record.entries("evidence"), []
    hashed = [entry for entry in entries if entry.get("at") and entry.get("hash")]
    for entry, (_, now) in zip(hashed, _checked(note, survey, list(map(Citation.of, hashed))), strict=False):
        if not now.change and (now.path, now.first, now.last) != split_citation(entry["at"]):
            moves.append(f"the evidence {masked_line(entry['at'], 200)} is now at {now.at}")
            entry |= {"at": now.at} | ({"gist": now.gist} if now.gist else {})
    return (note.problem("evidence", move, repair=Repair({"evidence": entries})) for move in moves)


@each_note
def proofs(note: NoteFile, survey: Survey) -> Iterator[Problem]:
    record = note.record
    if record.proof and record.proof.command and survey.labeller.subjects.of(record):
        label = survey.labeller.label(record)
        if label.name in ("failing", "unverified") and label.detail:
            said = f"it is {label.name}: {masked_line(label.detail, 200)}"
            yield note.problem("proof", f"{said}; run: kbhooks verify {operand(record.id)}")


def changed_sources(survey: Survey) -> Iterator[Problem]:
    sources = survey.labeller.sources
    for note in survey.notes:
        if "sources" in note.record.meta and (change := sources.change(note.record)):
            yield note.problem(
                "sources", f"{masked_line(change, 300)}; read it again and bring this up to date"
            )


def edited_sources(survey: Survey) -> Iterator[Problem]:
    for store in survey.stores:
        for file in registered(store):
            path = os.path.join(store.raw, file)
            if not survey.covers(path):
                continue
            noted = registration(store, file)
            if path in survey.staged:
                change = "" if is_same_source(survey.project, path, survey.staged[path], noted) else "changed"
            else:
                change = raw_change(survey.project, store, file, noted)
            if change and not survey.labeller.subjects.evidence(survey.project).absence.reason(path):
                advice = "restore it, and bring in a new version with `kbhooks ingest`"
                severity = ERROR if change == "changed" else WARNING
                yield Problem(path, 1, f"this source {change} since it was ingested; {advice}", severity)
