"""Replacing a wrong claim in a record, and remembering that it was wrong."""

import re
import shlex
from functools import partial
from typing import Any

from kbhooks.actions.amendment import amend, check_amendable, with_latest
from kbhooks.actions.validation import refuse_secrets
from kbhooks.claims.copies import Copy, copies_of
from kbhooks.claims.retractions import KEY, Retraction, retractions_of
from kbhooks.core.errors import KbError
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import as_text, one_line, operand
from kbhooks.labels.wishes import is_wish, note_wish
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records, is_live
from kbhooks.records.dates import today
from kbhooks.records.record import SECTIONS, Record
from kbhooks.session.caller import Caller

_TEXT_KEYS = ("title", "summary", *SECTIONS)
_LONGEST_CLAIM = 2000


def correct(caller: Caller, record_id: str, wrong: str, right: str) -> tuple[Record, list[Copy]]:
    """The record as it now is, and every place that still makes the wrong claim. It pays the write-back."""
    project = caller.project
    wrong, right = as_text(wrong).strip(), as_text(right).strip()
    _check_claims(wrong, right)
    claim = Retraction(wrong, right)
    record = with_latest(project, record_id, partial(_corrected, project, claim))
    caller.pay("correct", record.id, saved=record.path)
    return record, copies_of(project, claim, all_records(project, bodies=False))


def _corrected(project: Project, claim: Retraction, record: Record) -> Record:
    _check_record(project, record)
    wrong, right = claim.wrong, claim.right
    texts = {key: record.text(key) for key in _TEXT_KEYS}
    changes: dict[str, Any] = {
        key: new for key, text in texts.items() if (new := _replaced(text, wrong, right)) != text
    }
    body = _replaced(record.body, wrong, right)
    if not changes and body == record.body:
        raise _not_said(record, claim)
    changes |= {
        "updated": today(),
        KEY: _retracted(record, claim, "\n\n".join([*texts.values(), record.body])),
    }
    corrected = amend(project, record, changes, body)
    if is_wish(project, record):
        note_wish(project, corrected)
    return corrected


def _check_claims(wrong: str, right: str) -> None:
    if not wrong or not right:
        hint = "give both; to take back a whole record, run: kbhooks retire ID --reason R"
        raise KbError(f"--{'right' if wrong else 'wrong'} is empty", hint)
    if wrong == right:
        raise KbError("--wrong and --right are the same", "give --right the corrected wording")
    if max(len(wrong), len(right)) > _LONGEST_CLAIM:
        raise KbError(f"a claim has at most {_LONGEST_CLAIM:,} characters", "correct one sentence at a time")
    refuse_secrets({"right": right})


def _check_record(project: Project, record: Record) -> None:
    if record.foreign:
        raise KbError(
            f"{record.id} is not in kbhooks' format, and such notes are never rewritten",
            f"edit {project.display(record.path)},"
            f" or add a record with --supersedes {shlex.quote(record.id)}",
        )
    check_amendable(project, record)
    if not is_live(project, record):
        raise KbError(f"{record.id} is retired, so nobody is told what it says", "kbhooks add --help")


def _replaced(text: str, wrong: str, right: str) -> str:
    """Letter case and line breaks may differ. `40%` is not replaced within `140%`, nor `cat` in `concat`."""
    pattern = _pattern(wrong)
    # Where the correction only adds words, what already has them must not get them twice.
    if len(right) > len(wrong) and re.search(pattern, right, re.IGNORECASE):
        pattern = f"(?P<right>{_pattern(right)})|{pattern}"

    def replacement(match: re.Match[str]) -> str:
        if match.lastgroup:
            return match[0]
        starts_sentence = match[0][0].isupper() and wrong[0].islower()
        return right[0].upper() + right[1:] if starts_sentence else right

    return re.sub(pattern, replacement, text, flags=re.IGNORECASE)


def _pattern(claim: str) -> str:
    before = r"(?<![A-Za-z0-9])(?<!\d[.,](?=\d))" if re.match("[A-Za-z0-9]", claim) else ""
    after = (
        r"(?!\d|[.,]\d)"
        if claim[-1].isdecimal()
        else r"(?![A-Za-z0-9])"
        if re.match("[A-Za-z]", claim[-1])
        else ""
    )
    return before + r"\s+".join(map(re.escape, claim.split())) + after


def _retracted(record: Record, claim: Retraction, old_text: str) -> list[dict[str, str]] | None:
    """The record's list with this claim added. An earlier correction that it undoes is dropped."""
    kept = [
        old for old in retractions_of(record) if not old.lines_in(claim.right) and old.wrong != claim.wrong
    ]
    # A secret that is being taken out of the text must not be put into the front matter.
    is_secret = mask_secrets(old_text).lower().count(claim.wrong.lower()) < old_text.lower().count(
        claim.wrong.lower()
    )
    if not is_secret:
        kept.append(Retraction(claim.wrong, claim.right, today()))
    return [{"wrong": one.wrong, "right": one.right, "date": one.date} for one in kept] or None


def _not_said(record: Record, claim: Retraction) -> KbError:
    text = "\n\n".join([record.title, record.summary, record.body])
    asked = one_line(mask_secrets(claim.wrong), 120)
    if lines := claim.lines_in(text):
        near = one_line(mask_secrets(text.split("\n")[lines[0] - 1]), 300)
        return KbError(f'{record.id} does not say "{asked}" in these words', f"quote --wrong from: {near}")
    return KbError(f'{record.id} does not say "{asked}"', f"kbhooks show {operand(record.id)}")
