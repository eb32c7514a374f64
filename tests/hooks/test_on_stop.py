import errno
import os
import re
import shlex
import time
from pathlib import Path

import pytest

from kbhooks.core.files import write_atomic
from kbhooks.session.state import Session
from tests.agent import Agent
from tests.repo import Repo

BY_HAND = """---
format: 1
kind: solution
title: Greet in one place
summary: All greetings go through greet().
created: 2026-03-02
updated: 2026-03-02
---
**How to apply:** Call greet().
"""


def test_the_stop_is_held_once_with_or_without_the_runtimes_loop_flag(worker):
    worker.edit("src/app.py")
    assert worker.stop(active=True).action == "pass"
    held = worker.stop()
    assert held.action == "hold"
    assert "answer to the user again" in held.text
    assert worker.stop().action == "pass"


def test_no_hold_without_real_work(agent):
    agent.prompt("what does this do?")
    agent.read("src/app.py")
    agent.edit("build/out.js")
    assert agent.edit("src/app.py").action == "refuse"
    assert agent.stop().action == "pass"


def test_no_hold_while_a_background_job_runs(worker):
    worker.edit("src/app.py")
    assert worker.fire("stop", background_tasks=[{"id": "1"}]).action == "pass"
    assert worker.stop().action == "hold"


@pytest.mark.parametrize(("mode", "action"), [("off", "pass"), ("remind", "inform")])
def test_write_back_modes(repo, worker, mode, action):
    repo.configure(f"write-back: {mode}\n")
    worker.edit("src/app.py")
    assert worker.stop().action == action
    assert ("kbhooks skip" in worker.read("README.md").text) == (mode == "remind")


def test_twenty_tool_calls_owe_a_write_back(agent):
    for _ in range(19):
        agent.read("src/app.py")
    assert agent.stop().action == "pass"
    agent.fire("write", tool_name="Grep", tool_input={"pattern": "x"})
    assert agent.stop().action == "hold"


@pytest.mark.parametrize("paid", [True, False])
def test_more_writes_alone_never_hold_again(worker, paid):
    worker.edit("src/app.py")
    worker.stop()
    if paid:
        worker.kb("skip", "--reason", "a typo")
    for _ in range(25):
        worker.edit("src/app.py")
    assert worker.stop().action == "pass"


@pytest.mark.parametrize("stops_between", [True, False])
def test_a_payment_does_not_cover_the_work_after_it(worker, stops_between):
    worker.prompt("Remember that we indent with tabs.")
    worker.kb("add", "preference", "Tabs", "--summary", "Indent with tabs.", "--why", "The user said so.")
    if stops_between:
        assert worker.stop().action != "hold"
    worker.edit("src/app.py")
    assert worker.stop().action == "hold"


def test_work_that_was_paid_for_before_its_stop_uses_up_the_one_hold(worker):
    worker.edit("src/app.py")
    worker.kb("skip", "--reason", "a typo")
    assert worker.stop().action == "pass"
    worker.edit("src/app.py")
    assert worker.stop().action == "pass"


def run_tool(agent, command, *written):
    agent.shell(command)
    for name in written:
        agent.repo.write(name, "written by a tool\n")
    agent.finished(command)
    time.sleep(0.03)


@pytest.mark.parametrize("joined", [True, False])
def test_a_tools_work_owes_once_it_is_committed(worker, joined):
    if not joined:
        run_tool(worker, "make upgrade", "Cargo.lock")
        assert worker.stop().action == "pass"
    worker.shell("make upgrade && " * joined + "git add -A && git commit -m Upgrade")
    assert worker.stop().action == "hold"


def test_a_commit_of_the_humans_work_of_records_or_of_what_is_paid_for_owes_nothing(worker):
    worker.repo.write("README.md", "a human's draft\n")
    time.sleep(0.03)
    run_tool(worker, "make test", "kb/note.md")
    worker.shell("git commit -am \"$(cat <<'END'\nDraft\nEND\n)\"")
    assert worker.stop().action == "pass"
    run_tool(worker, "make upgrade", "Cargo.lock")
    worker.kb("skip", "--reason", "a plain upgrade")
    run_tool(worker, "cargo test")
    worker.shell("git add -A && git commit -m Upgrade")
    assert worker.stop().action == "pass"


@pytest.mark.parametrize(
    "command",
    [
        *("npm run dev", "cd web && pnpm start:debug", "python manage.py runserver", "go run ./cmd/api"),
        *("npm run build && node index.js", "./bin/app", "npm run test:watch", "tail -f build.log"),
        "docker run app:latest",
        "nodemon --inspect app.js",
    ],
)
def test_a_server_in_the_background_does_not_put_the_hold_off(worker, command):
    worker.edit("src/app.py")
    assert worker.fire("stop", background_tasks=[{"id": "1", "command": command}]).action == "hold"


def test_a_job_that_will_end_puts_it_off_until_the_human_speaks_again(worker):
    worker.edit("src/app.py")
    tasks = [{"id": "1", "command": "npm test 2>&1 | tail"}]
    assert worker.fire("stop", background_tasks=tasks).action == "pass"
    worker.prompt("<task-notification>another job ended")
    assert worker.fire("stop", background_tasks=tasks).action == "pass"
    worker.prompt("thanks")
    assert worker.fire("stop", background_tasks=tasks).action == "hold"


def test_a_subagents_write_is_its_parents_debt(worker):
    worker.fire("write", agent_id="sub-1", tool_name="Bash", tool_input={"command": "touch a.py"})
    assert worker.stop().action == "hold"


@pytest.mark.parametrize("choice", range(3))
def test_each_printed_command_pays_as_it_stands(lesson, worker, choice):
    worker.edit("src/app.py")
    command = re.findall(r"^  kbhooks (.*)$", worker.stop().text, re.MULTILINE)[choice]
    worker.repo.kb(*shlex.split(command.replace(" ID ", f" {lesson} "), comments=True))
    assert worker.token not in Agent(worker.repo, "next").start().text


def test_one_sessions_payment_does_not_settle_anothers(worker):
    other = Agent(worker.repo, "other")
    worker.edit("a.py")
    other.edit("b.py")
    worker.kb("skip", "--reason", "a typo")
    assert (worker.stop().action, other.stop().action) == ("pass", "hold")


def test_a_command_with_no_session_pays_for_nobody(worker):
    worker.edit("a.py")
    assert "none was paid" in worker.repo.kb("skip", "--reason", "a typo").out
    assert worker.stop().action == "hold"


def test_the_write_hook_ties_a_command_to_its_session_ahead_of_the_environment(worker):
    outer = Agent(worker.repo, "outer")
    worker.edit("a.py")
    outer.edit("b.py")
    worker.shell('kbhooks skip --reason "a typo"')
    outer.kb("skip", "--reason", "a typo")
    assert (worker.stop().action, outer.stop().action) == ("pass", "hold")


def test_a_command_that_two_sessions_typed_at_once_is_not_guessed(worker):
    other = Agent(worker.repo, "other")
    for session in (worker, other):
        session.edit("a.py")
        session.shell("kbhooks skip --reason typo")
    assert worker.repo.kb("skip", "--reason", "typo", "--json").json == {"session": None}
    assert other.kb("skip", "--reason", "typo", "--json").json == {"session": other.token}


def test_a_command_that_failed_pays_nothing(worker):
    worker.edit("a.py")
    worker.shell("kbhooks reuse no-such-record")
    worker.kb("reuse", "no-such-record", code=1)
    worker.kb("skip", "--reason", " ", code=2)
    assert worker.stop().action == "hold"


def test_a_sound_record_written_by_hand_pays(worker):
    worker.edit("a.py")
    worker.edit("kb/solutions/greet.md", BY_HAND)
    worker.repo.write("kb/solutions/greet.md", BY_HAND)
    reply = worker.stop()
    assert reply.action == "inform"
    assert "Left uncommitted: kb/solutions/greet.md" in reply.text


def test_it_pays_if_the_edit_was_made_whatever_the_clock_says(worker):
    worker.edit("a.py")
    worker.edit("kb/solutions/greet.md", BY_HAND)
    os.utime(worker.repo.write("kb/solutions/greet.md", BY_HAND), (1e9, 1e9))
    assert worker.stop().action == "inform"
    declined = Agent(worker.repo, "declined")
    declined.edit("a.py"), declined.edit("kb/solutions/greet.md", BY_HAND)
    assert "Write back" in declined.stop().text


@pytest.mark.parametrize(
    "content", [BY_HAND.replace("summary: All", "note: All"), "", "---\nkind: [\n---\nx\n"]
)
def test_an_unsound_record_written_by_hand_does_not_pay(worker, content):
    worker.edit("a.py")
    worker.edit("kb/solutions/greet.md", content)
    worker.repo.write("kb/solutions/greet.md", content)
    assert "kbhooks skip" in worker.stop().text
    assert worker.stop().action != "hold"


def test_the_stop_names_what_is_wrong_with_a_record_of_this_session_only(worker):
    broken = BY_HAND.replace("2026-03-02", "2026-13-45")
    worker.repo.write("kb/solutions/old.md", broken.replace("reet", "ather"))
    worker.edit("kb/solutions/greet.md", broken)
    worker.repo.write("kb/solutions/greet.md", broken)
    held = worker.stop()
    assert held.action == "hold"
    assert "greet.md" in held.text
    assert "old.md" not in held.text


def test_a_committed_record_is_not_mentioned(worker):
    worker.kb("add", "solution", "Greet once", "--summary", "One greeting.", "--apply", "Call greet().")
    worker.repo.commit()
    assert worker.stop().action == "pass"


def run_blind(agent, *generated):
    # Files carry the time of a coarse clock, so what happens between commands must be a tick apart.
    time.sleep(0.03)
    agent.shell("make generate")
    for name in generated:
        agent.repo.write(name, "generated\n")
    agent.finished("make generate")
    time.sleep(0.03)


def test_changes_that_no_command_showed_are_told_once_and_the_fix_carries_them(agent):
    agent.repo.write("README.md", "a human's draft\n")
    agent.start()
    run_blind(agent, "src/schema one.py")
    agent.repo.write("human.txt", "typed between two commands\n")
    held = agent.stop()
    assert held.action == "hold"
    assert "src/schema one.py" in held.text
    assert "README.md" not in held.text
    assert "human.txt" not in held.text
    run_blind(agent, "src/schema one.py")
    assert agent.stop().action == "pass"

    fix = re.search(r"^  kbhooks (start .*)$", held.text, re.MULTILINE)[1]
    folder = agent.repo.kb(*shlex.split(fix)).out.strip()
    assert agent.repo.read(f"{folder}/src/schema one.py") == "generated\n"
    assert agent.repo.git("status", "--porcelain").split() == ["M", "README.md", "??", "human.txt"]


def test_a_humans_edit_during_a_session_that_ran_nothing_is_not_mentioned(agent):
    agent.start()
    agent.shell("git log")
    agent.repo.write("README.md", "a human's draft\n")
    assert agent.stop().action == "pass"


def test_an_allowed_path_may_gain_changes(agent):
    agent.repo.configure("guard: {allow: [docs/]}\n")
    run_blind(agent, "docs/api.md")
    assert agent.stop().action == "pass"


def pay_in_sandbox(agent, monkeypatch, temporary, writable, *arguments, cwd=""):
    def read_only(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    def write(path, *rest, **settings):
        (write_atomic if Path(path).parent in writable else read_only)(path, *rest, **settings)

    with monkeypatch.context() as sandbox:
        sandbox.setattr(Session, "__enter__", read_only)
        sandbox.setattr("kbhooks.session.receipts.write_atomic", write)
        arguments = arguments or ("skip", "--reason", "a typo")
        Repo(agent.repo / cwd).kb(*arguments, env=agent.env | {"TMPDIR": str(temporary)})


@pytest.mark.parametrize("writable", ["temporary folder", "Claude Code's", "worktree", "subfolder"])
def test_a_payment_from_a_sandbox_that_cannot_write_the_state_still_counts(
    worker, tmp_path, monkeypatch, writable
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    names = {"temporary folder": "", "Claude Code's": f"claude-{os.getuid()}"}
    (temporary := tmp_path / names.get(writable, "unknown to the hook")).mkdir(exist_ok=True)
    places = {"worktree": worker.repo.path, "subfolder": worker.repo / "src"}
    worker.edit("a.py")
    pay_in_sandbox(worker, monkeypatch, temporary, [temporary, places.get(writable)], cwd="src")
    assert worker.repo.git("status", "--porcelain") == ""
    assert worker.fire("stop", cwd=worker.repo / "src").action == "pass"


def test_a_receipt_covers_only_what_came_before_it(worker, tmp_path, monkeypatch):
    worker.shell("kbhooks skip --reason 'a typo'")
    pay_in_sandbox(worker, monkeypatch, tmp_path, [worker.repo.path])
    worker.edit("a.py")
    assert worker.stop().action == "hold"
