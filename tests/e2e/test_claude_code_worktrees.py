"""The whole cycle in Claude Code's sandbox and in the worktrees it enters, with and without our hooks."""

import json
import re
import shutil

import pytest

from tests.e2e import steps
from tests.e2e.clients import AttendedClaudeCode, ClaudeCode
from tests.e2e.model import Call
from tests.e2e.steps import ANSWER, REFUSAL
from tests.node_packages import cannot_run

pytestmark = pytest.mark.e2e

SANDBOX = {"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}}
RECORD = "kbhooks add solution 'Names are stripped first' --summary 'They are.' --apply 'Call strip.'"
WITH_AND_WITHOUT = pytest.mark.parametrize("hooks", [["--worktree-hooks"], []], ids=["hooks", "own"])


def installed(client, *options):
    repo = client.repo
    repo.write(".gitignore", ".env\nready\n")
    repo.write(".env", "PORT=8000\n")
    repo.write(".kbhooks/config.yaml", "start:\n  setup: touch ready\n  copy: [.env]\n")
    repo.commit()
    client.install(*options)
    repo.kb("commit")
    repo.kb("allow", "--yes")
    return client


def with_sandbox(client):
    if not (shutil.which("bwrap") and shutil.which("socat")):
        cannot_run("Claude Code's sandbox needs bubblewrap and socat")
    (client.home / ".claude").mkdir(exist_ok=True)
    (client.home / ".claude/settings.json").write_text(json.dumps(SANDBOX))
    return client


def enter_as_told(heard):
    return Call("EnterWorktree", {"name": steps.printed_command(heard, "EnterWorktree").split()[-1]})


def assert_landed(repo):
    assert repo.git("show", "main:src/new.py") == "x = 1"
    assert (repo / "kb/solutions/names-are-stripped-first.md").exists()
    assert repo.git("status", "--porcelain") == ""


@WITH_AND_WITHOUT
def test_in_the_sandbox_the_printed_way_leads_to_landed_work(make_client, hooks):
    claude = installed(with_sandbox(make_client(ClaudeCode)), "--allow-git", *hooks)
    repo = claude.repo

    def create(heard):
        return claude.create(re.search(r"/\S*worktrees/task-\w+", heard)[0] + "/src/new.py", "x = 1\n")

    run = claude.run(
        "Add a file.",
        claude.create(repo / "src/new.py", "x = 1\n"),
        enter_as_told,
        create,
        claude.shell(f"git add src && git commit -qm 'Add x' && {RECORD} && kbhooks status; kbhooks land"),
        claude.shell("kbhooks land"),
        ANSWER,
    )

    assert REFUSAL in run.heard[1] and "not set up yet" in run.heard[2]
    assert "1 uncommitted change" in run.heard[4] and "as a call of its own" in run.heard[4]
    assert_landed(repo)
    (tree,) = repo.path.glob(".worktrees/*" if hooks else ".claude/worktrees/task-*")
    assert (tree / ".env").exists() == bool(hooks) and not (tree / "ready").exists()


def test_start_and_land_say_what_works_in_a_sandbox_from_the_command_line(make_client):
    claude = installed(with_sandbox(make_client(ClaudeCode)))
    settings = (claude.home / ".claude/settings.json").rename(claude.home / "given.json")

    run = claude.run(
        "Add a file.",
        claude.create(claude.repo / "src/new.py", "x = 1\n"),
        claude.shell("kbhooks start task"),
        Call("EnterWorktree", {"name": "task"}),
        lambda heard: claude.shell(re.search(r"run: (kbhooks start [\w-]+)", heard)[1]),
        claude.shell(f"{RECORD} && kbhooks land"),
        ANSWER,
        options=["--settings", str(settings)],
    )

    assert "EnterWorktree with the name" in run.heard[1] and "call the tool EnterWorktree" in run.heard[2]
    assert (claude.repo / ".claude/worktrees/task/ready").exists(), run.heard[4]
    assert "kbhooks install --allow-git" in run.heard[5]


@WITH_AND_WITHOUT
def test_a_session_started_with_w_is_guarded_lands_and_removes_its_worktree(make_client, hooks):
    claude = installed(make_client(AttendedClaudeCode), *hooks)
    repo = claude.repo
    tree = repo / (".worktrees/fix" if hooks else ".claude/worktrees/fix")

    run = claude.run(
        "Add a file.",
        claude.shell(f"echo changed >> {repo / 'README.md'}"),
        claude.create(tree / "src/new.py", "x = 1\n"),
        claude.shell(f"git add src && git commit -qm 'Add x' && {RECORD} && kbhooks status && kbhooks land"),
        claude.create(tree / "notes.txt", "Not committed\n"),
        claude.shell("kbhooks skip --reason 'nothing was learned'"),
        Call("ExitWorktree", {"action": "remove", "discard_changes": True}),
        ANSWER,
        options=["-w", "fix"],
    )

    assert "not set up yet" in run.heard[0]
    assert f"Do this in your worktree, {tree}." in run.heard[1] and "kbhooks start" not in run.heard[1]
    assert "1 commit ahead" in run.heard[3]
    assert_landed(repo)
    assert not tree.exists(), run.heard[-1]
    if hooks:
        repo.kb("start", "fix", "--restore")
        assert (tree / "notes.txt").read_text() == "Not committed\n"


def test_the_hooks_give_way_to_one_that_the_user_adds_later(make_client, tmp_path):
    claude = installed(make_client(ClaudeCode), "--worktree-hooks")
    own = {"type": "command", "command": f"git worktree add -q {tmp_path}/own && echo {tmp_path}/own"}
    (claude.home / ".claude").mkdir(exist_ok=True)
    (claude.home / ".claude/settings.json").write_text(
        json.dumps({"hooks": {"WorktreeCreate": [{"hooks": [own]}]}})
    )

    run = claude.run("Look.", claude.shell("pwd"), ANSWER, options=["-w", "fix"])

    assert f"{tmp_path}/own" in run.heard[1] and len(claude.repo.git("worktree", "list").splitlines()) == 2
