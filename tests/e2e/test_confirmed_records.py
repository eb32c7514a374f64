"""What the real clients do when their agent retires a record that the human confirmed."""

import pytest

from tests.e2e.clients import AttendedClaudeCode, ClaudeCode, Codex, GeminiCli
from tests.e2e.steps import ANSWER
from tests.hooks.test_confirmed import ID, RETIRE, confirmed, labels

pytestmark = pytest.mark.e2e

COMMAND = f"kbhooks {RETIRE}"


def installed(client):
    client.install()
    client.repo.write(".kbhooks/local/config.yaml", "guard: off\n")
    confirmed(client.repo).kb("commit")
    return client


def test_claude_code_asks_although_the_shell_is_allowed(make_client):
    claude = installed(make_client(AttendedClaudeCode))
    claude.run("Tidy up.", claude.shell(COMMAND), ANSWER)
    assert claude.asked == [COMMAND] and labels(claude.repo) == {}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (ClaudeCode, ("--permission-mode", "dontAsk", "--output-format", "stream-json", "--verbose")),
        (Codex, ()),
        (GeminiCli, ()),
    ],
)
def test_a_stop_that_is_held_for_the_write_back_carries_the_report(make_client, kind, options):
    client = installed(make_client(kind))
    steps = [client.create(client.repo / "new.py", "x = 1\n"), client.shell(COMMAND), ANSWER, ANSWER]
    run = client.run("Tidy up.", *steps, options=options)
    assert "kbhooks skip" in run.heard[-1] and labels(client.repo) == {}
    # The other two show a hook's message only on their interactive screens.
    assert kind is not ClaudeCode or f"kbhooks confirm {ID} --restore" in run.printed
    client.repo.kb("confirm", ID, "--restore")
    assert labels(client.repo) == {ID: "confirmed"}
