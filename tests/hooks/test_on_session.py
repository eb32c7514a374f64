import os
import time

from tests.agent import Agent


def test_a_start_with_nothing_to_tell_is_silent(agent):
    assert agent.start().action == "pass"


def test_a_start_names_preferences_and_open_threads(agent):
    why = ("--summary", "Keep each commit to one change.", "--why", "Easier review.")
    agent.repo.kb("add", "preference", "Small commits", *why)
    agent.repo.kb("start", "login", "--goal", "Mend the login form")
    text = agent.start().text
    assert "Keep each commit to one change" in text
    assert "Mend the login form" in text
    assert agent.start("resume").action == "pass"


def test_an_unpaid_debt_is_told_once_at_the_next_start(worker):
    worker.edit("src/app.py")
    worker.stop()
    assert worker.token in Agent(worker.repo, "next").start().text
    assert Agent(worker.repo, "third").start().action == "pass"


def test_of_many_debts_each_is_told_once(worker):
    debtors = [Agent(worker.repo, f"debtor-{number}") for number in range(5)]
    for debtor in debtors:
        debtor.edit("src/app.py"), debtor.stop()
    told = [Agent(worker.repo, f"next-{number}").start().text for number in range(4)]
    assert [sum(debtor.token in text for text in told) for debtor in debtors] == [1] * 5


def test_a_paid_debt_is_not_told(worker):
    worker.edit("src/app.py")
    worker.stop()
    worker.kb("skip", "--reason", "a typo")
    assert Agent(worker.repo, "next").start().action == "pass"


def test_a_session_that_was_cut_off_is_told_of_but_a_live_one_is_not(repo, worker):
    worker.edit("src/app.py")
    assert Agent(repo, "beside").start().action == "pass"
    an_hour_ago = time.time() - 3600
    os.utime(repo / ".kbhooks/local/sessions" / worker.token, (an_hour_ago, an_hour_ago))
    assert worker.token in Agent(repo, "next").start().text


def spawn_subagent(agent, task):
    agent.fire("write", tool_name="Agent", tool_input={"prompt": task})
    return agent.fire("session", hook_event_name="SubagentStart", agent_id="sub-1")


def test_a_subagent_gets_the_rules_and_what_matches_its_task_even_if_its_parent_has_them(agent, lesson):
    task = "Find out why the test database is locked under xdist"
    agent.prompt(task)
    text = spawn_subagent(agent, task).text
    assert lesson in text
    assert "kbhooks start" in text
    assert "kbhooks skip" not in text


def test_one_setting_leaves_subagents_alone(agent, lesson):
    agent.repo.configure("subagents: off\n")
    assert spawn_subagent(agent, "Why is the test database locked under xdist?").action == "pass"
