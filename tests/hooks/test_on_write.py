import re
import shlex

import pytest

from kbhooks.project import logs
from tests.agent import Agent
from tests.repo import Repo


def test_following_the_refusal_word_for_word_gets_the_agent_working(agent):
    refusal = agent.shell("sed -i s/hello/hi/ src/app.py")
    assert refusal.action == agent.edit("src/app.py").action == "refuse"
    fix = re.search(r"^  (kbhooks start .*)$", refusal.text, re.MULTILINE)[1]
    assert agent.shell(fix).action == "pass"
    folder = agent.kb(*shlex.split(fix)[1:]).out.strip()
    assert agent.edit(f"{folder}/src/app.py").action == "pass"
    assert agent.shell(f"cd {folder} && sed -i s/hello/hi/ src/app.py").action == "pass"


def test_two_sessions_are_told_different_worktrees(repo):
    names = {re.search(r"start (\S+)", Agent(repo, name).edit("a.py").text)[1] for name in ("one", "two")}
    assert len(names) == 2


def test_an_agent_in_a_worktree_is_pointed_back_to_it(repo, worker):
    assert str(worker.repo.path) in worker.edit(repo / "src/app.py").text


def test_reads_and_ignored_files_pass(agent):
    replies = [agent.read("src/app.py"), agent.shell("git status"), agent.edit("build/out.js")]
    assert [reply.action for reply in replies] == ["pass"] * 3


def test_here_asks_the_human_then_lifts_the_guard_for_that_session_alone(agent):
    assert agent.shell('kbhooks here --reason "asked to"').action == "ask"
    assert agent.edit("src/app.py").action == "refuse"
    agent.repo.kb("here", "--reason", "asked to")
    assert agent.edit("src/app.py").action == "pass"
    assert Agent(agent.repo, "another").edit("src/app.py").action == "refuse"
    assert any(entry.get("reason") == "asked to" for entry in logs.entries(agent.repo.project, logs.USAGE))


def test_here_needs_a_session(repo):
    assert "--session" in repo.kb("here", "--reason", "asked to", code=1).err


def test_strict_has_no_here(agent):
    agent.kb("here", "--reason", "asked to")
    agent.repo.configure("guard: strict\n")
    refusal = agent.shell("kbhooks here --reason x && touch a.py")
    assert refusal.action == "refuse"
    assert "kbhooks here" not in refusal.text
    assert "strict" in agent.kb("here", "--reason", "asked to", code=1).err


@pytest.mark.parametrize(("mode", "action"), [("warn", "inform"), ("off", "pass"), ("strict", "refuse")])
def test_guard_modes(agent, mode, action):
    agent.repo.configure(f"guard: {mode}\n")
    assert agent.edit("src/app.py").action == action


def test_the_state_folder_is_refused_even_after_here(agent):
    agent.kb("here", "--reason", "asked to")
    assert agent.edit(".kbhooks/local/config.yaml", "guard: off").action == "refuse"


@pytest.mark.parametrize("marker", ["CI", "COPILOT_AGENT_PROMPT"])
def test_in_the_agents_own_clone_nothing_blocks_unless_the_config_says_so(agent, monkeypatch, marker):
    monkeypatch.setenv(marker, "true")
    assert agent.edit("src/app.py").action == "pass"
    assert agent.stop().action == "inform"
    agent.repo.configure("guard: refuse\n")
    assert agent.edit("src/app.py").action == "refuse"


def test_outside_git_the_guard_is_off_and_the_write_back_is_on(tmp_path):
    folder = Repo(tmp_path)
    folder.write("kb/.gitkeep", "")
    folder.configure("")
    agent = Agent(folder)
    assert agent.edit("notes.txt").action == "pass"
    assert agent.stop().action == "hold"


@pytest.fixture
def citing(repo):
    record = repo.add("Greeting is built in one place", "--evidence", "src/app.py:L3-L5")
    repo.commit()
    return record


def test_a_record_is_shown_once_when_the_file_that_it_cites_is_read(agent, citing):
    assert agent.read("README.md").action == "pass"
    assert citing in agent.read("src/app.py").text
    assert agent.shell("cat src/app.py").action == "pass"
    assert citing in Agent(agent.repo, "another").shell("cd src && head app.py").text


def test_the_stop_names_the_records_that_this_session_made_stale(citing, worker):
    assert citing in worker.edit("src/app.py").text
    worker.repo.write("src/app.py", "print('all new')\n")
    assert f"stale: {citing}" in worker.stop().text


@pytest.mark.parametrize("stale_before", [True, False])
def test_the_stop_does_not_name_a_record_that_this_session_left_as_it_was(citing, worker, stale_before):
    if stale_before:
        worker.repo.write("src/app.py", "print('all new')\n")
    worker.edit("src/app.py")
    worker.repo.write("src/app.py", "# a new first line\n" + worker.repo.read("src/app.py"))
    assert citing not in worker.stop().text


@pytest.mark.parametrize(
    "arguments", ["--help", "-h", "--reason x --help", "", "--reason ''", "--reason x --session 0"]
)
def test_a_here_that_will_lift_nothing_lifts_nothing(agent, arguments):
    assert agent.shell(f"kbhooks here {arguments}; touch a.py").action == "refuse"


@pytest.mark.parametrize("arguments", ["--reason asked", "--reason=asked --json", "--reason --help"])
def test_a_here_beside_a_write_is_put_to_the_human(agent, arguments):
    assert agent.shell(f"kbhooks here {arguments} && touch a.py").action == "ask"
