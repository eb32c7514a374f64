"""Notes that other tools wrote, read in place."""

import shutil

import pytest

from kbhooks.install.offers.note_folders import note_folders
from kbhooks.recall.catalog import all_records, get_record
from tests.repo import FIXTURES

FOLDERS = [
    "basic-memory",
    "docs/adr",
    "docs/solutions",
    "knowledge-db",
    "kyb-data",
    "memory",
    "notes",
    "vault",
]
# Kind, title, summary, date and tags of every live note.
LIVE = {
    "uploads-time-out": (
        "error", "Uploads time out behind the proxy", "504 after sixty seconds",
        "2026-03-02", ["proxy", "uploads"],
    ),
    "index-rebuild-is-slow": (
        "lesson", "Rebuilding the search index is slow",
        "A full rebuild takes an hour: it reads every row; it commits after each",
        "2026-02-10", ["search", "speed"],
    ),
    "feedback_small_commits": (
        "preference", "feedback small commits", "Keep each commit to one change", "", [],
    ),
    "project_billing": ("lesson", "billing freeze", "Billing is frozen until PR #44 lands", "2026-04-01", []),
    "2026-03-02-cache-key-ignores-locale": (
        "error", "Cache key ignores the locale", "French pages are served in English.",
        "2026-03-02", ["area:cache"],
    ),
    "inc-2026-03-02-queue-full": (
        "error", "Mail queue filled the disk", "Bounces were retried for ever.", "2026-03-02", [],
    ),
    "retry-policy": (
        "lesson", "Retry policy", "Three tries, then the dead-letter queue #queues", "", ["queues"],
    ),
    "0012-use-signed-cookies": (
        "decision", "Use signed cookies", "The session lives in a signed cookie.", "2026-05-06", [],
    ),
    "0013-adopt-graphql": (
        "decision", "Adopt GraphQL", "Proposed, not yet decided: One endpoint for all reads.",
        "2026-06-01", [],
    ),
    "Exponential backoff": (
        "page", "Exponential backoff",
        "Waiting longer after each failure; see [[Retry policy#Limits|the limits]]. #ops/queues",
        "", ["ops/queues"],
    ),
    "releasing": ("page", "Releasing", "Tag only after the changelog is merged.", "", []),
}  # fmt: skip
RETIRED = {
    "rebuild-nightly",
    "2026-01-01-cache-by-url",
    "first-draft",
    "fax-gateway",
    "0007-keep-sessions-in-redis",
    "0003-sticky-sessions",
    "0004-use-xml",
}


@pytest.fixture
def notes(repo):
    shutil.copytree(FIXTURES / "formats", repo.path, dirs_exist_ok=True)
    repo.configure(f"stores: {FOLDERS}\n")
    return repo


def test_each_format_gives_its_fields_and_its_other_files_are_skipped(notes):
    read = {r.id: (r.kind, r.title, r.summary, r.date, r.tags) for r in all_records(notes.project)}
    assert read == LIVE


def test_each_format_retires_a_note_in_its_own_way(notes):
    assert {hit["id"] for hit in notes.kb("list", "--retired", "--json").json["records"]} == RETIRED
    assert all(notes.kb("show", one, "--json").json["retired"] for one in RETIRED)


def test_the_same_notes_load_when_dropped_under_kb(repo):
    shutil.copytree(FIXTURES / "formats", repo / "kb", dirs_exist_ok=True)
    read = {record.id: (record.kind, record.title) for record in all_records(repo.project)}
    assert read == {record_id: fields[:2] for record_id, fields in LIVE.items()}


def test_the_fix_and_the_searchable_fields_are_found(notes):
    fixes = {record.id: record.apply for record in all_records(notes.project) if record.apply}
    assert fixes == {
        "uploads-time-out": "Send the file in parts.",
        "feedback_small_commits": "stage by hunk.",
        "2026-03-02-cache-key-ignores-locale": "Put the locale in the key.",
        "inc-2026-03-02-queue-full": "Cap the queue at ten thousand.",
    }
    assert get_record(notes.project, "uploads-time-out").keywords == [
        "504 after sixty seconds",
        "idle_timeout",
    ]


def test_a_typed_status_can_make_a_note_stale_but_never_verified(notes):
    labels = {hit["id"]: hit["label"] for hit in notes.kb("list", "--json").json["records"]}
    assert labels == dict.fromkeys(LIVE, "unverified") | {"index-rebuild-is-slow": "stale"}


def test_a_note_whose_cited_file_is_gone_is_stale(notes):
    (notes / "src/app.py").unlink()
    assert notes.kb("show", "2026-03-02-cache-key-ignores-locale", "--json").json["label"] == "stale"


def test_a_note_without_a_date_has_that_of_its_last_commit(notes):
    notes.commit(env={"GIT_COMMITTER_DATE": "2026-07-08T12:00:00"})
    assert notes.kb("show", "releasing", "--json").json["date"] == "2026-07-08"


def test_another_tools_note_is_never_rewritten_but_a_successor_can_retire_it(notes):
    notes.commit()
    successor = notes.add("Ship from the main branch")
    notes.kb("retire", "releasing", "--reason", "Old", "--by", successor)
    assert notes.kb("show", "releasing", "--json").json["retired"]
    assert notes.git("status", "--porcelain") == "?? kb/solutions/\n?? kb/verdicts/"


def test_folders_of_notes_are_found_for_install_to_offer(notes):
    notes.write("node_modules/pkg/docs/adr/0001-theirs.md", "# Theirs\n")
    notes.write("src/solutions/solver.py", "")
    notes.write("kb/decisions/ours.md", "# Ours\n")
    assert note_folders(str(notes.path), "kb") == FOLDERS
