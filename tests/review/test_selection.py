"""`confirm` and `retire` with several ids."""

import pytest

from tests.review.steps import label, rewrite

IDS = ["alpha-idea", "beta-guess"]
COMMANDS = [("confirm",), ("retire", "--reason", "Gone")]


@pytest.fixture(autouse=True)
def records(repo, monkeypatch):
    monkeypatch.setattr("kbhooks.cli.commands.confirm.at_terminal", lambda: True)
    for title in ("Alpha idea", "Beta guess", "Gamma hunch"):
        repo.add(title)
    repo.commit()


@pytest.mark.parametrize("command", COMMANDS)
def test_several_give_a_list_and_one_gives_itself(repo, command):
    several = repo.kb(*command, *IDS, "solutions/alpha-idea", "--json").json
    assert [one["id"] for one in several["records"]] == IDS
    assert all(one["retired"] or label(repo, one["id"]) == "confirmed" for one in several["records"])
    assert len(repo.git("status", "--porcelain").splitlines()) == 2
    assert repo.kb(*command, "gamma-hunch", "--json").json.keys() == several["records"][0].keys()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("last", "cause"), [("nothing", "no record nothing"), ("gamma-hunch", "not valid YAML")]
)
def test_one_bad_id_leaves_all_as_they_are(repo, command, last, cause):
    rewrite(repo, "gamma-hunch", "title: ", "title: [")
    repo.commit()
    assert cause in repo.kb(*command, *IDS, last, code=1).err
    assert repo.git("status", "--porcelain") == ""


def test_the_successor_is_not_among_the_retired(repo):
    assert "cannot replace itself" in repo.kb(*COMMANDS[1], *IDS, "--by", IDS[1], code=1).err
    assert repo.git("status", "--porcelain") == ""


def test_an_agent_confirms_none_of_them(repo):
    assert "only a human" in repo.kb("confirm", *IDS, env={"CLAUDECODE": "1"}, code=1).err
    assert repo.git("status", "--porcelain") == ""
