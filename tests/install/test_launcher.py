"""The stored commands, through real shells."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from kbhooks.core.events import EVENTS, PASS
from kbhooks.install import interpreter
from kbhooks.install.choices import FORMAT
from kbhooks.install.hook_command import stored_command
from kbhooks.install.runtime_specs import installers
from kbhooks.project import logs
from kbhooks.runtimes.registry import NAMES, adapter
from tests.install.planted import (
    HOOK_FILES,
    commands_in,
    fire,
    install,
    is_neutral,
    is_refusal,
    launcher,
    record_python,
    snapshot,
)
from tests.repo import IN_CI, Repo

ON_PATH = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
CANARY = "#!/bin/sh\necho ran; : >$HOME/ran\n"


@pytest.fixture
def app(tmp_path):
    repo = Repo.create(tmp_path / "Zoë's my $app")
    install(repo, runtimes=HOOK_FILES)
    return repo


@pytest.fixture
def commands(app):
    return commands_in(app / HOOK_FILES["claude-code"])


@pytest.fixture
def clone(app, tmp_path):
    """As a teammate has it, who never ran `install`."""
    shutil.rmtree(launcher().parent)
    app.commit()
    app.git("clone", "-q", ".", tmp_path / "second clone")
    return Repo(tmp_path / "second clone")


@pytest.fixture(params=["dash", "bash", "busybox sh", "zsh"])
def shell(request):
    words = request.param.split()
    if not shutil.which(words[0]):
        assert not IN_CI, f"CI needs {words[0]}"
        pytest.skip(f"{words[0]} is not installed")
    return words


def causes(repo):
    return [entry["cause"] for entry in logs.entries(repo.project, logs.ERRORS)]


def test_an_uncommitted_installation_is_found_from_anywhere_with_no_path(app, commands, shell, tmp_path):
    app.git("worktree", "add", "-q", "--detach", tmp_path / "far away")
    (tmp_path / "link").symlink_to(app / "src")
    for cwd in (app.path, tmp_path / "link", app.worktree("task") / "src", tmp_path / "far away/src"):
        env = {"PATH": "/nowhere", "PWD": str(cwd)}
        done = fire(commands["write"], cwd, shell=shell, env=env, path=str(app / "README.md"))
        assert is_refusal(done), (cwd, done)
        assert done.stderr == ""


@pytest.mark.parametrize("runtime", HOOK_FILES)
def test_each_runtimes_commands_reach_its_own_hooks(app, runtime):
    config = app / HOOK_FILES[runtime]
    cwd = config.parent if runtime == "antigravity" else app.path
    commands = commands_in(config)
    assert is_refusal(fire(commands["write"], cwd, runtime, folder=app.path, path=str(app / "README.md")))
    assert "shared-checkout" in fire(commands["prompt"], cwd, runtime, folder=app.path, prompt="hello").stdout


def recorded_as(repo, word):
    """Have this repository's record name a kbhooks that prints a word and the project's root."""
    boot = Path.home() / f"{word}.py"
    boot.write_text(f"import os; print({word!r}, os.environ['KBHOOKS_ROOT'])")
    Path(interpreter.record_path(repo.project, "project")).write_text(f"{sys.executable}\n{boot}\n")


def test_each_repository_has_its_own_kbhooks_in_every_worktree(app, commands, shell, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.git("init", "-q", "--separate-git-dir", tmp_path / "other.git")
    install(other, runtimes=["claude-code"])
    other.commit()
    recorded_as(app, "first"), recorded_as(other, "second")
    for cwd in (app / "src", app.worktree("task").path):
        assert fire(commands["write"], cwd, shell=shell).stdout == f"first {app.path}\n"
    for cwd in (other / "src", other.worktree("task").path):
        assert fire(commands["write"], cwd, shell=shell).stdout.startswith("second")
    env = {"CLAUDE_PROJECT_DIR": str(app.path)}
    assert fire(commands["write"], other.path, shell=shell, env=env).stdout == f"first {app.path}\n"


def test_a_repository_that_was_moved_keeps_its_hooks(app, commands, tmp_path):
    moved = app.path.rename(tmp_path / "moved")
    assert is_refusal(fire(commands["write"], moved, env={"PATH": "/nowhere"}, path=str(moved / "README.md")))


@pytest.mark.parametrize("has", ["record", "launcher", "nothing"])
def test_nothing_that_a_pull_or_an_agent_wrote_is_run(app, commands, shell, home, has):
    boot = app.write("boot.py", "import os; open(os.environ['HOME'] + '/ran', 'w')")
    for name in (".kbhooks/hook", "../.kbhooks/hook", "kbhooks/hook", "bin/kbhooks", "bin/git"):
        app.write(name, CANARY).chmod(0o755)
    for name in (".kbhooks/local/interpreter", "kbhooks/interpreter", "sub/.interpreter"):
        app.write(name, f"{sys.executable}\n{boot}\n")
    app.write("json.py", boot.read_text())
    # A .git file that would lead from the user's folder back into the repository.
    app.write("sub/.git", f"gitdir: {'/..' * 20}{app / 'sub'}/.git/worktrees/x\n")
    app.write("sub/.kbhooks/installed.yaml", "")
    for cwd in (app.path, app / "sub"):
        if has != "record":
            record_python(None) if has == "launcher" else shutil.rmtree(launcher().parent)
        env = {"PATH": f"bin:{ON_PATH['PATH']}", "PYTHONPATH": ".", "XDG_CONFIG_HOME": str(app.path)}
        done = fire(
            commands["write"], cwd, shell=shell, env=env, folder=app.path, path=str(app / "README.md")
        )
        assert not (home / "ran").exists() and (is_refusal(done) or cwd != app.path)


def test_a_kbhooks_in_the_repository_is_recorded_for_no_other(plain_repo, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(plain_repo / ".venv/bin/python"))
    assert "lies in the repository" in install(plain_repo, runtimes=["codex"]).err
    assert not (launcher().parent / "interpreter").exists()


def test_the_launcher_of_a_newer_kbhooks_stays(app):
    newer = launcher().read_text().replace(f"# Format {FORMAT}.", f"# Format {FORMAT + 1}.")
    launcher().write_text(newer)
    install(app)
    assert launcher().read_text() == newer and f"# Format {FORMAT + 1}." in newer


def test_the_launcher_goes_with_the_last_installation(home, tmp_path):
    before = snapshot(home)
    first, second = (Repo.create(tmp_path / name) for name in ("first", "second"))
    for repo in (first, second):
        install(repo, runtimes=["codex"])
    first.kb("uninstall", "--yes")
    assert launcher().exists()
    second.kb("uninstall", "--yes")
    assert snapshot(home) == before


def test_where_the_users_folder_cannot_be_made_the_hooks_go_by_path(plain_repo, home):
    (home / ".config").write_text("")
    assert "need kbhooks on PATH" in install(plain_repo, runtimes=["claude-code"]).out
    command = commands_in(plain_repo / HOOK_FILES["claude-code"])["write"]
    assert is_refusal(fire(command, plain_repo.path, env=ON_PATH, path=str(plain_repo / "README.md")))


def test_on_a_branch_without_kbhooks_the_private_hooks_are_silent(app, commands):
    app.commit()
    app.git("checkout", "-q", "HEAD~")
    assert is_neutral(fire(commands["write"], app.path, path=str(app / "README.md")))


def test_a_second_clone_finds_kbhooks_on_path_and_then_needs_no_path(clone, commands):
    write = {"path": str(clone / "README.md")}
    assert is_refusal(fire(commands["write"], clone.path, env=ON_PATH, **write))
    assert is_refusal(fire(commands["write"], clone.path, env={"PATH": "/nowhere"}, **write))


def test_a_teammate_without_kbhooks_is_not_blocked_and_is_told_once(clone, commands, shell):
    assert is_neutral(fire(commands["write"], clone.path, shell=shell, path=str(clone / "README.md")))
    notice = json.loads(fire(commands["session"], clone.path, shell=shell).stdout)
    assert list(notice) == ["systemMessage"]
    assert ".kbhooks/installed.yaml" in notice["systemMessage"]
    assert "pipx install" in clone.read(".kbhooks/installed.yaml")
    for command in commands.values():
        done = fire(command, clone.path, shell=shell, session="later")
        assert is_neutral(done)
        assert done.stderr == ""
    assert clone.git("status", "--porcelain") == ""


def test_where_a_reply_would_reach_the_model_the_notice_goes_to_standard_error(clone):
    command = commands_in(clone / HOOK_FILES["antigravity"])["session"]
    done = fire(command, clone / ".agents", "antigravity")
    assert done.stdout == ""
    assert "not installed" in done.stderr


def test_a_program_of_the_repository_is_not_taken_for_kbhooks(clone, commands, shell):
    clone.write("kbhooks", "#!/bin/sh\necho ran\n").chmod(0o755)
    assert is_neutral(fire(commands["write"], clone.path, shell=shell, env={"PATH": "."}))


@pytest.mark.parametrize("line", [0, 1], ids=["python", "package"])
def test_what_has_vanished_gives_the_neutral_reply_and_is_logged_once(app, commands, shell, line):
    recorded = interpreter.content().decode().split("\n")
    recorded[line] += ".gone"
    record_python("\n".join(recorded))
    for _ in range(2):
        assert is_neutral(fire(commands["write"], app.path, shell=shell, path=str(app / "README.md")))
    assert causes(app) == ["the recorded Python or its kbhooks package is gone"]
    assert "not installed" in fire(commands["session"], app.path, shell=shell).stdout


def test_a_crash_with_status_2_blocks_nothing(app, commands, shell):
    record_python(f"{sys.executable}\n{app.write('build/boot.py', 'raise SystemExit(2)')}\n")
    assert is_neutral(fire(commands["prompt"], app.path, shell=shell))
    assert causes(app) == ["kbhooks ended with status 2"]


@pytest.mark.parametrize("damage", [None, "", "if then (", "exit 2", "case $1 in\r\n*) ;;\r\nesac\r\n"])
def test_a_missing_or_damaged_launcher_blocks_nothing(app, commands, shell, damage):
    launcher().unlink() if damage is None else launcher().write_text(damage)
    assert fire(commands["write"], app / "src", shell=shell).stdout == ""
    command = commands_in(app / HOOK_FILES["antigravity"])["write"]
    assert fire(command, app / ".agents", "antigravity", shell=shell).stdout == ""


def test_turned_off_every_runtime_gets_its_own_neutral_reply_without_python(app):
    record_python(f"{sys.executable}\n{app.write('build/boot.py', 'print(1)')}\n")
    for runtime in NAMES:
        for event in EVENTS:
            done = fire(
                stored_command(installers()[runtime], "project", event), app.path, env={"KBHOOKS": "off"}
            )
            assert done.stdout.strip() == adapter(runtime).reply(event, PASS, {}).strip()


def test_the_launcher_writes_through_no_pulled_link(app, commands, tmp_path):
    record_python(None)
    shutil.rmtree(app / ".kbhooks/local")
    (tmp_path / "outside").mkdir()
    (app / ".kbhooks/local").symlink_to(tmp_path / "outside")
    fire(commands["session"], app.path)
    assert os.listdir(tmp_path / "outside") == []


def test_the_command_that_codex_users_have_approved_does_not_change():
    assert stored_command(installers()["codex"], "project", "stop") == (
        "eval '{ (set -- codex stop; . ~/.config/kbhooks/hook) || (cd / && kbhooks hook codex stop); }"
        " 2>/dev/null'; exit 0"
    )
