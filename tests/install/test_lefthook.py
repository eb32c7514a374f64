"""lefthook rewrites its script, so our lines are a job in its config."""

import subprocess

import pytest
import yaml

from kbhooks.install.edits.base import Unreadable
from kbhooks.install.githook import lefthook_job
from tests.install.planted import install, snapshot
from tests.lint.test_staged import BAD, PATH
from tests.repo import Repo

YAML = "# Ours\npre-commit:\n  jobs:\n    - run: touch ran.log\n"
JSON = '{"pre-commit": {"commands": {"mine": {"run": "touch ran.log"}}}}\n'
TOML = '[pre-commit.commands.mine]\nrun = "touch ran.log"\n'
SCRIPT = "# Why\nfirst\nsecond\n"


def lefthook(repo):
    subprocess.run(["lefthook", "install", "--force"], cwd=repo.path, check=True, capture_output=True)


def assert_both_jobs_run(repo):
    repo.write(PATH, BAD)
    repo.git("add", "-f", PATH)
    done = subprocess.run(["git", "commit", "-m", "Bad"], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 1
    assert (done.stdout + done.stderr).count("relative-date") == 1
    (repo / "ran.log").unlink()
    repo.git("rm", "-qf", PATH)


@pytest.mark.parametrize(
    "text",
    [
        YAML,
        YAML.replace("\n", "\r\n"),
        "\ufeff" + YAML.rstrip(),
        "",
        "# pre-commit:\n#   commands:\n",
        "---\npre-push:\n  commands:\n    é: {run: b}",
        "pre-commit:\n",
        "pre-commit:\n  commands:\n    # none yet\n",
        "pre-commit:\n   commands:\n      a:\n         run: |\n          b\n\n   # c\n   piped: true\n",
        "pre-commit:\n  commands:\n    a:\n      run: b # c\n\n# d\npre-push: {}\n",
        "pre-commit: {commands: {a: {run: b}}}\n",
        "pre-commit:\n  commands: {}\n",
    ],
)
def test_the_job_comes_and_goes_and_every_other_byte_stays(text):
    job, original = lefthook_job("lefthook.yml", SCRIPT), text.encode()
    planted = job.add(original)
    assert yaml.safe_load(planted)["pre-commit"]["commands"]["kbhooks"]["run"].strip() == SCRIPT.strip()
    assert job.add(planted) == planted
    assert job.add(lefthook_job("lefthook.yml", "older\n").add(original)) == planted
    assert job.remove(planted, original) in (original, original + b"\n")


def test_no_job_reaches_another_hook_through_an_anchor(plain_repo):
    text = "pre-commit: &both\n  commands:\n    a: {run: b}\npre-push: *both\n"
    with pytest.raises(Unreadable):
        lefthook_job("lefthook.yml", SCRIPT).add(text.encode())
    plain_repo.write("lefthook.yml", text)
    install(plain_repo, runtimes=["agents-md"])
    assert plain_repo.read("lefthook.yml") == text
    assert "kbhooks" in plain_repo.read("lefthook-local.yml")


@pytest.mark.e2e
@pytest.mark.parametrize(
    ("name", "text", "scope"),
    [
        ("lefthook.yml", YAML, "project"),
        (".config/lefthook.toml", TOML, "project"),
        (".lefthook.json", JSON, "local"),
        ("lefthook.yaml", YAML, "local"),
    ],
)
def test_commits_are_checked_under_the_real_lefthook(plain_repo, team_tools, name, text, scope):
    repo = plain_repo
    repo.write(name, text)
    repo.commit()
    lefthook(repo)
    before = snapshot(repo.path, without=["kb", ".git/info"])
    install(repo, "--scope", scope, runtimes=["agents-md"])
    repo.kb("commit")
    assert repo.git("status", "--short") == ""
    assert (repo.read(name) == text) == (scope == "local")
    lefthook(repo)
    repo.kb("doctor")
    assert_both_jobs_run(repo)
    repo.kb("start", "work")
    assert_both_jobs_run(Repo(repo / ".worktrees/work"))
    repo.kb("drop", "work")
    repo.kb("uninstall", "--yes")
    assert snapshot(repo.path, without=["kb", ".git/info", ".worktrees"]) == before


@pytest.mark.e2e
def test_earlier_lines_move_into_the_teams_config(plain_repo, team_tools):
    repo = plain_repo
    install(repo, "--scope", "local", runtimes=["agents-md"])
    lines = repo.read(".git/hooks/pre-commit")
    repo.write("lefthook.yml", YAML)
    lefthook(repo)
    script = repo.read(".git/hooks/pre-commit")
    repo.write(".git/hooks/pre-commit", script.replace("#!/bin/sh\n", lines))
    install(repo)
    assert repo.read(".git/hooks/pre-commit") == script
    assert_both_jobs_run(repo)
    install(repo, "--scope", "project")
    assert not (repo / "lefthook-local.yml").exists()
    assert_both_jobs_run(repo)
    repo.kb("uninstall", "--yes")
    assert repo.read("lefthook.yml") == YAML
    assert not (repo / ".git/hooks/pre-commit.old").exists()
