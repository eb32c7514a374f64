import pytest

from tests.agent import Agent
from tests.insight.notes import note


def why(repo, *arguments):
    return repo.kb("why", *arguments, "--json").json


def test_it_shows_the_very_text_that_the_hook_injects(repo):
    record_id = note(repo, "xdist-locks-the-sqlite-test-database")
    answer = why(repo, "xdist locks the sqlite test database")
    assert [hit["id"] for hit in answer["hits"]] == [record_id]
    assert repo.kb("stats", "--json").json["since"] is None
    assert record_id in answer["injected"]
    assert answer["injected"] in Agent(repo).prompt("xdist locks the sqlite test database").text


def test_a_near_miss_comes_with_its_reason(repo):
    record_id = note(repo, "xdist-locks-the-sqlite-test-database")
    prompt = "draw a diagram of the billing database for the quarterly slides"
    answer = why(repo, prompt)
    (miss,) = answer["near_misses"]
    assert (answer["injected"], miss["id"], miss["score"] < 1) == ("", record_id, True)
    assert f"{record_id}: {miss['reason']}" in repo.kb("why", prompt).out


def test_a_prompt_that_matches_nothing_says_so(repo):
    assert repo.kb("why", "hello").out == "Nothing would be injected: no record matches its words.\n"


@pytest.mark.parametrize(
    ("command", "verdict", "reason"),
    [
        ("rm README.md", "refuse", "README.md: in the shared checkout"),
        ("echo 1 > build/out", "pass", "ignored by Git"),
        ("cat README.md", "pass", "nothing is written"),
    ],
)
def test_the_guards_verdict_is_explained_and_nothing_is_run(repo, command, verdict, reason):
    assert why(repo, "--command", command)["verdict"] == Agent(repo).shell(command).action == verdict
    assert reason in repo.kb("why", "--command", command).out
    assert repo.git("status", "--porcelain") == ""


def test_the_verdict_follows_the_folder_and_the_guards_mode(repo):
    assert why(repo.worktree("task"), "--command", "rm README.md")["verdict"] == "pass"
    repo.configure("guard: warn\n")
    assert why(repo, "--command", "rm README.md")["verdict"] == "warn"


def test_every_matching_rule_is_named_with_its_effect(repo):
    when = {"command": "alembic upgrade*"}
    note(repo, "dump-first", when=when, then="require", first={"command": "pg_dump*"})
    note(repo, "mind-the-locks", when=when, then="remind")
    answer = why(repo, "--command", "alembic upgrade head")
    effects = {rule["id"]: rule["effect"] for rule in answer["rules"]}
    assert effects == {"dump-first": "refuses it", "mind-the-locks": "is shown, once in a session"}
    assert (answer["verdict"], answer["guard"]["verdict"]) == ("refuse", "pass")
    assert "Rule dump-first is satisfied" in repo.kb("why", "--command", "pg_dump a && alembic upgrade 1").out


def test_it_takes_a_prompt_or_a_command_but_not_both(repo):
    assert "one of the two" in repo.kb("why", code=2).err
    assert "one of the two" in repo.kb("why", "a", "--command", "b", code=2).err
