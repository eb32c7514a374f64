import pytest

from tests.agent import Agent
from tests.insight.notes import TOKEN, note
from tests.insight.past import Claude, Codex
from tests.repo import FIXTURES, Repo

MIGRATION = {"command": "alembic upgrade*"}


def replay(repo, *arguments, **settings):
    return repo.kb("replay", *arguments, "--json", **settings).json


def only_rule(repo, *arguments):
    (rule,) = replay(repo, *arguments)["rules"]
    return rule


def test_firings_are_counted_per_rule_and_day_on_parsed_words(repo, home, past):
    note(repo, "no-migrations", when=MIGRATION, then="refuse")
    note(repo, "no-deploys", when={"command": "deploy*"}, then="refuse")
    session = past(repo.path).shell("cd src && FOO=1 alembic upgrade head").shell('echo "alembic upgrade"')
    session.on("2026-03-03").shell("alembic upgrade 1").shell("alembic upgrade 1").save(home)
    fired, quiet = replay(repo)["rules"]
    assert (fired["id"], fired["per_day"]) == ("no-migrations", {"2026-03-02": 1, "2026-03-03": 2})
    assert [one["text"] for one in fired["samples"]] == [
        "cd src && FOO=1 alembic upgrade head",
        "alembic upgrade 1",
    ]
    assert (quiet["id"], quiet["firings"]) == ("no-deploys", 0)


@pytest.mark.parametrize(("count", "noisy"), [(29, False), (30, True)])
def test_thirty_in_one_day_is_noise(repo, home, count, noisy):
    session = Claude(repo.path)
    for day in ("2026-03-02", "2026-03-03"):
        session.on(day)
        for _ in range(count):
            session.shell("git status")
    session.save(home)
    rule = only_rule(repo, "--when-command", "git status*")
    assert (rule["noisy"], rule["firings"], rule["interruptions"]) == (noisy, 2 * count, 1)
    assert ("noisy" in repo.kb("replay", "--when-command", "git status*").out) == noisy


@pytest.mark.parametrize("name", ["claude-code", "codex"])
@pytest.mark.parametrize(
    ("rule", "firings"),
    [
        (["--when-command", "alembic upgrade*"], 3),
        (["--when-path", "src/*.py"], 1),
        (["--when-path", "*.txt", "--when-path", "*.py"], 2),
        (["--when-content", "price = 2"], 1),
        (["--when-content", "price = 1"], 0),
        (["--when-path", "*.txt", "--when-content", "price"], 0),
    ],
)
def test_an_unsaved_rule_is_tried_on_a_transcript_from_another_machine(repo, name, rule, firings):
    found = replay(repo, FIXTURES / "transcripts" / f"{name}.jsonl", *rule)
    assert (found["rules"][0]["firings"], found["guard"]["firings"]) == (firings, 2)


def test_a_requirement_fires_only_while_it_is_unmet_in_that_session(repo, home, past):
    note(repo, "dump-first", when=MIGRATION, then="require", first={"command": "pg_dump*"})
    past(repo.path).shell("alembic upgrade 1").shell("pg_dump app").shell("alembic upgrade 2").save(home)
    past(repo.path).shell("alembic upgrade 3").save(home)
    rule = only_rule(repo)
    assert (rule["matches"], rule["firings"]) == (3, 2)


def test_an_after_fires_once_for_a_turn_that_leaves_it_undone(repo, home, past):
    session = past(repo.path).edit("src/a.py").shell("pytest").prompt("More")
    session.edit("src/b.py").edit("src/c.py").prompt("More").edit("src/d.py").save(home)
    rule = only_rule(repo, "--when-path", "src/*", "--after-command", "pytest*")
    assert [one["text"] for one in rule["samples"]] == ["edit src/c.py", "edit src/d.py"]


def test_replay_agrees_with_the_live_hooks(repo, home):
    note(repo, "dump-first", when=MIGRATION, then="require", first={"command": "pg_dump*"})
    note(repo, "mind-the-cache", when={"command": "make *"}, then="remind")
    script = [
        ("alembic upgrade 1", 0),
        ("pg_dump a", 1),
        ("alembic upgrade 2", 0),
        ("make a", 0),
        ("make b", 0),
    ]
    script += [("pg_dump a", 0), ("alembic upgrade 3", 0), ("rm README.md", 0), ("echo 1 > build/x", 0)]
    agent, session = Agent(repo), Claude(repo.path)
    for command, code in script:
        session.shell(command, code=code)
        if agent.shell(command).action != "refuse":
            agent.finished(command, failed=bool(code))
    session.save(home)
    found, live = replay(repo), repo.kb("stats", "--json").json
    replayed = {rule["id"]: rule["interruptions"] for rule in found["rules"]}
    assert replayed == {rule["id"]: rule["firings"] for rule in live["rules"]}
    assert replayed == {"dump-first": 2, "mind-the-cache": 1}
    assert found["guard"]["firings"] == live["guard"]["firings"] == 1


@pytest.mark.parametrize("elsewhere", [False, True])
@pytest.mark.parametrize("folder", [".worktrees/gone", ".claude/worktrees/gone"])
def test_a_vanished_worktree_counts_for_rules_and_not_for_the_guard(tmp_path, past, folder, elsewhere):
    repo = Repo.create(tmp_path / "my app", store=True)
    session = past("/home/dev/shop" if elsewhere else repo.path).shell(f"cd {folder} && echo 1 > src/a.py")
    session.cd(folder).edit("src/b.py").shell("git commit -am done").shell("echo 1 > build/out")
    session.shell(f"echo 1 > '{session.start}/src/shared.py'")
    found = replay(repo, session.write(tmp_path / "t.jsonl"), "--when-path", "src/*.py")
    assert (found["rules"][0]["firings"], found["guard"]["firings"]) == (3, 1)


def test_a_command_that_enters_the_old_checkout_by_its_path_is_followed(repo, past, tmp_path):
    session = past("/home/dev/shop").shell("cd /home/dev/shop/src && sed -i s/a/b/ app.py")
    found = replay(repo, session.write(tmp_path / "t.jsonl"), "--when-path", "src/app.py")
    assert (found["rules"][0]["firings"], found["guard"]["firings"]) == (1, 1)


def test_the_guard_is_lifted_by_here_for_that_session(repo, home, past):
    past(repo.path).edit("a.py").shell("kbhooks here --reason asked").edit("b.py").save(home)
    assert [one["text"] for one in replay(repo)["guard"]["samples"]] == ["edit a.py"]


def test_recall_comes_once_in_a_session_and_again_after_compaction(repo, home, past):
    note(repo, "xdist-locks-the-sqlite-test-database")
    asked = "xdist locks the sqlite test database"
    past(repo.path).prompt(asked).prompt("thanks").prompt(asked).compact().prompt(asked).save(home)
    assert replay(repo)["recall"]["records"] == {"xdist-locks-the-sqlite-test-database": 2}


def test_by_default_it_reads_this_repositorys_sessions_wherever_they_started(repo, home, past, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "beside")
    ours = [
        repo.path,
        repo / "src",
        repo.worktree("task").path,
        repo / ".worktrees/gone",
        tmp_path / "beside",
    ]
    ours.append(home / ".codex/worktrees/a1b2/app")
    for folder in [*ours, f"{repo.path}-other", tmp_path, home / ".codex/worktrees/a1b2/other"]:
        past(folder).shell(f"make {folder}").save(home)
    past(repo.path, "parent", subagent="a1").shell("make sub").save(home)
    samples = only_rule(repo, "--when-command", "make*", "--samples", 20)["samples"]
    assert {one["text"] for one in samples} == {f"make {folder}" for folder in [*ours, "sub"]}


def test_moved_config_folders_are_honoured(repo, tmp_path):
    Claude(repo.path).shell("ls").save(tmp_path)
    Codex(repo.path).shell("ls").save(tmp_path)
    moved = {"CLAUDE_CONFIG_DIR": str(tmp_path / ".claude"), "CODEX_HOME": str(tmp_path / ".codex")}
    assert replay(repo, env=moved)["calls"] == 2
    assert "No transcripts were found" in repo.kb("replay").out


def test_a_file_named_twice_is_read_once_and_its_damage_is_reported(repo, home):
    path = Claude(repo.path).shell("ls").save(home)
    path.write_text(path.read_text() + '{"cut off\n')
    out = repo.kb("replay", path, path.parent).out
    assert "1 tool call." in out
    assert "Skipped 1 damaged line." in out


def test_samples_hold_no_secret_or_escape_and_nothing_is_saved(repo, home, past):
    note(repo, "no-curl", when={"command": "curl*"}, then="refuse")
    past(repo.path).shell(f"curl \x1b[2J {'x' * 175} {TOKEN}").edit("a.py").save(home)
    out = repo.kb("replay").out
    assert "sample: curl" in out
    assert "ghp_" not in out and "\x1b" not in out
    assert not {"usage.log", "sessions"} & {path.name for path in (repo / ".kbhooks/local").iterdir()}


def test_a_missing_file_and_half_a_rule_are_refused(repo):
    assert "nowhere.jsonl is not a file" in repo.kb("replay", "nowhere.jsonl", code=1).err
    assert "needs `when`" in repo.kb("replay", "--then", "refuse", code=2).err
    assert "needs `first`" in repo.kb("replay", "--when-path", "a", "--then", "require", code=2).err
