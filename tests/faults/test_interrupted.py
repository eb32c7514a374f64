"""Each command that writes is killed, or meets a full or read-only disk, at every one of its writes."""

import pytest

from tests.agent import Agent
from tests.sabotage import FAULTS, at_every_write

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("fault", FAULTS)]


@pytest.fixture
def strike(fault, record_property):
    """Yields once after each faulted run, having checked that a run which survived explained itself."""

    def runs(repo, *arguments, action=None):
        count = 0
        for ran in at_every_write(repo, action or (lambda: repo.kb(*arguments, code=None)), fault):
            if ran is not None and getattr(ran, "code", 0):
                assert ran.code == 1, ran.err
                assert "error:" in ran.err
                assert "hint:" in ran.err
            count += 1
            yield ran
        record_property("faults", count)

    return runs


def test_install(plain_repo, strike):
    own = {"AGENTS.md": "# Ours\n\nKeep this.\n", ".claude/settings.json": '{\n  "model": "opus"\n}\n'}
    for name, text in own.items():
        plain_repo.write(name, text)
    plain_repo.commit()
    install = ("install", "--yes", "--runtime", "claude-code")
    for _ in strike(plain_repo, *install):
        assert plain_repo.read("AGENTS.md").startswith(own["AGENTS.md"])
        assert '"model": "opus"' in plain_repo.read(".claude/settings.json")
        plain_repo.kb(*install)
        assert Agent(plain_repo).edit("src/app.py").action == "refuse"
        plain_repo.kb("uninstall", "--yes")
        assert {name: plain_repo.read(name) for name in own} == own


def test_add(repo, strike):
    older = repo.add("Deploys go through the pipeline")
    add = ("add", "solution", "Greet in one place", "--summary", "One greeting.", "--apply", "Call greet().")
    for ran in strike(repo, *add):
        saved = (repo / "kb/solutions/greet-in-one-place.md").exists()
        assert saved or ran is None or ran.code
        if not saved:
            repo.kb(*add)
        assert "Call greet()." in repo.kb("show", "greet-in-one-place").out
        assert repo.kb("find", "greeting", "--json").json["hits"][0]["id"] == "greet-in-one-place"
        assert "Do it this way." in repo.kb("show", older).out
        repo.kb("commit")
        assert repo.git("status", "--porcelain") == ""


def test_correct(repo, strike):
    record = repo.add("Cache share", summary="The cache serves 40% of reads.")
    before = repo.read(f"kb/solutions/{record}.md")
    correct = ("correct", record, "--wrong", "40% of reads", "--right", "4% of reads")
    for _ in strike(repo, *correct):
        if repo.read(f"kb/solutions/{record}.md") == before:
            repo.kb(*correct)
        shown = repo.kb("show", record, "--json").json
        assert shown["summary"] == "The cache serves 4% of reads."
        assert "Do it this way." in shown["body"]


def test_land(repo, strike):
    tree = repo.worktree("task")
    tree.write("src/new.py", "x = 1\n")
    record = tree.add("Greet in one place")
    tree.commit()
    repo.write("README.md", "# Moved on\n")
    repo.commit()
    repo.write("src/app.py", "a human's draft\n")
    for _ in strike(repo, "land", "task"):
        assert repo.read("src/app.py") == "a human's draft\n"
        again = repo.kb("land", "task", code=None)
        assert repo.git("show", "main:src/new.py") == "x = 1", again
        assert (repo / f"kb/solutions/{record}.md").exists()
        assert repo.git("status", "--porcelain") == " M src/app.py"
        repo.git("fsck", "--strict")


def test_the_indexer(repo, strike):
    for number in range(30):
        repo.write(f"kb/notes/{number}.md", f"# Note {number}\n\nAbout topic{number}.\n")
    repo.write(
        "kb/notes/locked.md", "# Test database is locked\n\nGive each xdist worker its own database.\n"
    )
    question = "the test database is locked under xdist"
    for reply in strike(repo, action=lambda: Agent(repo).prompt(question)):
        assert reply is None or reply.action in ("pass", "inform")
        assert "its own database" in Agent(repo, "next").prompt(question).text
        assert repo.kb("find", "topic17", "--json").json["hits"][0]["title"] == "Note 17"
        assert ".kbhooks" not in repo.git("status", "--porcelain")
