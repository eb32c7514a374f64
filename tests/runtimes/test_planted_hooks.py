"""What installers/ plants agrees with what the adapters read."""

import json
import re
import shutil
import subprocess

import pytest

from kbhooks.core.events import HOLD_OPENING
from kbhooks.install.runtime_specs import installers
from kbhooks.runtimes.registry import NAMES, adapter
from tests.install.planted import launcher

WITH_COMMAND_HOOKS = [name for name in NAMES if name != "opencode"]


def planted_events(runtime):
    """Each of the client's events that kbhooks hooks into, with its entries."""
    settings = (entry.merge for entry in installers()[runtime].files)
    return next(hooks for merge in settings if (hooks := merge.get("hooks") or merge.get("kbhooks")))


@pytest.mark.parametrize("runtime", WITH_COMMAND_HOOKS)
def test_each_planted_event_goes_to_the_handler_that_expects_it(runtime):
    for name, entries in planted_events(runtime).items():
        (event,) = set(re.findall(r"<(\w+)>", json.dumps(entries)))
        assert name in adapter(runtime).EVENT_NAMES[event]


# Copilot's CLI is matched by Claude Code's tool names, and VS Code ignores matchers.
@pytest.mark.parametrize("runtime", [name for name in WITH_COMMAND_HOOKS if name != "copilot"])
def test_a_hook_is_called_for_every_tool_that_the_adapter_reads(runtime):
    module = adapter(runtime)
    for tool, (kind, *_) in module.TOOLS.items():
        entries = planted_events(runtime)[module.EVENT_NAMES["after" if kind == "result" else "write"][0]]
        assert any(re.fullmatch(entry["matcher"], tool) for entry in entries), tool


# Plays OpenCode 1: a turn of the `plan` agent writes a file in a worktree, then the events follow.
HOST = """
const [plugin, directory, ...events] = process.argv.slice(1);
const sent = [];
const session = { get: async () => ({ data: {} }), promptAsync: async ({ body }) => sent.push(body) };
const hooks = await (await import(plugin)).default.server({ client: { session }, directory });
const sessionID = "ses_1";
const turn = { message: { agent: "plan" }, parts: [{ id: "prt_1", type: "text", text: "Go." }] };
await hooks["chat.message"]({ sessionID }, turn);
await hooks["tool.execute.before"]({ sessionID, tool: "write" }, { args: { filePath: "new.py" } });
for (const type of events) await hooks.event({ event: { type, properties: { sessionID } } });
turn.parts.length = 1;
await hooks["chat.message"]({ sessionID }, turn);
console.log(JSON.stringify({ sent, added: turn.parts.slice(1) }));
"""


@pytest.fixture
def opencode(repo, tmp_path):
    if not shutil.which("node"):
        pytest.skip("the plugin needs Node.js")
    repo.kb("install", "--yes", "--runtime", "opencode")
    plugin = shutil.copy(repo / ".opencode/plugins/kbhooks.js", tmp_path / "plugin.mjs")
    task = repo.worktree("task")

    def play(*events):
        command = ["node", "--input-type=module", "-e", HOST, plugin, task.path, *events]
        return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)

    return play


def test_opencodes_plugin_sends_the_same_agent_on_once(opencode):
    (message,) = opencode("session.idle", "session.idle")["sent"]
    assert message["agent"] == "plan" and message["parts"][0]["text"].startswith(HOLD_OPENING)


def test_opencodes_plugin_leaves_an_interrupted_session_alone(opencode):
    assert opencode("session.error", "session.idle")["sent"] == []


def test_opencodes_plugin_brings_the_rules_again_only_after_compaction(opencode):
    assert opencode()["added"] == []
    (part,) = opencode("session.compacted")["added"]
    assert "kbhooks start" in part["text"] and part["synthetic"] and part["id"] > "prt_1"


@pytest.mark.parametrize("text", ["echo not JSON", "echo null", "kill -9 $$"])
def test_opencodes_plugin_throws_nothing_when_the_launcher_is_broken(opencode, text):
    launcher().write_text(text + "\n")
    assert opencode("session.idle") == {"sent": [], "added": []}


@pytest.mark.parametrize(
    ("own_files", "listed"), [([], False), (["CLAUDE.md"], True), (["CLAUDE.md", "AGENTS.md"], False)]
)
def test_opencode_keeps_reading_a_claude_md_that_our_agents_md_would_hide(repo, own_files, listed):
    for name in own_files:
        repo.write(name, f"The user's own {name}.\n")
    settings = repo / ".opencode/opencode.json"
    for _ in range(2):
        repo.kb("install", "--yes", "--runtime", "opencode")
        instructions = json.loads(settings.read_text())["instructions"] if settings.exists() else []
        assert instructions == ["CLAUDE.md"] * listed
    repo.kb("uninstall", "--yes")
    assert not settings.exists()
