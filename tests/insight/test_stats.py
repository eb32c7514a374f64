from kbhooks.signs.repeats import count_failure
from tests.agent import Agent
from tests.insight.notes import log, note

NOON = 1772452800


def test_it_counts_what_the_hooks_and_commands_did(repo):
    used, unseen = note(repo, "xdist-locks-the-sqlite-test-database"), note(repo, "release-checklist")
    first, second = Agent(repo, "one"), Agent(repo, "two")
    for agent in (first, second):
        agent.prompt("xdist locks the sqlite test database")
    first.kb("reuse", used)
    second.edit("src/app.py")
    second.kb("skip", "--reason", "only a typo")
    usage = repo.kb("stats", "--json").json
    assert [(row["id"], row["recalled"], row["reused"]) for row in usage["records"]] == [(used, 2, 1)]
    assert (usage["never_seen"], usage["sessions"], usage["guard"]["firings"]) == ([unseen], 2, 1)
    assert usage["write_backs"]["skip_reasons"] == {"only a typo": 1}
    out = repo.kb("stats").out
    assert "1 reused, 1 skipped (50%)" in out
    assert f"Never seen: 1 ({unseen})" in out


def test_with_no_log_every_record_is_unseen_and_no_rate_is_claimed(repo):
    note(repo, "release-checklist")
    usage = repo.kb("stats", "--json").json
    assert (usage["since"], usage["write_backs"]["skip_rate"]) == (None, None)
    assert usage["never_seen"] == ["release-checklist"]


def test_a_rule_that_fires_thirty_times_in_a_day_is_flagged(repo):
    rules = [note(repo, "loud"), note(repo, "calm")]
    log(repo, *({"time": NOON, "what": "rule", "id": rules[at % 2]} for at in range(59)))
    noisy = [line for line in repo.kb("stats").out.splitlines() if line.startswith("Noisy")]
    assert noisy == ["Noisy: loud fired 30 times in one day"]


def test_retired_records_and_odd_entries_are_left_out(repo):
    note(repo, "old-way", status="deprecated")
    odd = [
        {"time": 10**30, "what": "recall", "ids": [[], None]},
        {"time": NOON, "what": {}, "session": [1]},
        7,
    ]
    log(repo, {"time": NOON, "what": "recall", "ids": ["old-way", "deleted"]}, *odd)
    usage = repo.kb("stats", "--json").json
    assert (usage["records"], usage["never_seen"]) == ([], [])
    assert repo.kb("report", "--json").json["records"] == 0


def test_a_repeated_failure_has_a_record_as_soon_as_one_names_its_line(repo):
    line = "sqlite3.OperationalError: database is locked"
    for session in ("one", "two"):
        count_failure(repo.project, session, "locked", line)
    assert [row["record"] for row in repo.kb("stats", "--json").json["repeated_failures"]] == [None]
    note(repo, "locks", symptoms=[line])
    assert [row["record"] for row in repo.kb("stats", "--json").json["repeated_failures"]] == ["locks"]
