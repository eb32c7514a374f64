"""What users stored with any release opens whole."""

import json
import os

import pytest

from kbhooks.project.config_schema import KEYS
from tests.agent import Agent
from tests.install.planted import HOOK_FILES, commands_in, fire, is_refusal
from tests.repo import FIXTURES

pytestmark = pytest.mark.parametrize("release", ["format-1", "version-0.2.0"])


def test_every_record_reads_as_it_did(old, release):
    records = json.loads((FIXTURES / release / "records.json").read_text())
    assert {record["label"] for record in records} == {
        "confirmed",
        "verified",
        "unverified",
        "stale",
        "failing",
    }
    for frozen in records:
        shown = old.kb("show", frozen["id"], "--json").json
        assert {field: shown[field] for field in frozen} == frozen


def test_its_rule_its_correction_and_its_thread_still_work(old):
    assert Agent(old).shell("alembic upgrade head").action == "refuse"
    old.write("docs/cache.md", "The cache serves 40 percent of all reads.\n")
    assert "retracted" in [
        finding["rule"] for finding in old.kb("lint", "--json", code=None).json["findings"]
    ]
    old.git("worktree", "add", "-q", ".worktrees/login", "login")
    assert "Write a failing test" in old.kb("resume", "login").out


def test_every_setting_is_still_understood(old, release):
    config = old.project.config
    assert config.warnings == []
    assert {attribute: getattr(config, attribute) for attribute, _ in KEYS.values()}.items() >= json.loads(
        (FIXTURES / release / "config.json").read_text()
    ).items()


@pytest.mark.parametrize("runtime", HOOK_FILES)
def test_the_stored_hook_commands_work_before_any_upgrade(old, runtime):
    config = old / HOOK_FILES[runtime]
    cwd = config.parent if runtime == "antigravity" else old.path
    env = {"PATH": os.environ["PATH"]}
    assert is_refusal(
        fire(commands_in(config)["write"], cwd, runtime, folder=old.path, env=env, path=str(old / "a"))
    )


def test_install_keeps_what_is_the_users(old):
    old.kb("install", "--yes")
    assert old.git("status", "--porcelain", "kb", ".kbhooks/config.yaml") == ""
    assert "Run the tests before you push." in old.read("AGENTS.md")
    assert "planted" not in old.kb("lint", code=None).out
