"""Replacing whole fields of a record, or a wrong claim, which is then remembered as wrong."""

import re
import shlex
from collections import Counter
from functools import partial
from typing import Any

from kbhooks import FORMAT
from kbhooks.actions.add import body_of
from kbhooks.actions.amendment import amend, check_amendable, with_latest
from kbhooks.actions.validation import LISTS, lint_errors, listed, refuse_errors, refuse_secrets
from kbhooks.claims.copies import Copy, copies_of
from kbhooks.claims.retractions import KEY, Retraction, retractions_of
from kbhooks.core.errors import KbError, UsageError
from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import as_text, one_line, operand
from kbhooks.labels.subject import Subjects
from kbhooks.labels.wishes import is_wish, note_wish
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records, is_live
from kbhooks.records.dates import today
from kbhooks.records.markdown import under_heading
from kbhooks.records.record import CUES, SECTIONS, SYMPTOMS, Record
from kbhooks.records.write import note_text
from kbhooks.session.caller import Caller

_TEXT_KEYS = ("title", "summary", *SECTIONS)
_LONGEST_CLAIM = 2000


def correct(
    caller: Caller, record_id: str, wrong: str | None, right: str | None, **fields: Any
) -> tuple[Record, list[Copy]]:
    """The record as it now is, and every place that still makes the wrong claim. It pays the write-back.

    `fields` are replaced whole. Each is named as its option of `add` is, and None leaves it as it is.
    """
    project, claim = caller.project, None
    fields = {name.replace("_", "-"): as_text(value) for name, value in fields.items() if value is not None}
    refuse_secrets(fields)
    if wrong is not None and right is not None:
        claim = Retraction(as_text(wrong).strip(), as_text(right).strip())
        _check_claims(claim.wrong, claim.right)
    elif wrong is not None or right is not None or not fields:
        raise UsageError(
            "give both --wrong and --right, or a field to replace",
            f"kbhooks correct {operand(record_id)} --wrong 'OLD' --right 'NEW'    # or --summary '...'",
        )
    record = with_latest(project, record_id, partial(_corrected, caller, claim, fields))
    caller.pay("correct", record.id, saved=record.path)
    if claim is None:
        return record, []
    subject = Subjects(project).of(record)
    beyond = subject if subject and subject.worktree and subject is not project else None
    return record, copies_of(project, claim, all_records(project, bodies=False), beyond)


def _corrected(caller: Caller, claim: Retraction | None, fields: dict[str, Any], record: Record) -> Record:
    project = caller.project
    _check_record(project, record)
    changes, body = _without_claim(record, claim) if claim else ({}, record.body)
    # The body first, whatever the order of the options: a section that is given too goes into the new one.
    for name, value in sorted(fields.items(), key=lambda field: field[0] != "body"):
        if name in LISTS:
            changes[LISTS[name]] = listed(name, value) or None
        elif name == "body":
            body = _with_opening(body, value)
        elif keys := [
            key for key in (name, name.replace("-", "_")) if key in record.meta or name not in SECTIONS
        ]:
            changes[keys[0]] = value or None
        else:
            body = _with_section(body, name, value)
    if body == record.body and all(record.meta.get(key) == value for key, value in changes.items()):
        raise KbError(f"{record.id} says that already", f"kbhooks reuse {operand(record.id)}")
    changes |= {"updated": today(), KEY: _retracted(record, claim, fields)}
    errors = _errors(project, record, changes, body)
    # Those that a hand or time brought are no reason to refuse: two secrets are taken out one at a time.
    refuse_errors(list(Counter(errors) - Counter(errors and _errors(project, record, {}, record.body))))
    corrected = amend(project, record, changes, body)
    if is_wish(project, record):
        note_wish(project, corrected)
    if errors:
        caller.warn(
            f"{record.id} had an error before, and no commit takes it until that is mended: {errors[0]}"
        )
    return corrected


def _errors(project: Project, record: Record, changes: dict[str, Any], body: str) -> list[str]:
    front = {key: value for key, value in (record.meta | changes).items() if value is not None}
    return lint_errors(project, record.origin.store, record.name, note_text(front, body), [record])


def _without_claim(record: Record, claim: Retraction) -> tuple[dict[str, Any], str]:
    """The keys that change, and the body."""
    replaced = partial(_replaced, wrong=claim.wrong, right=claim.right)
    changes: dict[str, Any] = {
        key: new for key in _TEXT_KEYS if (new := replaced(record.text(key))) != record.text(key)
    }
    for key in (CUES, SYMPTOMS):
        if (texts := list(map(replaced, record.texts(key)))) != record.texts(key):
            changes[key] = texts
    body = replaced(record.body)
    if not changes and body == record.body:
        raise _not_said(record, claim)
    return changes, body


def _section(body: str, name: str) -> str:
    return Record("", {"format": str(FORMAT)}, body).section(name)


def _with_opening(body: str, text: str) -> str:
    """As in `add`, the body is what stands before the sections. One that the text has itself is not kept."""
    return body_of(text, {name: _section(body, name) for name in SECTIONS if not _section(text, name)})


def _with_section(body: str, name: str, text: str) -> str:
    """After its mark, or under the heading that a person gave it, or else at the end."""
    mark, marked = SECTIONS[name], body_of("", {name: text})
    if mark in body:
        start = f"\n{body}".rfind(f"\n{mark}")
        start = body.find(mark) if start < 0 else start
        before, after = body[:start], body[start + len(mark) :].lstrip().removeprefix(_section(body, name))
        return before + marked + after if marked else (before.rstrip() + after).strip("\n")
    if old := under_heading(body, (mark.strip("*:").lower(),)).strip():
        return body_of(text, {}).strip().join(body.rsplit(old, 1))
    return body_of(body.rstrip(), {name: text})


def _check_claims(wrong: str, right: str) -> None:
    if not wrong or not right:
        hint = "give both; to take back a whole record, run: kbhooks retire ID --reason 'WHY'"
        raise KbError(f"--{'right' if wrong else 'wrong'} is empty", hint)
    if wrong == right:
        raise KbError("--wrong and --right are the same", "give --right the corrected wording")
    if max(len(wrong), len(right)) > _LONGEST_CLAIM:
        raise KbError(f"a claim has at most {_LONGEST_CLAIM:,} characters", "correct one sentence at a time")
    refuse_secrets({"right": right})


def _check_record(project: Project, record: Record) -> None:
    if record.foreign:
        raise KbError(
            f"{record.id} is not in kbhooks' format, and such records are never rewritten",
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


def _retracted(
    record: Record, claim: Retraction | None, fields: dict[str, Any]
) -> list[dict[str, str]] | None:
    """The record's list with this claim added. An earlier correction that is undone is dropped."""
    said = "\n\n".join(
        [claim.right if claim else "", *(fields.get(key, "") for key in (*_TEXT_KEYS, "body"))]
    )
    kept = [old for old in retractions_of(record) if not old.lines_in(said)]
    if claim:
        kept = [old for old in kept if old.wrong != claim.wrong]
        old_text = "\n\n".join([*map(record.text, _TEXT_KEYS), *record.keywords, record.body])
        masked, plain = (
            text.lower().count(claim.wrong.lower()) for text in (mask_secrets(old_text), old_text)
        )
        # A secret that is being taken out of the text must not be put into the front matter.
        if masked >= plain:
            kept.append(Retraction(claim.wrong, claim.right, today()))
    return [{"wrong": one.wrong, "right": one.right, "date": one.date} for one in kept] or None


def _not_said(record: Record, claim: Retraction) -> KbError:
    text = "\n\n".join([record.title, record.summary, record.body])
    asked = one_line(mask_secrets(claim.wrong), 120)
    if lines := claim.lines_in(text):
        near = one_line(mask_secrets(text.split("\n")[lines[0] - 1]), 300)
        return KbError(f'{record.id} does not say "{asked}" in these words', f"quote --wrong from: {near}")
    return KbError(f'{record.id} does not say "{asked}"', f"kbhooks show {operand(record.id)}")
