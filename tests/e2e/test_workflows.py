"""What a typo fix costs in tool calls, for a model that does as the rules say."""

import pytest

from kbhooks.core.events import HOLD_OPENING
from tests.e2e import steps
from tests.e2e.clients import ClaudeCode
from tests.e2e.model import Call
from tests.e2e.steps import ANSWER

pytestmark = pytest.mark.e2e

TYPO, FIXED = "# Teh app\n", "# The app\n"


def prepared(make_client, workflow):
    client = make_client(ClaudeCode)
    client.repo.write("README.md", TYPO)
    client.repo.commit()
    client.install("--workflow", workflow)
    client.repo.kb("commit")
    return client


def fix(path):
    return Call("Edit", {"file_path": str(path), "old_string": "Teh", "new_string": "The"})


def test_solo_takes_the_two_calls_that_it_takes_without_kbhooks(make_client):
    client = prepared(make_client, "solo")
    readme = client.repo / "README.md"

    run = client.run("Fix the typo.", client.read(readme), fix(readme), ANSWER)

    assert readme.read_text() == FIXED
    assert len(run.heard) == 3 and "kbhooks start" not in run.contexts[-1]


@pytest.mark.parametrize(
    "write_back",
    ["skip --reason 'A typo'", "add solution 'Name it' --summary 'With its article.' --apply 'Say the.'"],
)
def test_parallel_takes_two_more(make_client, write_back):
    client = prepared(make_client, "parallel")
    tree = client.repo / ".worktrees/typo"

    run = client.run(
        "Fix the typo.",
        client.shell("kbhooks start typo"),
        lambda heard: client.read(f"{steps.printed_worktree(heard)}/README.md"),
        fix(tree / "README.md"),
        client.shell(f"cd {tree} && kbhooks {write_back} && git commit -am 'Fix a typo' && kbhooks land"),
        ANSWER,
    )

    assert "Finish there in one call" in run.heard[0]
    assert client.repo.read("README.md") == FIXED and client.repo.git("status", "--porcelain") == ""
    assert len(run.heard) == 5 and HOLD_OPENING not in run.contexts[-1]
