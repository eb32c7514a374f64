import itertools

import pytest

from tests.agent import Agent
from tests.lint.notes import note

PATH = "kb/solutions/old-way.md"
OLD = note("Drain the gateway queue", "when: {command: drain*}\nthen: refuse\n", "It broke yesterday.")
NEW = note("Something quite different", "supersedes: [old-way]\n")
WAYS = {
    "retire": lambda repo: repo.kb("retire", "old-way", "--reason", "The queue is gone."),
    "retire-by": lambda repo: repo.kb(
        "retire", "old-way", "--reason", "Gone.", "--by", repo.add("Poll instead")
    ),
    "status": lambda repo: repo.write(PATH, OLD.replace("kind:", "Status: Deprecated\nkind:")),
    "successor": lambda repo: repo.write("kb/solutions/new-way.md", NEW),
    "archive": lambda repo: (repo / "kb/solutions").rename(repo / "kb/archive"),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_reader_honours_retirement(repo, way):
    sessions = (Agent(repo, f"session-{number}") for number in itertools.count())

    def readers_that_see_it():
        said = {
            "hook": next(sessions).prompt("how do I drain the gateway queue").text,
            "trigger": next(sessions).shell("drain --all").text,
            "find": repo.kb("find", "gateway queue", code=None).out,
            **{name: repo.kb(name, code=None).out for name in ("list", "index", "lint", "rules")},
        }
        return {reader for reader, text in said.items() if "old-way" in text}

    repo.write(PATH, OLD)
    assert readers_that_see_it() == {"hook", "trigger", "find", "list", "index", "lint", "rules"}
    WAYS[way](repo)
    assert readers_that_see_it() == set()


def live_ids(repo):
    return sorted(record["id"] for record in repo.kb("list", "--json").json["records"])


@pytest.mark.parametrize(
    "name",
    [
        "Old.Way",
        "solutions/old.way",
        "kb/solutions/Old.Way.md",
        "notes/Gateway",
        "'[[Drain the gateway queue]]'",
    ],
)
def test_each_way_of_naming_a_record_supersedes_it_and_no_other(repo, name):
    repo.write("kb/solutions/Old.Way.md", note("Drain the gateway queue", "permalink: Notes/gateway\n"))
    repo.write("kb/solutions/bystander.md", note("Rotate the logs"))
    repo.write("kb/solutions/new-way.md", note("Poll instead", f"supersedes: [{name}]\n"))
    assert live_ids(repo) == ["bystander", "new-way"]
    assert repo.kb("show", "old.way", "--json").json["retired"]


def test_a_successor_with_the_same_title_does_not_replace_itself(repo):
    repo.write(PATH, note("Drain the gateway queue"))
    repo.write(
        "kb/solutions/new-way.md",
        note("Drain the gateway queue", "supersedes: ['[[Drain the gateway queue]]']\n"),
    )
    assert live_ids(repo) == ["new-way"]


@pytest.mark.parametrize(
    ("body", "ids"), [("One.", ["shared"]), ("Other.", ["a/solutions/shared", "b/solutions/shared"])]
)
def test_two_worktrees_records_of_one_name_count_once_only_if_they_are_alike(repo, body, ids):
    for name, text in (("a", "One."), ("b", body)):
        repo.worktree(name).write("kb/solutions/shared.md", note("Shared", body=text))
    assert live_ids(repo) == ids


def test_a_worktrees_record_is_not_hidden_by_a_namesake_in_another_folder(repo):
    repo.write("kb/solutions/setup.md", note("Set up the server"))
    repo.commit()
    repo.worktree("fix").write("kb/lessons/setup.md", note("Set up the client"))
    assert live_ids(repo) == ["lessons/setup", "solutions/setup"]
