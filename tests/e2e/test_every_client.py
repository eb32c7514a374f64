"""The stories that hold for several real clients."""

import pytest

from kbhooks.core.events import HOLD_OPENING
from kbhooks.project.logs import ERRORS, entries
from kbhooks.session.state import peek
from kbhooks.session.storage import known_tokens
from tests.e2e import steps
from tests.e2e.clients import ClaudeCode, Codex, Copilot, GeminiCli, OpenCode, OpenCode2
from tests.e2e.steps import ANSWER, FIX, PROMPT, REFUSAL, RULES, TRAP, WAY_OUT

pytestmark = pytest.mark.e2e

CLIENTS = [ClaudeCode, Codex, GeminiCli, Copilot, OpenCode, OpenCode2]


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_session_is_reminded_refused_redirected_and_held_once(make_client, kind):
    client = make_client(kind)
    repo = client.repo
    client.install(*["--allow-git"] * (kind is Codex))
    lesson = steps.add_lesson(repo)
    readme = repo.read("README.md")

    run = client.run(
        PROMPT,
        client.create(repo / "src/new.py", "x = 1\n"),
        client.shell("echo changed >> README.md"),
        steps.start_as_told(client),
        steps.create_in_worktree(client, "src/new.py"),
        ANSWER,
        steps.write_back_as_told(client),
        ANSWER,
    )

    prompt, edit_refusal, shell_refusal, started, _, hold, _ = run.heard
    assert f"{lesson} [verified" in prompt and FIX in prompt and prompt.count(RULES) == 1

    assert REFUSAL in edit_refusal and REFUSAL in shell_refusal
    assert not (repo / "src/new.py").exists() and repo.read("README.md") == readme
    assert (repo / steps.printed_worktree(started) / "src/new.py").read_text() == "x = 1\n"

    assert HOLD_OPENING in hold
    assert repo.kb("show", "names-are-stripped-first", "--json").json["kind"] == "solution"
    (token,) = known_tokens(repo.project)
    assert (
        peek(repo.project, token).write_back.has_stopped and not peek(repo.project, token).write_back.unpaid
    )
    # Where the first answer is lost, the hold must have asked for the second.
    assert run.printed.count(ANSWER) == (1 if "answer to the user again" in hold else 2)
    assert entries(repo.project, ERRORS) == []


@pytest.mark.parametrize("kind", CLIENTS)
def test_beside_a_user_install_each_record_comes_once_and_at_its_moment(make_client, kind, home):
    client = make_client(kind)
    repo = client.repo
    client.install("--scope", "user")
    client.install()
    symptom = "sqlite3.OperationalError: database is locked"
    piped, late = (
        "ld: cannot find -lquartz: No such library",
        "FATAL: sprite atlas exceeds the texture budget",
    )
    repo.write("check.sh", f"echo '{symptom}' >&2; exit 1\n")
    repo.write("build.sh", f"echo '{piped}' >&2; exit 1\n")
    # The job must still run when the client reports its start, so it ends only when the test lets it.
    gate = home / "gate"
    repo.write(
        "job.sh", f"echo '{late}'; for _ in $(seq 1200); do [ -f {gate} ] && exit 1; sleep 0.1; done\n"
    )
    trap = steps.add_trap(repo)
    steps.add_lesson(repo)
    cure, piped_cure, late_cure = "Give each worker its own file.", "Fetch the SDK.", "Halve the icons."
    repo.add("Test database is locked", "--why", "One file.", kind="error", summary=symptom, apply=cure)
    for title, line, fix in (("Linking stops", piped, piped_cure), ("Packing stops", late, late_cure)):
        repo.add(title, "--why", "Unknown.", "--symptom", line, kind="error", apply=fix)
    reminder = "Stop the server first."
    repo.add("Checks need the port", "--when-command", "sh check.sh", "--then", "remind", apply=reminder)

    def fetch_job(heard):
        gate.touch()
        return client.fetch_job(heard)

    moments = [
        (client.shell("sh check.sh"), [reminder, cure]),
        (client.read(repo / "shop/countries.py"), [WAY_OUT]),
        (client.shell("sh build.sh 2>&1 | tail -5"), [piped_cure]),
    ]
    if hasattr(client, "start_job"):
        moments += [(client.start_job("sh job.sh"), []), (fetch_job, [late_cure])]

    run = client.run(PROMPT, *(step for step, _ in moments), ANSWER)

    assert (run.contexts[-1].count(RULES), run.contexts[-1].count(FIX)) == (1, 1)
    assert trap in run.heard[0] and run.heard[0].count(TRAP) == 1
    fixes = (reminder, cure, WAY_OUT, piped_cure, late_cure)
    told = [[fix for fix in fixes for _ in range(heard.count(fix))] for heard in run.heard]
    assert told == [[], *(due for _, due in moments)]
    (token,) = known_tokens(repo.project)
    # Only Claude Code fetches a job's output with a tool that the write hook sees.
    assert peek(repo.project, token).signs.looks == len(moments) - (kind in (GeminiCli, Copilot))
    assert entries(repo.project, ERRORS) == []


@pytest.mark.parametrize("kind", [ClaudeCode, GeminiCli, Copilot])
def test_a_client_that_exits_gives_its_worktree_up(make_client, kind):
    client = make_client(kind)
    client.install()
    project, task, held = client.repo.project, client.repo.worktree("task"), []

    def answer(_):
        held.extend(
            tree for token in known_tokens(project) for tree in peek(project, token).presence.worked_in
        )
        return ANSWER

    run = client.run("Go ahead.", client.create(task / "new.py", "x = 1\n"), answer, ANSWER)

    (token,) = known_tokens(project)
    assert (held, peek(project, token).presence.worked_in) == ([str(task.path)], []), run.printed
    assert entries(project, ERRORS) == []


@pytest.mark.parametrize("kind", [ClaudeCode, Copilot, OpenCode, OpenCode2])
def test_a_subagent_gets_the_rules_and_its_lessons_and_leaves_its_debt_to_the_parent(make_client, kind):
    client = make_client(kind)
    client.install()
    steps.add_lesson(client.repo)
    task = client.repo.worktree("task")

    run = client.run(
        "Delegate the job.",
        client.delegate(PROMPT),
        client.create(task / "new.py", "x = 1\n"),
        "The subagent is done.",
        ANSWER,
        lambda heard: client.shell(steps.printed_command(heard, "kbhooks skip")),
        ANSWER,
    )

    parent, subagent = run.contexts[:2]
    assert FIX not in parent
    assert "Delegate the job." not in subagent and RULES in subagent and FIX in subagent
    assert HOLD_OPENING in run.heard[4] and "Delegate the job." in run.contexts[4]


# Codex does not say whether a command failed.
@pytest.mark.parametrize("kind", [kind for kind in CLIENTS if kind is not Codex])
def test_a_require_rule_refuses_until_the_first_step_has_succeeded(make_client, kind):
    client = make_client(kind)
    repo = client.repo
    client.install()
    repo.write("backup.sh", 'test "$1" = --full\n')
    repo.write("migrate.sh", "mkdir -p build; echo ran >> build/migrations\n")
    repo.commit()
    rule = ("--when-command", "sh migrate.sh*", "--then", "require", "--first-command", "sh backup.sh*")
    repo.add("Back up before migrating", *rule, apply="Take a full backup first.")
    migrate = client.shell("DEBUG=1 sh migrate.sh")

    run = client.run(
        "Go ahead.",
        *(migrate, client.shell("sh backup.sh"), migrate, client.shell("sh backup.sh --full"), migrate),
        ANSWER,
    )

    assert ["back-up-before-migrating" in run.heard[step] for step in (1, 3, 5)] == [True, True, False]
    assert repo.read("build/migrations") == "ran\n"


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_piped_failure_is_fixed_recorded_as_the_hold_prints_it_and_comes_in_the_next_session(
    make_client, kind
):
    client = make_client(kind)
    repo = client.repo
    client.install()
    repo.configure("write-back: auto\n")
    line = "Error: SPRITE_DIR is not set, so `pack` cannot start"
    repo.write("pack.sh", f"test -n \"$SPRITE_DIR\" && echo packed && exit\necho '{line}' >&2; exit 1\n")
    repo.commit()
    failing = client.shell("sh pack.sh 2>&1 | tail -5")

    first = client.run(
        "Go ahead.",
        *(failing, client.shell("SPRITE_DIR=art sh pack.sh 2>&1 | tail -5"), ANSWER),
        lambda heard: client.shell(steps.printed_command(heard, "kbhooks add error")),
        ANSWER,
    )
    second = client.run("Go ahead.", failing, ANSWER)

    assert HOLD_OPENING in first.heard[3] and "added error-sprite-dir-is-not-set" in first.heard[4]
    assert "SPRITE_DIR=art sh pack.sh" in second.heard[1] and "unpaid" not in second.heard[0]
    assert entries(repo.project, ERRORS) == []
