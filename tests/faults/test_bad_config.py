"""A fault in the config costs its own key and nothing else."""

import random

import pytest

from kbhooks.project.config_schema import KEYS
from tests.agent import Agent

pytestmark = pytest.mark.slow

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3z5A"
# Whatever the key, each of these is wrong or does no harm.
ODD_VALUES = ["5m", "sometimes", "-1", "[[a], {b: c}]", "{a: {b: [c]}}", "[{}]", '"\\0"', "~nobody-here/x"]
ODD_VALUES += ["{rm: 7, dropdb: {edits: [[]]}}", "'" + "x" * 5000 + "'"]
BROKEN_FILES = [
    "guard: [\n",
    "- a\n",
    "format: 99\n",
    "a: b\n\tc: d\n",
    "<<<<<<< HEAD\nrules: once\n=======\n",
]
FILES = [".kbhooks/config.yaml", ".kbhooks/local/config.yaml"]


@pytest.fixture
def guarded(repo):
    repo.add("Never drop the database", "--when-command", "dropdb*", "--then", "refuse")
    repo.commit()
    return repo


def assert_enforced(repo, case):
    agent = Agent(repo, case)
    agent.start()
    assert "kbhooks start" in agent.edit("src/app.py").text, case
    assert agent.shell("rm README.md").action == "refuse", case
    assert "never-drop-the-database" in agent.shell("dropdb app").text, case
    added = repo.kb("add", "solution", "Deploy", "--summary", f"Use {TOKEN}.", "--apply", "So.", code=1)
    assert "config.yaml" not in added.err.rpartition("error:")[2], case
    note = repo.write("kb/leak.md", f"# Deploy\n\nUse {TOKEN}.\n")
    repo.git("add", note)
    assert "kb/leak.md" in repo.kb("pre-commit", code=3).err, case
    repo.git("rm", "-qf", note)


@pytest.mark.parametrize("key", ["format", *KEYS])
def test_whichever_key_is_broken_the_guard_a_rule_and_the_check_for_secrets_hold(guarded, key):
    chance = random.Random(key)
    # A word is a folder's name.
    values = [value for value in ODD_VALUES if key != "store-folder" or not value.strip("'").isalnum()]
    for value in chance.sample(values, len(values)):
        file = guarded.write(chance.choice(FILES), f"{key}: {value}\n")
        assert_enforced(guarded, f"{key}: {value[:30]}")
        file.write_text("")


@pytest.mark.parametrize("file", FILES)
def test_they_hold_under_a_file_that_cannot_be_read(guarded, file):
    for text in BROKEN_FILES:
        guarded.write(file, text)
        assert_enforced(guarded, text)


def test_the_keys_beside_a_wrong_one_still_count(repo):
    repo.configure("rules: often\nguard:\n  allow: [docs/]\n  mode: maybe\n")
    agent = Agent(repo)
    assert agent.edit("src/app.py").action == "refuse"
    assert agent.edit("docs/a.md").action != "refuse"


def test_the_user_is_told_once_for_each_state_of_the_file(repo):
    def tellings():
        replies = []
        for name in ("one", "two"):
            agent = Agent(repo, name)
            replies += [
                agent.edit("a.py"),
                agent.start(),
                agent.prompt("hi"),
                agent.shell("ls"),
                agent.stop(),
            ]
        return [reply for reply in replies if "config.yaml" in reply.text]

    assert tellings() == []
    for value in ("5m", "soon"):
        repo.configure(f"land: {{timeout: {value}}}\n")
        repo.kb("doctor", code=1)
        [told] = tellings()
        assert "land.timeout must be a whole number" in told.notice


@pytest.mark.parametrize("text", ["land: {timeout: 5m}\n", "guard: [\n", "format: 99\n"])
def test_nobody_is_locked_out_and_the_config_can_be_mended(repo, text):
    repo.kb("install", "--yes", "--runtime", "claude-code")
    repo.configure(text)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Break the config", "--no-verify")
    agent = Agent(repo)
    assert agent.edit("src/app.py").action == "refuse"
    assert "config.yaml" in agent.kb("start", "task").err
    agent.kb("skip", "--reason", "nothing new")
    assert "config.yaml" in agent.kb("list", code=1).err

    assert agent.edit(".kbhooks/config.yaml").action != "refuse"
    repo.configure("format: 1\n")
    agent.kb("commit")
    assert repo.git("status", "--short") == ""
    assert agent.edit(".kbhooks/config.yaml").action == "refuse"


@pytest.mark.parametrize(
    ("text", "lands"),
    [
        ("land: {checks: 'false'}\n", False),
        ("land_check: 'false'\n", False),
        ("land: {check: ['false']}\n", False),
        ("land: {mode: pull-requests}\n", False),
        ("land: {timeout: 5m}\n", False),
        ("land: [\n", False),
        ("rules: often\nwriteback: off\n", True),
    ],
)
def test_nothing_lands_while_a_key_of_land_is_unknown_or_wrong(repo, text, lands):
    repo.configure(text)
    repo.commit()
    tree = repo.worktree("job")
    tree.write("new.txt", "x")
    tree.commit()
    ran = repo.kb("land", "job", code=0 if lands else 1)
    assert (repo / "new.txt").exists() == lands
    assert "config.yaml" in ran.err
