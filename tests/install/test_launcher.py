"""The stored commands, through real shells."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from kbhooks.core.events import EVENTS, PASS
from kbhooks.install.hook_command import stored_command
from kbhooks.install.runtime_specs import installers
from kbhooks.project import logs
from kbhooks.runtimes.registry import NAMES, adapter
from tests.install.planted import HOOK_FILES, commands_in, fire, install, is_neutral, is_refusal
from tests.repo import IN_CI, Repo

INTERPRETER = ".kbhooks/local/interpreter"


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
    app.commit()
    app.git("clone", "-q", ".", tmp_path / "second clone")
    return Repo(tmp_path / "second clone")


@pytest.fixture(params=["dash", "bash", "busybox sh", "zsh"])
def shell(request):
    words = request.param.split()
    if not shutil.which(words[0]):
        assert not IN_CI or words[0] == "zsh", f"CI needs {words[0]}"
        pytest.skip(f"{words[0]} is not installed")
    return words


def causes(repo):
    return [entry["cause"] for entry in logs.entries(repo.project, logs.ERRORS)]


@pytest.mark.fault(10)
@pytest.mark.fault(11)
def test_an_uncommitted_launcher_is_found_from_anywhere_with_no_path(app, commands, shell, tmp_path):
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


def test_the_launcher_of_a_repository_that_the_agent_cloned_is_not_run(app, commands):
    stranger = Repo.create(app / "build/stranger", store=True)
    stranger.write(".kbhooks/hook", "echo stranger; exit 0\n")
    env = {"PATH": "/nowhere", "CLAUDE_PROJECT_DIR": str(app.path)}
    assert is_refusal(fire(commands["write"], stranger.path, env=env, path=str(app / "README.md")))


def test_the_launcher_also_runs_by_name(app, shell):
    task = app.commit() and app.worktree("task")
    for cwd, launcher in ((app / "src", "../.kbhooks/hook"), (task.path, ".kbhooks/hook")):
        command = " ".join([shutil.which(shell[0]), *shell[1:], launcher, "claude-code write"])
        assert is_refusal(fire(command, cwd, path=str(app / "README.md")))


def test_a_second_clone_finds_kbhooks_on_path_and_then_needs_no_path(clone, commands):
    write = {"path": str(clone / "README.md")}
    assert is_refusal(
        fire(commands["write"], clone.path, env={"PATH": str(Path(sys.executable).parent)}, **write)
    )
    assert is_refusal(fire(commands["write"], clone.path, env={"PATH": "/nowhere"}, **write))


def test_a_teammate_without_kbhooks_is_not_blocked_and_is_told_once(clone, commands, shell):
    assert is_neutral(fire(commands["write"], clone.path, shell=shell, path=str(clone / "README.md")))
    notice = json.loads(fire(commands["session"], clone.path, shell=shell).stdout)
    assert list(notice) == ["systemMessage"]
    assert "pipx install" in notice["systemMessage"]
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


@pytest.mark.fault(12)
@pytest.mark.parametrize("line", [0, 1], ids=["python", "package"])
def test_what_has_vanished_gives_the_neutral_reply_and_is_logged_once(app, commands, shell, line):
    recorded = app.read(INTERPRETER).split("\n")
    recorded[line] += ".gone"
    app.write(INTERPRETER, "\n".join(recorded))
    for _ in range(2):
        assert is_neutral(fire(commands["write"], app.path, shell=shell, path=str(app / "README.md")))
    assert causes(app) == ["the recorded Python or its kbhooks package is gone"]


@pytest.mark.fault(13)
def test_a_crash_with_status_2_blocks_nothing(app, commands, shell):
    app.write(INTERPRETER, f"{sys.executable}\n{app.write('build/boot.py', 'raise SystemExit(2)')}\n")
    assert is_neutral(fire(commands["prompt"], app.path, shell=shell))
    assert causes(app) == ["kbhooks ended with status 2"]


@pytest.mark.fault(13)
@pytest.mark.parametrize("damage", [None, "", "if then (", "exit 2", "case $1 in\r\n*) ;;\r\nesac\r\n"])
def test_a_missing_or_damaged_launcher_blocks_nothing(app, commands, shell, damage):
    app.write(".kbhooks/hook", damage or "")
    if damage is None:
        shutil.rmtree(app / ".kbhooks")
    assert fire(commands["write"], app / "src", shell=shell).stdout == ""
    command = commands_in(app / HOOK_FILES["antigravity"])["write"]
    assert fire(command, app / ".agents", "antigravity", shell=shell).stdout == ""


@pytest.mark.fault(18)
def test_turned_off_every_runtime_gets_its_own_neutral_reply_without_python(app):
    app.write(INTERPRETER, f"{sys.executable}\n{app.write('build/boot.py', 'print(1)')}\n")
    for runtime in NAMES:
        for event in EVENTS:
            done = fire(f"sh .kbhooks/hook {runtime} {event}", app.path, env={"KBHOOKS": "off"})
            assert done.stdout.strip() == adapter(runtime).reply(event, PASS, {}).strip()


def test_the_launcher_writes_through_no_pulled_link(clone, commands, tmp_path):
    (tmp_path / "outside").mkdir()
    (clone / ".kbhooks/local").symlink_to(tmp_path / "outside")
    fire(commands["session"], clone.path)
    assert os.listdir(tmp_path / "outside") == []


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
def test_a_client_that_runs_the_command_in_powershell_is_not_blocked(app, commands):
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    assert fire(commands["write"], app.path, shell=["pwsh"], env=os.environ | quiet).stdout == ""


@pytest.mark.fault(17)
def test_the_command_that_codex_users_have_approved_does_not_change():
    assert stored_command(installers()["codex"], "project", "stop") == (
        """eval 'trap "exit 0" EXIT; cd -P .; d=${PWD%/}; while [ "$d" ]; do g=$d; """
        """[ -f "$d/.git" ] && read -r g g <"$d/.git"; for r in "${g%/.git/worktrees/*}" "$d"; do """
        """[ -f "$r/.kbhooks/hook" ] && set -- codex stop "$r" && . "$r/.kbhooks/hook"; done; """
        """d=${d%/*}; done'; exit 0"""
    )
