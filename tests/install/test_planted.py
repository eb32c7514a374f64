"""The planted text is true, and the rest of kbhooks can tell what was planted."""

import json
import re

import click
import pytest
import skills_ref
import yaml

from kbhooks.cli.main import cli
from kbhooks.install.disk import retired
from kbhooks.install.drift import drifted, own_version, planted_paths, prepare_worktree
from kbhooks.install.runtime_specs import installers
from kbhooks.install.source import is_shareable, own_source
from kbhooks.project.config import Config
from kbhooks.project.config_schema import KEYS
from tests.install.planted import install
from tests.repo import Repo


@pytest.fixture
def app(plain_repo):
    install(plain_repo, "--ci", "--mcp", "--allow-git", runtimes=installers())
    return plain_repo


def planted_texts(repo):
    return [
        repo.read(name) for name in planted_paths(repo.project) if name.endswith((".md", ".yaml", ".yml"))
    ]


def test_every_skill_passes_the_specifications_validator(app):
    folders = [path.parent for path in app.path.glob(".*/skills/*/SKILL.md")]
    assert len(folders) == 10
    assert [problem for folder in folders for problem in skills_ref.validate(folder)] == []


def test_every_command_and_flag_in_the_planted_text_exists(app):
    text = "\n".join(planted_texts(app)).replace("\\\n", "")
    context = click.Context(cli)
    calls = re.findall(r"(?:`|^|run: )kbhooks ([a-z][\w-]*)([^`\n]*)", text, re.MULTILINE)
    assert len(calls) > 30
    known = {"--help"}
    for name, rest in calls:
        flags = {flag for option in cli.get_command(context, name).params for flag in option.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= flags, name
        known |= flags
    assert set(re.findall(r"--[a-z][\w-]+", re.sub(r"`git [^`]*`", "", text))) <= known


def test_every_rule_in_the_planted_text_is_one_that_is_checked(app):
    named = set(re.findall(r"Rule `([\w-]+)`", "\n".join(planted_texts(app))))
    listed = app.kb("rules").out
    assert len(named) >= 4
    assert all(re.search(rf"^\s*{rule}\s", listed, re.MULTILINE) for rule in named)


def test_the_config_shows_every_key_with_its_default(app):
    text = app.read(".kbhooks/config.yaml")
    assert vars(app.project.config) == vars(Config({}))
    app.configure(re.sub(r"^# (?=\s*[a-z-]+:)", "", text, flags=re.MULTILINE))
    shown = yaml.safe_load(app.read(".kbhooks/config.yaml"))
    keys = {f"{key}.{inner}" for key, value in shown.items() if isinstance(value, dict) for inner in value}
    assert keys | {key for key, value in shown.items() if not isinstance(value, dict)} == {"format", *KEYS}
    assert vars(app.project.config) == vars(Config({"guard_mode": "refuse", "write_back": "require"}))


def test_ci_installs_kbhooks_from_its_source_and_never_by_name(app):
    def install_step():
        steps = yaml.safe_load(app.read(".github/workflows/kbhooks.yml"))["jobs"]["lint"]["steps"]
        assert steps[-1] == {"run": "kbhooks lint --format github"}
        assert steps[-2]["run"].startswith('source="${KBHOOKS_SOURCE:?')
        return steps[-2]["env"]["KBHOOKS_SOURCE"]

    choices = re.sub(r"source:.*\n", "", app.read(".kbhooks/installed.yaml"))
    source = "git+https://example.org/team/kbhooks@abc123"
    app.write(".kbhooks/installed.yaml", f"{choices}source: {source}\n")
    install(app)
    assert install_step() == "${{ vars.KBHOOKS_SOURCE || 'git+https://example.org/team/kbhooks' }}"
    assert f"pipx install {source}" in app.read(".kbhooks/installed.yaml")


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (
            {"url": "https://example.org/k.git", "vcs_info": {"vcs": "git", "requested_revision": "v1"}},
            "git+https://example.org/k.git@v1",
        ),
        ({"url": "ssh://git@example.org/k", "vcs_info": {"vcs": "git"}}, "git+ssh://git@example.org/k"),
        ({"url": "file:///home/me/kbhooks", "dir_info": {}}, ""),
    ],
)
def test_the_source_is_where_pip_got_this_copy(tmp_path, monkeypatch, origin, source):
    Repo(tmp_path).write("kbhooks-9.dist-info/direct_url.json", json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    assert own_source() == source


@pytest.mark.parametrize(
    "source",
    [
        "file:///home/me/kbhooks",
        "git+file:///home/me/kbhooks@abc",
        "git+https://me:token@example.org/kbhooks",
        "https://example.org/kbhooks.whl?token=abc",
        "https://localhost/kbhooks.whl",
        "https://127.0.0.1:8000/kbhooks.whl",
        "https://example.org/$(id)",
        "kbhooks",
    ],
)
def test_a_private_or_unsafe_source_is_not_planted(source):
    assert not is_shareable(source)


def test_the_planted_paths_are_all_that_git_sees(app):
    untracked = [line[3:] for line in app.git("status", "--porcelain", "-uall").split("\n")]
    assert sorted(planted_paths(app.project)) == sorted([*untracked, *retired.COMMITTED])


def test_our_own_version_leaves_out_the_users_uncommitted_edits(app):
    app.write(
        ".claude/settings.json", json.dumps(json.loads(app.read(".claude/settings.json")) | {"draft": 1})
    )
    ours = json.loads(own_version(app.project, ".claude/settings.json", b'{"model": "x"}'))
    assert list(ours) == ["model", "permissions", "hooks"]


def test_drift_is_a_change_to_our_part_and_no_other(app):
    app.write("AGENTS.md", app.read("AGENTS.md") + "Mine\n")
    app.configure("map: off\n")
    (app / ".claude/settings.local.json").unlink()
    assert drifted(app.project) == []
    app.write("AGENTS.md", app.read("AGENTS.md").replace("kbhooks land", "kbhooks merge"))
    app.write(".codex/hooks.json", "{")
    (app / ".agents/hooks.json").unlink()
    assert dict(drifted(app.project)) == {
        ".agents/hooks.json": "it is missing",
        "AGENTS.md": "it differs from what kbhooks plants",
        ".codex/hooks.json": "line 1: it is not valid JSON: a key in double quotes was expected",
    }


def test_a_new_worktree_gets_the_folder_that_codex_looks_for(app):
    task = app.worktree("task")
    prepare_worktree(app.project, str(task.path))
    assert (task / ".codex").is_dir()
    assert task.git("status", "--porcelain") == ""
