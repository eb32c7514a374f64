"""Checks of what notes say: twice, against each other, after a retraction, or in spite of being secret."""

import os
from collections.abc import Iterator

from kbhooks.claims import retractions
from kbhooks.claims.copies import Claims, is_document, other_files, text_of
from kbhooks.claims.duplicates import RIVAL, TWIN
from kbhooks.claims.words import terms
from kbhooks.core import limits
from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.secrets.scanner import find_secrets, masked_line
from kbhooks.lint.findings import ERROR, WARNING, Problem
from kbhooks.lint.survey import Survey

# A shorter claim, such as `40%`, may turn up by chance. Like a loose rewording, it blocks nothing.
_TELLING_TERMS = 3
_RIVALS_NAMED = 3


def duplicates(survey: Survey) -> Iterator[Problem]:
    return _pairs(survey, TWIN, "it says the same as")


def same_subject(survey: Survey) -> Iterator[Problem]:
    return _pairs(survey, RIVAL, "it may conflict with")


def retracted_wording(survey: Survey) -> Iterator[Problem]:
    correctors = [
        note.record for note in survey.mentioning(retractions.KEY) if retractions.KEY in note.record.meta
    ]
    claims = Claims([record for record in correctors if survey.is_live(record)])
    if not claims:
        return
    for note in survey.notes:
        # What `correct` could not replace in the record itself must not keep the correction from a commit.
        own = {claim.wrong for claim in retractions.retractions_of(note.record)}
        for line, claim in claims.in_text(note.text):
            wording = set(terms(claim.wrong))
            there = terms("\n".join(note.text.split("\n", line + 2)[line - 1 : line + 2]))
            is_certain = len(wording) >= _TELLING_TERMS and wording.issubset(there) and claim.wrong not in own
            yield note.problem(line, _retracted(claim), ERROR if is_certain else WARNING)
    if survey.errors_only:
        return
    for path in other_files(survey.project, survey.stores):
        if is_document(path) and survey.covers(path):
            for line, claim in claims.in_text(text_of(path)):
                yield Problem(path, line, _retracted(claim), WARNING)


def secrets(survey: Survey) -> Iterator[Problem]:
    for path, text in _stored_texts(survey):
        for line, kind in find_secrets(text):
            yield Problem(
                path, line, f"this looks like a secret ({kind}); remove it, and revoke it if it is real"
            )


def _pairs(survey: Survey, relation: str, saying: str) -> Iterator[Problem]:
    """Each record is reported once, for the first few others that it is paired with."""
    in_scope = {note.record.path: note for note in survey.notes}
    others: dict[str, list[str]] = {}
    for found, *pair in survey.related if in_scope else ():
        # One of ours is reported rather than another tool's, since only ours can be mended here.
        record, other = sorted(pair, key=lambda one: (one.path not in in_scope, one.foreign))
        if found == relation and record.path in in_scope:
            others.setdefault(record.path, []).append(f"{other.id} ({survey.project.display(other.path)})")
    for path, named in others.items():
        advice = "retire one with `kbhooks retire ID --reason R --by ID`, or list the other under `distinct:`"
        yield in_scope[path].problem("title", f"{saying} {', '.join(named[:_RIVALS_NAMED])}; {advice}")


def _retracted(claim: retractions.Retraction) -> str:
    when = f" on {masked_line(claim.date, 30)}" if claim.date else ""
    instead = f'; it is "{masked_line(claim.right, 200)}"' if claim.right else ""
    return f'"{masked_line(claim.wrong, 200)}" was retracted in {claim.record_id}{when}{instead}'


def _stored_texts(survey: Survey) -> Iterator[tuple[str, str]]:
    """The notes, and all else that a store keeps: sources, threads, unreadable notes."""
    read = {note.record.path: note.text for note in survey.notes}
    yield from read.items()
    if survey.paths is not None and survey.paths <= read.keys():
        return
    for path in survey.kept_files() - read.keys():
        if not os.path.islink(path):
            try:
                yield path, decode(survey.content(path, limits.EVIDENCE_BYTES))
            except (OSError, KbError):
                continue
