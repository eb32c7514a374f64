import os
import subprocess

import pytest

from tests.agent import Agent


@pytest.fixture
def installed(plain_repo):
    plain_repo.kb("install", "--yes", "--runtime", "claude-code")
    plain_repo.commit()
    return plain_repo


def commit(repo, env):
    repo.write("README.md", repo.read("README.md") + "more\n")
    repo.git("add", "-A")
    return subprocess.run(
        ["git", "commit", "-m", "x"], cwd=repo.path, env=os.environ | env, capture_output=True, text=True
    )


def test_an_agents_commit_in_the_shared_checkout_is_refused_and_a_humans_passes(installed):
    refused = commit(installed, Agent(installed).env)
    assert refused.returncode
    assert "kbhooks start" in refused.stderr
    assert commit(installed, {}).returncode == 0


def test_an_agent_commits_in_a_worktree(installed):
    assert commit(installed.worktree("task"), Agent(installed).env).returncode == 0


def test_here_lets_that_session_commit(installed):
    agent = Agent(installed)
    agent.kb("here", "--reason", "asked to")
    assert commit(installed, Agent(installed, "another").env).returncode
    assert commit(installed, agent.env).returncode == 0
    assert commit(installed, {"GEMINI_CLI": "1"}).returncode == 0


def test_an_agents_kbhooks_commit_passes(installed):
    installed.add("Greet in one place")
    Agent(installed).kb("commit")
    assert installed.git("status", "--porcelain") == ""


def test_a_staged_record_with_an_error_is_refused_for_anyone(installed):
    installed.write("kb/errors/bad.md", "---\nformat: 1\nkind: error\ntitle: Bad\n---\n")
    assert "kb/errors/bad.md" in commit(installed, {}).stderr
    assert installed.git("status", "--porcelain") != ""


def test_a_broken_config_blocks_only_the_commit_that_brings_it_and_the_guard_holds(installed):
    installed.configure("guard: [\n")
    assert ".kbhooks/config.yaml:2" in commit(installed, {}).stderr
    installed.git("commit", "--no-verify", "-m", "broken")
    assert "kbhooks start" in commit(installed, Agent(installed).env).stderr
    assert commit(installed, {}).returncode == 0
