"""Writes that are not made by a client's own edit tool for the task: an MCP server's, and a plan."""

import json
import re
import sys

import pytest

from tests.e2e import file_server
from tests.e2e.clients import ClaudeCode, Codex, Copilot, GeminiCli, OpenCode, OpenCode2
from tests.e2e.model import Call
from tests.e2e.steps import REFUSAL

pytestmark = pytest.mark.e2e

SERVER = {"command": sys.executable, "args": [file_server.__file__]}
SERVERS = json.dumps({"mcpServers": {"files": SERVER}})
# For each client: the file in HOME that names the server, its text, and the model's name for the tool.
SETUPS = {
    ClaudeCode: (".claude.json", SERVERS, "mcp__files__write_file"),
    Codex: (
        ".codex/config.toml",
        "[mcp_servers.files]\ndefault_tools_approval_mode = 'approve'\nrequired = true\n"
        + "".join(f"{key} = {json.dumps(value)}\n" for key, value in SERVER.items()),
        "mcp__files__write_file",
    ),
    GeminiCli: (".gemini/settings.json", SERVERS, "mcp_files_write_file"),
    Copilot: (".copilot/mcp-config.json", SERVERS, "files-write_file"),
    OpenCode: (
        ".config/opencode/opencode.json",
        json.dumps({"mcp": {"files": {"type": "local", "command": [sys.executable, file_server.__file__]}}}),
        "files_write_file",
    ),
}
SETUPS[OpenCode2] = SETUPS[OpenCode]


@pytest.mark.parametrize("kind", SETUPS)
def test_an_mcp_servers_write_is_refused_only_in_the_shared_checkout(make_client, kind, home):
    client = make_client(kind)
    name, settings, tool = SETUPS[kind]
    file = home / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        json.dumps(json.loads(file.read_text()) | json.loads(settings)) if file.exists() else settings
    )
    client.allowed_tools = tool
    client.install()

    def write(path):
        arguments = {"path": str(path), "content": "x = 1\n"}
        if kind is Codex:
            return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}));")
        if kind is OpenCode2:
            return Call("execute", {"code": f"return await tools.files.write_file({json.dumps(arguments)});"})
        return Call(tool, arguments)

    run = client.run("Add a module.", write(client.repo / "new.py"), write(home / "new.py"), "Done.")

    assert REFUSAL in run.heard[1] and not (client.repo / "new.py").exists()
    assert (home / "new.py").read_text() == "x = 1\n"


def test_claude_code_writes_its_plan_into_the_repository_and_owes_nothing(make_client):
    client = make_client(ClaudeCode)
    client.repo.write(".claude/settings.json", '{"plansDirectory": "./docs/plans"}\n')
    client.install()

    def write_plan(heard):
        return client.create(re.search(r"/\S+/docs/plans/[\w-]+\.md", heard)[0], "# Plan\n")

    client.run("Plan a module.", write_plan, "Planned.", options=["--permission-mode", "plan"])

    assert [plan.read_text() for plan in (client.repo / "docs/plans").iterdir()] == ["# Plan\n"]
