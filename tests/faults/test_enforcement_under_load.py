"""The guard and the rules hold on a cold index, a full disk, a held lock and a time-out."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from kbhooks.core.files import TICK_SECONDS
from kbhooks.core.system import Overtime
from kbhooks.hooks import on_write, unseen_writes
from kbhooks.recall.index import sweep, update
from kbhooks.records.stores.store import SMALL_STORE
from kbhooks.runtimes.adapters.claude_code import sample
from kbhooks.session.state import peek, token_of
from tests.agent import Agent

pytestmark = pytest.mark.slow

RULE = "---\ntitle: Never run {0}\nwhen: {{command: {0}}}\nthen: refuse\n---\nAsk first.\n"
HOLD_LOCK = (
    "import os, sys; os.lockf(os.open(sys.argv[1], os.O_RDWR), os.F_LOCK, 0); print(flush=True); input()"
)
TRY_LOCK = "import os, sys; os.lockf(os.open(sys.argv[1], os.O_RDWR), os.F_TLOCK, 0)"


@pytest.fixture
def ruled(repo):
    repo.add("Never drop the database", "--when-command", "dropdb*", "--then", "refuse")
    repo.add("Back up", "--when-command", "alembic*", "--then", "require", "--first-command", "pg_dump*")
    repo.commit()
    return repo


@pytest.fixture
def slow_indexing(monkeypatch):
    """As in a store so large that a hook's time ends before the first note."""

    def out_of_time(*_):
        raise update._OutOfTime

    monkeypatch.setattr(update._Work, "_update", out_of_time)


def fill(repo, count):
    for number in range(count):
        repo.write(f"kb/errors/n{number}.md", f"---\ntitle: Note {number}\n---\nAbout part{number}.\n")
    time.sleep(2 * TICK_SECONDS)


def state_of(agent):
    return os.path.join(agent.repo.project.local, "sessions", agent.token)


@contextmanager
def locked(agent):
    command = [sys.executable, "-c", HOLD_LOCK, state_of(agent)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        try:
            yield
        finally:
            holder.communicate(b"\n")


def test_rules_hold_before_the_index_has_come_to_them(ruled, slow_indexing):
    ruled.write("kb/old.md", RULE.format("vacuumdb"))
    ruled.write("kb/new.md", "---\ntitle: Vacuuming is fine now\nsupersedes: [old]\n---\nGo on.\n")
    ruled.write("kb/wide.md", RULE.format("reindexdb").replace("when", "When").encode("utf-16"))
    agent = Agent(ruled)
    for _ in range(2):
        assert agent.shell("dropdb app").action == agent.shell("reindexdb").action == "refuse"
        assert agent.shell("vacuumdb").action == "pass"
    assert agent.shell("alembic upgrade head").action == "refuse"
    agent.shell("pg_dump app"), agent.finished("pg_dump app")
    assert agent.shell("alembic upgrade head").action == "pass"


def test_a_note_that_was_swept_is_read_again_once_it_changes(repo, slow_indexing):
    fill(repo, 3)
    agent = Agent(repo)
    assert agent.shell("wipe").action == "pass"
    repo.write("kb/errors/n1.md", RULE.format("wipe"))
    assert agent.shell("wipe").action == "refuse"


def test_a_call_waits_for_rules_that_are_unread_only_while_each_try_gets_further(
    repo, slow_indexing, monkeypatch
):
    fill(repo, 3)
    looks = sweep.bears_on_rules

    def ends_at_the_last(store, name):
        if name.endswith("n2.md"):
            raise Overtime
        return looks(store, name)

    monkeypatch.setattr(sweep, "bears_on_rules", ends_at_the_last)
    agent = Agent(repo)
    assert [agent.shell("ls").action for _ in range(2)] == ["refuse", "pass"]


def test_a_session_starts_without_reading_every_note_for_rules(repo, slow_indexing, monkeypatch):
    def out_of_time(*_):
        raise Overtime

    repo.worktree("billing").write("kb/threads/billing.md", "- Goal: Rework the invoices\n")
    fill(repo, 3)
    monkeypatch.setattr(sweep, "bears_on_rules", out_of_time)
    assert "Rework the invoices" in Agent(repo).start().text


@pytest.mark.parametrize(("notes", "event"), [(2000, "prompt"), (SMALL_STORE + 100, "start")])
def test_a_rule_that_is_saved_in_place_holds(repo, notes, event):
    fill(repo, notes)
    repo.kb("find", "part1")
    agent = Agent(repo)
    for number in (7, 700, 1700):
        time.sleep(2 * TICK_SECONDS)
        assert agent.shell(f"wipe{number}").action == "pass"
        repo.write(f"kb/errors/n{number}.md", RULE.format(f"wipe{number}"))
        agent.start() if event == "start" else agent.prompt("go on")
        assert agent.shell(f"wipe{number}").action == "refuse"


def test_a_rule_that_is_saved_in_place_in_a_worktree_holds_from_the_next_prompt(repo):
    fill(repo, 3)
    repo.commit()
    agent = Agent(repo.worktree("task"))
    for _ in range(2):
        time.sleep(0.1)
        agent.start(), agent.shell("ls")
    agent.repo.write("kb/errors/n1.md", RULE.format("wipe"))
    agent.prompt("go on")
    assert agent.shell("wipe").action == "refuse"


@pytest.mark.parametrize(
    ("fields", "refused"),
    [
        ({"command": "dropdb app"}, True),
        ({"command": "alembic upgrade head"}, True),
        ({"path": "src/app.py"}, True),
        ({"command": "pg_dump app && alembic upgrade head"}, False),
    ],
)
def test_a_refusal_needs_no_writable_disk(ruled, fields, refused):
    Agent(ruled, "one").start()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "kbhooks", "hook", "claude-code", "write"],
        input=json.dumps(sample("write", str(ruled.path), "one", **fields)),
        cwd=ruled.path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert ('"deny"' in done.stdout) == refused
    assert peek(ruled.project, token_of("one")).guard.has_seen_checkout


def test_a_step_that_could_never_be_remembered_is_asked_for_and_blocks_nothing(repo):
    rule = repo.add("Read it", "--when-command", "make*", "--then", "require", "--first-read", "README.md")
    shutil.rmtree(repo / ".kbhooks/local")
    repo.write(".kbhooks/local", "not a folder")
    reply = Agent(repo).shell("make")
    assert reply.action == "inform"
    assert rule in reply.text


def test_the_guard_needs_no_store(repo, monkeypatch):
    shutil.rmtree(repo / "kb")
    for scope in ("project", "user"):
        monkeypatch.setenv("KBHOOKS_SCOPE", scope)
        agent = Agent(repo, scope)
        assert "kb/ is missing" in agent.start().text
        assert agent.edit("src/app.py").action == "refuse"
    agent.kb("pre-commit", code=3)
    agent.kb("start", "task")


def test_a_hook_that_cannot_get_the_lock_applies_the_rules_and_is_counted(ruled):
    agent = Agent(ruled.worktree("task"))
    agent.start()
    with locked(agent):
        assert agent.shell("alembic upgrade head").action == "refuse"
        agent.finished("pg_dump app")
        assert agent.shell("alembic upgrade head").action == "pass"
        agent.edit("src/app.py")
    assert "Write back" in agent.stop().text
    assert agent.stop().action == "pass"
    assert os.listdir(ruled / ".kbhooks/local/late") == []


def test_no_hook_holds_the_lock_while_git_runs(repo, monkeypatch):
    agent, tries = Agent(repo), []

    def slow_git(*_, **__):
        tries.append(subprocess.run([sys.executable, "-c", TRY_LOCK, state_of(agent)]).returncode)
        # A parallel call, whose count must not be overwritten.
        assert agent.read("README.md").action == "pass"
        return {}

    monkeypatch.setattr(unseen_writes, "uncommitted", slow_git)
    agent.shell("make"), agent.stop()
    assert tries == [0, 0]
    assert peek(repo.project, agent.token).signs.looks == 3


def test_of_16_migrations_at_once_none_passes_and_16_edits_all_count(ruled):
    tree = ruled.worktree("task")

    def fire(fields):
        payload = json.dumps(sample("write", str(tree.path), "one", **fields))
        return tree.spawn("hook", "claude-code", "write", input=payload).out

    calls = [{"command": "alembic upgrade head"}, {"path": str(tree / "a.py")}] * 16
    with ThreadPoolExecutor(16) as pool:
        assert ['"deny"' in reply for reply in pool.map(fire, calls)] == [True, False] * 16
    assert peek(ruled.project, token_of("one")).write_back.writes == 16


@pytest.mark.parametrize("failure", [Overtime, RuntimeError])
def test_a_call_that_was_not_judged_is_watched_and_counted(repo, monkeypatch, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr(on_write, "judge", fail)
    agent = Agent(repo)
    agent.start()
    assert agent.edit("src/app.py").action == "pass"
    repo.write("src/app.py", "x = 2\n")
    held = agent.stop().text
    assert "gained changes while your commands ran: src/app.py" in held
    assert "Write back" in held


@pytest.mark.parametrize("beside", ["ls", "make lint", "make generate"])
def test_a_command_that_ends_does_not_end_the_watch_on_another(repo, beside):
    agent = Agent(repo)
    agent.shell("make generate"), agent.shell(beside), agent.finished(beside)
    time.sleep(0.05)
    repo.write("generated.txt", "x")
    time.sleep(0.05)
    agent.finished("make generate")
    time.sleep(0.05)
    repo.write("by-a-person.txt", "x")
    assert "ran: generated.txt." in agent.stop().text


def test_the_first_of_very_many_commands_is_still_watched(repo):
    agent = Agent(repo)
    agent.shell("make generate")
    repo.write("generated.txt", "x")
    time.sleep(0.05)
    agent.finished("make generate")
    for number in range(250):
        agent.shell(f"make t{number}"), agent.finished(f"make t{number}")
    assert len(peek(repo.project, agent.token).guard.spans) <= 200
    assert "generated.txt" in agent.stop().text


def test_a_stop_at_which_git_does_not_answer_says_so_and_looks_again(repo, monkeypatch):
    agent = Agent(repo)
    agent.shell("make generate")
    repo.write("generated.txt", "x")
    with monkeypatch.context() as patch:
        patch.setattr(unseen_writes, "_GIT_SECONDS", 1e-9)
        assert "did not say in time" in agent.stop().text
    assert "generated.txt" in agent.stop().text


@pytest.mark.parametrize("place", ["data/{}.json", "{}.json"])
def test_a_session_s_state_does_not_grow_with_the_checkout(repo, place):
    for number in range(3000):
        repo.write(place.format(f"before-{number}"), "")
    agent = Agent(repo)
    agent.start()
    time.sleep(0.05)
    agent.shell("make generate")
    for number in range(3000):
        repo.write(place.format(f"made-{number}"), "")
    time.sleep(0.05)
    held = agent.stop().text
    assert "made-0.json" in held
    assert "before-" not in held
    assert os.path.getsize(state_of(agent)) < 40_000
    agent.shell("make lint")
    assert agent.stop().action == "pass"


def test_carrying_leaves_what_was_there_before_in_a_folder_too_full_to_list(repo):
    for number in range(500):
        repo.write(f"data/{number}.json", "")
    agent = Agent(repo)
    agent.start()
    time.sleep(0.05)
    agent.shell("make generate")
    repo.write("data/1.json", "changed"), repo.write("src/made.py", "")
    agent.kb("start", "task", "--carry")
    assert repo.read("data/1.json") == repo.read(".worktrees/task/data/1.json") == "changed"
    assert not (repo / "src/made.py").exists()
