import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from kbhooks.core import limits
from kbhooks.core.events import EVENTS, PASS
from kbhooks.hooks.entry import respond
from kbhooks.project import logs
from kbhooks.runtimes import registry
from tests.agent import Agent
from tests.repo import ROOT

BOOT = ROOT / "kbhooks/hooks/boot.py"
BAD_PAYLOADS = [
    b"",
    b'{"session_id": "a", "cw',
    b"not json",
    b"[]",
    b"null",
    b"{}",
    b"\xff\xfe\x00",
    b"[" * 100_000,
]


def causes(repo):
    return [entry["cause"] for entry in logs.entries(repo.project, logs.ERRORS)]


def boot(repo, event, *options, env=None, **fields):
    payload = registry.adapter("claude-code").sample(event, str(repo.path), "one", **fields)
    return subprocess.run(
        [sys.executable, "-I", "-S", *options, BOOT, "claude-code", event],
        input=json.dumps(payload, ensure_ascii=False).encode(),
        capture_output=True,
        cwd=repo.path,
        env=env,
        check=True,
    )


@pytest.mark.parametrize("runtime", registry.NAMES)
def test_a_bad_payload_gets_the_neutral_reply_and_is_logged(repo, monkeypatch, runtime):
    monkeypatch.chdir(repo.path)
    for event in EVENTS:
        for payload in BAD_PAYLOADS:
            assert respond(runtime, event, payload) == registry.adapter(runtime).reply(event, PASS, {})
    assert len(causes(repo)) == len(EVENTS) * len(BAD_PAYLOADS)


@pytest.mark.parametrize(
    "arguments", [(), ("codex",), ("nope", "write"), ("codex", "nope"), ("--x", "y", "z")]
)
def test_wrong_arguments_exit_zero_in_silence(repo, arguments):
    ran = repo.spawn("hook", *arguments, input="{}")
    assert ran.out == ran.err == ""


def test_kbhooks_off_turns_every_hook_off(agent, monkeypatch):
    monkeypatch.setenv("KBHOOKS", "off")
    assert agent.prompt("hello").action == agent.edit("src/app.py").action == "pass"
    assert not (agent.repo / ".kbhooks/local").exists()


def test_a_call_past_the_limit_of_a_payload_is_refused_and_any_other_event_passes(agent):
    reply = agent.shell("rm README.md #" + "x" * limits.PAYLOAD_BYTES)
    assert reply.action == "refuse"
    assert "16,777,216 bytes" in reply.text
    assert agent.finished("ls", "x" * limits.PAYLOAD_BYTES).action == "pass"
    assert "limit" in causes(agent.repo)[0]


def test_a_payload_that_both_scopes_are_given_counts_once(worker, monkeypatch):
    def in_both_scopes(act):
        for scope in ("project", "user"):
            monkeypatch.setenv("KBHOOKS_SCOPE", scope)
            act()

    for _ in range(10):
        in_both_scopes(lambda: worker.read("README.md"))
    assert worker.stop().action == "pass"
    for _ in range(10):
        in_both_scopes(lambda: worker.read("README.md"))
    assert worker.fire("stop", last_assistant_message="Done.").action == "hold"


def test_the_user_scope_stays_out_of_a_repository_with_no_store(plain_repo, monkeypatch):
    monkeypatch.setenv("KBHOOKS_SCOPE", "user")
    assert Agent(plain_repo).edit("src/app.py").action == "pass"
    assert not (plain_repo / ".kbhooks").exists()


def test_a_command_that_starts_outside_the_project_is_still_judged(agent, tmp_path):
    call = {"tool_name": "Bash", "tool_input": {"command": "rm app/README.md"}}
    assert agent.fire("write", cwd=tmp_path, **call).action == "refuse"


def test_where_the_state_cannot_be_written_the_guard_holds_but_the_stop_does_not(agent, lesson):
    shutil.rmtree(agent.repo / ".kbhooks/local")
    agent.repo.write(".kbhooks/local", "not a folder")
    assert agent.edit("src/app.py").action == "refuse"
    assert lesson in agent.prompt("the test database is locked under xdist").text
    for _ in range(20):
        agent.read("README.md")
    assert agent.stop().action == "pass"


def test_cjk_and_emoji_survive_a_locale_that_is_not_utf8(repo):
    repo.add("数据库连接超时", summary="连接池耗尽导致数据库连接超时 🔥")
    done = boot(repo, "prompt", prompt="为什么数据库连接超时 🔥", env={"LC_ALL": "POSIX"})
    assert (
        "连接池耗尽导致数据库连接超时 🔥"
        in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    )


def test_state_and_logs_hold_no_prompt_or_command_that_is_no_sign(repo, lesson, agent):
    repo.add("Back up", "--when-command", "alembic*", "--then", "require", "--first-command", "pg_dump*")
    agent.prompt("the test database is locked under xdist, says zebrafish")
    for command in ("pg_dump zebrafish", "alembic zebrafish", "kbhooks find zebrafish", "touch a; zebrafish"):
        agent.shell(command)
        agent.finished(command, "3 rows of zebrafish, with no error")
    agent.fire("write", tool_name="Agent", tool_input={"prompt": "zebrafish"})
    agent.fire("write", tool_name="Write", tool_input="zebrafish")
    token = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3z5A"
    agent.kb("skip", "--reason", f"it was {token}")
    kept = b"".join(path.read_bytes() for path in (repo / ".kbhooks/local").rglob("*") if path.is_file())
    assert b"it was" in kept
    assert b"zebrafish" not in kept
    assert token.encode() not in kept


# Each would add at least a third to a hook's time.
COSTLY = {"bs4", "click", "dataclasses", "dateutil", "filelock", "frontmatter", "git", "jinja2"}
COSTLY |= {"markdown_it", "rapidfuzz", "tree_sitter", "yaml", "subprocess", "sqlite3"}


@pytest.mark.parametrize(
    ("event", "fields", "extra"),
    [
        ("write", {"path": ".worktrees/task/README.md"}, {"subprocess"}),
        ("write", {"path": "src/app.py"}, {"subprocess"}),
        ("write", {"command": "git status --short && rg greet src | head"}, set()),
        ("after", {"command": "git status"}, set()),
        ("stop", {}, set()),
        ("prompt", {"prompt": "the test database is locked under xdist"}, {"sqlite3"}),
    ],
)
def test_a_usual_call_loads_no_parser_and_no_costly_library(repo, lesson, event, fields, extra):
    repo.write("kb/locks.md", "# The test database is locked\n\nUnder xdist.\n\n## Fix\n\nOne file each.\n")
    repo.add("Lock the test database under xdist", "--evidence", "src/app.py:L3-L5", "--distinct")
    repo.add("Back up", "--when-command", "alembic*", "--then", "require", "--first-command", "pg_dump*")
    repo.commit()
    repo.worktree("task")
    # What was written within the last clock tick is not trusted to stay as it is.
    for _ in range(2):
        time.sleep(0.05)
        boot(repo, "prompt", prompt="warm the caches")
        boot(repo, "write", command="ls")
    trace = boot(repo, event, "-X", "importtime", **fields).stderr.decode().splitlines()[1:]
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in trace}
    assert "kbhooks" in imported
    assert imported & COSTLY == extra
    assert causes(repo) == []


@pytest.mark.parametrize("event", EVENTS)
def test_nothing_outlives_a_hook_call(repo, lesson, event):
    payload = registry.adapter("claude-code").sample(
        event, str(repo.path), "one", prompt="locked", command="make"
    )
    # Any process that the hook leaves behind keeps this pipe open, or stays in its group.
    reader, writer = os.pipe()
    command = [sys.executable, "-I", "-S", BOOT, "claude-code", event]
    with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[writer], start_new_session=True) as hook:
        hook.communicate(json.dumps(payload).encode())
    os.close(writer)
    os.set_blocking(reader, False)
    assert os.read(reader, 1) == b""
    os.close(reader)
    with pytest.raises(ProcessLookupError):
        os.killpg(hook.pid, 0)


def test_a_hook_that_stalls_gives_up_by_itself(repo):
    stall = (
        "import time; from kbhooks.core import limits; from kbhooks.hooks import entry, on_write;"
        "limits.HOOK_SECONDS = 0.5; on_write.handle = lambda *_: time.sleep(600);"
        "entry.main(['claude-code', 'write'])"
    )
    payload = json.dumps(registry.adapter("claude-code").sample("write", str(repo.path), "one", path="a.py"))
    done = subprocess.run(
        [sys.executable, "-c", stall],
        input=payload,
        cwd=repo.path,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stdout) == (0, "")
    assert causes(repo)[0].startswith("Overtime")
