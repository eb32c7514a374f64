"""However kbhooks was installed, its hooks outlive a cache clean, or `install` warns that they will not."""

import os
import shutil
import subprocess
import sys

import pytest

from kbhooks.install.interpreter import why_short_lived
from tests.install.planted import HOOK_FILES, commands_in, fire, is_neutral, is_refusal
from tests.repo import REAL_ENVIRONMENT, ROOT

INSTALL = ("install", "--yes", "--runtime", "claude-code")
UV = (sys.executable, "-m", "uv")


def run(*command, cwd=None, env=os.environ):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stderr


def guard_reply(repo):
    return fire(
        commands_in(repo / HOOK_FILES["claude-code"])["write"], repo.path, path=str(repo / "README.md")
    )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, since a build leaves files beside its source."""
    source = tmp_path_factory.mktemp("source")
    for name in ("kbhooks", "installers", "templates"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    run(*UV, "build", "--wheel", "--python", sys.executable, cwd=source, env=REAL_ENVIRONMENT)
    return next(source.glob("dist/*.whl"))


@pytest.mark.e2e
def test_uvx_warns_and_uv_tool_outlives_a_cache_clean(wheel, plain_repo, home):
    python = ("--python", sys.executable)
    assert "will not last" in run(
        *UV, "tool", "run", *python, "--from", wheel, "kbhooks", *INSTALL, cwd=plain_repo.path
    )
    assert is_refusal(guard_reply(plain_repo))
    run(*UV, "cache", "clean")
    assert is_neutral(guard_reply(plain_repo))

    run(*UV, "tool", "install", *python, wheel)
    assert is_refusal(guard_reply(plain_repo))
    assert "will not last" not in run(home / ".local/bin/kbhooks", *INSTALL, cwd=plain_repo.path)
    run(*UV, "cache", "clean")
    (home / ".local/bin/kbhooks").unlink()
    assert is_refusal(guard_reply(plain_repo))


@pytest.mark.e2e
def test_pipx_outlives_a_cache_clean(wheel, plain_repo, home):
    run(sys.executable, "-m", "pipx", "install", wheel)
    assert "will not last" not in run(home / ".local/bin/kbhooks", *INSTALL, cwd=plain_repo.path)
    shutil.rmtree(home / ".cache", ignore_errors=True)
    (home / ".local/bin/kbhooks").unlink()
    assert is_refusal(guard_reply(plain_repo))


@pytest.mark.parametrize(
    "python",
    [
        "/home/me/.cache/pipx/0a1b/bin/python",
        "/Users/me/Library/Caches/pipx/0a1b/bin/python",
        "/opt/homebrew/Cellar/kbhooks/0.1.0/libexec/bin/python",
    ],
)
def test_other_places_that_vanish_are_known(python):
    assert why_short_lived(python)
