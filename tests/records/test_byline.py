"""An opening line that gives a page's date and sources."""

import pytest

from kbhooks.records.lessons.split import with_lessons
from kbhooks.records.parse import parse_note
from tests.agent import Agent

SUMMARY = "Invoices are rounded half-even."
DAY, PATH = "2025-01-10", "billing/money.py"


def page(opening, front=""):
    return f"{front}# Invoice rounding\n\n{opening}\n\n{SUMMARY}\n"


@pytest.mark.parametrize(
    ("opening", "date", "sources"),
    [
        ("Stand: 2025-01-10 · Source: billing/money.py", DAY, [PATH]),
        ("**Stand:** 10.01.2025 | **Quelle:** `billing/money.py`", DAY, [PATH]),
        (
            "**Stand**: 10.1.25, __Quellen__: billing/money.py, pkg/__init__.py",
            DAY,
            [PATH, "pkg/__init__.py"],
        ),
        ("_As of January 10, 2025 — Source: billing/money.py_", DAY, [PATH]),
        ("*Last updated: 10 Jan 2025; sources: [the code](billing/money.py)*", DAY, [PATH]),
        (
            "> Sources: [[Audit|the audit]]\n> Raw: raw/a.md\n> Updated: 2025-01-10",
            DAY,
            ["Audit", "raw/a.md"],
        ),
        ("- Status: draft\n- Created: 2024-05-06\n- Updated: 2025/01/10", DAY, []),
        ("STAND: 10. März 2025  \nQuelle: Gespräch mit dem Team", "2025-03-10", ["Gespräch mit dem Team"]),
        ("Source: https://example.com/a-b • Updated 2025-01-10 14:30 UTC", DAY, ["https://example.com/a-b"]),
        ("Stand: 2025-01-10\n\nSource: billing/money.py\n\n---", DAY, [PATH]),
        ("Stand:\xa02025-01-10 (after the audit) · Version: 3", DAY, []),
        ("Stand: 2025-01-10 (Source: billing/money.py)", DAY, [PATH]),
        ("(Stand: 2025-01-10. Source: billing/money.py.)", DAY, [PATH]),
        ("📅 2025-01-10 · Source: billing/money.py", DAY, [PATH]),
        ("Updated: 01/10/2025 - Source: billing/money.py", "", [PATH]),
        ("Last updated on 10th January 2025 by Ann", DAY, []),
        ("Last-Updated: Friday, 10 January 2025", DAY, []),
        ("Updated: 2025年1月10日", DAY, []),
        (
            "Stand: 20250110 · Source: raw/The audit.pdf; a.py and b.py",
            DAY,
            ["raw/The audit.pdf", "a.py", "b.py"],
        ),
        ("Stand: unknown · Source: billing/money.py", "", [PATH]),
        ("Stand: Oktober 2025", "", []),
        ("Stand: 31.02.2025", "", []),
    ],
)
def test_it_gives_the_date_and_the_sources(opening, date, sources):
    for text in (page(opening), f"{opening}\n\n# Invoice rounding\n\n{SUMMARY}"):
        record = parse_note(text, "a.md")
        assert (record.summary, record.date, record.stated_sources) == (SUMMARY, date, sources)


@pytest.mark.parametrize("between", ["\n", ". ", " — ", " · ", f" · Source: {PATH}. "])
def test_the_summary_may_follow_at_once(between):
    record = parse_note(f"# Rounding\nStand: {DAY}{between}{SUMMARY}\n\nMore.", "a.md")
    assert (record.summary, record.date) == (SUMMARY, DAY)


@pytest.mark.parametrize(
    "sentence",
    [
        "As of 2025-01-10, invoices are exported nightly.",
        "As of: 2025-01-10, invoices are exported nightly.",
        "Updated 2025-01-10 invoices are sent again.",
        "Source code lives in billing/money.py.",
        "Source: the ledger is the only truth.",
        "Sources: every total comes from billing/money.py and nowhere else.",
        "Stand: the booth is in hall 4.",
        "Each total has one source: billing/money.py",
        "Totals are cached. Source: billing/money.py",
        "Status: the export is off until the audit ends.\nIt was slow.",
    ],
)
def test_a_first_sentence_stays(sentence):
    record = parse_note(page(sentence), "a.md")
    assert record.summary.endswith(sentence.rpartition("\n")[2])
    assert record.stated_sources == []


def test_it_is_no_lesson_in_a_file_of_many():
    text = f"# Lessons\n- Stand: {DAY}\n" + "- Round an invoice once, after summing its lines.\n" * 2
    assert [one.date for one in with_lessons(parse_note(text, "lessons.md")) if one.part] == [DAY, DAY]


def test_the_front_matter_wins():
    record = parse_note(page(f"Stand: {DAY}", "---\nupdated: 2026-02-03\nsummary: Own.\n---\n"), "a.md")
    assert (record.summary, record.date) == ("Own.", "2026-02-03")


def test_digests_that_an_earlier_version_stored_still_fit():
    record = parse_note(page(f"Stand: {DAY} · Source: {PATH}:1-2"), "a.md")
    seal = record.seal("confirmed", {"by": "Ann", "date": "2025-02-01"})
    assert (record.claim_hash(), record.gist(), seal) == (
        "9bf4fe002958586b",
        "228a7d21dbf3a557",
        "a097400932c5081c",
    )


def test_the_source_is_shown_and_anchors_a_long_page_until_it_goes(repo):
    repo.configure("stores: [wiki]\nguard: off\n")
    repo.write(PATH, "a = 1\nb = 2\n")
    repo.write("wiki/rounding.md", page(f"Stand: {DAY} · Source: {PATH}") + "\nMore of it.\n" * 200)
    repo.write("wiki/lines.md", f"# Totals\nSource: {PATH}:2\n\nThey are summed first.\n")
    repo.commit()

    def shown(name):
        return repo.kb("show", name, "--json").json

    assert (shown("rounding")["sources"], shown("lines")["label"]) == ([PATH], "unverified")
    assert SUMMARY in str(Agent(repo).prompt(f"Tidy up {PATH}"))
    repo.write(PATH, "a = 1\n")
    assert (shown("rounding")["label"], shown("lines")["label"]) == ("unverified", "stale")
    repo.git("rm", "-qf", PATH)
    repo.commit()
    assert shown("rounding")["label"] == "stale"
