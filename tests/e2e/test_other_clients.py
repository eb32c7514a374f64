"""What is peculiar to Gemini CLI, Copilot CLI and OpenCode."""

import json

import pytest

from kbhooks.session.state import peek
from kbhooks.session.storage import known_tokens
from tests.e2e import steps
from tests.e2e.clients import Copilot, GeminiCli, OpenCode, OpenCode2
from tests.e2e.model import SIDE_ANSWER
from tests.e2e.steps import ANSWER, FIX, PROMPT, REFUSAL, RULES, TRAP

pytestmark = pytest.mark.e2e


def test_gemini_cli_can_read_in_a_worktree_although_git_ignores_it(make_client):
    gemini = make_client(GeminiCli)
    gemini.install()
    gemini.repo.kb("commit")
    gemini.repo.kb("start", "task")
    run = gemini.run("Read it.", gemini.read(".worktrees/task/src/app.py"), ANSWER)
    assert "def greet(name):" in run.heard[1]


def test_gemini_cli_gets_the_rules_the_map_and_a_lesson_again_after_compaction(make_client, home):
    gemini = make_client(GeminiCli)
    gemini.install()
    steps.add_trap(gemini.repo)
    steps.add_lesson(gemini.repo)
    gemini.run(PROMPT, gemini.shell("seq 5000"), ANSWER)
    path = home / ".gemini/settings.json"
    settings = path.read_text()
    path.write_text(json.dumps(json.loads(settings) | {"model": {"compressionThreshold": 0.001}}))

    (compacted,) = gemini.run("Go on.", ANSWER, options=["--resume", "latest"]).contexts
    path.write_text(settings)
    (after,) = gemini.run(PROMPT, ANSWER, options=["--resume", "latest"]).contexts

    assert SIDE_ANSWER in compacted and FIX not in compacted
    assert (after.count(RULES), after.count(TRAP), after.count(FIX)) == (1, 1, 1)


@pytest.mark.parametrize("runtimes", [["claude-code"], ["claude-code", "copilot"]], ids="+".join)
def test_copilot_runs_claude_codes_hooks_with_the_effect_of_one(make_client, runtimes):
    copilot = make_client(Copilot)
    repo = copilot.repo
    repo.kb("install", "--yes", *(f"--runtime={name}" for name in runtimes))
    steps.add_lesson(repo)

    run = copilot.run(PROMPT, copilot.shell("cat src/app.py"), copilot.create(repo / "new.py", "x\n"), ANSWER)

    assert (run.heard[0].count(RULES), run.heard[0].count(FIX)) == (1, 1)
    assert "def greet(name):" in run.heard[1]
    assert REFUSAL in run.heard[2] and not (repo / "new.py").exists()
    (token,) = known_tokens(repo.project)
    assert peek(repo.project, token).signs.looks == 1


def test_copilot_gets_the_rules_the_map_and_a_lesson_again_after_compaction(make_client):
    copilot = make_client(Copilot)
    copilot.install()
    steps.add_trap(copilot.repo)
    steps.add_lesson(copilot.repo)
    copilot.run(PROMPT, ANSWER)
    copilot.run("/compact", "The greeting was looked at.", options=["--continue"])
    (context,) = copilot.run(PROMPT, ANSWER, options=["--continue"]).contexts
    assert "The greeting was looked at." in context
    assert (context.count(RULES), context.count(TRAP), context.count(FIX)) == (1, 1, 1)


@pytest.mark.parametrize("kind", [GeminiCli, Copilot, OpenCode, OpenCode2])
def test_a_missing_launcher_blocks_nothing(make_client, kind):
    client = make_client(kind)
    client.install()
    (client.home / ".config/kbhooks/hook").write_text("exit 0\n")
    client.run(PROMPT, client.create(client.repo / "new.py", "x = 1\n"), ANSWER)
    assert client.repo.read("new.py") == "x = 1\n"
