import errno
import itertools
import os
import resource
import subprocess
import sys

import pytest

from kbhooks.core.errors import KbError
from kbhooks.install.detection import choose
from kbhooks.install.install import install as carry_out
from kbhooks.install.install import plan_install
from kbhooks.project.project import project_to_set_up
from tests.install.planted import install, snapshot
from tests.sabotage import at_every_write

CLAUDE = ["claude-code"]
STATE = ".kbhooks/local"


@pytest.fixture
def app(plain_repo):
    plain_repo.write(".claude/settings.json", '{"model": "x"}')
    plain_repo.write("CLAUDE.md", "Mine\n")
    plain_repo.write("AGENTS.md", "Mine too")
    return plain_repo


@pytest.mark.slow
def test_an_uninstall_that_is_killed_at_any_write_is_finished_by_the_next(app):
    clean = snapshot(app.path, without=["kb"])
    install(app, runtimes=["agents-md"])
    planted = snapshot(app.path)
    for _ in at_every_write(app, lambda: app.kb("uninstall", "--yes"), "kill"):
        for name, found in snapshot(app.path, without=[STATE]).items():
            assert found in (clean.get(name), planted.get(name)), name
        app.kb("uninstall", "--yes")
        assert snapshot(app.path, without=["kb"]) == clean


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
    assert count == len(plan.changes)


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
