"""Which files hold many lessons, and what each lesson then says."""

import pytest

from kbhooks.records.lessons.split import MOST_LESSONS, with_lessons
from kbhooks.records.parse import parse_note

EXPORT, PHOTO = "The export times out on large tenants", "Thumbnails come out rotated on phones"
PAGE, ORIENT = "Page the export by tenant id.", "Call autoOrient before resizing."
# How one lesson is written, from its number, its title and its fix.
LAYOUTS = {
    "headings": "### {title}\n\n{fix}\n\n",
    "top headings": "# {title}\n\n{fix}\n\n",
    "underlined": "{title}\n=====\n\n{fix}\n\n",
    "numbered": "## {n}. {title}\n- It was seen twice in one week.\n- {fix}\n\n",
    "dated, with fields": "## 2026-03-0{n}: {title}\n**Mistake:** We guessed.\n**Rule**: {fix}\n---\n",
    "fields as bullets": "## {title} (2026-03-0{n})\n- **Context**: We guessed.\n- Fix: {fix}\n\n",
    "fields as headings": "## {title}\n### Problem\nWe guessed.\n### Fix\n{fix}\n",
    "in sessions": "## Session 2026-03-0{n}\n\n### Lesson {n}: {title}\n\nWe guessed.\n\n{fix}\n\n",
    "fix in code": "## {title}\n\nWe guessed.\n\n```sh\n## not a heading\n{fix}\n```\n\n",
    "bullets": "- {title}. {fix}\n",
    "bold bullets": "{n}. **{title}**: we guessed.\n   - {fix}\n",
    "bullets by day": "## 2026-03-0{n}\n\n- {title}. {fix}\n\n",
    "bold paragraphs": "**{n}. {title}.** We guessed.\n\n{fix}\n\n",
    "rounds of fields": "- **Mistake:** {title}.\n- **Rule:** {fix}\n",
    "a bullet to a topic": "## Topic {n}\n\n- {title}. {fix}\n\n",
    "check boxes": "- [x] {title}. {fix}\n",
    "called lessons": "## Lesson: {title}\n\n{fix}\n\n",
    "dated lines": "[2026-03-0{n}] {title}. {fix}\n",
}


def text_of(layout, opening="# Lessons learned\n\nAdd one after each correction.\n\n"):
    lessons = [(1, EXPORT, PAGE), (2, PHOTO, ORIENT)]
    return opening + "".join(layout.format(n=n, title=title, fix=fix) for n, title, fix in lessons)


def split(text, name="lessons.md"):
    return with_lessons(parse_note(text, name))[1:]


@pytest.mark.parametrize("space", [" ", "\xa0"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_lesson_has_its_own_title_and_fix(layout, space):
    export, photo = split(text_of(LAYOUTS[layout]).replace(" ", space))
    assert (export.title, photo.title) == (EXPORT, PHOTO)
    assert photo.id == "lessons#thumbnails-come-out-rotated-on-phones"
    for lesson, own, other in ((export, PAGE, ORIENT), (photo, ORIENT, PAGE)):
        assert own in (lesson.apply or lesson.summary)
        assert other not in lesson.body
    assert photo.date == ("2026-03-02" if "2026" in LAYOUTS[layout] else "")


def test_an_entry_with_a_ticket_is_known_by_that_and_titled_by_its_summary():
    entry = (
        "## [LRN-20260302-00{n}] correction\n\n**Logged**: 2026-03-0{n}T09:00:00Z\n**Status**: pending\n\n"
        "### Summary\n{title}.\n\n### Suggested Action\n{fix}\n\n### Metadata\n- Tags: media, ios\n\n"
        "### Resolution\n- **Commit**: abc1234\n\n---\n\n"
    )
    photo = split(text_of(entry), "LEARNINGS.md")[1]
    assert (photo.id, photo.title, photo.apply) == ("LEARNINGS#lrn-20260302-002", PHOTO, ORIENT)
    assert (photo.date, photo.tags, photo.kind) == ("2026-03-02", ["media", "ios"], "lesson")


def test_bullets_under_a_topic_are_tagged_with_it():
    lessons = split(text_of(LAYOUTS["bullets"], "# Gotchas\n\n## Media jobs\n\n"), "notes.md")
    assert [lesson.tags for lesson in lessons] == [["media jobs"]] * 2


def test_what_only_tells_how_the_file_is_kept_is_no_lesson():
    opening = (
        "# Lessons\n\n## Contents\n- [Export](#export)\n\n## Format\nA title, then the rule.\n\n"
        "## Build\n_(none yet)_\n\n## Rejected\n<!-- Fill in. -->\n\n## Copy this\n```\n## Title\n```\n\n"
    )
    assert [one.title for one in split(text_of("## {title}\n{fix}\n\n", opening))] == [EXPORT, PHOTO]


def test_a_file_of_any_name_is_split_if_its_sections_each_have_a_fix():
    text = "".join(f"## Trouble number {n} in the build\n\n**Fix:** Step {n}.\n\n" for n in range(3))
    assert [one.apply for one in split(text, "build.md")] == ["Step 0.", "Step 1.", "Step 2."]


@pytest.mark.parametrize(
    "name, text",
    [
        ("releasing.md", text_of(LAYOUTS["headings"], "# Releasing\n\n")),
        ("steps.md", text_of(LAYOUTS["bullets"], "# Steps\n\n")),
        ("lessons.md", "# Slow export\n\n## Problem\nIt times out.\n\n## Fix\nPage it.\n"),
        ("lessons.md", "# Export\n## Symptom: slow\nA.\n## Symptom: big\nB.\n## Fix: paging\nPage it.\n"),
        ("lessons.md", "# Lessons\n\n(Will be filled in.)\n"),
        ("lessons.md", "# Lessons\n\n" + "One long story. " * 60),
        ("lessons-of-the-launch.md", text_of(LAYOUTS["headings"], "# Launch\n\n## What I learned\n\n")),
        ("lessons.md", "---\nformat: 1\nkind: page\n---\n" + text_of(LAYOUTS["headings"])),
        ("lessons.md", "---\nproof: {command: make}\n---\n" + text_of(LAYOUTS["headings"])),
        ("lessons.md", "- A lesson that is long enough to stand alone.\n" * (MOST_LESSONS + 1)),
    ],
    ids=range(10),
)
def test_one_note_stays_one(name, text):
    assert split(text, name) == []


def test_lessons_of_one_title_get_ids_of_their_own():
    text = "".join(f"## {title}\nText.\n" for title in ("Flaky", "Flaky 2", "Flaky", "Flaky"))
    assert [one.part for one in split(text)] == ["flaky", "flaky-2", "flaky-3", "flaky-4"]


def test_a_lesson_is_retired_by_its_own_status_or_the_files():
    text = "## Use the old queue\n**Status:** deprecated\n\nAlways.\n\n## Use the new queue\nAlways.\n"
    assert [one.is_retired for one in split(text)] == [True, False]
    assert [one.is_retired for one in split("---\nstatus: archived\n---\n" + text)] == [True, True]


@pytest.mark.parametrize("topic", ["", "## Media\n"])
@pytest.mark.parametrize("second, fix", [("Bug", ""), ("Error", "**Fix:** "), ("Pattern", "#### Fix\n")])
def test_a_heading_may_say_what_sort_of_lesson_follows(topic, second, fix):
    text = f"# Lessons\n{topic}### Bug: {EXPORT}\n{fix}{PAGE}\n### {second}: {PHOTO}\n{fix}{ORIENT}\n"
    assert [(one.title, one.apply or one.summary) for one in split(text)] == [
        (f"Bug: {EXPORT}", PAGE),
        (f"{second}: {PHOTO}", ORIENT),
    ]


def test_a_section_of_notes_makes_no_story_of_a_list():
    text = text_of(LAYOUTS["bullets"], "# Lessons\n## Media\n") + "## Notes\nStaging is reset every night.\n"
    assert [one.title for one in split(text)] == [EXPORT, PHOTO, "Notes"]


def test_a_heading_that_says_it_all_is_a_lesson():
    lessons = split(f"# Lessons\n## {EXPORT}\n{PAGE}\n## {PHOTO}\n\n## Patterns that work well\n")
    assert [(one.title, one.summary) for one in lessons] == [(EXPORT, PAGE), (PHOTO, PHOTO)]


def test_a_long_heading_without_spaces_is_no_topic():
    title = "大きなテナントでは夜間のエクスポートが時間切れになるので必ず分割して実行する"
    assert [one.title for one in split(f"# Lessons\n## {title}\n- {PAGE} Always.\n- {ORIENT}\n")] == [title]
