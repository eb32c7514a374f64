"""The whole story of a root of many repositories, in the real Claude Code."""

import pytest

from kbhooks.core.events import HOLD_OPENING
from kbhooks.project.logs import ERRORS, entries
from tests.e2e import steps
from tests.e2e.clients import ClaudeCode
from tests.e2e.steps import ANSWER, FIX, PROMPT, TITLE

pytestmark = pytest.mark.e2e


def test_a_lesson_from_one_repository_reaches_a_new_session_at_the_root(make_client, root):
    client, billing = make_client(ClaudeCode), root.billing
    client.repo = root
    client.install()

    def start_as_told(heard):
        return client.shell(steps.printed_command(heard, f"cd {billing.path} && kbhooks start"))

    def write_back_and_land(heard):
        command = steps.printed_command(heard, "kbhooks add solution")
        for blank, words in (("TITLE", TITLE), ("WHAT", "An empty name gets a bare hello."), ("HOW", FIX)):
            command = command.replace(blank, words)
        (tree,) = (billing / ".worktrees").glob("task-*")
        return client.shell(
            f"cd {tree} && {command} --evidence src/names.py --proof 'grep -q x src/names.py'"
            " && git add -A && git commit -m 'Default the name' && kbhooks land"
        )

    run = client.run(
        "Give billing a default name.",
        client.create(billing / "src/names.py", "x = 1\n"),
        client.shell("echo changed >> shop/README.md"),
        lambda _: start_as_told(client.model.heard[1]),
        steps.create_in_worktree(client, "src/names.py"),
        ANSWER,
        write_back_and_land,
        ANSWER,
    )

    _, in_billing, in_shop, _, _, hold, _ = run.heard
    assert f"src/names.py is in the shared checkout of {billing.path}" in in_billing
    assert f"README.md is in the shared checkout of {root.shop.path}" in in_shop
    assert HOLD_OPENING in hold
    assert billing.read("src/names.py") == "x = 1\n"
    assert billing.git("status", "--porcelain") == root.shop.git("status", "--porcelain", "--ignored") == ""
    (lesson,) = (record["id"] for record in billing.kb("list", "--json").json["records"])

    heard = client.run(PROMPT, ANSWER).heard[0]
    assert FIX in heard and entries(root.project, ERRORS) == []
    assert f"{lesson} [verified" in heard

    billing.write("src/names.py", "y = 2\n")
    billing.commit()
    assert f"{lesson} [stale" in client.run(PROMPT, ANSWER).heard[0]
