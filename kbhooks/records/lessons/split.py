"""From the record of a file to the records of the lessons in it."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from kbhooks.records.dates import iso_date
from kbhooks.records.foreign import shortened
from kbhooks.records.ids import slug
from kbhooks.records.lessons.fields import DATES, FILING, FIX, STORY, fields_of
from kbhooks.records.lessons.outline import (
    COLLECTION,
    DATE,
    TOPIC_CHARS,
    Lesson,
    Outline,
    bare_title,
    bold_lead,
)
from kbhooks.records.markdown import first_paragraph, plain_name
from kbhooks.records.record import SYMPTOMS, Record
from kbhooks.records.wiki.byline import Byline

# Front matter with one of these speaks of the file as a single claim.
ONE_CLAIM_KEYS = frozenset(("proof", "evidence", "when", SYMPTOMS, "problem", "problem_type", "root_cause"))
# A hook indexes a file in one step, and must get to its end.
MOST_LESSONS = 1000
_MOST_LINES = 20_000

_SHARED_KEYS = ("type", "metadata", "status", "stale_reason", "retired", "confirmed", "sources", "globs")
_FIX_LABEL = (
    r"(?im)^(?:#+ |(?:[-*] )?\*\*)(?:fix|solution|rule|lesson|suggested (?:fix|action))[* ]{0,3}(?::|$)"
)
_FEWEST_UNNAMED = 3
_PLAIN_NAME_WORDS = 2
_TITLE_CHARS = 120
_SLUG_WORDS = 8


def with_lessons(file: Record | None) -> list[Record]:
    """The record of a file, and after it one for each lesson if it holds many."""
    if file is None:
        return []
    taken: Counter[str] = Counter()
    records = [_record(file, lesson, taken) for lesson in _lessons(file)]
    if records:
        # No one lesson's fix is the file's.
        file.is_collection, file.apply = True, ""
    return [file, *records]


def _lessons(file: Record) -> list[Lesson]:
    if not file.foreign or not ONE_CLAIM_KEYS.isdisjoint(file.meta) or file.body.count("\n") > _MOST_LINES:
        return []
    body, name = file.spaced_body, plain_name(file.stem)
    is_named = COLLECTION.search(f"{name}, {plain_name(file.title)}")
    if not is_named and len(re.findall(_FIX_LABEL, body)) < _FEWEST_UNNAMED:
        return []
    # `lessons-learned.md` is a list by its name alone; `lessons-of-the-first-deploy.md` may be one story.
    is_plain = bool(COLLECTION.search(name)) and len(name.split()) <= _PLAIN_NAME_WORDS
    outline = Outline(body)
    lessons = [] if outline.is_one_note(if_in_doubt=not is_plain) else outline.lessons()
    lessons = [one for one in lessons if one.heading or Byline(one.text).rest.strip()]
    if len(lessons) > MOST_LESSONS:
        return []
    if is_named:
        is_several = len(lessons) > 1 or (is_plain and any(one.heading != file.title for one in lessons))
        return lessons if is_several else []
    fixed = sum(bool(re.search(_FIX_LABEL, lesson.text)) for lesson in lessons)
    return lessons if fixed >= _FEWEST_UNNAMED and fixed * 3 >= len(lessons) * 2 else []


def _record(file: Record, lesson: Lesson, taken: Counter[str]) -> Record:
    first, _, rest = lesson.text.partition("\n")
    is_titled = not lesson.heading and rest.strip() and first.strip("*_: ") == bold_lead(first).strip(": ")
    fields = fields_of(rest if is_titled else lesson.text)

    def given(names: set[str]) -> list[str]:
        return [text for name, text in fields if name in names]

    said = "\n\n".join(text for name, text in fields if name not in FILING) or lesson.text
    opening = given({"summary"}) or given({"", *STORY}) or [said]
    summary = shortened(first_paragraph(opening[0]) or first_paragraph(said))
    title, key = _title(lesson, summary)
    while taken[part := key if not taken[key] else f"{key}-{taken[key] + 1}"]:
        taken[key] += 1
    taken[part] += 1

    meta: dict[str, Any] = {"type": "lesson"} | {
        key: file.meta[key] for key in _SHARED_KEYS if key in file.meta
    }
    if (status := given({"status"})) and not file.is_retired:
        meta["status"] = [*status[:1], *file.texts("status")]
    days = re.findall(DATE, " ".join([lesson.heading or lesson.text[:20], *given(DATES), *lesson.above]))
    meta |= {
        "title": title,
        "summary": summary or title,
        "date": next(filter(None, map(iso_date, days)), file.date),
        "tags": [*file.tags, *_topics(lesson), *",".join(given({"tags"})).replace("`", "").split(",")],
    }
    record = file.lesson(part, meta, lesson.text)
    is_all_said = len(plain_name(said)) <= len(plain_name(summary))
    record.apply = "\n".join(given(FIX) or given({"resolution"})) or ("" if is_all_said else said)
    return record


def _title(lesson: Lesson, summary: str) -> tuple[str, str]:
    """The title and the slug."""
    title = bare_title(lesson.heading or bold_lead(lesson.text))
    # `[LRN-20260302-001] correction` has a lasting number, and a class where the title would be.
    ticket = re.match(r"\[([A-Z]+-[\w-]+)\]", lesson.heading)
    if title and not (ticket and " " not in title):
        return title, slug(ticket[1] if ticket else title)
    sentence = (
        bare_title(re.split(r"(?<=[^.\d]{3}[.!?]) |(?<=[。！？])", summary)[0]) or title or lesson.heading
    )
    title = sentence if len(sentence) <= _TITLE_CHARS else sentence[:_TITLE_CHARS].rsplit(" ", 1)[0] + "..."
    return title, slug(ticket[1] if ticket else " ".join(title.split()[:_SLUG_WORDS]))


def _topics(lesson: Lesson) -> list[str]:
    """A bullet under `## Docker` need not say Docker."""
    titles = (bare_title(heading).lower() for heading in lesson.above)
    return [title for title in titles if len(title) <= TOPIC_CHARS and not COLLECTION.match(title)]
