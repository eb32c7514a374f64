import json
import os
import subprocess
import sys

import pytest

from kbhooks.install.offers.proposals import proposed_start
from kbhooks.worktrees.setup import what_it_lacks
from kbhooks.worktrees.start import start as make
from tests.worktrees.steps import bare_remote, clone, configure, start, status, with_commit

NODE = '{"dependencies": {"ms": "2"}}'


def run(place, command, code=0):
    done = subprocess.run(command, shell=True, cwd=place.path, capture_output=True, text=True, timeout=600)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def test_start_says_what_is_lacking_until_it_is_there(repo):
    repo.write("go.mod", "")
    repo.commit()
    assert "lacks" not in repo.kb("start", "quiet").err
    for name in ("uv.lock", "web/package.json", "web/package-lock.json"):
        repo.write(name, NODE)
    repo.commit()
    both = "lacks .venv, web/node_modules; run there: uv sync --frozen && (cd web && npm ci)\n"
    assert both in repo.kb("start", "fix").err
    repo.write(".worktrees/fix/web/node_modules/x", "")
    assert "lacks .venv; run there: uv sync --frozen\n" in repo.kb("start", "fix").err


def test_a_worktree_made_without_its_set_up_names_the_command_that_runs_it(repo):
    configure(repo, "start:\n  setup: touch ran.log\n")
    tree, _ = make(repo.project, "fix", print)
    assert what_it_lacks(repo.project, tree).endswith("kbhooks start fix")
    assert not (repo / ".worktrees/fix/ran.log").exists()
    start(repo, "fix")
    assert what_it_lacks(repo.project, tree) == ""


def test_a_changed_lock_file_is_told_after_a_landing_and_a_sync(repo):
    repo.write("uv.lock", "")
    repo.write("web/package-lock.json", "1")
    repo.commit()
    other = clone(bare_remote(repo), "other")
    with_commit(repo, "plain")
    assert "are old" not in repo.kb("land", "plain").err
    with_commit(repo, "bump", "web/package-lock.json", "2")
    old = "the shared checkout's dependencies are old; run there: (cd web && npm ci)\n"
    assert old in repo.kb("land", "--push", "bump").err
    assert old in other.kb("sync").err


def accept_the_proposal(repo):
    configure(repo, json.dumps(proposed_start(repo.project)))


@pytest.mark.e2e
def test_a_python_project_tests_the_worktrees_code_with_uv(repo, monkeypatch):
    repo.write(".gitignore", ".worktrees/\n__pycache__/\n*.egg-info\n")
    repo.write("pyproject.toml", '[project]\nname = "calc"\nversion = "1"\n[tool.uv]\npackage = true\n')
    (repo / "src/app.py").unlink()
    repo.write("src/calc/__init__.py", "def add(a, b): return a + b\n")
    repo.write("tests/check.py", "import calc\nassert calc.add(1, 2) == 3\n")
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    run(repo, "uv sync")
    accept_the_proposal(repo)
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.setenv(name, str(repo / ".venv"))
    ran = repo.kb("start", "fix")
    assert f"{repo / '.venv'} has an editable install" in ran.err
    tree = start(repo, "fix")
    assert status(tree) == ""
    run(tree, ".venv/bin/python tests/check.py")
    tree.write("src/calc/__init__.py", "def add(a, b): return 0\n")
    run(tree, ".venv/bin/python tests/check.py", code=1)
    # The shared environment is as it was, and would pass the broken code. As a proof it does not.
    run(tree, proof := "$VIRTUAL_ENV/bin/python tests/check.py")
    assert (
        "AssertionError"
        in tree.kb(
            "add", "solution", "Adds", "--summary", "Sums.", "--apply", "Use.", "--proof", proof, code=1
        ).err
    )


@pytest.mark.e2e
def test_a_node_project_tests_the_worktrees_code_with_npm(repo):
    repo.write(".gitignore", ".worktrees/\nnode_modules/\n")
    repo.write("package.json", '{"workspaces": ["calc"], "scripts": {"test": "node check.js"}}')
    repo.write("calc/package.json", '{"name": "calc", "version": "1.0.0"}')
    repo.write("calc/index.js", "exports.add = (a, b) => a + b")
    repo.write("check.js", "require('assert').equal(require('calc').add(1, 2), 3)")
    repo.write(".npmrc", "audit=false\nfund=false\nupdate-notifier=false\n")
    run(repo, "npm install")
    accept_the_proposal(repo)
    tree = start(repo, "fix")
    assert status(tree) == ""
    run(tree, "npm test")
    tree.write("calc/index.js", "exports.add = () => 0")
    run(tree, "npm test", code=1)
    run(repo, "node check.js")


@pytest.mark.e2e
def test_the_offered_lines_keep_vitest_out_of_the_worktrees(repo, team_tools):
    def collected(place):
        files = json.loads(run(place, "vitest list --filesOnly --json"))
        return sorted(os.path.relpath(one["file"], place.path) for one in files)

    repo.write(".gitignore", ".worktrees/\nnode_modules\n")
    repo.write("package.json", '{"devDependencies": {"vitest": "*"}}')
    repo.write("a.test.js", "")
    (repo / "node_modules").mkdir()
    (repo / "node_modules/vitest").symlink_to(team_tools / "vitest")
    repo.commit()
    tree = start(repo, "fix")
    assert collected(repo) == [".worktrees/fix/a.test.js", "a.test.js"]
    (fix,) = (
        one["fix"] for one in repo.kb("doctor", "--json", code=1).json["checks"] if one["subject"] == "tests"
    )
    assert fix in repo.kb("install", "--yes", "--runtime", "claude-code").out
    for place in (repo, tree):
        place.write(*fix.removeprefix("write ").split(": ", 1))
        assert collected(place) == ["a.test.js"]
    assert "Vitest" not in repo.kb("doctor", code=None).out
