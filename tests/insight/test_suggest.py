import re
import shlex
from unittest.mock import ANY

from tests.insight.notes import TOKEN
from tests.insight.past import Claude


def suggest(repo, *arguments):
    return repo.kb("suggest", *arguments, "--json").json


def test_a_command_that_failed_twice_comes_with_what_fixed_it(repo, home, past):
    trace = "Traceback (most recent call last):\n  raise Error\nModuleNotFoundError: No module named 'yaml'"
    session = past(repo.path).fails("pytest -x", trace).edit("src/guess.py").fails("pytest tests", trace)
    session.shell("ls").shell("pip install pyyaml").edit("requirements.txt").shell("python -m pytest").save(
        home
    )
    assert suggest(repo)["failures"] == [
        {
            "add": ANY,
            "command": "pytest -x",
            "error": "ModuleNotFoundError: No module named 'yaml'",
            "failures": 2,
            "sessions": 1,
            "between": ["pip install pyyaml", "edit src/guess.py", "edit requirements.txt"],
            "worked": "python -m pytest",
            "day": "2026-03-02",
        }
    ]
    assert "then: pip install pyyaml" in repo.kb("suggest").out


def test_one_trap_met_once_in_each_of_two_sessions_is_repeated(repo, home, past):
    for port in (3000, 3001):
        past(repo.path).fails("npm run dev", f"Error: port {port} is in use").shell("pnpm run dev").save(home)
    (found,) = suggest(repo)["failures"]
    assert (found["sessions"], found["worked"]) == (2, "pnpm run dev")


def test_a_single_an_unfixed_and_an_incidental_failure_are_left_out(repo, home, past):
    session = past(repo.path).fails("make lint").shell("make lint")
    session.fails("git push").fails("git push").shell("git status")
    session.fails("grep x a").fails("grep y a").shell("grep z a").save(home)
    assert suggest(repo)["failures"] == []
    assert "Nothing to suggest" in repo.kb("suggest").out


def test_a_refused_command_did_not_fail(repo, home):
    session = Claude(repo.path)
    for _ in range(2):
        session.tool("Bash", {"command": "make"}, "PreToolUse:Bash hook error: no", failed=True)
    session.shell("make").save(home)
    assert suggest(repo)["failures"] == []


def test_the_same_line_in_more_sessions_comes_first_and_the_rest_are_counted(repo, home):
    Claude(repo.path).fails("make", "Error: no space").fails("make", "Error: no space").shell("make").save(
        home
    )
    for command in ("npm test", "git commit -m One"):
        Claude(repo.path).fails(command, "Error: the licence server refused").save(home)
    found = suggest(repo, "--limit", 1)
    assert [(one["sessions"], one["worked"]) for one in found["failures"]] == [(2, "")]
    assert found["left_out"] == 1


def test_red_then_green_is_left_out_however_often(repo, home, past):
    for _ in range(2):
        session = past(repo.path).fails("pytest", "AssertionError: 3 != 4").edit("src/app.py").shell("pytest")
        session.fails("mise run lint", "Error: a.go is not formatted").shell("mise run fmt").save(home)
    session = past(repo.path).fails("pytest", "KeyError: 'name'").fails("pytest", "KeyError: 'name'")
    session.edit("src/app.py").shell("pytest").save(home)
    assert suggest(repo)["failures"] == []


def test_skipping_the_check_is_never_what_worked(repo, home, past):
    for _ in range(2):
        session = past(repo.path).fails("git commit -m One", "hook: shellcheck: command not found")
        session.shell("git commit --no-verify -m One").save(home)
    assert "--no-verify" not in repo.kb("suggest").out and len(suggest(repo)["failures"]) == 1


def test_each_printed_add_runs_and_a_recorded_failure_is_not_listed_again(repo, home, past):
    for _ in range(2):
        session = past(repo.path).shell("make 2>&1 | tail", "Error: HOST isn't set").shell("HOST=a make")
        session.prompt("No, we never edit the lock file by hand.").save(home)
    commands = re.findall(r"^    kbhooks (add .*)$", repo.kb("suggest").out, re.MULTILINE)
    assert [repo.kb(*shlex.split(one), "--json").json["kind"] for one in commands] == ["error", "preference"]
    assert suggest(repo)["failures"] == []


def test_install_ends_with_what_it_found_and_the_next_step(plain_repo, home):
    install = ("install", "--yes", "--runtime", "claude-code")
    assert plain_repo.kb(*install).out.splitlines()[-1].startswith("Found no records")
    plain_repo.add("Greet once")
    for _ in range(2):
        Claude(plain_repo.path).fails("make", "Error: HOST is not set").save(home)
    last = plain_repo.kb(*install).out.splitlines()[-1]
    assert "1 record" in last and "1 repeated failure and 0 corrections in 2 past sessions" in last
    assert "first kbhooks records" in last


def test_secrets_are_masked_in_every_field(repo, home, past):
    session = past(repo.path).fails(f"deploy {TOKEN}", f"Error: {TOKEN} denied")
    session.fails("deploy", f"Error: {TOKEN} denied")
    session.shell(f"login {TOKEN}").shell(f"deploy -f {TOKEN}").prompt(f"No, use {TOKEN}").save(home)
    for flags in ([], ["--json"]):
        out = repo.kb("suggest", *flags).out
        assert out.count("[masked]") >= 6 and "ghp_" not in out
