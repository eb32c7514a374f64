import errno
import itertools
import os
import resource
import subprocess
import sys

import pytest

from kbhooks.core.errors import KbError
from kbhooks.core.project import project_to_set_up
from kbhooks.install.choosing import choose
from kbhooks.install.installing import install as carry_out
from kbhooks.install.installing import plan_install
from tests.install.planted import install, snapshot

CLAUDE = ["claude-code"]
STATE = ".kbhooks/local"
KILLED = 9


@pytest.fixture
def app(plain_repo):
    plain_repo.write(".claude/settings.json", '{"model": "x"}')
    plain_repo.write("CLAUDE.md", "Mine\n")
    return plain_repo


def killed_at(count, repo, *arguments):
    """Run a command in a child that dies at its `count`th rename or deletion outside the staging folder."""
    if not (child := os.fork()):
        steps = itertools.count()

        def die(event, details):
            place = str(details[1] if event == "os.rename" else details[0]) if details else ""
            counts = event in ("os.rename", "os.remove") and os.path.isabs(place) and "staging" not in place
            if counts and next(steps) == count:
                os._exit(KILLED)

        try:
            sys.addaudithook(die)
            repo.kb(*arguments)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, KILLED)
    return code == KILLED


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_killed_at_any_write_each_file_is_whole_and_the_next_run_finishes(app, command):
    clean = snapshot(app.path, without=["kb"])
    install(app, runtimes=CLAUDE)
    planted = snapshot(app.path, without=["kb", STATE])
    for count in itertools.count():
        if command == "install":
            app.kb("uninstall", "--yes")
            assert snapshot(app.path, without=["kb"]) == clean
        if not killed_at(count, app, command, "--yes"):
            break
        for name, found in snapshot(app.path, without=["kb", STATE]).items():
            assert found in (clean.get(name), planted.get(name)), name
        if command == "uninstall":
            app.kb("uninstall", "--yes")
            assert snapshot(app.path, without=["kb"]) == clean, count
        install(app, runtimes=CLAUDE)
        assert snapshot(app.path, without=["kb", STATE]) == planted
    assert count > 12


@pytest.mark.parametrize(
    "failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()], ids=repr
)
def test_a_failure_at_any_rename_leaves_nothing_changed(app, monkeypatch, failure):
    before, replace = snapshot(app.path), os.replace
    plan = plan_install(choose(project_to_set_up(str(app.path)), None, CLAUDE, ()))
    for count in itertools.count():
        steps = itertools.count()

        def fail(source, target, steps=steps, count=count):
            if next(steps) == count:
                raise failure
            replace(source, target)

        monkeypatch.setattr(os, "replace", fail)
        try:
            carry_out(plan)
        except type(failure):
            assert snapshot(app.path) == before, count
        else:
            break
    assert count > 2 * len(plan.changes)


def test_a_full_disk_is_named_and_leaves_nothing_changed(app):
    before = snapshot(app.path)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "kbhooks", "install", "--yes"],
        cwd=app.path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "free some space" in done.stderr
    assert snapshot(app.path) == before


def test_a_file_that_changes_while_the_wizard_waits_is_not_overwritten(app):
    plan = plan_install(choose(project_to_set_up(str(app.path)), None, CLAUDE, ()))
    app.write("CLAUDE.md", "Changed meanwhile\n")
    before = snapshot(app.path)
    with pytest.raises(KbError, match=r"CLAUDE\.md changed meanwhile"):
        carry_out(plan)
    assert snapshot(app.path) == before


def test_installs_at_the_same_time_agree(app):
    command = [sys.executable, "-m", "kbhooks", "install", "--yes"]
    running = [subprocess.Popen(command, cwd=app.path, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait(120) for process in running] == [0, 0, 0]
    assert install(app, "--json").json["changes"] == []
