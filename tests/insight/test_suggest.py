import pytest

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
            "command": "pytest -x",
            "error": "ModuleNotFoundError: No module named 'yaml'",
            "failures": 2,
            "sessions": 1,
            "between": ["pip install pyyaml", "edit requirements.txt"],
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


@pytest.mark.parametrize(
    ("said", "corrects"),
    [
        ("No, use pnpm here.", True),
        ("no we never commit generated files", True),
        ("That’s wrong: the port is 8080", True),
        ("Don't edit the lock file by hand", True),
        ("I told you to leave the tests alone", True),
        ("Use the fixture instead", True),
        ("Actually, keep the old name", True),
        ("Нет, используй pnpm", True),
        ("不对，应该用 pnpm", True),
        ("No problem, carry on", False),
        ("No, thanks", False),
        ("No-one uses this page, so add a redirect", False),
        ("Now add a test. Don't worry about the docs", False),
        ("I don't know why the build is slow", False),
        ("Stop the server and run the tests", False),
    ],
)
def test_a_correction_is_told_from_other_prompts(repo, home, said, corrects):
    Claude(repo.path).prompt("Never mind the style, add a page").shell("npm install").prompt(said).save(home)
    expected = [{"said": said, "after": "npm install", "times": 1, "day": "2026-03-02"}]
    assert suggest(repo)["corrections"] == (expected if corrects else [])


def test_what_follows_an_interruption_is_a_correction_unless_it_only_steers(repo, home, past):
    session = past(repo.path).edit("src/a.py").interrupt().prompt("ok, go on").prompt("Add a page")
    session.interrupt().prompt("the other folder").save(home)
    assert [(one["said"], one["after"]) for one in suggest(repo)["corrections"]] == [
        ("the other folder", "edit src/a.py")
    ]


def test_the_most_repeated_come_first_and_the_rest_are_counted(repo, home):
    Claude(repo.path).prompt("No, use tabs.").prompt("No, use pnpm.").prompt("no, use pnpm").save(home)
    found = suggest(repo, "--limit", 1)
    assert [(one["said"], one["times"]) for one in found["corrections"]] == [("no, use pnpm", 2)]
    assert found["left_out"] == 1


@pytest.mark.fault(32)
def test_secrets_are_masked_in_every_field(repo, home, past):
    session = past(repo.path).fails(f"deploy {TOKEN}", f"Error: bad {TOKEN}").fails("deploy")
    session.shell(f"login {TOKEN}").shell(f"deploy -f {TOKEN}").prompt(f"No, use {TOKEN}").save(home)
    for flags in ([], ["--json"]):
        out = repo.kb("suggest", *flags).out
        assert (out.count("[masked]"), out.count("ghp_")) == (6, 0)
