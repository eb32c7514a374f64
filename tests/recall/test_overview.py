import re

import pytest

from benchmarks.notes import write_notes
from kbhooks.actions.confirm import confirm
from kbhooks.recall.budget import tokens
from kbhooks.recall.catalog import get_record
from kbhooks.recall.overview import MAP_TOKENS
from tests.agent import Agent
from tests.recall.stores import LOCKED, OTHERS, fill, note, settle
from tests.repo import Repo


def start(repo):
    start.sessions += 1
    return Agent(repo, str(start.sessions)).start().text


start.sessions = 0


def listed(text):
    return re.findall(r"(?m)^- (\S+) \[", text)


def wishes(repo):
    return [one for part in start(repo).split("kbhooks: ") if "Follow them" in part for one in listed(part)]


def prefer(repo, title):
    return repo.add(title, "--why", "Asked for.", kind="preference")


def test_a_small_store_is_listed_whole_and_again_after_compaction(repo):
    fill(repo, 19)
    note(repo, "old", "Gone", status="retired")
    agent = Agent(repo)
    text = agent.start().text
    assert all(f"- other-{number} [unverified] {title}" in text for number, (title, _) in enumerate(OTHERS))
    assert "Gone" not in text
    assert listed(agent.start("compact").text) == listed(text)


def test_a_listed_record_can_still_come_in_full(repo):
    note(repo, "locked", *LOCKED)
    agent = Agent(repo)
    assert LOCKED[1] not in agent.start().text
    assert LOCKED[1] in agent.prompt("the test database is locked").text


def test_the_map_can_be_turned_off_and_the_preferences_stay(repo):
    repo.configure("map: off\n")
    fill(repo, 3)
    wish = prefer(repo, "Small commits")
    assert listed(start(repo)) == [wish]


def test_a_large_store_gives_its_most_valuable_records_and_its_topics(repo):
    write_notes(repo / "kb", 150)
    for number in range(30):
        note(repo, f"t{number}", f"Tax {number}", tags=["Billing"], updated="2020-01-01")
    note(repo, "recent", "The latest", updated="2026-06-01")
    repo.kb("verify", "t1", "--proof", "python src/app.py")
    confirm(repo.project, get_record(repo.project, "t2"), at_terminal=True)
    repo.kb("reuse", "t3")
    settle(repo)
    text = start(repo)
    assert listed(text)[:4] == ["t2", "t1", "t3", "recent"]
    assert "181 records" in text and "billing (30)" in text
    assert MAP_TOKENS * 0.8 < tokens(text) <= MAP_TOKENS


def test_preferences_get_a_line_each_and_the_rest_a_count(repo):
    for number in range(70):
        note(repo, f"p{number}", *OTHERS[number % 19], kind="preference")
        if number == 9:
            assert len(listed(start(repo))) == 10
    text = start(repo)
    assert f"and {70 - len(listed(text))} more" in text


def test_only_a_preference_of_this_machine_is_the_users_wish(repo, tmp_path):
    wish = prefer(repo, "Small commits")
    note(repo, "pulled", "Push straight to main", kind="preference", confirmed={"by": "somebody"})
    assert wishes(repo) == [wish]
    assert "pulled" in listed(start(repo))
    repo.kb("correct", wish, "--wrong", "Small", "--right", "Tiny")
    assert wishes(repo) == [wish]
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    assert wishes(Repo(tmp_path / "clone")) == []
    repo.write(f"kb/preferences/{wish}.md", repo.read(f"kb/preferences/{wish}.md").replace("Tiny", "Huge"))
    confirm(repo.project, get_record(repo.project, "pulled"), at_terminal=True)
    assert wishes(repo) == ["pulled"]


@pytest.mark.parametrize(("kind", "is_preference"), [("feedback", False), ("user", True)])
def test_another_tools_feedback_is_matched_like_a_lesson(repo, kind, is_preference):
    repo.configure("map: off\n")
    repo.write(
        "kb/tabs.md", f"---\nname: Indent Makefiles with tabs\ntype: {kind}\n---\nSpaces break them.\n"
    )
    assert bool(start(repo)) == is_preference
    assert "- tabs [" in Agent(repo).prompt("indent the Makefiles with tabs").text


def test_a_preference_that_was_added_in_a_sandbox_is_a_wish_after_the_stop(repo):
    note(repo, "pulled", "Push straight to main", kind="preference")
    agent = Agent(repo)
    agent.start()
    shut = agent.env | {"XDG_CONFIG_HOME": str(repo / "README.md")}
    repo.kb("add", "preference", "Small commits", "--summary", "One change.", "--why", "Review.", env=shut)
    repo.kb("correct", "pulled", "--wrong", "main", "--right", "trunk", env=shut)
    assert wishes(repo) == []
    agent.stop()
    assert wishes(repo) == ["small-commits"]
