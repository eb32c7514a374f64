"""Codex, always with its sandbox on."""

import pytest

from tests.e2e import steps
from tests.e2e.clients import Codex
from tests.e2e.model import Call
from tests.e2e.steps import ANSWER, FIX, PROMPT, REFUSAL, RULES

pytestmark = pytest.mark.e2e


@pytest.fixture
def codex(make_client):
    client = make_client(Codex)
    client.install()
    steps.add_lesson(client.repo)
    return client


def test_a_patch_is_refused_whole_by_either_route(codex):
    task = codex.repo.worktree("task")
    moved = f"*** Update File: {task / 'README.md'}\n*** Move to: MOVED.md\n@@\n-# App\n+# Moved\n"
    by_shell = "cd src && apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: app.py\n*** End Patch\nEOF"

    run = codex.run("Tidy up.", codex.patch(moved), codex.shell(by_shell), ANSWER)

    assert REFUSAL in run.heard[1] and REFUSAL in run.heard[2]
    assert codex.repo.git("status", "--porcelain") == task.git("status", "--porcelain") == ""


def test_without_allow_git_start_names_the_approval_that_it_needs(codex):
    run = codex.run("Begin.", codex.shell("kbhooks start task"), ANSWER)
    assert "--allow-git" in run.heard[1]
    assert not (codex.repo / ".worktrees/task").exists()


def test_with_allow_git_work_lands_and_other_commands_stay_in_the_sandbox(codex, home):
    repo = codex.repo
    codex.install("--allow-git")
    task = str(repo / ".worktrees/task")
    outside = home / "outside.txt"

    run = codex.run(
        "Add a file.",
        codex.shell("kbhooks start task"),
        codex.shell(f"echo 'x = 1' > new.py; touch {outside}", workdir=task),
        codex.shell("git add new.py", workdir=task),
        codex.shell("git commit -m 'Add a file'", workdir=task),
        codex.shell("kbhooks land", workdir=task),
        codex.shell('kbhooks skip --reason "nothing was learned"'),
        ANSWER,
    )

    assert "Read-only file system" in run.heard[2] or "not permitted" in run.heard[2]
    assert not outside.exists()
    assert repo.git("show", "main:new.py") == "x = 1"


def test_hooks_wait_for_the_users_approval_which_then_outlives_a_reinstall(codex):
    codex.trust = ["--trust"]
    assert FIX not in codex.run(PROMPT, ANSWER).heard[0]

    codex.approve_hooks()
    (codex.home / ".config/kbhooks/hook").write_text("damaged\n")
    codex.install()

    assert FIX in codex.run(PROMPT, ANSWER).heard[0]


@pytest.mark.parametrize("own_worktree", [False, True], ids=["kbhooks start", "codex --worktree"])
def test_a_session_in_a_worktree_is_guarded_and_can_pay_although_the_state_is_read_only(codex, own_worktree):
    repo = codex.repo
    repo.kb("start", "task")
    where = {"options": ["--worktree"]} if own_worktree else {"cwd": repo / ".worktrees/task"}

    run = codex.run(
        PROMPT,
        codex.shell(f"echo changed >> {repo / 'README.md'}"),
        codex.create("new.py", "x = 1\n"),
        ANSWER,
        lambda heard: codex.shell(steps.printed_command(heard, "kbhooks skip")),
        ANSWER,
        **where,
    )

    assert FIX in run.heard[0] and REFUSAL in run.heard[1]
    assert "Write-back skipped" in run.heard[4]
    assert "unpaid" not in codex.run("Hello.", ANSWER).heard[0]


def test_the_rules_and_the_map_come_back_after_a_compaction_in_mid_turn(codex):
    soon = ["-c", "model_auto_compact_token_limit=15"]
    *_, after = codex.run(PROMPT, codex.shell("ls"), "A summary.", ANSWER, options=soon).contexts
    assert "A summary." in after and FIX not in after
    assert (after.count(RULES), after.count(steps.TITLE)) == (1, 1)


def test_a_subagent_gets_the_rules_and_its_lessons(codex):
    delegation = "Delegate the job."

    def either(_):
        # The parent and the subagent ask at the same time.
        is_parent = delegation in codex.model.contexts[-1]
        return Call("collaboration.wait_agent", {"timeout_ms": 30_000}) if is_parent else "It is done."

    job = {"task_name": "job", "message": PROMPT, "fork_turns": "none"}
    run = codex.run(delegation, Call("collaboration.spawn_agent", job), either, either, ANSWER)

    (subagent,) = [context for context in run.contexts if delegation not in context]
    assert RULES in subagent and FIX in subagent
