import json

import pytest

from kbhooks.hooks.entry import respond
from kbhooks.runtimes import registry
from tests.agent import Agent

BACKUP = ("--when-command", "alembic upgrade*", "--then", "require", "--first-command", "pg_dump*")


@pytest.fixture
def rule(repo):
    return lambda *options: repo.add("Mind the database", *options, apply="Use make migrate.")


@pytest.mark.parametrize(
    ("pattern", "command", "fires"),
    [
        ("alembic upgrade*", "cd x && FOO=1 alembic upgrade head", True),
        ("alembic upgrade*", "uv run alembic   'upgrade' head | tail", True),
        ("alembic upgrade*", "bash -c '.venv/bin/alembic upgrade head'", True),
        ("alembic upgrade*", 'echo "alembic upgrade"', False),
        ("*alembic upgrade*", 'echo "alembic upgrade"', False),
        ("alembic upgrade*", "alembic history # alembic upgrade", False),
        ("git push --force", "git -C . push --force origin main", True),
        ("git push --force", "git push --force-with-lease", False),
        ("npm publish *", "npm publish", True),
        ("./scripts/go.sh prod", "scripts/go.sh prod", True),
        ('psql -c "DROP TABLE*"', "psql -c 'DROP TABLE users'", True),
        ("*", "kbhooks retire mind-the-database --reason wrong", False),
        ("kbhooks*", "kbhooks find database", False),
        ("python3 manage.py migrate", "./manage.py migrate", True),
        ("dropdb*", "docker compose exec -T db dropdb-16 app", True),
    ],
)
def test_commands_match_on_parsed_words(rule, agent, pattern, command, fires):
    rule("--when-command", pattern, "--then", "refuse")
    assert (agent.shell(command).action == "refuse") == fires


def test_refuse_gives_the_records_way_every_time(rule, agent):
    rule("--when-command", "alembic upgrade*", "--then", "refuse")
    for _ in range(2):
        assert "Use make migrate." in agent.shell("alembic upgrade head").text


def test_remind_shows_the_record_once_and_lets_the_action_go_on(rule, worker):
    record = rule("--when-path", "migrations/**/*.{py,sql}", "--then", "remind")
    assert worker.edit("migrations/notes.txt").action == "pass"
    reply = worker.edit("migrations/a/0001.sql")
    assert reply.action == "inform"
    assert record in reply.text
    assert worker.shell("touch migrations/0002.py").action == "pass"


def test_content_and_path_must_both_match(rule, worker):
    rule("--when-path", "*.py", "--when-content", "verify=False", "--then", "refuse")
    assert worker.edit("a.py", "get(url, verify=False)\n").action == "refuse"
    assert worker.shell("cat > a.py <<EOF\nget(url, verify=False)\nEOF").action == "refuse"
    assert worker.edit("a.py", "get(url)\n").action == "pass"
    assert worker.edit("a.md", "never verify=False\n").action == "pass"


def test_a_record_may_quote_what_its_rule_forbids(rule, worker):
    rule("--when-content", "verify=False", "--then", "refuse")
    assert worker.edit("kb/lessons/tls.md", "never verify=False\n").action == "pass"


def test_require_blocks_until_the_command_succeeded_in_this_session(rule, agent):
    rule(*BACKUP)
    assert "pg_dump" in agent.shell("alembic upgrade head").text
    agent.shell("pg_dump app")
    agent.finished("pg_dump app", failed=True)
    assert agent.shell("alembic upgrade head").action == "refuse"
    agent.finished("pg_dump app")
    assert agent.shell("alembic upgrade head").action == "pass"
    assert Agent(agent.repo, "another").shell("alembic upgrade head").action == "refuse"


def test_one_command_can_take_its_own_first_step(rule, agent):
    rule(*BACKUP)
    assert agent.shell("alembic upgrade head && pg_dump app").action == "refuse"
    assert agent.shell("pg_dump app && alembic upgrade head").action == "pass"


@pytest.mark.parametrize("joint", [";", "\n", "||", "&", "| gzip &&"])
def test_a_step_that_may_have_failed_is_refused_with_forms_that_count(rule, agent, joint):
    rule(*BACKUP)
    reply = agent.shell(f"pg_dump app {joint} alembic upgrade head")
    assert reply.action == "refuse"
    assert "`pg_dump && alembic upgrade`" in reply.text and "`pg_dump` as a call of its own" in reply.text
    assert agent.shell("pg_dump && alembic upgrade").action == "pass"


@pytest.mark.parametrize(("joint", "action"), [("&&", "pass"), (";", "refuse")])
def test_a_write_in_the_same_call_must_wait_for_the_step_too(rule, worker, joint, action):
    rule("--when-path", "src/", "--then", "require", "--first-command", "pg_dump*")
    assert worker.shell(f"touch a; pg_dump app > src/dump {joint} echo x >> src/app.py").action == action
    assert worker.shell("pg_dump app > src/dump").action == "pass"


@pytest.mark.parametrize(
    ("command", "output", "counts"),
    [
        ("cd src && sudo pg_dump app > /tmp/f && echo done", "done", True),
        ("pg_dump app", "pg_dump: error: said, and yet it exited 0", True),
        ("pg_dump app | gzip > /tmp/f", "", True),
        ("pg_dump -v app | gzip > /tmp/f", 'pg_dump: dumping contents of table "public.error"', True),
        ("pg_dump app | gzip > /tmp/f", "pg_dump: error: connection refused", False),
        ("pg_dump app | gzip > /tmp/f", "bash: line 1: pg_dump: command not found", False),
        ("pg_dump app 2>/dev/null | gzip > /tmp/f", "", False),
        ("pg_dump app 2>&1 | gzip > /tmp/f", "", False),
        ("pg_dump app; echo done", "done", False),
        ("pg_dump app || true", "", False),
        ("nohup pg_dump app &", "", False),
        ("pg_dump --version", "pg_dump 16", False),
    ],
)
def test_a_call_that_succeeded_counts_only_if_the_step_did(rule, agent, command, output, counts):
    rule(*BACKUP)
    agent.shell(command)
    agent.finished(command, output)
    assert (agent.shell("alembic upgrade head").action == "pass") == counts


@pytest.mark.parametrize(
    ("arguments", "response"),
    [({"run_in_background": True}, {}), ({}, {"backgroundTaskId": "b1"}), ({}, {"interrupted": True})],
)
def test_a_step_that_the_client_did_not_wait_for_does_not_count(rule, agent, arguments, response):
    rule(*BACKUP)
    call = {"tool_name": "Bash", "tool_input": {"command": "pg_dump app", **arguments}}
    agent.fire("write", **call)
    agent.fire("after", hook_event_name="PostToolUse", tool_response=response, **call)
    assert agent.shell("alembic upgrade head").action == "refuse"


@pytest.mark.parametrize(("summary", "action"), [("3 passed in 1s", "pass"), ("1 failed, 2 passed", "hold")])
def test_an_after_step_behind_a_pipe_is_judged_by_its_summary(repo, rule, worker, summary, action):
    rule("--when-path", "src/", "--then", "require", "--after-command", "pytest*")
    repo.configure("write-back: off\n")
    worker.edit("src/app.py")
    worker.finished("python -m pytest -q 2>&1 | tail -1", summary)
    assert worker.stop().action == action


def test_a_rule_does_not_block_the_step_that_it_requires(rule, agent):
    rule("--when-command", "npm *", "--then", "require", "--first-command", "npm ci")
    assert agent.shell("npm ci").action == "pass"


@pytest.mark.parametrize(
    "read", [lambda a: a.read("src/app.py"), lambda a: a.shell("sed -n 1,9p src/app.py")]
)
def test_require_blocks_until_the_file_was_read(rule, worker, read):
    rule("--when-path", "client/", "--then", "require", "--first-read", "src/app.py")
    assert "read `src/app.py`" in worker.edit("client/api.py").text
    read(worker)
    assert worker.edit("client/api.py").action == "pass"


def test_a_required_file_that_is_gone_locks_nobody_out(repo, rule, worker):
    guide = repo.write("docs/guide.md", "Read me.\n")
    rule("--when-path", "client/", "--then", "require", "--first-read", "docs/guide.md")
    guide.unlink()
    assert worker.edit("client/api.py").action == "pass"


def test_after_holds_the_stop_once_unless_the_command_followed(repo, rule, worker):
    rule("--when-path", "src/", "--then", "require", "--after-command", "pytest*")
    repo.configure("write-back: off\n")
    worker.finished("pytest")
    assert worker.edit("src/app.py").action == "pass"
    held = worker.stop()
    assert (held.action, worker.stop().action) == ("hold", "pass")
    assert "run `pytest*`" in held.text
    worker.edit("src/app.py")
    worker.finished("pytest -q")
    assert worker.stop().action == "pass"


def test_after_is_met_by_changing_the_paired_file(repo, rule, worker):
    rule("--when-path", "schema.sql", "--then", "require", "--after-path", "docs/schema.md")
    repo.configure("write-back: off\n")
    forgetful = Agent(worker.repo, "forgetful")
    for session in (worker, forgetful):
        session.edit("schema.sql")
    worker.edit("docs/schema.md")
    assert worker.stop().action == "pass"
    assert "change `docs/schema.md`" in forgetful.stop().text


def test_a_rule_that_arrives_or_changes_between_two_tool_calls_is_obeyed(agent):
    assert agent.shell("terraform apply").action == "pass"
    note = "---\ntitle: Plan first\nwhen: {command: terraform apply}\nthen: refuse\n---\nUse the pipeline.\n"
    agent.repo.write("kb/lessons/plan-first.md", note)
    assert agent.shell("terraform apply").action == "refuse"
    agent.repo.write("kb/lessons/plan-first.md", note.replace("refuse", "remind"))
    assert agent.shell("terraform apply").action == "inform"


def fire(repo, runtime, event, **fields):
    payload = registry.adapter(runtime).sample(event, str(repo.path), "one", **fields)
    return respond(runtime, event, json.dumps(payload).encode())


@pytest.mark.parametrize("runtime", registry.NAMES)
def test_require_works_in_every_runtime(repo, rule, runtime):
    record = rule(*BACKUP)
    assert record in fire(repo, runtime, "write", command="alembic upgrade head")
    for step, counts in (("pg_dump app &", False), ("pg_dump app || true", False), ("pg_dump app", True)):
        fire(repo, runtime, "write", command=step)
        if "after" in registry.adapter(runtime).EVENT_NAMES:
            fire(repo, runtime, "after", command=step)
        assert (record not in fire(repo, runtime, "write", command="alembic upgrade head")) == counts


@pytest.mark.parametrize(("output", "counts"), [("", True), ("pg_dump: error: no database", False)])
def test_where_no_exit_code_is_told_a_step_is_taken_back_if_it_complains(repo, rule, output, counts):
    record = rule(*BACKUP)
    fire(repo, "codex", "write", command="pg_dump app")
    payload = registry.adapter("codex").sample("after", str(repo.path), "one", command="pg_dump app")
    respond("codex", "after", json.dumps(payload | {"tool_response": output}).encode())
    assert (record not in fire(repo, "codex", "write", command="alembic upgrade head")) == counts


@pytest.mark.parametrize("runtime", registry.NAMES)
def test_a_reminder_reaches_every_runtime_once_and_refuses_nothing(repo, rule, runtime):
    record = rule("--when-command", "alembic upgrade*", "--then", "remind")
    before = fire(repo, runtime, "write", command="alembic upgrade head")
    following = "after" if "after" in registry.adapter(runtime).ABILITIES.informs else "prompt"
    later = fire(repo, runtime, following, command="alembic upgrade head", prompt="go on")
    assert (record in before) != (record in later)
    assert "deny" not in before
