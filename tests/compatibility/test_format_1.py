"""The upgrade from format 1, whose hooks ran a launcher inside the repository."""

import json
import os

import pytest

from kbhooks.install.edits.settings import hooks_in
from kbhooks.records.parse import parse_note
from tests.install.planted import HOOK_FILES, commands_in, fire, is_refusal


@pytest.fixture
def release():
    return "format-1"


def test_install_upgrades_it_and_keeps_the_users_hooks(old):
    places = [place for place, _ in hooks_in(json.loads(old.read(".codex/hooks.json")))]
    old.write(".kbhooks/local/interpreter", "/gone\n/gone\n")
    assert "Codex will ask again" in old.kb("install", "--yes").out
    # Codex knows the user's other hooks by their positions.
    assert {*places} <= {place for place, _ in hooks_in(json.loads(old.read(".codex/hooks.json")))}
    old.kb("commit")
    assert old.git("status", "--porcelain") == "" and not (old / ".kbhooks/local/interpreter").exists()
    assert old.git("ls-files", ".kbhooks").split() == [".kbhooks/config.yaml", ".kbhooks/installed.yaml"]
    assert ".kbhooks/hook" not in "".join(map(old.read, [*HOOK_FILES.values(), ".git/hooks/pre-commit"]))
    assert "ask again" not in old.kb("install", "--yes").out


def test_until_the_upgrade_the_old_command_is_a_fault_and_the_user_is_told_once(old):
    def start(session):
        command = commands_in(old / HOOK_FILES["claude-code"])["session"]
        return fire(command, old.path, env={"PATH": os.environ["PATH"]}, session=session).stdout

    assert "kbhooks install" in json.loads(start("first"))["systemMessage"]
    assert "kbhooks install" not in start("second")
    assert ".codex/hooks.json: its old command runs .kbhooks/hook" in old.kb("doctor", code=1).out


def test_a_private_trials_worktrees_get_the_new_command(old):
    """Such a worktree has copies of the launcher and the hook files, which Git ignores."""
    copies = {name: old.read(name) for name in (".kbhooks/hook", ".codex/hooks.json")}
    old.git("rm", "-rq", ".kbhooks", ".codex")
    old.commit()
    old.kb("install", "--yes", "--scope", "local", "--runtime", "codex")
    task = old.worktree("task")
    for name, text in copies.items():
        task.write(name, text)
    old.kb("install", "--yes")
    assert task.git("status", "--porcelain") == "" and ".kbhooks/hook" not in task.read(".codex/hooks.json")
    write = commands_in(task / ".codex/hooks.json")["write"]
    assert is_refusal(fire(write, task.path, "codex", path=str(old / "a")))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        (".kbhooks/config.yaml", ("list",)),
        (".kbhooks/installed.yaml", ("install", "--yes")),
        ("kb/solutions/greet-in-one-place.md", ("show", "greet-in-one-place")),
    ],
)
def test_a_newer_format_is_refused_by_name_and_left_alone(old, name, command):
    newer = old.read(name).replace("format: 1", "format: 7")
    old.write(name, newer)
    assert "format 7" in old.kb(*command, code=1).err
    assert old.read(name) == newer


SEALED = """---
format: 1
kind: solution
title: Back up
summary: Dump first.
when: {command: [alembic*, '1.10'], path: ~}
then: require
first: {command: pg_dump*}
evidence: [{at: 'a.py:L1-L2', hash: 0A1b}, b.py]
---
Run this:

    pg_dump app\x20\x20
"""


def test_seals_are_those_that_format_1_made():
    """The two values were computed by that release."""
    record = parse_note(SEALED, "x.md")
    assert record.seal("proof", {"command": "make", "exit": "0", "date": "2026-03-02"}) == "9adabcd4a89c8a3e"
    assert record.seal("confirmed", {"by": "Test", "date": "2 March 2026"}) == "9e68eb16e433b54b"
