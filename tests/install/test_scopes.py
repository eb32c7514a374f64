import sys

from kbhooks.install.drift import prepare_worktree
from kbhooks.install.runtime_specs import installers
from tests.install.planted import HOOK_FILES, commands_in, fire, install, is_neutral, is_refusal, snapshot
from tests.repo import Repo

USER, LOCAL = ("--scope", "user"), ("--scope", "local")


def test_user_scope_serves_a_repository_with_a_store_and_no_other(repo, home, tmp_path):
    other = Repo.create(tmp_path / "other")
    before = snapshot(other.path)
    install(other, *USER, runtimes=HOOK_FILES)
    commands = commands_in(home / ".claude/settings.json")
    assert is_refusal(fire(commands["write"], repo / "src", path=str(repo / "README.md")))
    for command in commands.values():
        assert is_neutral(fire(command, other.path, prompt="hello", path=str(other / "README.md")))
    assert snapshot(other.path) == before
    config = home / ".gemini/config/hooks.json"
    write = {"folder": repo.path, "path": str(repo / "README.md")}
    assert is_refusal(fire(commands_in(config)["write"], config.parent, "antigravity", **write))


def test_user_scope_runs_nothing_that_a_repository_holds(repo, home):
    install(repo, *USER, runtimes=["claude-code"])
    repo.write(".kbhooks/hook", "#!/bin/sh\necho ran\n").chmod(0o755)
    repo.write(".kbhooks/local/interpreter", f"{sys.executable}\n{repo.write('boot.py', 'print(1)')}\n")
    command = commands_in(home / ".claude/settings.json")["write"]
    assert is_refusal(fire(command, repo.path, path=str(repo / "README.md")))
    (home / ".config/kbhooks/interpreter").unlink()
    assert is_neutral(fire(command, repo.path, path=str(repo / "README.md")))


def test_beside_a_project_install_a_prompt_is_answered_once(plain_repo, home):
    install(plain_repo, runtimes=["codex"])
    install(plain_repo, *USER, runtimes=["codex"])
    plain_repo.configure("rules: every-prompt\n")
    commands = [commands_in(folder / ".codex/hooks.json")["prompt"] for folder in (home, plain_repo)]
    replies = [fire(command, plain_repo.path, "codex", prompt="hello") for command in commands]
    assert [is_neutral(reply) for reply in replies] == [False, True]


def test_moved_config_folders_are_honoured_throughout(repo, home, tmp_path, monkeypatch):
    moved = tmp_path / "Zoë's config"
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        (moved / variable).mkdir(parents=True)
        monkeypatch.setenv(variable, str(moved / variable))
    before = snapshot(home), snapshot(moved)
    out = install(repo, *USER, runtimes=["claude-code", "codex"]).out
    for config in (moved / "CLAUDE_CONFIG_DIR/settings.json", moved / "CODEX_HOME/hooks.json"):
        assert str(config) in out
    command = commands_in(moved / "CLAUDE_CONFIG_DIR/settings.json")["write"]
    assert is_refusal(fire(command, repo.path, path=str(repo / "README.md")))
    assert {hook["runtime"] for hook in repo.kb("doctor", "--json").json["hooks"]} == {"claude-code", "codex"}
    repo.kb("uninstall", "--yes")
    assert (snapshot(home), snapshot(moved)) == before


def test_user_scope_comes_out_whole_for_every_runtime(plain_repo, home):
    for name in (".claude/CLAUDE.md", ".config/kbhooks/my-store/note.md"):
        Repo(home).write(name, "Mine\n")
    before = snapshot(home)
    install(plain_repo, *USER, "--mcp", "--allow-git", runtimes=installers())
    assert install(plain_repo, *USER, "--json").json["changes"] == []
    plain_repo.kb("uninstall", "--yes", *USER)
    assert snapshot(home) == before


def test_local_scope_keeps_git_status_clean_from_install_to_uninstall(plain_repo):
    for name, text in {
        "AGENTS.md": "Team\n",
        ".claude/settings.json": "{}",
        ".codex/hooks.json": "{}",
    }.items():
        plain_repo.write(name, text)
    plain_repo.commit()
    before = snapshot(plain_repo.path)
    assert (
        ".codex/hooks.json is left as it is"
        in install(plain_repo, *LOCAL, "--mcp", runtimes=installers()).out
    )
    plain_repo.add("A private note")
    plain_repo.worktree("task")
    assert plain_repo.git("status", "--porcelain") == ""
    command = commands_in(plain_repo / ".claude/settings.local.json")["write"]
    assert is_refusal(fire(command, plain_repo.path, path=str(plain_repo / "README.md")))
    again = install(plain_repo, "--json").json
    assert (again["scope"], again["changes"]) == ("local", [])
    plain_repo.kb("uninstall", "--yes")
    assert snapshot(plain_repo.path, without=["kb", ".worktrees"]) == before
    assert plain_repo.git("status", "--porcelain") == ""


def test_what_a_trial_leaves_stays_out_of_git_and_a_later_store_does_not(plain_repo):
    install(plain_repo, *LOCAL, runtimes=["claude-code"])
    plain_repo.add("The reviewer misses bugs")
    plain_repo.write("kb/raw/odd [1]*\n\\name ", "private")
    plain_repo.configure("format: 1\nguard: warn\n")
    tree = Repo(plain_repo.kb("start", "task").out.strip())
    tree.add("Written in a worktree")
    for _ in range(2):
        plain_repo.kb("uninstall", "--yes", "--scope", "local")
        assert plain_repo.git("status", "--porcelain") == tree.git("status", "--porcelain") == ""
    said = install(plain_repo, "--scope", "project", runtimes=["claude-code"]).out
    assert "To share them all: rm kb/.gitignore" in said
    plain_repo.add("For the team")
    plain_repo.commit()
    assert plain_repo.git("ls-files", "kb").split() == ["kb/.gitkeep", "kb/solutions/for-the-team.md"]
    assert plain_repo.git("ls-files", ".kbhooks/config.yaml")
    plain_repo.kb("forget", "the-reviewer-misses-bugs")
    assert "reviewer" not in plain_repo.read("kb/.gitignore")


def test_a_worktree_gets_the_private_hooks_and_stays_clean(plain_repo):
    install(plain_repo, *LOCAL, runtimes=HOOK_FILES)
    task = plain_repo.worktree("task")
    prepare_worktree(plain_repo.project, str(task.path))
    command = commands_in(task / HOOK_FILES["antigravity"])["write"]
    write = {"folder": task.path, "path": str(plain_repo / "README.md")}
    assert is_refusal(fire(command, task / ".agents", "antigravity", **write))
    assert task.git("status", "--porcelain") == ""


def test_a_private_trial_becomes_the_teams_installation(plain_repo):
    install(plain_repo, *LOCAL, runtimes=["codex"])
    install(plain_repo, "--scope", "project")
    plain_repo.commit()
    assert {".kbhooks/installed.yaml", ".codex/hooks.json", "kb/.gitkeep"} <= set(
        plain_repo.git("ls-files").split("\n")
    )
    assert install(plain_repo, "--json").json["scope"] == "project"


def test_a_private_runtime_comes_and_goes_beside_the_teams(plain_repo):
    install(plain_repo, runtimes=["claude-code"])
    plain_repo.commit()
    before = snapshot(plain_repo.path, without=[".kbhooks/local"])
    install(plain_repo, *LOCAL, runtimes=["claude-code", "codex"])
    assert commands_in(plain_repo / ".codex/hooks.json")
    assert plain_repo.git("status", "--porcelain") == ""
    plain_repo.kb("uninstall", "--yes")
    assert snapshot(plain_repo.path, without=[".kbhooks/local"]) == before
    plain_repo.kb("doctor")
