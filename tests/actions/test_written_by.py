"""`add` notes who wrote a record."""

import pytest

from tests.agent import Agent
from tests.repo import Repo

GOAL = "Stop the flamingo timeouts"


def started(repo, name="fix-login", goal=GOAL):
    repo.kb("start", name, "--goal", goal)
    return Repo(repo / ".worktrees" / name)


def author(repo, record_id):
    return repo.kb("show", record_id, "--json").json["written_by"]


def add(repo, *options, env=None):
    fields = ("--summary", "Retry twice.", "--apply", "Loop.")
    return repo.kb("add", "solution", "Retry", *fields, *options, env=env)


def test_an_agent_in_a_worktree_is_noted_and_it_lands(repo):
    tree = started(repo)
    add(tree, "--proof", "test -d src", env={"GEMINI_CLI": "1"})
    noted = {"runtime": "gemini-cli", "branch": tree.git("branch", "--show-current"), "goal": GOAL}
    assert (
        f'written: by gemini-cli on the branch {noted["branch"]} for "{GOAL}"' in tree.kb("show", "retry").out
    )
    tree.kb("lint")
    repo.kb("land", "fix-login")
    assert author(repo, "retry") == noted
    assert "retry" not in repo.kb("find", "flamingo", "--json", code=None).out
    repo.write(path := "kb/solutions/retry.md", repo.read(path).replace("flamingo", "other"))
    assert repo.kb("show", "retry", "--json").json["label"] == "verified"


@pytest.mark.parametrize("env", [{}, {"AI_AGENT": "1"}, {"CLAUDECODE": "1", "CODEX_CI": "1"}])
def test_what_is_not_known_is_left_out(repo, env):
    add(repo, env=env)
    assert author(repo, "retry") == {"branch": "main"}


def test_a_person_on_a_detached_head_leaves_no_key(repo):
    repo.git("checkout", "-q", "--detach")
    add(repo)
    assert "written_by" not in repo.read("kb/solutions/retry.md")


def test_the_session_knows_better_than_the_environment_and_gives_no_prompt(repo):
    agent = Agent(repo)
    agent.prompt("Mend the pelican")
    add(repo, "--session", agent.token, env={"CODEX_CI": "1"})
    assert author(repo, "retry") == {"runtime": "claude-code", "branch": "main"}


def test_a_secret_in_the_goal_is_left_out(repo):
    tree = started(repo)
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
    tree.write(path := "kb/threads/fix-login.md", tree.read(path).replace("flamingo", token))
    add(tree)
    assert author(tree, "retry").keys() == {"branch"}


def test_a_goal_may_quote_a_retracted_claim(repo):
    wrong = "billing server listens on port 8080"
    repo.add("Billing port", summary=f"The {wrong}.")
    repo.kb("correct", "billing-port", "--wrong", wrong, "--right", "billing moved to 9090")
    repo.commit()
    tree = started(repo, goal=f"See whether the {wrong}")
    add(tree)
    assert wrong in author(tree, "retry")["goal"]
    tree.kb("lint", "kb/solutions/retry.md")


def test_a_store_outside_the_repository_learns_only_the_runtime(repo, wiki):
    tree = started(repo)
    add(tree, "--store", "wiki", env={"CLAUDECODE": "1"})
    assert author(tree, "retry") == {"runtime": "claude-code"}


def test_the_same_record_from_two_branches_lands_once(repo):
    one, other = started(repo, "one"), started(repo, "other")
    add(one)
    other.write(path := "kb/solutions/retry.md", one.read(path).replace("flamingo", "heron"))
    repo.kb("land", "one")
    repo.kb("land", "other")
    assert repo.git("ls-files", "kb/solutions") == path
