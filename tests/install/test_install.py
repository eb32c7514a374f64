import json
import os
import sys
import tomllib

import pytest

from kbhooks.install.edits.settings import hooks_in
from kbhooks.install.runtime_specs import installers
from kbhooks.runtimes.registry import NAMES
from tests.install.planted import HOOK_FILES, OTHERS_HOOK, commands_in, install, snapshot
from tests.repo import Repo

SETTINGS = HOOK_FILES["claude-code"]
CLAUDE = ["claude-code"]
START, END = "<!-- kbhooks:start -->\n", "<!-- kbhooks:end -->\n"


@pytest.fixture(autouse=True)
def no_clients_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"].split(os.pathsep)[0] + os.pathsep + os.defpath)


def test_with_nothing_detected_the_three_main_runtimes_are_planted(plain_repo):
    ran = install(plain_repo)
    for runtime, name in HOOK_FILES.items():
        assert {"session", "prompt", "write", "stop"} <= commands_in(plain_repo / name).keys(), runtime
    assert "kbhooks start NAME" in plain_repo.read("AGENTS.md")
    assert "@AGENTS.md" in plain_repo.read("CLAUDE.md")
    assert (plain_repo / "kb").is_dir()
    assert plain_repo.git("check-ignore", ".worktrees/x", ".claude/settings.local.json").count("\n") == 1
    assert "kbhooks commit" in ran.out


def test_every_runtime_has_an_installer():
    assert set(installers()) == {*NAMES, "agents-md"}


def test_only_the_detected_runtimes_are_planted(plain_repo, home):
    (home / ".codex").mkdir()
    assert install(plain_repo, "--json").json["runtimes"] == ["codex"]
    assert not (plain_repo / ".claude").exists()


def test_a_runtime_adds_to_those_installed(plain_repo):
    install(plain_repo, runtimes=["codex"])
    assert install(plain_repo, "--json", runtimes=CLAUDE).json["runtimes"] == ["claude-code", "codex"]


def test_a_running_agent_gets_the_rules_from_the_output(plain_repo):
    out = install(plain_repo, runtimes=CLAUDE).out
    assert "Rule shared-checkout" in out
    assert "Rule write-back" in out


def test_codex_users_are_told_to_approve_the_hooks(plain_repo):
    assert "approve the hooks with /hooks" in install(plain_repo, runtimes=["codex"]).out


def test_claude_code_may_run_only_what_cannot_run_a_proof(plain_repo):
    install(plain_repo, runtimes=CLAUDE)
    allowed = json.loads(plain_repo.read(SETTINGS))["permissions"]["allow"]
    assert allowed == [
        f"Bash(kbhooks {name}:*)" for name in ("find", "show", "list", "reuse", "skip", "start")
    ]


def test_no_committed_file_holds_a_path_of_this_machine(plain_repo, home):
    install(plain_repo, "--ci", "--mcp", "--allow-git", runtimes=installers())
    plain_repo.commit()
    for name in plain_repo.git("ls-files").split("\n"):
        assert not any(str(path) in plain_repo.read(name) for path in (plain_repo.path, home, sys.prefix)), (
            name
        )


def test_a_second_run_changes_no_byte(plain_repo):
    plain_repo.write("CLAUDE.md", "# Ours\n")
    install(plain_repo, "--ci", "--mcp", "--allow-git", runtimes=installers())
    before = snapshot(plain_repo.path)
    assert install(plain_repo, "--json").json["changes"] == []
    assert snapshot(plain_repo.path) == before


def test_a_dry_run_names_the_changes_and_makes_none(repo, home):
    before = snapshot(repo.path), snapshot(home)
    assert f"would create {SETTINGS}" in repo.kb("install", "--dry-run").out
    assert (snapshot(repo.path), snapshot(home)) == before


@pytest.mark.parametrize("name", [SETTINGS, ".agents/skills/kbhooks-correct/SKILL.md", "AGENTS.md"])
def test_a_deleted_or_emptied_file_is_repaired(plain_repo, name):
    install(plain_repo)
    planted = (plain_repo / name).read_bytes()
    for damage in (os.unlink, lambda path: path.write_text("")):
        damage(plain_repo / name)
        install(plain_repo)
        assert (plain_repo / name).read_bytes() == planted


def test_lost_choices_are_read_back_from_the_hooks(plain_repo):
    install(plain_repo, runtimes=["antigravity"])
    plain_repo.write(".kbhooks/installed.yaml", "<<<<<<< HEAD\n[")
    assert install(plain_repo, "--json").json["runtimes"] == ["antigravity"]


def test_a_newer_installation_is_refused_by_name(plain_repo):
    plain_repo.write(".kbhooks/installed.yaml", "format: 99\nruntimes: [codex]\n")
    assert ".kbhooks/installed.yaml has format 99" in install(plain_repo, code=1).err


def test_a_folder_outside_git_works_with_the_guard_off(tmp_path):
    folder = Repo(tmp_path)
    assert "guard is off" in install(folder).out
    assert folder.add("Works anywhere") == "works-anywhere"


def test_the_home_folder_is_not_a_project(home):
    assert "--scope user" in install(Repo(home), code=1).err


def test_from_a_subfolder_or_worktree_the_main_checkout_gets_the_files(plain_repo):
    install(Repo(plain_repo / "src"), runtimes=["codex"])
    install(plain_repo.worktree("task"), runtimes=CLAUDE)
    assert commands_in(plain_repo / SETTINGS)
    assert commands_in(plain_repo / HOOK_FILES["codex"])


def test_other_hooks_and_keys_survive(plain_repo):
    group = {"matcher": "Bash", "hooks": [OTHERS_HOOK, {"type": "command", "command": "kbhooks lint"}]}
    theirs = {"model": "x", "permissions": {"allow": ["Read"]}, "hooks": {"PreToolUse": [group]}}
    plain_repo.write(SETTINGS, json.dumps(theirs))
    install(plain_repo, runtimes=CLAUDE)
    merged = json.loads(plain_repo.read(SETTINGS))
    assert (merged["model"], merged["permissions"]["allow"][0]) == ("x", "Read")
    assert merged["hooks"]["PreToolUse"][0] == group
    assert len(merged["hooks"]["PreToolUse"]) == 3


def test_older_and_repeated_hooks_end_as_one_each_and_others_keep_their_places(plain_repo):
    old = {"type": "command", "command": "sh /old/place/.kbhooks/hook codex stop"}
    groups = [
        {"hooks": [old]},
        {"hooks": [OTHERS_HOOK, old]},
        {"hooks": [{"command": "kbhooks hook codex stop"}]},
    ]
    plain_repo.write(".codex/hooks.json", json.dumps({"hooks": {"Stop": groups, "Gone": [{"hooks": [old]}]}}))
    install(plain_repo, runtimes=["codex"])
    hooks = json.loads(plain_repo.read(".codex/hooks.json"))["hooks"]
    assert [place for place, _ in hooks_in(hooks["Stop"])] == [(0, "hooks", 0)]
    assert hooks["Stop"][1:] == [{"hooks": [OTHERS_HOOK]}]
    assert "Gone" not in hooks


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (SETTINGS, '{\n  "model": "x"\n  "env": {}\n}', "line 3"),
        (SETTINGS, '{\n  "hooks": []\n}', "line 2"),
        (SETTINGS, '{"hooks": {},\n"hooks": {}}', "line 2"),
        (SETTINGS, "[" * 5000, "nests deeper"),
        (SETTINGS, "[]", "one JSON object"),
        (".codex/hooks.json", '{\n"hooks": {"Stop": [', "line 2"),
        (".codex/config.toml", 'a = 1\nb = "\n', "line 2"),
        (".kbhooks/config.yaml", "guard: [\n", "line 2"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_named_and_nothing_changes(plain_repo, name, text, said):
    plain_repo.write(name, text)
    before = snapshot(plain_repo.path)
    err = install(plain_repo, "--mcp", runtimes=HOOK_FILES, code=1).err
    assert name in err
    assert said in err
    assert snapshot(plain_repo.path) == before


@pytest.mark.parametrize(
    "make", [os.mkdir, lambda path: os.mkfifo(path), lambda path: os.symlink(path, path)]
)
def test_what_is_not_a_file_is_named_and_nothing_changes(plain_repo, make):
    make(plain_repo / "AGENTS.md")
    before = snapshot(plain_repo.path)
    assert "hint: correct AGENTS.md" in install(plain_repo, code=1).err
    assert snapshot(plain_repo.path) == before


def test_comments_and_trailing_commas_stay_and_the_file_is_backed_up(plain_repo):
    text = '// mine\n{\n\t"url": "http://x", // why\n\t/* last */\n}\n'
    plain_repo.write(SETTINGS, text)
    install(plain_repo, runtimes=CLAUDE)
    assert plain_repo.read(SETTINGS).startswith(text.removesuffix("}\n") + '\t"permissions": {\n\t\t"allow"')
    (backup,) = (plain_repo / ".kbhooks/local/backups").glob("settings.json.*")
    assert (backup.read_text(), backup.stat().st_mode & 0o77) == (text, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_files_keep_their_line_ends_and_encoding(plain_repo, encoding):
    originals = {SETTINGS: '{\r\n  "model": "é"\r\n}\r\n', "AGENTS.md": "# é\r\n\r\nText\r\n"}
    for name, text in originals.items():
        plain_repo.write(name, text.encode(encoding))
    install(plain_repo, runtimes=CLAUDE)
    for name, text in originals.items():
        content = (plain_repo / name).read_bytes()
        assert content.startswith(text.rstrip("}\r\n").encode(encoding))
        assert "kbhooks" in content.decode(encoding)
        assert "\n" not in content.decode(encoding).replace("\r\n", "")


def test_a_checkout_that_converts_line_ends_needs_no_change(plain_repo, tmp_path):
    install(plain_repo)
    plain_repo.commit()
    plain_repo.git("clone", "-q", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert b"\r" in (clone / "AGENTS.md").read_bytes()
    install(clone)
    assert clone.git("status", "--porcelain") == ""


def test_links_are_followed_and_keep_their_mode(plain_repo, home):
    real = Repo(home).write("dotfiles/settings.json", "{}\n")
    real.chmod(0o640)
    (home / "hop").symlink_to(real)
    (plain_repo / ".claude").mkdir()
    (plain_repo / SETTINGS).symlink_to(home / "hop")
    plain_repo.write("AGENTS.md", "# Ours\n")
    (plain_repo / "CLAUDE.md").symlink_to("AGENTS.md")
    install(plain_repo, runtimes=CLAUDE)
    assert all(path.is_symlink() for path in (plain_repo / SETTINGS, home / "hop", plain_repo / "CLAUDE.md"))
    assert commands_in(real)
    assert real.stat().st_mode & 0o777 == 0o640
    assert plain_repo.read("AGENTS.md").count(START) == 1
    assert "@AGENTS.md" not in plain_repo.read("AGENTS.md")


def test_a_read_only_file_is_named_and_nothing_changes(plain_repo):
    plain_repo.write(SETTINGS, "{}").chmod(0o444)
    before = snapshot(plain_repo.path)
    assert f"{SETTINGS} is read-only" in install(plain_repo, code=1).err
    assert snapshot(plain_repo.path) == before


@pytest.mark.parametrize("name", [".kbhooks/installed.yaml", ".kbhooks/local"])
def test_a_pulled_link_cannot_have_something_outside_overwritten(plain_repo, tmp_path, name):
    outside = Repo(tmp_path / "outside")
    precious = outside.write("interpreter", "precious\n")
    (plain_repo / ".kbhooks").mkdir()
    (plain_repo / name).symlink_to(precious if name.endswith("yaml") else outside.path)
    before = snapshot(outside.path)
    assert "link" in install(plain_repo, code=1).err
    plain_repo.kb("uninstall", "--yes", code=None)
    assert snapshot(outside.path) == before


@pytest.mark.parametrize(
    "markers", [[START], [END], [END, START], [START, START, END], [START, END, START, END]]
)
def test_damaged_markers_are_refused_every_time(plain_repo, markers):
    plain_repo.write("AGENTS.md", "# Ours\n" + "".join(f"{marker}My own text\n" for marker in markers))
    before = snapshot(plain_repo.path)
    for command in ("install", "install", "uninstall"):
        assert "AGENTS.md, line 2" in plain_repo.kb(command, "--yes", code=1).err
    assert snapshot(plain_repo.path) == before


def test_an_old_block_is_upgraded_where_it_stands(plain_repo):
    plain_repo.write("AGENTS.md", f"Above\n{START}Old words\n{END}Below\n")
    install(plain_repo, runtimes=["agents-md"])
    text = plain_repo.read("AGENTS.md")
    assert text.startswith(f"Above\n{START}\n## Project memory")
    assert text.endswith(f"{END}Below\n")


@pytest.mark.parametrize(
    ("claude", "agents", "expected"),
    [
        ("Mine\n", None, "@AGENTS.md"),
        ("Mine\n", "Other\n", "## Project memory"),
        ("@AGENTS.md\n", "Other\n", None),
    ],
)
def test_claude_md_imports_the_block_unless_the_files_are_kept_apart(plain_repo, claude, agents, expected):
    plain_repo.write("CLAUDE.md", claude)
    if agents:
        plain_repo.write("AGENTS.md", agents)
    install(plain_repo, runtimes=CLAUDE)
    text = plain_repo.read("CLAUDE.md")
    assert text.startswith(f"{claude}\n{START}\n{expected}") if expected else text == claude


def test_the_file_that_hides_agents_md_from_codex_gets_the_block_too(plain_repo):
    plain_repo.write("AGENTS.override.md", "Mine\n")
    install(plain_repo, runtimes=["codex"])
    assert START in plain_repo.read("AGENTS.override.md")


@pytest.mark.parametrize(
    "text",
    [
        '# mine\n[mcp_servers.other]\ncommand = "x" # why\n\n[tui]\n',
        '# mine\n[mcp_servers]\nother = {command = "x"} # why\n',
        '# mine\nmcp_servers.other.command = "x" # why',
        '# mine\nmcp_servers = {other = {command = "x"}} # why\r\nmodel = "m"\r\n',
        '# mine\n[mcp_servers.kbhooks]\ncommand = "old"\n[mcp_servers.other]\ncommand = "x" # why\n',
    ],
)
def test_toml_is_edited_in_place_however_its_table_is_spelled(plain_repo, text):
    plain_repo.write(".codex/config.toml", text)
    install(plain_repo, "--mcp", runtimes=["codex"])
    edited = plain_repo.read(".codex/config.toml")
    servers = {"other": {"command": "x"}, "kbhooks": {"command": "kbhooks", "args": ["mcp"]}}
    assert tomllib.loads(edited)["mcp_servers"] == servers
    assert "# mine" in edited
    assert "# why" in edited
    plain_repo.kb("uninstall", "--yes")
    left = (plain_repo / ".codex/config.toml").read_bytes().decode()
    assert left == text


def test_only_an_explicit_answer_loosens_the_sandbox_and_only_on_this_machine(plain_repo):
    rule = plain_repo / ".codex/rules/kbhooks.rules"
    assert "--allow-git" in install(plain_repo, runtimes=["codex"]).out
    assert not rule.exists()
    plain_repo.commit()
    assert "outside Codex's sandbox" in install(plain_repo, "--allow-git").out
    assert '["kbhooks", ["start", "commit", "land"]]' in rule.read_text()
    assert plain_repo.git("status", "--porcelain") == ""
    rule.unlink()
    install(plain_repo)
    assert not rule.exists()


def test_the_worktrees_folder_of_the_config_is_the_one_that_is_ignored(plain_repo):
    plain_repo.configure("worktrees: trees\n")
    install(plain_repo, runtimes=["gemini-cli"])
    assert plain_repo.git("check-ignore", "trees/x") == "trees/x"
    assert "!trees/" in plain_repo.read(".geminiignore")


def test_existing_notes_are_recalled_after_a_first_install(plain_repo):
    plain_repo.write(
        "docs/solutions/net/proxy.md", "---\ntitle: Uploads time out behind the proxy\n---\nText\n"
    )
    assert "docs/solutions" in install(plain_repo, runtimes=CLAUDE).out
    assert plain_repo.kb("find", "uploads proxy", "--json").json["hits"][0]["id"] == "proxy"


def test_a_config_that_exists_is_only_told_of_existing_notes(repo):
    repo.write("docs/adr/0001-use-sqlite.md", "# Use SQLite\n\n## Decision\nWe do.\n")
    assert "docs/adr holds records" in install(repo, runtimes=CLAUDE).out
    assert repo.read(".kbhooks/config.yaml") == "format: 1\n"
