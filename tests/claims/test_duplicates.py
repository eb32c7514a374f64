import random

import pytest

from kbhooks.claims import duplicates
from kbhooks.claims.duplicates import related_pairs, same_subject, twins
from kbhooks.records.parse import parse_note
from tests.lint.notes import note

LOCKED = "Test database is locked under xdist", "Workers share one SQLite file; give each its own."
VPN = "Connect to the office VPN before running the deploy script."


def record(title, summary=None, **fields):
    return parse_note(note(title, summary=summary, **fields), "x.md")


@pytest.mark.parametrize(
    ("title", "summary"),
    [
        LOCKED,
        (LOCKED[0].upper() + "!", "Something else entirely."),
        ("The test database gets locked when using xdist", "The workers share a single SQLite file."),
        ("Test DB locked under pytest-xdist", LOCKED[1]),
        ("Test databse is locked under xdist", "Give each worker its own SQLite file."),
        ("xdist locks the test database", "Each worker needs its own SQLite file; they share one."),
        ("Locked database in parallel test runs", LOCKED[1]),
    ],
)
def test_a_rewording_is_a_twin(title, summary):
    one, other = record(*LOCKED), record(title, summary)
    assert twins(other, [one]) == [one]
    assert list(related_pairs([one, other])) == [("twin", other, one)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Lesson from worker 1", VPN), ("Lesson from worker 16", VPN)),
        (("Lesson from worker w1", VPN), ("Lesson from worker w2", VPN)),
        (("Lesson from worker alpha", VPN), ("Lesson from worker bravo", VPN)),
        (
            ("Parallel landing lesson", "Found by worker 1."),
            ("Parallel landing lesson", "Found by worker 2."),
        ),
        (("Deploy to staging needs the VPN", VPN), ("Deploy to production needs the VPN", VPN)),
        (("Convert JSON to YAML",), ("Convert YAML to JSON",)),
        (("Seed the database before migrating",), ("Seed the database after migrating",)),
        (("Upgrade fails on Python 3.11", VPN), ("Upgrade fails on Python 3.12", VPN)),
        (("Cache the build",), ("Cache the build on Windows runners",)),
        (("Rotate the logs", VPN), ("Renew certificates", VPN)),
        (("数据库被锁定",), ("缓存键忽略语言",)),
    ],
)
def test_a_shared_template_makes_no_twin(one, other):
    assert twins(record(*one), [record(*other)]) == []


def test_a_copy_under_another_title_is_a_twin():
    body = "\n".join(f"Step {word} of the long procedure that the two notes share." for word in "abcdefghi")
    one, other = record("Rotate the logs", VPN, body=body), record("Disk fills overnight", VPN, body=body)
    assert list(related_pairs([one, other])) == [("twin", other, one)]


@pytest.mark.parametrize(
    ("kind", "one", "other", "is_same"),
    [
        ("decision", "Use Redis for sessions", "Use Postgres for sessions", True),
        ("decision", "Use Postgres for the queue", "Use Redis for the job queue", True),
        ("decision", "Keep sessions in Redis", "Keep sessions in signed cookies", True),
        ("decision", "Retry uploads 3 times", "Retry uploads 5 times", True),
        ("decision", "Use 4 workers in CI", "Use 8 workers in CI", True),
        ("decision", "Log as JSON", "Log as plain text", True),
        ("decision", "Rotate logs daily", "Rotate logs weekly", True),
        ("decision", "Use Postgres", "Do not use Postgres", True),
        ("decision", "Store sessions in Redis", "Use signed cookies for sessions", True),
        ("decision", "Keep logs for 30 days", "Keep logs for 90 days", True),
        ("decision", "Build images with Docker", "Build images using Buildah", True),
        ("decision", "Log as JSON", "Rotate logs daily", False),
        ("decision", "Log as JSON", "Log to stdout", False),
        ("decision", "Use Redis for sessions", "Use Redis for rate limits", False),
        ("decision", "Keep sessions in Redis", "Keep jobs in Redis", False),
        ("decision", "Keep logs for 30 days", "Keep backups for 30 days", False),
        ("decision", "Use pytest for tests", "Run tests in parallel", False),
        ("decision", "Run tests with pytest", "Run tests in parallel", False),
        ("decision", "Version the API", "Paginate the API", False),
        ("decision", "Use GitHub Actions", "Use GitHub Pages", False),
        ("decision", "Keep sessions in Redis", "Keep the changelog by hand", False),
        ("decision", "Landing order of worker 1", "Landing order of worker 2", False),
        ("solution", "The upload timeout is 30 seconds", "The upload timeout is 60s", True),
        ("solution", "Workers share the database file", "Workers never share the database file", True),
        ("solution", "Use Redis for sessions", "Use Postgres for sessions", False),
        ("solution", "Lesson from worker 1", "Lesson from worker 2", False),
    ],
)
def test_rival_decisions_and_contradicting_claims_share_a_subject(kind, one, other, is_same):
    records = [record(one, kind=kind), record(other, kind=kind)]
    assert bool(same_subject(records[0], records)) == is_same
    assert [relation for relation, *_ in related_pairs(records)] == ["rival"] * is_same


def test_choosing_what_another_decision_rejected_shares_its_subject():
    new = record("Carry sessions with signed cookies", kind="decision")
    for rejected, expected in (("Signed cookies, which grow.", 1), ("Files on disk.", 0)):
        old = record("Store web sessions in Redis", kind="decision", body=f"**Rejected:** {rejected}")
        assert len(same_subject(new, [old])) == expected


@pytest.mark.parametrize("vocabulary", [3, 5000], ids=["one-template", "varied"])
def test_comparisons_grow_linearly(monkeypatch, vocabulary):
    chance, compared = random.Random(0), []
    words = ["".join(chance.choices("bcdfgklmnprt", k=7)) for _ in range(vocabulary)]
    monkeypatch.setattr(duplicates, "_relation", lambda *pair: compared.append(pair))
    records = [record("Fix " + " ".join(chance.sample(words, 3)), kind="decision") for _ in range(1500)]
    list(related_pairs(records))
    assert 0 < len(compared) < 30 * len(records)


def relation(one, other):
    return "twin" if twins(one, [other]) else "rival" if same_subject(one, [other]) else ""


UPLOADS = "Large uploads stall behind the office proxy"
LIMIT = "The proxy closes idle connections after {} seconds."


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        pytest.param(
            (UPLOADS, "The proxy closes idle connections."),
            (UPLOADS + " overnight", "Idle connections get dropped by the proxy."),
            "twin",
            id="most of the title and some of the summary",
        ),
        pytest.param(
            (UPLOADS, "The proxy closes idle connections."),
            (UPLOADS + " overnight", "Backups saturate the uplink."),
            "",
            id="most of the title alone",
        ),
        pytest.param((UPLOADS, LIMIT.format(30)), (UPLOADS, LIMIT.format(60)), "rival", id="another number"),
        pytest.param(
            (UPLOADS, LIMIT.format(30)), ("Rotate the logs", LIMIT.format(60)), "", id="another subject"
        ),
        pytest.param(
            ("Reload auth cache", "Stale."),
            ("Reload authentication cache", "Other."),
            "twin",
            id="short form",
        ),
    ],
)
def test_title_and_summary_are_weighed_together(one, other, expected):
    assert relation(record(*one), record(*other)) == expected


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [(("page", "page"), "twin"), (("page", "error"), ""), (("lesson", "error"), "twin")],
)
def test_a_page_may_restate_only_another_kind(kinds, expected):
    assert relation(*(record(*LOCKED, kind=kind) for kind in kinds)) == expected


@pytest.mark.parametrize(("judged", "expected"), [("solutions/x", ""), ("another", "twin")])
def test_distinct_holds_for_the_record_that_it_names(judged, expected):
    marked = parse_note(note(LOCKED[0], f"distinct: [{judged}]\n", summary=LOCKED[1]), "y.md")
    assert relation(marked, record(*LOCKED)) == relation(record(*LOCKED), marked) == expected


@pytest.mark.parametrize(
    ("summary", "expected"), [("Revoking a login must take effect at once.", "rival"), (VPN, "")]
)
def test_decisions_with_little_title_in_common_are_rivals_by_their_summaries(summary, expected):
    one = record("Sessions in Redis", "Revoking a login must take effect at once.", kind="decision")
    other = record("Signed browser cookies carry sessions everywhere", summary, kind="decision")
    assert relation(one, other) == expected
