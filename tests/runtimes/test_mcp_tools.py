import json
import re

import pytest

from kbhooks.hooks.entry import respond
from kbhooks.runtimes.registry import adapter
from tests.runtimes.test_planted_hooks import planted_events

NAMINGS = [
    ("claude-code", "mcp__plugin_tools_my-files__{}"),
    ("codex", "mcp__files__{}"),
    ("gemini-cli", "mcp_files_{}"),
    ("copilot", "files-{}"),
    ("copilot", "mcp_files_{}"),
    ("cursor", "MCP:{}"),
    ("opencode", "files_{}"),
    ("antigravity", "mcp_files_{}"),
]


def fire(repo, runtime, name, arguments):
    call = {"tool_name": name, "tool_input": arguments, "toolCall": {"name": name, "args": arguments}}
    payload = adapter(runtime).sample("write", str(repo.path), "s1") | call
    return respond(runtime, "write", json.dumps(payload).encode())


def starts_a_hook(runtime, name):
    entries = planted_events(runtime)[adapter(runtime).EVENT_NAMES["write"][0]]
    return any(re.fullmatch(entry["matcher"], name) for entry in entries)


@pytest.mark.parametrize(("runtime", "naming"), NAMINGS)
def test_each_runtimes_name_for_a_file_tool_is_matched_and_judged(repo, runtime, naming):
    name = naming.format("write_file")
    assert "kbhooks start" in fire(repo, runtime, name, {"path": str(repo / "new.py"), "content": ""})
    assert fire(repo, runtime, name, {"path": str(repo.worktree("task") / "new.py"), "content": ""}) == ""
    if runtime != "opencode":
        others = ("read_text_file", "list_directory", "create_or_update_file", "push_files", "add", "find")
        assert starts_a_hook(runtime, name)
        assert not any(starts_a_hook(runtime, naming.format(tool)) for tool in others)


@pytest.mark.parametrize("spell", [dict, json.dumps])
def test_antigravity_calls_them_through_one_tool(repo, spell):
    call = {"ServerName": "files", "ToolName": "write_file", "Arguments": spell({"path": "new.py"})}
    assert starts_a_hook("antigravity", "call_mcp_tool")
    assert "kbhooks start" in fire(repo, "antigravity", "call_mcp_tool", call)
    assert fire(repo, "antigravity", "call_mcp_tool", call | {"ToolName": "read_file"}) == ""


@pytest.mark.parametrize(
    ("tool", "arguments", "refused"),
    [
        ("files__edit_file", {"path": "README.md", "edits": [{"oldText": "a", "newText": "b"}]}, "README.md"),
        ("files__edit_file", {"path": "README.md", "edits": [], "dryRun": True}, ""),
        ("files__move_file", {"source": "README.md", "destination": "~/it's $(here)"}, "README.md"),
        ("files__move_file", {"source": "~/a", "destination": "-a b"}, "-a b"),
        ("files__copy_file", {"source": "README.md", "destination": "~/a"}, ""),
        ("files__create_directory", {"path": "lib"}, "lib"),
        ("files__create_directory", {"path": "src"}, ""),
        ("files__delete_file", {"path": "src", "recursive": True}, "src"),
        ("desktop-commander__edit_block", {"file_path": "README.md", "new_string": "b"}, "README.md"),
        ("serena__replace_symbol_body", {"relative_path": "src/app.py", "name_path": "greet"}, "src/app.py"),
        ("jetbrains__create_new_file", {"pathInProject": "a.kt"}, "a.kt"),
        ("jetbrains__create_new_file", {"pathInProject": "a.kt", "projectPath": "/elsewhere"}, ""),
        ("hub__delete_file", {"owner": "a", "repo": "b", "path": "README.md"}, ""),
        ("box__write_file", {"sandboxId": "1", "path": "README.md"}, ""),
        ("ssh-prod__write_file", {"path": "README.md"}, ""),
        ("repo-files__write_file", {"pathInProject": "README.md", "projectPath": "ROOT"}, "README.md"),
        ("files__write_file", {"path": "s3://bucket/README.md"}, ""),
        ("files__write_file", {"path": ["README.md"]}, ""),
    ],
)
def test_only_a_change_to_this_checkout_is_refused(repo, tool, arguments, refused):
    arguments = json.loads(json.dumps(arguments).replace("ROOT", str(repo.path)))
    reply = fire(repo, "claude-code", f"mcp__{tool}", arguments)
    assert f"kbhooks: {refused} is in the shared checkout" in reply if refused else reply == ""
    assert not (repo / ".kbhooks/local/errors.log").exists()


def test_a_rule_sees_what_such_a_tool_writes(repo):
    repo.add("No debugger in commits", "--when-content", "breakpoint()", "--then", "refuse")
    edit = {"path": "src/app.py", "edits": [{"oldText": "pass", "newText": "breakpoint()"}]}
    assert "No debugger" in fire(repo.worktree("task"), "claude-code", "mcp__files__edit_file", edit)
