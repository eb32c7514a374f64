import os
import time

import pytest

from tests.agent import Agent
from tests.worktrees.steps import start, status, with_commit


@pytest.fixture
def agent(repo):
    return Agent(repo)


def during_a_command(agent):
    """What the test changes from here on, a command of this session changes."""
    agent.start()
    agent.shell("make generate")


def between_commands(agent):
    agent.finished("make generate")
    # File times are a tick coarse.
    time.sleep(0.03)


def change_in_every_way(repo):
    repo.write("gone.txt", "x")
    repo.write("was-file", "x")
    repo.write("was-folder/inner", "x")
    repo.commit()
    repo.write("src/app.py", "staged\n")
    repo.write("[new] *.txt", "added\n")
    repo.git("add", "-A")
    repo.git("mv", "README.md", "READ.md")
    repo.write("src/app.py", "staged, then edited\n")
    repo.write("deep/blob.bin", b"\0\xff\r\n").chmod(0o755)
    (repo / "link").symlink_to("nowhere")
    for path in ("gone.txt", "was-file", "was-folder/inner"):
        (repo / path).unlink()
    (repo / "was-folder").rmdir()
    repo.write("was-file/inner", "now a folder")
    repo.write("was-folder", "now a file")
    return status(repo)


def test_the_sessions_changes_of_every_sort_move(repo, agent):
    during_a_command(agent)
    before = change_in_every_way(repo)
    tree = start(repo, "fix", "--carry", env=agent.env)
    assert (status(tree), status(repo)) == (before, "")
    assert (tree.git("show", ":src/app.py"), tree.read("src/app.py")) == ("staged", "staged, then edited\n")
    assert (tree / "deep/blob.bin").read_bytes() == b"\0\xff\r\n"
    assert os.access(tree / "deep/blob.bin", os.X_OK)
    assert os.readlink(tree / "link") == "nowhere"


def test_with_no_known_session_everything_is_copied(repo):
    before = change_in_every_way(repo)
    assert status(start(repo, "fix", "--carry")) == before == status(repo)


def test_what_a_person_changed_is_left_and_named_unless_the_agent_names_it(repo, agent):
    repo.write("before.txt", "the human's\n")
    time.sleep(0.03)
    during_a_command(agent)
    repo.write("generated.txt", "the agent's\n")
    between_commands(agent)
    repo.write("README.md", "the human's\n")
    agent.stop()
    said = agent.kb("start", "fix", "--carry").err
    assert "left behind, uncommitted in the shared checkout: README.md, before.txt" in said
    assert status(start(repo, "fix")) == "?? generated.txt"
    assert start(repo, "fix", "--carry", "README.md", env=agent.env).read("README.md") == "the human's\n"
    assert status(repo) == " M README.md\n?? before.txt"


def test_a_file_that_both_changed_is_copied(repo, agent):
    repo.write("README.md", "the human's\n")
    during_a_command(agent)
    repo.write("README.md", "the human's, formatted\n")
    assert status(start(repo, "fix", "--carry", env=agent.env)) == status(repo) == " M README.md"


def test_an_edit_that_the_guard_let_through_claims_only_its_own_file(repo, agent):
    repo.configure("guard: warn\n")
    repo.commit()
    agent.edit("src/app.py")
    repo.write("src/app.py", "the agent's\n")
    repo.write("README.md", "the human's\n")
    assert status(start(repo, "fix", "--carry", env=agent.env)) == " M src/app.py"
    assert status(repo) == " M README.md"


def test_only_the_named_paths_are_carried(repo, agent):
    during_a_command(agent)
    repo.write("src/new.py", "x")
    repo.write("src-other.txt", "x")
    assert "no uncommitted change" in repo.kb("start", "fix", "--carry", "README.md", code=1).err
    assert status(start(repo, "fix", "--carry", "src/", env=agent.env)) == "?? src/new.py"
    assert status(repo) == "?? src-other.txt"


def test_a_worktrees_own_version_is_never_replaced(repo, agent):
    during_a_command(agent)
    tree = with_commit(repo, "fix", "README.md", "the worktree's\n")
    repo.write("README.md", "the checkout's\n")
    assert "README.md" in agent.kb("start", "fix", "--carry", code=1).err
    assert (tree.read("README.md"), repo.read("README.md")) == ("the worktree's\n", "the checkout's\n")


def test_a_version_staged_in_the_worktree_is_never_replaced(repo):
    tree = start(repo, "fix")
    for place, staged in ((tree, "staged there"), (repo, "staged here")):
        place.write("README.md", staged)
        place.git("add", "README.md")
        place.write("README.md", "alike on disk")
    repo.kb("start", "fix", "--carry", code=1)
    assert tree.git("show", ":README.md") == "staged there"


def test_planted_files_and_records_stay_where_they_are_read(plain_repo):
    agent = Agent(plain_repo)
    plain_repo.kb("install", "--yes", "--runtime", "claude-code")
    during_a_command(agent)
    plain_repo.add("Warm the cache first")
    before = status(plain_repo)
    plain_repo.write("generated.txt", "x")
    assert status(start(plain_repo, "fix", "--carry", env=agent.env)) == "?? generated.txt"
    assert status(plain_repo) == before
