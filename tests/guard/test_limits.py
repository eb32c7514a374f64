import subprocess

import pytest

from kbhooks.core import limits
from kbhooks.core.errors import KbError
from kbhooks.git.run import Git
from kbhooks.guard.policy import judge
from tests.agent import Agent
from tests.guard.verdicts import on_shell, reading_of

BLOW_UPS = [
    "echo " + "{a,b}" * 200,
    "echo {1..999999999999}",
    "for a in {1..99}; do " * 30 + "ls; " + "done; " * 30,
    "f() { f; f; }; f",
    "ls " + "*/../" * 200,
    "ls " + "*a" * 200,
    "while true; do ls; done &",
]
OVER_BUDGET = [
    "a=x; " + "a=$a$a; " * 60,
    "a=(x); " + "a=(${a[@]} ${a[@]}); " * 60,
    "echo a" + " | { cat; cat; }" * 60 + "; ",
    "f0() { ls; }; " + "".join(f"f{n + 1}() {{ f{n}; f{n}; }}; " for n in range(60)) + "f60; ",
    'python -c \'a = "x"\n' + "a = a + a\n" * 60 + "'; ",
    'node -e \'a = "x";' + "a = a + a;" * 60 + "'; ",
    "env " * 5000 + "ls; ",
]


def short(text):
    return text[:24]


@pytest.mark.parametrize("command", BLOW_UPS, ids=short)
def test_an_expansion_is_cut_short_and_what_follows_is_still_judged(layout, command):
    assert layout.verdict(f"{command}\nrm Makefile").shared == "Makefile"


@pytest.mark.parametrize("command", OVER_BUDGET, ids=short)
def test_past_the_budget_only_what_came_before_is_judged(layout, command):
    verdict = layout.verdict(f"touch before; {command} touch after")
    assert [relative for _, relative in verdict.changed] == ["before"]
    assert verdict.limit


def test_a_command_is_read_up_to_the_limit_on_its_length(layout):
    command = "cat > a.txt <<E\n".ljust(limits.COMMAND_CHARS - 2, "x") + "\nE"
    assert layout.verdict(command).shared == "a.txt"
    assert layout.verdict(command + "\n").shared is None


PAST_LIMITS = [
    ("echo " + "x" * limits.COMMAND_CHARS, "1,000,000 characters"),
    ("( " * 70 + "ls" + " )" * 70, "64 levels"),
    ("echo " + "$(" * 70 + "ls" + ")" * 70, "64 levels"),
    ("cat <<E\n" + "$(" * 70 + "ls" + ")" * 70 + "\nE", "64 levels"),
    ("bash -c '" + "{ " * 70 + "ls; " + "}; " * 70 + "'", "64 levels"),
    ("eval " * 70 + "ls", "64 levels"),
    ("find . " + "! " * 5000 + "-name a", "64 levels"),
    ("a=x; " + "a=$a$a; " * 60, "100,000 words"),
]


@pytest.mark.parametrize(("command", "limit"), PAST_LIMITS, ids=short)
def test_a_command_past_a_limit_is_refused_with_the_limit_and_a_way_on(repo, command, limit):
    reply = Agent(repo).shell(command)
    assert reply.action == "refuse"
    assert limit in reply.text and "Split it" in reply.text


@pytest.mark.parametrize(
    ("mode", "then", "action"),
    [
        ("off", (), "pass"),
        ("warn", (), "inform"),
        ("off", ("remind",), "pass"),
        ("off", ("refuse",), "refuse"),
        ("warn", ("require", "--first-command", "pg_dump*"), "refuse"),
    ],
)
def test_without_the_guard_only_a_rule_that_blocks_refuses_past_a_limit(repo, mode, then, action):
    repo.configure(f"guard: {mode}\n")
    if then:
        repo.add("Keep the database", "--when-command", "dropdb*", "--then", *then)
    command = "( " * 70 + "dropdb app" + " )" * 70
    reply = Agent(repo).shell(command)
    assert (reply.action, "64 levels" in reply.text) == (action, action != "pass")
    why = repo.kb("why", "--json", "--command", command).json
    assert (why["verdict"], why["limit"]) == (action.replace("inform", "warn"), "64 levels of nesting")


@pytest.mark.parametrize(
    "command",
    [
        "dropdb app\necho 'unclosed",
        "for f (a b) { dropdb $f }",
        "if true; then dropdb app",
        "echo $(if); dropdb app",
        "echo `'`; dropdb app",
        "bash -c 'dropdb app; fi'",
    ],
)
def test_syntax_that_cannot_be_parsed_is_blind_and_its_commands_are_still_heard(repo, command):
    reading = reading_of(repo, command)
    assert (reading.blind, reading.limit) == (True, "")
    assert "dropdb" in [words[0] for words in reading.commands]


@pytest.fixture
def crowded(repo):
    """More ignored files than any search takes, and they come before the tracked one."""
    repo.write(".git/info/exclude", "many\n")
    for number in range(1100):
        repo.write(f"many/{number}.py", "")
    return repo


@pytest.mark.parametrize(
    "command",
    [
        "find . -name '*.py' -exec sed -i s/a/b/ {} +",
        "find . -name '*.py' -delete",
        "find . -name '*.py' | xargs rm",
        "find . -name '*.py' | while read f; do rm $f; done",
        "find src -regex '\\(.*/\\)*app.py' -delete",
        "fd -e py -x rm",
        "rm */*.py",
        "rm " + "*/" * 9 + "a",
        "ls -d many/* src | xargs rm",
        "touch many/{1..300}",
        "touch many/{" + "a" * 5000 + ",b}",
        "for a in {1..250}; do for b in {1..250}; do :; done; done",
        "case a in " + "a" * 2000 + ") ls;; esac",
        "git $UNSET",
    ],
    ids=short,
)
def test_whatever_is_cut_short_is_blind(crowded, command):
    reading = reading_of(crowded, command)
    assert (reading.blind, reading.limit) == (True, "")


def test_what_stays_within_the_caps_is_not_blind(repo):
    assert not reading_of(repo, "find . -name '*.py' | xargs rm; touch {1..256}; rm */*.py").blind


def test_the_stop_tells_what_a_search_that_was_cut_short_changed(crowded):
    agent = Agent(crowded)
    command = "find . -name '*.py' -exec truncate -s 1 {} +"
    assert agent.shell(command).action == "pass"
    subprocess.run(["sh", "-c", command], cwd=crowded.path, check=True)
    agent.finished(command)
    assert "src/app.py" in agent.stop().text


def test_a_path_that_git_does_not_answer_for_is_watched_and_rules_see_it(repo, monkeypatch):
    def too_slow(*_, **__):
        raise KbError("git check-ignore took more than 3 seconds")

    repo.write(".git/info/exclude", "*.py\n")
    reading, project = reading_of(repo, "rm src/app.py"), repo.project
    monkeypatch.setattr(Git, "run", too_slow)
    verdict = judge(project, reading)
    (impact,) = verdict.impacts.values()
    assert (verdict.shared, impact.changed_in_shared, reading.blind) == (None, ["src/app.py"], True)


def test_a_git_that_does_not_answer_opens_no_other_path(repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert on_shell(repo, "rm src/app.py").shared == "src/app.py"
    assert on_shell(repo, "touch build/out app.log").shared is None


def test_a_long_list_of_commands_is_read_to_its_end(layout):
    assert layout.verdict("echo a && " * 5000 + "(rm Makefile)").shared == "Makefile"


@pytest.mark.parametrize(("opener", "closer"), [("( ", " )"), ("echo $(", ")"), ("if :; then ", "; fi")])
def test_nesting_is_followed_up_to_its_limit(layout, opener, closer):
    for depth, shared in ((limits.SHELL_DEPTH - 1, "Makefile"), (limits.SHELL_DEPTH + 1, None), (9999, None)):
        assert layout.verdict(opener * depth + "rm Makefile" + closer * depth).shared == shared
