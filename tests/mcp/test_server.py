import asyncio
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from kbhooks.actions.confirm import confirm
from kbhooks.cli.main import cli
from kbhooks.mcp.server import server
from kbhooks.recall.catalog import get_record
from tests.agent import Agent
from tests.install.marketplace import copy_of_marketplace
from tests.repo import Repo

NOTE = {
    "kind": "solution",
    "title": "Cache share",
    "summary": "The cache serves 40% of reads.",
    "apply": "Warm it.",
}


@pytest.fixture
def call(repo, monkeypatch):
    """Call one tool through the SDK's client, with the server in this process."""
    monkeypatch.chdir(repo.path)

    async def through_client(tool, arguments):
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    return lambda tool, **arguments: asyncio.run(through_client(tool, arguments))


def test_the_sdks_client_adds_finds_and_shows_over_stdio(repo):
    async def talk():
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "kbhooks", "mcp"], cwd=repo.path, env=dict(os.environ)
        )
        async with Client(command) as client:
            await client.call_tool(
                "add", NOTE | {"evidence": "src/app.py:L3-L5", "proof": "python src/app.py"}
            )
            found = await client.call_tool("find", {"query": "cache reads", "limit": 1})
            return found, await client.call_tool("show", {"id": "cache-share"})

    found, shown = asyncio.run(asyncio.wait_for(talk(), 90))
    assert found.structured_content == repo.kb("find", "cache reads", "--json").json
    assert shown.structured_content == repo.kb("show", "cache-share", "--json").json
    assert shown.structured_content["label"] == "verified"


def test_each_tool_takes_its_commands_arguments():
    tools = asyncio.run(server.list_tools())
    assert [tool.name for tool in tools] == ["find", "show", "add", "correct", "reuse", "skip"]
    for tool in tools:
        command = cli.get_command(None, tool.name)
        options = {"id" if one.name == "record_id" else one.name for one in command.params} - {"as_json"}
        assert set(tool.input_schema["properties"]) - {"cwd"} == options


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("add", NOTE | {"title": "Deploy window", "summary": "Deploys stop on Fridays."}),
        ("correct", {"id": "cache-share", "wrong": "40%", "right": "4%"}),
        ("reuse", {"id": "cache-share"}),
        ("skip", {"reason": "a typo"}),
    ],
)
def test_a_tool_pays_the_write_back(repo, call, tool, arguments):
    call("add", **NOTE)
    worker = Agent(repo.worktree("task"))
    worker.edit("a.py")
    assert not call(tool, **arguments, session=worker.token).is_error
    assert worker.stop().action != "hold"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"apply": ""}, "needs --apply"),
        ({"evidence": ["../outside.py:L1-L2"]}, "outside"),
        ({"body": "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3z5A"}, "secret"),
        ({"proof": "python src/app.py > src/out.txt"}, "shared checkout"),
        ({"proof": "terraform apply"}, "recorded rule"),
    ],
)
def test_add_is_held_to_the_rules_and_the_guard(repo, call, change, cause):
    repo.add("Plan first", "--when-command", "terraform apply", "--then", "refuse")
    repo.commit()
    refused = call("add", **NOTE | change)
    assert refused.is_error
    assert cause in refused.content[0].text
    assert repo.git("status", "--porcelain") == ""


def test_cwd_puts_the_record_in_that_worktree_or_repository(repo, call, tmp_path):
    tree = repo.worktree("task")
    call("add", **NOTE, cwd=str(tree.path))
    assert (tree / "kb/solutions/cache-share.md").exists()
    other = repo.create(tmp_path / "other", store=True)
    call("add", **NOTE, cwd=str(other.path))
    assert (other / "kb/solutions/cache-share.md").exists()
    assert not (repo / "kb/solutions/cache-share.md").exists()


def test_a_saved_record_is_no_error_where_the_write_back_cannot_be_noted(repo, call):
    (repo / ".kbhooks/local/sessions/abc123").mkdir(parents=True)
    added = call("add", **NOTE, session="abc123").structured_content
    corrected = call("correct", id=added["id"], wrong="40%", right="15%", session="abc123").structured_content
    by_cli = repo.kb("correct", added["id"], "--wrong", "15%", "--right", "5%", "--session", "abc123").err
    assert "could not be noted" in added["warning"] == corrected["warning"] in by_cli


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("add", NOTE | {"tags": ["redis"]}, "tags (did you mean tag?)"),
        ("add", NOTE | {"Why": "So.", "when-command": "deploy*"}, "(did you mean when_command?)"),
        ("find", {"query": "cache", "zzz": 1}, "find has no argument zzz\nhint: it takes query, limit"),
        ("skip", {"reasons": "a typo"}, "did you mean reason?"),
    ],
)
def test_an_argument_that_the_tool_lacks_is_refused(repo, call, tool, arguments, said):
    refused = call(tool, **arguments)
    assert refused.is_error and said in refused.content[0].text
    assert repo.git("status", "--porcelain") == ""


def test_what_a_client_adds_to_every_call_is_no_misspelling(repo, call):
    assert not call("add", **NOTE, wait_for_previous=True).is_error
    assert all("cwd" in tool.input_schema["properties"] for tool in asyncio.run(server.list_tools()))


def test_correct_replaces_the_fields_that_are_not_empty(repo, call):
    call("add", **NOTE, tag="cache")
    call("correct", id="cache-share", apply="Purge it.", cue="slow reads", summary="", tag=[], wrong="")
    shown = call("show", id="cache-share").structured_content
    assert (shown["apply"], shown["cues"], shown["tags"]) == ("Purge it.", ["slow reads"], ["cache"])
    assert shown["summary"] == NOTE["summary"]


def test_evidence_is_read_in_the_worktree_that_cwd_names(repo, call):
    tree = repo.worktree("task")
    tree.write("src/app.py", "changed = True\n")
    added = call("add", **NOTE, evidence="src/app.py", cwd=str(tree.path))
    assert added.structured_content["label"] == "unverified"


def test_cwd_alone_finds_a_project(call, repo, home, monkeypatch):
    monkeypatch.chdir(home)
    refused = call("find", query="cache").content[0].text
    assert "give as cwd" in refused
    added = call("add", **NOTE, evidence="src/app.py:L3-L5", proof="python src/app.py", cwd=str(repo.path))
    assert added.structured_content["label"] == "verified"
    assert (repo / "kb/solutions/cache-share.md").is_file()


def test_the_users_stores_are_served_from_any_folder(call, repo, wiki, tmp_path, monkeypatch):
    monkeypatch.chdir("/")
    for where in ({}, {"cwd": str(repo.path)}):
        assert call("find", query="shop site", **where).structured_content["hits"][0]["id"] == "shop-site"
    assert call("add", **NOTE, cwd=str(tmp_path / "mistyped")).is_error
    call("add", **NOTE)
    assert [*wiki.path.rglob("cache-share.md")]


def test_a_server_in_the_plugins_folder_serves_the_sessions_project_or_asks(
    call, repo, tmp_path, home, monkeypatch
):
    other = Repo.create(tmp_path / "other", store=True)
    monkeypatch.chdir(copy_of_marketplace(other / "marketplace"))
    for arguments in ({}, {"cwd": "."}):
        assert "full path as cwd" in call("add", **NOTE, **arguments).content[0].text
    assert not call("add", **NOTE, cwd=str(repo.path)).is_error

    monkeypatch.setenv("COPILOT_AGENT_SESSION_ID", "one")
    Repo(home).write(".copilot/session-state/one/workspace.yaml", f"id: one\ncwd: {repo.path}\n")
    for arguments in ({}, {"cwd": "src"}):
        assert call("show", id="cache-share", **arguments).structured_content["title"] == NOTE["title"]
    assert not list(other.path.glob("kb/*/*.md"))


def test_add_notes_the_worktree_and_show_gives_a_verdicts_label(repo, call):
    repo.write("kb/lessons.md", "# Lessons\n\n## Walrus\n\nIt is slow.\n\n## Heron\n\nIt drops jobs.\n")
    repo.commit()
    repo.kb("start", "warm", "--goal", "Warm the cache")
    call("add", **NOTE, cwd=str(repo / ".worktrees/warm"))
    assert call("show", id="cache-share").structured_content["written_by"]["goal"] == "Warm the cache"
    confirm(repo.project, get_record(repo.project, "lessons#heron"), at_terminal=True)
    assert call("show", id="lessons#heron").structured_content["label"] == "confirmed"
