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
