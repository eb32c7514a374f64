"""Teammates and CI run different versions of kbhooks on the same planted files."""

import json
import os
import subprocess

import pytest
import yaml

from kbhooks import __version__
from kbhooks.core.digest import digest
from kbhooks.install import source
from kbhooks.install.choices import FORMAT, everything
from kbhooks.install.layout import WORKFLOW, layout_of
from tests.install.planted import commands_in, fire, install, is_refusal, snapshot
from tests.repo import FIXTURES, ROOT

INSTALLED = ".kbhooks/installed.yaml"
URL = "https://example.com/team/kbhooks"


def installed_from(monkeypatch, commit, **more):
    origin = {"url": URL, "vcs_info": {"vcs": "git", "commit_id": commit, "requested_revision": "main"}}
    monkeypatch.setattr(source, "_origin", lambda: origin | more)


def as_planted_by(repo, number):
    repo.write(INSTALLED, repo.read(INSTALLED).replace(f"format: {FORMAT}", f"format: {number}"))
    repo.write("AGENTS.md", repo.read("AGENTS.md").replace("kbhooks find", "kbhooks look"))
    repo.commit()


def pip_gets(repo, variable=""):
    """Run the workflow's own script, with a Python that only tells its last argument."""
    step = yaml.safe_load(repo.read(WORKFLOW))["jobs"]["lint"]["steps"][2]
    given = step["env"] | {"KBHOOKS_SOURCE": variable or step["env"]["KBHOOKS_SOURCE"].split("'")[1]}
    script = 'python() { echo "$4"; }\n' + step["run"]
    return subprocess.check_output(["bash", "-ec", script], env=os.environ | given, text=True).strip()


def test_the_format_rises_whenever_the_planted_text_changes(repo, monkeypatch):
    installed_from(monkeypatch, "abc")
    plantings = layout_of(everything(repo.project, "project")).plantings
    # The templates too, for the branches that this config does not take.
    templates = [*ROOT.glob("templates/*.j2"), *ROOT.glob("templates/skills/*")]
    texts = [
        *(repr(planting.edit) for planting in plantings if not planting.private),
        *(path.read_text(encoding="utf-8") for path in sorted(templates)),
    ]
    line = f"{FORMAT} {__version__} {digest(json.dumps(texts))}"
    lines = (FIXTURES / "planted.txt").read_text().splitlines()[1:]
    assert lines[-1] == line, "see fixtures/planted.txt"
    assert [int(one.split()[0]) for one in lines] == list(range(2, FORMAT + 1))


def test_a_newer_ones_files_are_left_alone_and_the_work_goes_on(plain_repo):
    repo = plain_repo
    install(repo, runtimes=["claude-code"])
    as_planted_by(repo, FORMAT + 1)
    repo.write("AGENTS.md", repo.read("AGENTS.md") + "\nMine.\n")
    before, head = snapshot(repo.path, without=[".kbhooks/local"]), repo.git("rev-parse", "HEAD")
    for command in ("install", "uninstall"):
        assert "upgrade kbhooks" in repo.kb(command, "--yes", code=1).err
    assert "upgrade kbhooks" in repo.kb("doctor", "--fix").out
    assert "a newer kbhooks" in repo.kb("lint").out
    repo.kb("commit")
    assert (snapshot(repo.path, without=[".kbhooks/local"]), repo.git("rev-parse", "HEAD")) == (before, head)
    write = commands_in(repo / ".claude/settings.json")["write"]
    assert is_refusal(fire(write, repo.path, path=str(repo / "src/app.py")))
    repo.kb("start", "work")


def test_an_older_ones_files_do_not_fail_lint(plain_repo):
    install(plain_repo, runtimes=["claude-code"])
    as_planted_by(plain_repo, FORMAT - 1)
    assert "an older kbhooks" in plain_repo.kb("lint").out
    plain_repo.kb("doctor", code=1)
    install(plain_repo)
    assert "kbhooks look" not in plain_repo.read("AGENTS.md")


@pytest.mark.parametrize(
    ("variable", "wanted"),
    [
        ("", f"git+{URL}@abc#subdirectory=tool"),
        ("git+ssh://git@example.com/fork", "git+ssh://git@example.com/fork@abc"),
        ("git+ssh://git@example.com/fork@next", "git+ssh://git@example.com/fork@next"),
        ("https://example.com/kbhooks.whl", "https://example.com/kbhooks.whl"),
    ],
)
def test_the_workflow_installs_the_commit_that_planted_it(plain_repo, monkeypatch, variable, wanted):
    installed_from(monkeypatch, "abc", subdirectory="tool")
    install(plain_repo, "--ci", runtimes=["agents-md"])
    assert pip_gets(plain_repo, variable) == wanted


def test_the_pin_moves_only_with_the_format(plain_repo, monkeypatch):
    installed_from(monkeypatch, "abc")
    install(plain_repo, "--ci", runtimes=["agents-md"])
    installed_from(monkeypatch, "def")
    assert install(plain_repo, "--json").json["changes"] == []
    as_planted_by(plain_repo, FORMAT - 1)
    install(plain_repo)
    assert pip_gets(plain_repo) == f"git+{URL}@def"


def test_a_copy_from_a_folder_is_named_by_its_commit_or_its_version(plain_repo, home, monkeypatch):
    for folder, wanted in ((plain_repo.path, plain_repo.git("rev-parse", "HEAD")), (home, f"v{__version__}")):
        monkeypatch.setattr(source, "_origin", {"url": folder.as_uri(), "dir_info": {}}.copy)
        assert source.own_revision() == f"@{wanted}"
