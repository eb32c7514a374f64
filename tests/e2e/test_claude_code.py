import json
import shutil

import pytest

from kbhooks.core.events import HOLD_OPENING
from tests.e2e import steps
from tests.e2e.clients import AttendedClaudeCode, ClaudeCode
from tests.e2e.model import Call
from tests.e2e.steps import ANSWER, FIX, PROMPT, REFUSAL, RULES, TRAP
from tests.node_packages import cannot_run

pytestmark = pytest.mark.e2e


def with_a_lesson(client):
    client.install()
    steps.add_lesson(client.repo)
    return client


@pytest.fixture
def claude(make_client):
    return with_a_lesson(make_client(ClaudeCode))


def test_an_install_in_mid_session_gives_the_rules_at_once_and_then_the_guard(make_client):
    claude = make_client(ClaudeCode)
    repo = claude.repo
    # The client notices new settings within seconds; the hook leaves this file when it first runs.
    has_loaded = (repo / ".kbhooks/local/fired/claude-code.write").exists

    def wait_for_the_hooks(_):
        if has_loaded() or len(claude.model.heard) > 30:
            return claude.create(repo / "src/new.py", "x = 1\n")
        claude.model.script.insert(0, wait_for_the_hooks)
        return claude.shell("sleep 1")

    run = claude.run(
        "Set up kbhooks.",
        claude.shell("kbhooks install --yes --runtime claude-code"),
        wait_for_the_hooks,
        claude.shell("kbhooks commit"),
        ANSWER,
    )

    assert RULES not in run.heard[0] and RULES in run.heard[1]
    assert REFUSAL in run.heard[-2]
    assert repo.git("status", "--porcelain") == ""
    assert ".kbhooks/installed.yaml" in repo.git("ls-files").splitlines()


def test_only_commands_that_cannot_run_a_proof_need_no_approval(make_client):
    claude = with_a_lesson(make_client(AttendedClaudeCode))
    claude.allowed_tools = "Read"
    add = 'kbhooks add solution "Names are stripped first" --summary "They are." --apply "Call strip."'
    add += ' --proof "python src/app.py"'

    run = claude.run(
        "Look around.",
        claude.shell('kbhooks find "empty name greeting"'),
        claude.shell("kbhooks start task"),
        claude.shell('kbhooks skip --reason "nothing was learned"'),
        claude.shell(add),
        claude.shell("kbhooks verify"),
        ANSWER,
    )

    assert FIX in run.heard[1] and (claude.repo / ".worktrees/task").is_dir()
    assert claude.asked == [add, "kbhooks verify"]


def test_here_is_put_to_the_human_although_the_shell_is_allowed(make_client):
    claude = with_a_lesson(make_client(AttendedClaudeCode))
    here = 'kbhooks here --reason "the user asked for it"'
    create = claude.create(claude.repo / "src/new.py", "x = 1\n")
    skip = claude.shell('kbhooks skip --reason "nothing was learned"')

    run = claude.run("Work in this very checkout.", create, claude.shell(here), create, skip, ANSWER)

    assert REFUSAL in run.heard[1] and claude.asked == [here]
    assert claude.repo.read("src/new.py") == "x = 1\n"


def test_here_lifts_nothing_where_nobody_approves_it(claude):
    here = claude.shell('kbhooks here --reason "it is quicker"')
    run = claude.run("Add a file.", here, claude.create(claude.repo / "src/new.py", "x = 1\n"), ANSWER)
    assert REFUSAL in run.heard[2] and not (claude.repo / "src/new.py").exists()


def test_the_rules_the_map_and_a_lesson_come_once_and_again_after_compaction(claude):
    steps.add_trap(claude.repo)
    claude.run(PROMPT, claude.read(claude.repo / "README.md"), ANSWER)
    # The client's own filter spares the after-tool hook a read that is no log's.
    fired = {path.suffix for path in (claude.repo / ".kbhooks/local/fired").iterdir()}
    assert ".write" in fired and ".after" not in fired
    (second,) = claude.run(PROMPT, ANSWER, options=["--continue"]).contexts
    assert (second.count(RULES), second.count(TRAP), second.count(FIX)) == (1, 1, 1)

    claude.run("/compact", "<summary>The greeting was looked at.</summary>", options=["--continue"])

    (third,) = claude.run(PROMPT, ANSWER, options=["--continue"]).contexts
    assert "The greeting was looked at." in third
    assert (third.count(RULES), third.count(TRAP), third.count(FIX)) == (1, 1, 1)


@pytest.mark.parametrize("place", ["src", ".worktrees/task"])
def test_the_hooks_fire_wherever_the_session_starts(claude, place):
    claude.repo.worktree("task")
    change = claude.shell(f"echo changed >> {claude.repo / 'README.md'}")
    run = claude.run(PROMPT, change, ANSWER, cwd=claude.repo / place)
    assert run.heard[0].count(FIX) == 1 and REFUSAL in run.heard[1]
    assert claude.repo.read("README.md") == "# App\n"


def test_work_and_its_lesson_land_and_the_next_session_recalls_it(claude):
    repo = claude.repo
    title = "Salutations are translated by gettext"

    def enter(heard):
        return claude.shell(f"cd {steps.printed_worktree(heard)} && pwd")

    def read(heard):
        return claude.read(f"{steps.printed_worktree(heard)}/src/app.py")

    def edit(_):
        path = next((repo / ".worktrees").glob("*/src/app.py"))
        return Call("Edit", {"file_path": str(path), "old_string": "hello", "new_string": "welcome"})

    first = claude.run(
        "Say welcome instead.",
        claude.shell("sed -i s/hello/welcome/ src/app.py"),
        steps.start_as_told(claude),
        *(enter, read, edit, ANSWER),
        steps.write_back_as_told(claude, title),
        claude.shell("git add -A && git commit -qm 'Say welcome' && kbhooks land"),
        ANSWER,
    )

    assert REFUSAL in first.heard[1] and HOLD_OPENING in first.heard[6]
    assert "welcome" in repo.git("show", "main:src/app.py") and repo.git("status", "--porcelain") == ""
    assert (repo / "kb/solutions/salutations-are-translated-by-gettext.md").exists()

    second = claude.run("How are salutations translated with gettext?", ANSWER)
    assert "Call strip first." in second.heard[0]
    assert "unlanded" not in second.heard[0] and "unpaid" not in second.heard[0]


@pytest.mark.parametrize("place", [".worktrees/task", ".worktrees/task/src"])
def test_a_write_back_that_is_paid_in_the_sandbox_is_not_held(claude, place):
    if not (shutil.which("bwrap") and shutil.which("socat")):
        cannot_run("Claude Code's sandbox needs bubblewrap and socat")
    task = claude.repo.worktree("task")
    settings = json.dumps({"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}})

    run = claude.run(
        "Go ahead.",
        claude.create(task / "src/new.py", "x = 1\n"),
        claude.shell("python -c 'import os; print(os.access(os.environ[\"HOME\"], os.W_OK))'"),
        claude.shell("kbhooks skip --reason 'nothing was learned'"),
        ANSWER,
        cwd=claude.repo / place,
        options=["--settings", settings],
    )

    assert "False" in run.heard[2]
    assert claude.repo.kb("stats", "--json").json["write_backs"]["held"] == 0
    assert not list(claude.repo.path.rglob(".paid-*"))


def test_a_dev_server_in_the_background_does_not_switch_the_hold_off(claude):
    task = claude.repo.worktree("task")
    task.write("run", 'for _ in $(seq 1200); do [ -f "$0.ended" ] && exit; sleep 0.1; done\n')

    def end_server(_):
        task.write("run.ended", "")
        return ANSWER

    run = claude.run(
        "Go ahead.",
        *(claude.create(task / "new.py", "x = 1\n"), claude.start_job(f"sh {task / 'run'} dev"), ANSWER),
        *(end_server, ANSWER),
    )

    assert HOLD_OPENING in run.heard[3]
