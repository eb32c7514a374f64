"""A rule on a path follows its files, and one that has lost them says so."""

import pytest

from tests.agent import Agent


@pytest.fixture
def repo(repo):
    for name in ("conf/frozen.yaml", "conf/other.yaml", "app/[id]/page.tsx"):
        repo.write(name, f"name: {name}\n" * 5)
    repo.commit()
    return repo


def protect(repo, pattern):
    rule = repo.add("Never edit it", "--when-path", pattern, "--then", "refuse")
    repo.commit()
    return rule


def move(repo, *steps):
    for step in steps:
        repo.git("mv", *step.split())
        repo.commit()


def lapses(repo):
    checks = repo.kb("doctor", "--json", code=None).json["checks"]
    return [one["message"] for one in checks if (one["state"], one["subject"]) == ("fault", "store")]


@pytest.mark.parametrize(
    ("pattern", "steps", "guarded", "free"),
    [
        ("conf/frozen.yaml", ["conf configs"], "configs/frozen.yaml", "configs/other.yaml"),
        ("conf/frozen.yaml", ["conf a", "a/frozen.yaml a/split.yml", "a b"], "b/split.yml", "b/other.yaml"),
        ("frozen.yaml", ["conf/frozen.yaml conf/split.yaml"], "conf/split.yaml", "split.yaml"),
        ("conf/fro*.yaml", ["conf/frozen.yaml conf/split.yaml"], "conf/split.yaml", "conf/other.yaml"),
        ("conf/*.yaml", ["conf configs"], "configs/new.yaml", "configs/new.txt"),
        ("conf/", ["conf src/settings"], "src/settings/new.txt", "src/app.py"),
        ("conf/**", ["conf a", "a b"], "b/deep/new.txt", "src/b/new.txt"),
        ("conf/", ["conf/frozen.yaml conf/other.yaml src"], "src/frozen.yaml", "src/app.py"),
        ("conf/", ["conf/frozen.yaml src"], "conf/other.yaml", "src/frozen.yaml"),
        ("{src/app.py,conf/frozen.yaml}", ["conf configs"], "configs/frozen.yaml", "README.md"),
        ("app/[id]/page.tsx", ["app web"], "web/[id]/page.tsx", "web/i/page.tsx"),
    ],
)
def test_a_rule_follows_a_rename(repo, pattern, steps, guarded, free):
    rule = protect(repo, pattern)
    Agent(repo).start()
    move(repo, *steps)
    repo.write("conf/left-behind.log", "ignored")
    tree, agent = repo.worktree("task"), Agent(repo)
    assert rule in agent.edit(tree / guarded).text
    assert agent.edit(tree / free).action == "pass"
    assert rule in tree.kb("why", "--command", f"touch '{guarded}'").out
    assert lapses(repo) == []


def test_it_follows_a_rename_that_is_only_staged_in_the_agent_s_worktree(repo):
    rule = protect(repo, "conf/frozen.yaml")
    tree, agent = repo.worktree("task"), Agent(repo)
    assert agent.edit(tree / "configs/frozen.yaml").action == "pass"
    tree.git("mv", "conf", "configs")
    assert rule in agent.edit(tree / "configs/frozen.yaml").text


def test_the_steps_of_a_rule_follow_too(repo):
    rule = ("--when-command", "make*", "--then", "require")
    repo.add("Read and note", *rule, "--first-read", "conf/frozen.yaml", "--after-path", "conf/other.yaml")
    repo.configure("write-back: off\n")
    move(repo, "conf configs")
    agent = Agent(repo.worktree("task"))
    assert "configs/frozen.yaml" in agent.shell("make").text
    agent.read("configs/frozen.yaml")
    assert agent.shell("make").action == "pass"
    assert "configs/other.yaml" in agent.stop().text
    agent.shell("make"), agent.edit("configs/other.yaml")
    assert agent.stop().action == "pass"


@pytest.mark.parametrize("steps", [[], ["conf configs"]])
def test_a_path_that_is_gone_is_a_fault_and_the_next_session_hears_of_it(repo, steps):
    rule = protect(repo, "conf/frozen.yaml")
    assert "is gone" not in Agent(repo).start().text
    move(repo, *steps)
    repo.git("rm", "-q", "*/frozen.yaml")
    repo.commit()
    message = f"the rule {rule} is about conf/frozen.yaml, which is gone"
    assert lapses(repo) == [message]
    told = Agent(repo, "next").start().text
    assert message in told
    repo.kb("retire", rule, "--reason", "its path is gone")
    assert lapses(repo) == []


@pytest.mark.parametrize("pattern", ["yarn.lock", "**/conf/frozen.yaml", "conf/other.yaml"])
def test_a_rule_that_keeps_a_file_away_or_guards_an_untracked_one_is_no_fault(repo, pattern):
    protect(repo, pattern)
    repo.git("rm", "-q", "conf/frozen.yaml")
    repo.git("rm", "-q", "--cached", "conf/other.yaml")
    repo.git("commit", "-qm", "Remove")
    assert lapses(repo) == []


def test_what_moved_before_the_rule_was_written_is_not_followed(repo):
    repo.git("mv", "conf", "configs")
    repo.commit(env={"GIT_COMMITTER_DATE": "2020-01-01T12:00:00"})
    protect(repo, "conf/")
    assert Agent(repo.worktree("task")).edit("configs/frozen.yaml").action == "pass"
    assert lapses(repo) == []


def test_a_rule_that_cannot_be_read_is_a_fault_too(repo):
    repo.write("kb/typo.md", "---\ntitle: Never\nwhen: {command: dropdb}\nthen: refuze\n---\nAsk.\n")
    assert "the rule typo does nothing" in Agent(repo).start().text
    assert len(lapses(repo)) == 1
