"""What the real clients ask before an `add`, and where Claude Code keeps the memory that needs consent."""

import json
import re
import unicodedata
from pathlib import Path

import pytest

from tests.e2e.clients import AttendedClaudeCode, ClaudeCode, Codex
from tests.e2e.steps import ANSWER
from tests.install.planted import write_auto_memory
from tests.repo import Repo

pytestmark = pytest.mark.e2e

PROOF = "python src/app.py"


def add(name, rest=""):
    fields = f"--summary 'It is `{name}`.' --apply \"Use it.\" --distinct"
    return f"kbhooks add solution {name} {fields} {rest}".strip()


def saved(repo):
    return {path.stem for path in (repo / "kb/solutions").glob("*.md")}


def installed(client, *options):
    client.install(*options)
    client.repo.kb("commit")
    # Claude Code may do nothing unasked but what kbhooks arranges.
    client.allowed_tools = "Read"
    return client


def test_claude_code_asks_for_every_add_but_a_plain_one(make_client):
    claude = installed(make_client(AttendedClaudeCode))
    task = claude.repo.worktree("task")
    plain = [
        add("one"),
        add("two", "\\\n  --symptom '--- FAIL: $HOME is not set' --cue 'it'\\''s --proof' 2>&1"),
        add("three", "--body - <<'END'\nSome $(text).\nEND"),
        f"cd {task.path} && {add('four')}",
    ]
    others = [
        add("a", f"--proof '{PROOF}'"),
        add("b", f"--proof='{PROOF}'"),
        add("c", f"--pr\"oof\" '{PROOF}'"),
        f"OPTION=--proof; {add('d')} $OPTION '{PROOF}'",
        add("e", f"&& {PROOF}"),
        add("f", "--store kb"),
        add("g", "--when-command 'make *' --then refuse"),
    ]

    claude.run("Write these down.", *map(claude.shell, [*others, *plain]), ANSWER)

    assert claude.asked == others
    assert saved(claude.repo) == {"one", "two", "three", *"abcdefg"} and saved(task) == {"four"}


def test_with_nobody_to_ask_claude_code_runs_a_proof_only_if_the_user_allowed_it(make_client):
    claude = installed(make_client(ClaudeCode))
    proved = claude.shell(add("proved", f"--proof '{PROOF}'"))
    claude.run("Write these down.", claude.shell(add("plain")), proved, ANSWER)
    assert saved(claude.repo) == {"plain"}

    claude.allowed_tools = "Bash"
    claude.run("Write it down.", proved, ANSWER)
    assert saved(claude.repo) == {"plain", "proved"}


@pytest.mark.parametrize("rule", ["ask", "deny"])
def test_the_users_own_rule_wins_in_claude_code(make_client, home, rule):
    claude = installed(make_client(AttendedClaudeCode))
    Repo(home).write(".claude/settings.json", json.dumps({"permissions": {rule: ["Bash(kbhooks add:*)"]}}))
    claude.run("Write it down.", claude.shell(add("plain")), ANSWER)
    assert (claude.asked, saved(claude.repo)) == (
        ([add("plain")], {"plain"}) if rule == "ask" else ([], set())
    )


def test_codex_adds_within_its_sandbox_and_keeps_a_proof_there(make_client, home):
    codex = installed(make_client(Codex), "--allow-git")
    outside = home / "outside.txt"

    run = codex.run(
        "Write these down.",
        codex.shell(add("plain")),
        codex.shell(add("proved", f"--proof 'touch {outside} && {PROOF}'")),
        ANSWER,
    )

    assert saved(codex.repo) == {"plain"}
    assert "the proof failed" in run.heard[2] and not outside.exists()


@pytest.mark.parametrize("name", ["my_app.v2 é😀", unicodedata.normalize("NFD", "café")])
def test_install_looks_for_auto_memory_where_claude_code_keeps_it(make_client, home, tmp_path, name):
    claude = make_client(ClaudeCode)
    repo = claude.repo = Repo.create(tmp_path / name)
    (context,) = claude.run("Hello.", ANSWER, cwd=repo.worktree("task").path).contexts
    folder = Path(re.search(rf"{re.escape(str(home))}/\S+/memory", context)[0])
    write_auto_memory(repo, home, folder)
    assert f"(~/{folder.relative_to(home)})" in repo.kb("install", "--yes", "--dry-run").out
