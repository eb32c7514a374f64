"""The next `start` or `land` removes a worktree that `land` had to leave."""

import pytest

from tests.agent import Agent
from tests.worktrees.steps import branches, head, start, with_commit


@pytest.fixture
def left(repo):
    tree = with_commit(repo, "old")
    assert "standing in it" in tree.kb("land").out
    return tree


@pytest.mark.parametrize("command", ["start", "land"])
def test_it_goes_and_can_be_restored(repo, left, command):
    tip, fresh = head(left), repo.worktree("fresh")
    left.write("notes.log", "x")
    repo.worktree("next").git("commit", "-q", "--allow-empty", "-m", "Work")
    assert "kbhooks start old --restore" in repo.kb(command, "next").err
    assert not left.path.exists() and "old" not in branches(repo) and fresh.path.exists()
    assert (head(start(repo, "old", "--restore")), left.read("notes.log")) == (tip, "x")
    start(repo, "another")
    assert left.path.exists()


@pytest.mark.parametrize("reason", ["a file", "a commit", "a thread", "a lock", "a session", "asked for"])
def test_it_stays(repo, left, reason):
    if reason in ("a file", "a commit"):
        left.write("more.txt", "x")
    if reason == "a commit":
        left.commit()
    elif reason == "a thread":
        left.kb("thread", "--next", "Go on")
    elif reason == "a lock":
        repo.git("worktree", "lock", left.path)
    elif reason == "a session":
        Agent(left).start()
    elif reason == "asked for":
        assert not repo.kb("start", "old", "--json").json["created"]
    assert "removed" not in repo.kb("start", "next").err and left.path.exists()


def test_no_hook_removes_it_and_the_callers_session_is_judged_by_its_folder(repo, left):
    agent = Agent(left)
    agent.start(), agent.prompt("go on"), agent.stop()
    agent.kb("start", "inside")
    assert left.path.exists()
    repo.kb("start", "outside", env=agent.env)
    assert not left.path.exists()
