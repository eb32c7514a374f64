"""kbhooks removes and moves only what is its own, and nothing that is in use."""

import os
import shutil
import subprocess
import time

import pytest

from tests.agent import Agent
from tests.repo import Repo
from tests.worktrees.steps import branches, committed, head, run_printed, start, with_commit


def merged_worktree(repo, path, *options):
    """One that plain Git made, with a commit that the shared checkout's branch has."""
    repo.git("worktree", "add", "-q", path, *options)
    tree = Repo(repo / path)
    tree.write("work.txt", str(path))
    repo.git("merge", "-q", tree.commit())
    return tree


def test_a_persons_worktree_goes_only_by_name_and_their_branch_never(repo):
    repo.git("switch", "-qc", "feature")
    tree = merged_worktree(repo, "../trunk", "main")
    said = repo.kb("drop", "--landed").err
    assert tree.path.exists()
    assert run_printed(repo, said, "kbhooks drop") == 0
    assert not tree.path.exists() and branches(repo) == ["feature", "main"]


def test_the_worktrees_that_clients_made_for_a_task_are_cleared_away(repo, home):
    merged_worktree(repo, ".claude/worktrees/fix", "-b", "worktree-fix")
    merged_worktree(repo, home / ".codex/worktrees/1a2b/app", "--detach")
    repo.git("branch", "develop")
    merged_worktree(repo, ".gemini/worktrees/task", "develop")
    assert len(repo.kb("drop", "--landed", "--json").json["dropped"]) == 3
    assert branches(repo) == ["develop", "main"]


def test_a_worktree_that_format_1_started_is_ours(repo):
    merged_worktree(repo, ".worktrees/fix", "-b", "fix")
    repo.write(".git/worktrees/fix/kbhooks-base", "main")
    assert repo.kb("drop", "--landed", "--json").json["dropped"] == ["fix"]
    assert branches(repo) == ["main"]


def test_start_takes_up_a_persons_branch_as_it_is_and_land_leaves_it(repo):
    repo.git("branch", "release")
    was = head(repo)
    repo.git("commit", "-q", "--allow-empty", "-m", "Later")
    assert head(start(repo, "release")) == was
    tree = with_commit(repo, "release")
    repo.kb("land", "release")
    assert not tree.path.exists() and branches(repo) == ["main", "release"]


def test_a_branch_that_the_agent_switched_to_is_not_ours(repo):
    repo.git("branch", "develop")
    tree = start(repo, "fix")
    tree.git("switch", "-q", "develop")
    tree.git("commit", "-q", "--allow-empty", "-m", "Work")
    repo.kb("land", "develop")
    assert "develop" in branches(repo)


@pytest.mark.parametrize("was_landed_once", [False, True])
def test_land_takes_no_branch_that_was_never_a_worktree(repo, was_landed_once):
    if was_landed_once:
        with_commit(repo, "develop")
        repo.kb("land", "develop")
    repo.git("switch", "-qc", "develop")
    repo.write("unfinished.txt", "x")
    repo.commit()
    repo.git("switch", "-q", "main")
    assert "kbhooks land --into develop" in start(repo, "fix").kb("land", "develop", code=1).err
    assert "develop" in branches(repo) and "unfinished.txt" not in committed(repo)


@pytest.mark.parametrize("removal", ["git", "rm", "drop"])
def test_a_removed_worktree_still_lands(repo, removal):
    tree = with_commit(repo, "fix")
    {
        "git": lambda: repo.git("worktree", "remove", tree.path),
        "rm": lambda: shutil.rmtree(tree.path),
        "drop": lambda: repo.kb("drop", "fix"),
    }[removal]()
    repo.kb("land", "fix")
    assert "fix.txt" in committed(repo) and branches(repo) == ["main"]


def test_a_worktree_in_which_a_process_runs_stays(repo):
    tree = with_commit(repo, "fix")
    with subprocess.Popen(["cat"], cwd=tree / "src", stdin=subprocess.PIPE) as job:
        assert f"process {job.pid} (cat) runs in it" in (said := repo.kb("land", "fix").out)
        assert said.endswith("kbhooks drop --landed\n")
        repo.kb("drop", "fix", "--force", code=1)
    assert repo.kb("drop", "--landed", "--json").json["dropped"] == ["fix"]


def falls_quiet(agent):
    os.utime(agent.repo.project.local_path("sessions", agent.token), (time.time() - 25 * 3600,) * 2)
    # Which tells of its debt, and so writes to its state.
    Agent(Repo(agent.repo.project.root), "next").start()


LEAVINGS = {
    "ends": lambda agent: agent.fire("session", hook_event_name="SessionEnd", reason="clear"),
    "moves out": lambda agent: agent.fire("prompt", prompt="go on", cwd=agent.repo.project.root),
    "falls quiet": falls_quiet,
}


@pytest.mark.parametrize("leaving", LEAVINGS)
def test_a_worktree_in_which_a_live_session_stands_stays(repo, leaving):
    agent = Agent(with_commit(repo, "fix"))
    agent.edit("fix.txt")
    agent.stop()
    assert "another session stands in it" in repo.kb("land", "fix").out
    repo.kb("drop", "fix", "--force", code=1)
    LEAVINGS[leaving](agent)
    assert repo.kb("drop", "--landed", "--json").json["dropped"] == ["fix"]


@pytest.mark.parametrize("known_by", ["environment", "hook"])
def test_the_callers_session_is_judged_by_the_commands_own_folder(repo, known_by):
    agent = Agent(with_commit(repo, "fix"))
    agent.shell(f"cd {repo.path} && kbhooks land fix")
    repo.kb("land", "fix", env=agent.env if known_by == "environment" else None)
    assert not agent.repo.path.exists()


DESTROYING = [
    "rm -rf .worktrees",
    "rm -rf {tree}",
    "rm -rf {tree}/*",
    "mv {tree} /tmp/elsewhere",
    "git worktree remove --force {tree}",
    "git worktree remove -f login",
    "git worktree move .worktrees/login ../elsewhere",
    "git clean -ffdX",
    "kbhooks drop --force login",
    "git -C {tree} clean -fd",
    "cd {tree} && git reset --hard",
    "find {tree} -delete",
]


@pytest.mark.parametrize("command", DESTROYING)
@pytest.mark.parametrize("stands_there", [True, False])
def test_the_guard_refuses_to_destroy_another_sessions_worktree(repo, command, stands_there):
    tree = start(repo, "login")
    owner, other = Agent(tree if stands_there else repo, "owner"), Agent(repo, "other")
    owner.edit(tree / "login.py")
    command = command.format(tree=tree.path)
    assert "another session is at work" in other.shell(command).text
    assert "another session" not in owner.shell(command).text
    LEAVINGS["ends"](owner)
    assert "another session" not in other.shell(command).text


@pytest.mark.parametrize(
    "command", ["git clean -fdX", "git -C {tree} log", "rm -rf build", "rm -rf {tree}-2"]
)
def test_the_guard_passes_what_leaves_it_whole(repo, command):
    tree = start(repo, "login")
    start(repo, "login-2")
    repo.write("build/out.js", "x")
    Agent(tree, "owner").edit("login.py")
    assert Agent(repo, "other").shell(command.format(tree=tree.path)).action == "pass"


def test_a_branch_that_is_older_than_its_format_1_worktree_is_not_ours(repo):
    repo.git("branch", "trunk", env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"})
    merged_worktree(repo, ".worktrees/trunk", "trunk")
    repo.write(".git/worktrees/trunk/kbhooks-base", "main")
    assert repo.kb("drop", "--landed", "--json").json["dropped"] == ["trunk"]
    assert branches(repo) == ["main", "trunk"]
    repo.kb("land", "trunk", code=1)
