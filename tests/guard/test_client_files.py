import pytest

from tests.agent import Agent
from tests.guard.verdicts import on_edit, on_shell


@pytest.mark.parametrize(
    "path",
    [
        ".claude/agent-memory/reviewer/MEMORY.md",
        "src/.claude/agent-memory-local/reviewer/notes.md",
        ".opencode/plans/1-brave-otter.md",
        ".cursor/plans/login.plan.md",
    ],
)
def test_plans_and_memory_pass_and_owe_nothing(repo, path):
    agent = Agent(repo)
    agent.prompt("Think it over.")
    # What changes while such a command runs is laid at the session's door.
    agent.shell("make test")
    assert agent.edit(path).action == "pass"
    repo.write(path, "A note.\n")
    agent.finished("make test")
    assert agent.stop().action == "pass"


def test_what_lies_beside_them_is_still_guarded(repo):
    repo.write(".claude/agent-memory/reviewer/MEMORY.md", "A note.\n")
    (repo / ".claude/agent-memory/link").symlink_to(repo / "src")
    assert on_shell(repo, "mkdir -p .claude/agent-memory/tester").shared is None
    assert on_shell(repo, "rm -r .claude/agent-memory").shared == ".claude/agent-memory"
    for path in (".claude/agents/a.md", ".claude/agent-memory.md", ".claude/agent-memory/link/app.py"):
        assert on_edit(repo, path).shared, path


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        (".claude/settings.json", '{"plansDirectory": "./docs/plans/"}'),
        (".claude/settings.local.json", '\ufeff{\r\n  "plansDirectory" : "docs\\/plans"\r\n}\r\n'),
        ("~/.claude/settings.json", '{"plansDirectory": "docs/plans"}'),
        ("~/.claude/settings.json", '{"autoMemoryDirectory": "ROOT/docs/plans"}'),
        (
            ".gemini/settings.json",
            '// Mine\n{"general": {"plan": {"enabled": true, "directory": "docs/plans"}}}',
        ),
    ],
)
def test_a_setting_names_a_folder_whose_markdown_passes(repo, home, file, settings):
    assert on_edit(repo, "docs/plans/otter.md").shared
    repo.write(file.replace("~", str(home)), settings.replace("ROOT", str(repo.path)))
    assert on_edit(repo, "docs/plans/otter.md").shared is None
    assert on_shell(repo, "mkdir -p docs/plans").shared is None
    for path in ("docs/plans/tool.py", "docs/plans/old/a.md", "docs/guide.md"):
        assert on_edit(repo, path).shared == path


@pytest.mark.parametrize("value", ['"."', '""', "null", '"\\u0000"', '"\\ud800"', '"\\x"', '"src'])
def test_no_setting_opens_the_top_of_the_repository(repo, value):
    repo.write(".claude/settings.json", f'{{"plansDirectory": {value}}}')
    assert on_edit(repo, "README.md").shared == "README.md"
    assert on_edit(repo, "src/notes.md").shared == "src/notes.md"


def test_the_clients_home_may_be_in_the_repository(repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(repo / "config"))
    assert on_edit(repo, "config/projects/-app/memory/MEMORY.md").shared is None
    assert on_edit(repo, "config/settings.json").shared
