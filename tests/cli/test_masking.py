"""A secret in a note, in any store, reaches no model; the rest of the note does."""

import asyncio
import json

import pytest
from mcp import Client

from kbhooks.mcp.server import server
from kbhooks.recall.quotes import quoted
from tests.agent import Agent

NOISE = "q7Zr2LmV9cTb4KwN8hYd" * 4
TOKEN = "gh" + "p_" + NOISE[:36]
KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{NOISE[:64]}\n{NOISE[:64]}\n-----END RSA PRIVATE KEY-----"
NOTE = f"""---
format: 1
kind: error
title: Publishing the zebrafish package {"slowly " * 14}with {TOKEN}
summary: Publish the zebrafish package {"slowly " * 23}with {TOKEN}
tags: [{TOKEN}]
symptoms: [zebrafish upload refused for {TOKEN}]
when: {{command: twine upload}}
then: remind
---
Keep  these   spaces, and "quotes".

**How to apply:** Sign with
{KEY}
and PGPASSWORD=amberottermeadow psql.
"""


def leaks(text):
    return [part for part in (NOISE[:6], "amberotter") if part in text]


@pytest.fixture(params=["own", "outside"])
def noted(request, repo, tmp_path):
    if request.param == "own":
        repo.write("kb/errors/publish.md", NOTE)
    else:
        (tmp_path / "notes").mkdir()
        (tmp_path / "notes" / "publish.md").write_text(NOTE)
        repo.write(".kbhooks/local/config.yaml", f"stores: [{tmp_path / 'notes'}]\n")
    repo.git("add", "kb")
    repo.git("commit", "-qm", "Note", "--allow-empty")
    return repo


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.parametrize("command", ["find zebrafish", "show publish", "list", "why zebrafish-package"])
def test_commands_mask_a_note_from_any_store(noted, command, options):
    ran = noted.kb(*command.split(), *options)
    assert "publish" in ran.out.lower() and not leaks(ran.out + ran.err)
    assert not options or ran.json


@pytest.mark.parametrize("options", [[], ["--json"]])
@pytest.mark.parametrize("command", ["log", "history publish", "lint", "index", "find zebrafish --history"])
def test_the_past_and_lint_are_masked_too(repo, command, options):
    repo.write("kb/errors/publish.md", NOTE)
    repo.commit()
    ran = repo.kb(*command.split(), *options, code=None)
    assert "publish" in ran.out.lower() and not leaks(ran.out + ran.err)


def test_nothing_but_the_secrets_changes(noted):
    body = NOTE.partition("\n---\n")[2].replace(KEY, "-----[masked]").replace("amberottermeadow", "[masked]")
    assert noted.kb("show", "publish", "--json").json["body"].strip() == body.strip()
    assert body in noted.kb("show", "publish").out


def test_a_prompt_recalls_the_note_masked(noted):
    said = Agent(noted).prompt("publishing the zebrafish package: upload refused").text
    assert "PGPASSWORD=[masked] psql" in said and not leaks(said)


@pytest.mark.parametrize("before", [1170, 1190])
@pytest.mark.parametrize("after", [0, 20_000])
def test_no_half_of_a_token_passes_the_cut(before, after):
    said = quoted("a" * before + f" {TOKEN} " + "b" * after)
    assert said.startswith("a" * before + " [masked]") and not leaks(said)


def test_mcp_results_and_errors_are_masked(noted, monkeypatch):
    async def talk():
        async with Client(server) as client:
            return [
                await client.call_tool("find", {"query": "zebrafish"}),
                await client.call_tool("show", {"id": "publish"}),
                await client.call_tool("show", {"id": TOKEN}),
            ]

    monkeypatch.chdir(noted.path)
    results = asyncio.run(talk())
    assert [bool(result.is_error) for result in results] == [False, False, True]
    assert json.loads(results[1].content[0].text) == results[1].structured_content
    for said in (result.model_dump_json() for result in results):
        assert "[masked]" in said and not leaks(said)


def test_no_mask_is_written_back(repo):
    repo.write("kb/errors/publish.md", NOTE)
    repo.kb("correct", "publish", "--wrong", "Sign with", "--right", "Encrypt for")
    repo.kb("verify", "publish", "--proof", "test -f README.md")
    text = repo.read("kb/errors/publish.md")
    assert "[masked]" not in text and KEY in text and text.count(TOKEN) == 4


def test_a_human_who_is_asked_sees_the_whole_command(repo, monkeypatch):
    command = (
        'grep "password=\'" README.md;touch${IFS}x;grep "\'" README.md; PGPASSWORD=amberottermeadow psql'
    )
    repo.write("kb/errors/publish.md", NOTE.replace("then:", f"proof: {json.dumps(command)}\nthen:"))
    assert not leaks(repo.kb("verify", code=1).out)
    monkeypatch.setattr("kbhooks.cli.commands.verify.at_terminal", lambda: True)
    assert command in repo.kb("verify", code=1, input="n\n").out
