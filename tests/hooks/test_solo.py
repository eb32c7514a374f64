"""`guard: auto`, and what a stop says of work that has not landed."""

import os
import shlex
import time
from concurrent.futures import ProcessPoolExecutor

import pytest

from tests.agent import Agent
from tests.e2e.steps import printed_command


@pytest.fixture
def first(repo):
    repo.configure("guard: auto\nwrite-back: auto\n")
    repo.commit()
    return Agent(repo, "first")


@pytest.fixture
def second(first):
    return Agent(first.repo, "second")


def write(agent, name, text="x = 1\n"):
    reply = agent.edit(name)
    if reply.action != "refuse":
        agent.repo.write(name, text)
    return reply.action


def fall_quiet(agent, minutes):
    then = time.time() - 60 * minutes
    os.utime(agent.repo / ".kbhooks/local/sessions" / agent.token, (then, then))


def test_a_lone_session_edits_commits_and_stops_unhindered(first):
    assert "kbhooks start" not in first.prompt("Fix the typo.").text
    assert write(first, "README.md") == "pass"
    assert first.shell("make && git commit -am typo").action == "pass"
    first.repo.write("generated.txt", "by make\n")
    assert first.kb("pre-commit").out == ""
    assert first.stop().action == "pass"


def test_a_second_session_is_sent_to_a_worktree_also_after_the_first_has_stopped(first, second):
    write(first, "README.md")
    first.stop()
    assert "before editing, run `kbhooks start" in second.prompt("Add a file.").text
    refusal = second.edit("new.py")
    assert refusal.action == "refuse" and "another agent is using now" in refusal.text
    assert "other agents" in second.kb("pre-commit", code=3).err
    assert Agent(first.repo.worktree("task"), "second").edit("new.py").action == "pass"
    assert write(first, "new.py") == "pass"


def test_reading_testing_and_writing_elsewhere_do_not_take_the_checkout(first, second, tmp_path):
    first.read("README.md")
    first.shell("pytest")
    first.edit(tmp_path / "scratch.py")
    assert first.edit(".kbhooks/local/config.yaml").action == "refuse"
    assert write(second, "new.py") == "pass"


@pytest.mark.parametrize(("minutes", "action"), [(9, "refuse"), (11, "pass")])
def test_ten_quiet_minutes_give_it_up(first, second, minutes, action):
    write(first, "README.md")
    fall_quiet(first, minutes)
    assert write(second, "new.py") == action


def test_an_end_gives_it_up_and_a_resumed_session_has_it_again(first, second):
    write(first, "README.md")
    first.fire("session", hook_event_name="SessionEnd", reason="clear")
    assert "kbhooks start" not in second.prompt("Add a file.").text
    first.start("resume")
    assert write(second, "new.py") == "refuse"
    first.fire("session", hook_event_name="SessionEnd", reason="other")
    assert write(second, "new.py") == "pass"


def test_a_session_that_lost_it_takes_its_own_changes_along(first, second):
    write(first, "mine.py")
    first.stop()
    fall_quiet(first, 11)
    write(second, "theirs.py")
    command = printed_command(first.edit("mine.py").text, "kbhooks start")
    folder = first.repo / first.kb(*shlex.split(command)[1:]).out.strip()
    assert [(folder / name).exists() for name in ("mine.py", "theirs.py")] == [True, False]
    assert (first.repo / "theirs.py").exists()


def test_here_lets_a_second_session_in(first, second):
    write(first, "README.md")
    assert second.shell("kbhooks here --reason 'asked to'").action == "ask"
    second.kb("here", "--reason", "asked to")
    assert (write(second, "new.py"), write(first, "README.md")) == ("pass", "pass")


def test_a_second_session_answers_for_its_unseen_writes_and_not_for_the_holders(first, second):
    second.shell("make")
    write(first, "theirs.py")
    first.stop()
    time.sleep(0.05)
    first.repo.write("generated.txt", "by make\n")
    hold = second.stop()
    assert hold.action == "hold" and "generated.txt" in hold.text and "theirs.py" not in hold.text


def test_the_rules_say_where_a_start_is_needless_or_cannot_work(repo, worker):
    assert "in a worktree already" in worker.prompt("Go ahead.").text
    assert "worktree already" not in (plain := Agent(repo, "plain").prompt("Go ahead.").text)
    repo.write(".claude/settings.json", '{"sandbox": {"enabled": true}}')
    assert "EnterWorktree" in Agent(repo, "boxed").prompt("Go ahead.").text and "EnterWorktree" not in plain


def test_rules_with_every_prompt_say_that_too(repo, worker):
    repo.configure("rules: every-prompt\n")
    assert ["in a worktree already" in worker.prompt("Go ahead.").text for _ in range(2)] == [True, True]


def _edit_as(agent):
    return agent.edit("README.md").action


def test_of_sessions_that_write_at_once_one_gets_it(first):
    with ProcessPoolExecutor(4) as pool:
        actions = list(pool.map(_edit_as, [Agent(first.repo, f"racer-{number}") for number in range(8)]))
    assert sorted(actions) == ["pass", *["refuse"] * 7]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_stop_names_the_worktree_with_unlanded_work_once(first, is_committed):
    tree = first.repo.worktree("task")
    write(first, tree / "new.py")
    if is_committed:
        tree.commit()
    remark = first.stop()
    assert remark.action == "inform" and str(tree.path) in remark.text
    assert "kbhooks land --uncommitted task" in remark.text
    write(first, tree / "more.py")
    assert first.stop().action == "pass"


def test_a_stop_says_nothing_of_work_that_was_merged_or_taken_back(first):
    merged, undone = first.repo.worktree("merged"), first.repo.worktree("undone")
    write(first, merged / "new.py")
    merged.commit()
    first.repo.git("merge", "merged")
    first.edit(undone / "new.py")
    assert first.stop().action == "pass"


def test_a_stop_says_nothing_of_work_that_was_landed_for_review_until_there_is_more(first):
    first.repo.kb("start", "task")
    worker = Agent(type(first.repo)(first.repo / ".worktrees/task"), "worker")
    write(worker, "new.py")
    worker.kb("land", "--uncommitted")
    assert worker.stop().action == "pass"
    write(worker, "more.py")
    assert "has not landed" in worker.stop().text
