"""Checks of one note's form: whether it can be read, and what its front matter says."""

import re
from collections.abc import Iterator

from kbhooks.core.errors import KbError
from kbhooks.core.secrets.scanner import masked_line
from kbhooks.core.suggestion import closest
from kbhooks.core.text import operand
from kbhooks.labels.label import LABELS
from kbhooks.lint.findings import ERROR, NOTICE, WARNING, Problem, Repair
from kbhooks.lint.survey import NoteFile, Survey, each_note
from kbhooks.records.dates import iso_date, readings_of
from kbhooks.records.kinds import KINDS
from kbhooks.records.markdown import first_heading, prose, under_heading
from kbhooks.records.record import DATE_KEYS, SECTIONS, Record
from kbhooks.records.trigger import read_trigger

_KIND_FOLDERS = {kind.folder: name for name, kind in KINDS.items() if name != "page"}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
_UNIT = r"(?:day|week|month|year)s?"
# Every match holds one of these, and looking for them is many times quicker than the pattern.
_RELATIVE_HINTS = ("day", "morrow", "night", "morning", "noon", "evening", "week", "month", "year")
_RELATIVE = re.compile(
    r"yesterday|tomorrow|tonight|today|this (?:morning|afternoon|evening|week|month)"
    r"|(?:last|next) (?:night|week|month|year|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
    rf"|{_UNIT} ago"
)
# `the last week of a quarter` is no date, and neither is a word in quotes or part of a name.
_NOT_A_DATE_BEFORE = re.compile(r"""(?:[\w/.="“'‘-]|\bthe )$""")
_NOT_A_DATE_AFTER = re.compile(r"[\w(/=-]|\.\w")


def unreadable(survey: Survey) -> Iterator[Problem]:
    yield from (problem for problem, error in _unread(survey) if not _is_too_new(error))
    for path in survey.empty_files():
        yield Problem(path, 1, "it is empty; fill it in or delete it", NOTICE)


def newer_format(survey: Survey) -> Iterator[Problem]:
    return (problem for problem, error in _unread(survey) if _is_too_new(error))


def _is_too_new(error: KbError) -> bool:
    return error.hint == "upgrade kbhooks"


@each_note
def front_matter(note: NoteFile, _: Survey) -> Iterator[Problem]:
    record = note.record
    folder = "" if record.origin.store else record.name.partition("/")[0]
    kind = record.text("kind").strip().lower()
    if record.problem:
        line = re.match(r"line (\d+): ", record.problem)
        severity = WARNING if record.foreign and folder not in _KIND_FOLDERS else ERROR
        yield note.problem(int(line[1]) if line else 1, record.problem[line.end() if line else 0 :], severity)
    elif kind not in KINDS and (not record.foreign or folder in _KIND_FOLDERS):
        meant = closest(kind, list(KINDS)) or _KIND_FOLDERS.get(folder) or record.kind
        said = f"there is no kind {masked_line(kind, 40)}" if kind else "it names no kind"
        if kind or not record.foreign:
            yield note.problem("kind", f"{said}; write `kind: {meant}`")
        elif record.meta.keys() <= {"title", "summary", "tags", "created", "updated"}:
            yield note.problem(1, f"{said}, so its fields are not checked; write `kind: {meant}`", NOTICE)


@each_note
def required_fields(note: NoteFile, _: Survey) -> Iterator[Problem]:
    record = note.record
    if record.problem:
        return
    for field in ("title", "summary", *KINDS[record.kind].needs):
        if not _has(record, field):
            key = "sources" if field == "source" else field
            form = f"a paragraph that starts {SECTIONS[field]}" if field in SECTIONS else f"the key `{key}`"
            # A decision can be followed without knowing what lost.
            severity = WARNING if field == "rejected" else ERROR
            yield note.problem(1, f"this {record.kind} lacks its {field}; add {form}", severity)


@each_note
def dates(note: NoteFile, _: Survey) -> Iterator[Problem]:
    record = note.record
    for key in filter(record.meta.get, DATE_KEYS):
        written = record.text(key).strip()
        said = f"`{key}: {masked_line(written, 60)}`"
        if not (day := iso_date(written)):
            days = readings_of(written)
            fault = f"could be {' or '.join(days)}" if days else "is not a valid, absolute date"
            yield note.problem(key, f"{said} {fault}; write YYYY-MM-DD")
        elif not _ISO.fullmatch(written):
            yield note.problem(key, f"{said} is read as {day}; write that", NOTICE, Repair({key: day}))
    created, updated = iso_date(record.text("created")), iso_date(record.text("updated"))
    if updated and updated < created:
        yield note.problem("updated", f"it was updated on {updated}, before it was created", WARNING)


@each_note
def relative_dates(note: NoteFile, _: Survey) -> Iterator[Problem]:
    record = note.record
    for key in ("title", "summary"):
        yield from (note.problem(key, *found[1:]) for found in _relative(record.text(key), record))
    for offset, message, severity in _relative(record.body, record):
        yield note.problem(note.body_line(offset), message, severity)


@each_note
def typed_labels(note: NoteFile, survey: Survey) -> Iterator[Problem]:
    record = note.record
    for key in ("status", "label", "verified", "confirmed"):
        value = record.text(key).strip().lower()
        claim = key if key in LABELS and value not in ("", "false", "no") else value
        if claim in ("verified", "confirmed") and (label := survey.labeller.label(record).name) != claim:
            how = "verify" if claim == "verified" else "confirm"
            message = f"it claims to be {claim} and is {label}; only `kbhooks {how}` gives that label"
            yield note.problem(key, message, repair=Repair({key: None}))
    if record.proof and record.proof.exit_code == 0 and not record.proof.was_sealed:
        message = f"kbhooks never ran the proof that it says passed; run: kbhooks verify {operand(record.id)}"
        yield note.problem("proof", message, WARNING)


@each_note
def triggers(note: NoteFile, _: Survey) -> Iterator[Problem]:
    try:
        read_trigger(note.record.meta)
    except ValueError as error:
        yield note.problem("when" if "when" in note.record.meta else "then", f"it never fires: {error}")


def _unread(survey: Survey) -> Iterator[tuple[Problem, KbError]]:
    for path, error in survey.failures():
        message = error.message.replace(path, "it")
        # What is in another tool's folder is not ours to refuse.
        severity = WARNING if survey.files[path][0].name else ERROR
        yield Problem(path, 1, "; ".join(filter(None, (message, error.hint))), severity), error


def _has(record: Record, field: str) -> bool:
    if field == "evidence":
        return bool(record.citations())
    if field == "source":
        return bool(record.entries("sources") or record.entries("source"))
    if field in SECTIONS:
        given = record.apply if field == "apply" else record.section(field)
        return bool(given or under_heading(record.body, (SECTIONS[field].strip("*:").lower(),)).strip())
    return bool(record.text(field).strip() or (field == "title" and first_heading(record.body)))


def _relative(text: str, record: Record) -> Iterator[tuple[int, str, str]]:
    lowered = text.lower()
    if not any(hint in lowered for hint in _RELATIVE_HINTS):
        return
    plain = prose(text)
    # One byte for each character keeps the offsets.
    for match in _RELATIVE.finditer(plain.encode("ascii", "replace").lower().decode()):
        start, end = match.span()
        if _NOT_A_DATE_BEFORE.search(plain[max(0, start - 5) : start].lower().replace("\n", " ")):
            continue
        # These mostly mean "at present", which is worth a look and no more.
        is_mild = match[0] in ("today", "this week", "this month")
        if not _NOT_A_DATE_AFTER.match(plain, end) and not (is_mild and record.foreign):
            message = f'"{plain[start:end]}" means nothing to a later reader; write the date'
            yield start, message, NOTICE if is_mild else ERROR
