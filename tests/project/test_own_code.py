"""An environment with an editable install of the shared checkout must not vouch for a worktree's code."""

import json
import os
import sys
import venv

import pytest

from tests.worktrees.steps import configure, head, script, start

CHECK = "-c 'import calc; assert calc.add(1, 2) == 3'"
GOOD, BROKEN = "def add(a, b): return a + b\n", "def add(a, b): return a - b\n"
FINDER = """import importlib.util, os, sys
MAPPING = {{'calc': {path!r}}}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, os.path.join(MAPPING[name], '__init__.py'))
sys.meta_path.insert(0, Finder)
"""


def environment(repo, style="pth"):
    """The shared checkout's, with a package `calc` installed from there."""
    repo.write("src/calc/__init__.py", GOOD)
    repo.write(".gitignore", ".worktrees/\n.venv/\n__pycache__/\nclones/\n")
    repo.commit()
    venv.create(repo / ".venv", symlinks=True)
    site = repo / ".venv/lib/python{}.{}/site-packages".format(*sys.version_info)
    if style == "pth":
        (site / "calc.pth").write_text(f"{repo / 'src'}\n")
    elif style == "link":
        (site / "calc").symlink_to(repo / "src/calc")
    else:
        name = "__editable___calc_finder" if style == "finder" else "calc_loader"
        (site / f"{name}.py").write_text(FINDER.format(path=str(repo / "src/calc")))
        (site / "calc.pth").write_text(f"import {name}\n")
    if style == "direct_url":
        origin = {"url": repo.path.as_uri(), "dir_info": {"editable": True}}
        repo.write(site / "calc-1.dist-info/direct_url.json", json.dumps(origin))
    return site


@pytest.fixture
def on_path(repo, monkeypatch):
    monkeypatch.setenv("PATH", f"{repo / '.venv/bin'}{os.pathsep}{os.environ['PATH']}")


def prove(tree, proof, code=0):
    fields = ("--summary", "It adds.", "--apply", "Use it.", "--distinct")
    return tree.kb("add", "solution", "Adding", *fields, "--proof", proof, code=code)


@pytest.mark.parametrize("style", ["pth", "finder", "direct_url", "link"])
def test_each_sort_of_install_is_noticed_and_the_proof_runs_the_worktrees_code(repo, on_path, style):
    environment(repo, style)
    assert "editable" not in repo.kb("doctor", code=None).out
    assert "editable install" in repo.kb("start", "fix").err
    tree = start(repo, "fix")
    assert all("editable install" in place.kb("doctor", code=None).out for place in (repo, tree))
    tree.write("src/calc/__init__.py", BROKEN)
    said = prove(tree, f"python {CHECK}", code=1).err
    assert "AssertionError" in said and "editable install" in said
    (tree / "src/calc/__init__.py").unlink()
    prove(tree, f"python {CHECK}", code=1)
    tree.write("src/calc/__init__.py", "from calc.new import add\n")
    tree.write("src/calc/new.py", GOOD)
    prove(tree, f"python {CHECK}")
    tree.write("src/calc/new.py", BROKEN * 2)
    assert "failing" in tree.kb("verify", code=1).out


@pytest.mark.parametrize(
    "proof",
    [
        f"../../.venv/bin/python {CHECK}",
        f". ../../.venv/bin/activate && python {CHECK}",
        f"cd src/.. && A=1 PYTHONPATH=tests ../../.venv/bin/python {CHECK}",
        "./run.sh",
    ],
)
def test_so_does_one_that_finds_the_environment_itself(repo, proof):
    environment(repo)
    tree = start(repo, "fix")
    script(tree / "run.sh", f"{repo / '.venv/bin/python'} {CHECK}")
    prove(tree, proof)
    tree.write("src/calc/__init__.py", BROKEN * 2)
    prove(tree, proof, code=1)


@pytest.mark.parametrize("proof", [f"python -I {CHECK}", f'sh -c "PYTHONPATH=. python {CHECK}"', "./run.sh"])
def test_one_that_cannot_be_corrected_does_not_count(repo, on_path, proof):
    environment(repo)
    tree = start(repo, "fix")
    script(tree / "run.sh", f"PYTHONPATH=. python {CHECK}")
    assert "would not test this tree's code" in prove(tree, proof, code=1).err
    script(repo / "run.sh", f"PYTHONPATH=. python {CHECK}")
    prove(repo, proof)


def test_all_else_is_left_as_it_is(repo, on_path):
    site = environment(repo)
    repo.write("clones/tool.py", "")
    (site / "tool.pth").write_text(f"{repo / 'clones'}\n")
    (site / "customized.py").write_text("")
    repo.write("clones/path/sitecustomize.py", "import customized\n")
    tree = start(repo, "fix")
    tree.write("notes.txt", "export PYTHONPATH=src\n")
    prove(tree, "env -i grep -q 'export PYTHONPATH=src' notes.txt")
    loaded = "import sys, tool; assert 'customized' in sys.modules"
    prove(tree, f'PYTHONPATH={repo / "clones/path"} python -c "{loaded}"')
    venv.create(tree / ".venv", symlinks=True)
    (tree / site.relative_to(repo.path) / "calc.pth").write_text(f"{tree / 'src'}\n")
    prove(tree, f".venv/bin/python -I {CHECK}")


def test_the_check_of_a_landing_runs_the_merged_code(repo, on_path):
    environment(repo)
    configure(repo, f'land:\n  check: "python {CHECK}"\n')
    tree, before = start(repo, "fix"), head(repo)
    tree.write("src/calc/__init__.py", BROKEN)
    tree.commit()
    assert "AssertionError" in repo.kb("land", "fix", code=1).err and head(repo) == before
    tree.write("src/calc/__init__.py", GOOD * 2)
    tree.commit()
    repo.kb("land", "fix")
