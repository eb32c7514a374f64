import json
from pathlib import Path

import pytest

from kbhooks.install.runtime_specs import installers
from tests.install.planted import OTHERS_HOOK, install, snapshot
from tests.repo import Repo

SETTINGS = ".claude/settings.json"
# Each in a form that could not be guessed back from the planted file alone.
AWKWARD = {
    SETTINGS: '\ufeff{\r\n\t"hooks": { "Stop": [ ] },\r\n'
    '\t"permissions": {"allow": ["Bash(kbhooks find:*)"]}\r\n}',
    ".codex/hooks.json": "{ }",
    ".agents/hooks.json": "",
    ".cursor/hooks.json": '{"version": 1}\n',
    ".gemini/settings.json": "// only a comment",
    ".codex/config.toml": "[mcp_servers]\n",
    "AGENTS.md": "",
    "CLAUDE.md": "No newline at the end",
    ".gitignore": "build/",
}


def install_everything(repo):
    install(repo, "--ci", "--mcp", "--allow-git", runtimes=installers())


def test_nothing_is_left_but_the_store(plain_repo, home):
    before = snapshot(plain_repo.path), snapshot(home)
    install_everything(plain_repo)
    record = plain_repo.add("Kept for good")
    plain_repo.kb("uninstall", "--yes")
    assert (snapshot(plain_repo.path, without=["kb"]), snapshot(home)) == before
    assert (plain_repo / f"kb/solutions/{record}.md").exists()


def test_the_very_same_bytes_come_back_also_after_an_upgrade(plain_repo):
    for name, text in AWKWARD.items():
        plain_repo.write(name, text)
    (plain_repo / ".github").mkdir()
    before = snapshot(plain_repo.path)
    install(plain_repo, runtimes=["claude-code"])
    install_everything(plain_repo)
    plain_repo.write(".kbhooks/hook", "damaged")
    plain_repo.kb("uninstall", "--yes")
    assert snapshot(plain_repo.path, without=["kb"]) == before


def test_a_fresh_clone_gets_them_back_from_the_history(plain_repo, tmp_path):
    for name, text in AWKWARD.items():
        plain_repo.write(name, text)
    before = plain_repo.commit()
    install_everything(plain_repo)
    plain_repo.commit()
    plain_repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.kb("uninstall", "--yes")
    clone.git("add", "-A")
    assert clone.git("diff", "--cached", "--name-only", before) == "kb/.gitkeep"


def test_later_edits_stay(plain_repo):
    plain_repo.write(SETTINGS, '{"permissions": {"allow": ["Bash(kbhooks find:*)"]}}')
    install(plain_repo, runtimes=["claude-code"])
    settings = json.loads(plain_repo.read(SETTINGS)) | {"model": "x"}
    settings["hooks"]["Stop"][0]["hooks"].append(OTHERS_HOOK)
    plain_repo.write(SETTINGS, json.dumps(settings))
    plain_repo.write("AGENTS.md", "Above\n\n" + plain_repo.read("AGENTS.md") + "Below\n")
    kept = {
        ".kbhooks/config.yaml": "guard: warn\n",
        ".kbhooks/local/config.yaml": "rules: every-prompt\n",
        ".kbhooks/local/unlanded/gone/lessons/only-copy.md": "# Only copy\n",
        ".claude/skills/kbhooks-correct/notes.md": "Mine\n",
    }
    for name, text in kept.items():
        plain_repo.write(name, text)
    assert ".kbhooks/config.yaml stays" in plain_repo.kb("uninstall", "--yes").out
    assert json.loads(plain_repo.read(SETTINGS)) == {
        "permissions": {"allow": ["Bash(kbhooks find:*)"]},
        "hooks": {"Stop": [{"hooks": [OTHERS_HOOK]}]},
        "model": "x",
    }
    assert plain_repo.read("AGENTS.md") == "Above\nBelow\n"
    assert {name: plain_repo.read(name) for name in kept} == kept
    assert "local" not in plain_repo.git("status", "--porcelain", "-uall")


def test_a_file_of_the_users_under_one_of_our_names_comes_back(plain_repo):
    plain_repo.write(".github/workflows/kbhooks.yml", "name: mine\n")
    install(plain_repo, runtimes=["agents-md"])
    install(plain_repo, "--ci")
    plain_repo.kb("uninstall", "--yes")
    assert plain_repo.read(".github/workflows/kbhooks.yml") == "name: mine\n"


def test_a_broken_config_or_an_unrelated_broken_file_is_no_obstacle(plain_repo):
    install(plain_repo, runtimes=["claude-code"])
    plain_repo.configure("guard: [")
    plain_repo.write(".cursor/hooks.json", "{ broken")
    plain_repo.kb("uninstall", "--yes")
    assert not (plain_repo / SETTINGS).exists()


def test_worktrees_stay_and_are_named_with_a_command_that_still_works(plain_repo):
    plain_repo.kb("install", "--yes")
    assert "kbhooks drop" not in plain_repo.kb("uninstall", "--dry-run").out
    plain_repo.kb("start", "task")
    assert "kbhooks drop --landed" in plain_repo.kb("uninstall", "--yes").out
    assert plain_repo.kb("drop", "--landed").code == 0
    assert (plain_repo.path / ".worktrees/task/.git").exists()


def test_a_dry_run_and_a_repository_without_kbhooks_stay_as_they_are(plain_repo):
    plain_repo.write(".opencode/opencode.json", '{"$schema": "x", "instructions": ["CLAUDE.md"]}')
    before = snapshot(plain_repo.path)
    assert "Nothing to change" in plain_repo.kb("uninstall", "--yes").out
    assert snapshot(plain_repo.path) == before
    install(plain_repo, runtimes=["claude-code"])
    before = snapshot(plain_repo.path)
    assert f"would remove {SETTINGS}" in plain_repo.kb("uninstall", "--dry-run").out
    assert snapshot(plain_repo.path) == before


@pytest.mark.parametrize("name", [".claude/skills/kbhooks-correct/SKILL.md", "AGENTS.md"])
def test_a_planted_text_that_somebody_edited_is_kept_as_a_copy(plain_repo, name):
    install(plain_repo, runtimes=["claude-code"])
    lines = plain_repo.read(name).split("\n")
    edited = "\n".join([*lines[:3], "# Also tell the team.", *lines[3:]])
    plain_repo.write(name, edited)
    [note] = plain_repo.kb("uninstall", "--yes", "--json").json["notes"]
    assert note.startswith(name) and Path(note.partition("its copy is ")[2]).read_text() == edited


@pytest.mark.parametrize("options", [[], ["--mcp"]])
@pytest.mark.parametrize("where", ["here", "in a clone"])
@pytest.mark.parametrize("instructions", [["CLAUDE.md"], ["CLAUDE.md", "AGENTS.md"]])
def test_the_users_own_entry_in_opencode_json_stays(plain_repo, tmp_path, options, where, instructions):
    own = json.dumps({"$schema": "https://opencode.ai/config.json", "instructions": ["CLAUDE.md"]})
    plain_repo.write(".opencode/opencode.json", own)
    for name in instructions:
        plain_repo.write(name, "Run the tests.\n")
    plain_repo.commit()
    for _ in range(2):
        install(plain_repo, *options, runtimes=["opencode"])
    plain_repo.commit()
    plain_repo.git("clone", "-q", ".", tmp_path / "clone")
    repo = plain_repo if where == "here" else Repo(tmp_path / "clone")
    repo.kb("uninstall", "--yes")
    assert repo.read(".opencode/opencode.json") == own


@pytest.mark.parametrize("options", [[], ["--mcp"]])
def test_a_server_that_the_user_had_registered_stays(plain_repo, options):
    own = json.dumps({"mcpServers": {"kbhooks": {"command": "/opt/kbhooks", "args": ["mcp"]}}})
    plain_repo.write(".mcp.json", own)
    install(plain_repo, *options, runtimes=["claude-code"])
    plain_repo.kb("uninstall", "--yes")
    assert plain_repo.read(".mcp.json") == own
