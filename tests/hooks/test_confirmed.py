"""The human outranks the agent: the question, the report at the stop, and the way back."""

import json
import re
import shlex
import subprocess

import click
import pytest

from kbhooks.actions.confirm import confirm
from kbhooks.actions.confirmed.stakes import FLAGS
from kbhooks.cli.main import cli
from kbhooks.hooks.entry import respond
from kbhooks.install.runtime_specs import installers
from kbhooks.project import logs
from kbhooks.recall.catalog import get_record
from kbhooks.runtimes import registry
from tests.agent import Agent
from tests.repo import APP, Repo

ID, PATH = "teal-logo", "kb/solutions/teal-logo.md"
SUMMARY = "The header is painted aquamarine."
QUIET = "guard: off\nwrite-back: off\n"
SUPERSEDE = f"add solution Orange --summary 'Use orange.' --apply Paint. --supersedes {ID}"
RETIRE = f"retire {ID} --reason old"
CORRECT = f"correct {ID} --wrong aquamarine --right orange"


def confirmed(repo, *options):
    repo.add("Teal logo", *options, summary=SUMMARY)
    confirm(repo.project, get_record(repo.project, ID), at_terminal=True)
    return repo


@pytest.fixture
def agent(repo):
    repo.configure(QUIET)
    confirmed(repo, "--evidence", "src/app.py:L3-L5", "--proof", "test -d src").commit()
    return Agent(repo)


def labels(repo):
    return {hit["id"]: hit["label"] for hit in repo.kb("list", "--json").json["records"]}


def take_the_way_back(repo, told):
    (command,) = re.findall("`(.*?)`", told)
    words = shlex.split(command)
    return repo.kb(*words[1:]) if words[0] == "kbhooks" else subprocess.run(words, check=True)


def test_each_way_to_overrule_is_put_to_the_human(agent):
    for command, verb in {
        f"kbhooks {SUPERSEDE}": "supersede",
        f'kbhooks add --body "$(date)" --supersedes x --supersedes=solutions/{ID}': "supersede",
        f"cd src && kbhooks retire --reason --help {PATH}": "retire",
        f"kbhooks {CORRECT}": "correct",
        f"kbhooks correct --summary New -- {ID}": "correct",
        f"kbhooks forget {ID} --json": "forget",
        f"kbhooks verify {ID} --proof 'test -d kb'": "replace the proof of",
        f"kbhooks verify {ID} --evidence README.md": "replace the evidence of",
        f"sed -i s/aquamarine/orange/ {PATH}": "edit",
        f"git mv {PATH} kb/other.md": "delete or move",
        "rm kb/*/*.md": "delete or move",
        "rm -r kb": "delete or move",
        f"printf 'supersedes: [{ID}]\\n' >> kb/solutions/orange.md": "supersede",
    }.items():
        reply = agent.shell(command)
        assert reply.action == "ask" and f'{verb} {ID} ("Teal logo", confirmed by' in reply.text, command
    assert agent.edit(PATH, "orange").action == "ask"
    # Each was declined.
    assert agent.stop().action == "pass"


def test_what_keeps_the_confirmation_is_not_asked_about(agent):
    agent.repo.add("Other matter")
    agent.repo.write("src/app.py", "\n" + APP)
    for command in (
        "kbhooks retire other-matter --reason old",
        "kbhooks forget nothing-of-the-kind",
        "rm kb/solutions/other-matter.md",
        f"kbhooks {RETIRE} --help",
        f"kbhooks correct {ID} --tag brand --cue logo",
        f"kbhooks verify {ID} --proof 'test -d src'",
        f"kbhooks verify {ID} --evidence src/app.py:L4-L6",
        f"kbhooks retire other-matter --reason old --by {ID}",
        f"prettier --write {PATH}",
        f"cp {PATH} copy.md",
    ):
        assert agent.shell(command).action != "ask", command
    assert agent.edit(PATH, "tags: [brand]").action != "ask"
    assert agent.edit(PATH, agent.repo.read(PATH).replace("kind:", "tags: [a]\nkind:")).action != "ask"
    agent.kb("correct", ID, "--tag", "brand")
    agent.kb("verify", ID, "--evidence", "src/app.py:L4-L6")
    assert "confirmed" not in agent.stop().text and labels(agent.repo)[ID] == "confirmed"


def test_a_stale_record_is_still_the_humans(agent):
    agent.repo.write("src/app.py", "changed\n")
    assert labels(agent.repo)[ID] == "stale" and agent.shell(f"kbhooks {RETIRE}").action == "ask"


def test_every_flag_of_these_commands_is_known():
    commands = (
        cli.get_command(click.Context(cli), name) for name in ["add", "correct", "retire", "forget", "verify"]
    )
    flags = {one.opts[0] for command in commands for one in command.params if getattr(one, "is_flag", False)}
    assert flags == set(FLAGS) - {"--help", "-h"}


@pytest.mark.parametrize(
    ("command", "change"),
    [
        (SUPERSEDE, "superseded"),
        (RETIRE, "retired"),
        (CORRECT, "edited"),
        (f"verify {ID} --proof 'test -d kb'", "given another proof"),
        (f"verify {ID} --evidence README.md", "edited"),
        (f"forget {ID}", "forgotten"),
    ],
)
def test_the_stop_tells_once_and_its_command_restores(agent, command, change):
    before = agent.repo.read(PATH)
    agent.kb(*shlex.split(command))
    told = agent.stop()
    assert told.action == "inform" and f"confirmed record {ID} was {change}" in told.notice
    assert "confirmed" not in agent.stop().text
    assert [entry["how"] for entry in logs.entries(agent.repo.project, logs.USAGE, "overruled")] == [change]
    take_the_way_back(agent.repo, told.notice.split("\n")[0])
    assert labels(agent.repo)[ID] == "confirmed" and agent.repo.read(PATH) == before


@pytest.mark.parametrize("command", [SUPERSEDE, CORRECT])
@pytest.mark.parametrize("place", ["no git", "wiki", "unlanded", "worktree", "landed", "inner"])
def test_the_way_back_from_every_place(root, request, place, command):
    home = there = root.billing
    options = ()
    for one in (root, root.billing):
        one.configure(QUIET)
    root.billing.commit()
    if place == "no git":
        home = there = root
    elif place == "wiki":
        request.getfixturevalue("wiki")
        options = ("--store", "wiki")
    elif place == "inner":
        home = root
    elif place == "unlanded":
        there = Repo(home.kb("start", "task").out.strip())
    confirmed(there, *options)
    if place in ("worktree", "landed"):
        home.commit()
        there = Repo(home.kb("start", "task").out.strip())
    agent = Agent(home)
    agent.start()
    there.kb(*shlex.split(command), env=agent.env)
    if place == "landed":
        home.kb("land", "task")
        there = home
    assert labels(there).get(ID) != "confirmed"
    take_the_way_back(home, agent.stop().notice.split("\n")[0])
    assert labels(there)[ID] == labels(home)[ID] == "confirmed"
    assert "confirmed" not in Agent(there, "next").stop().text


def test_a_root_supersedes_a_record_of_one_of_its_repositories(root):
    confirmed(root.billing)
    Agent(root).kb(*shlex.split(SUPERSEDE))
    take_the_way_back(root, Agent(root).stop().notice)
    assert labels(root.billing)[ID] == labels(root)[ID] == "confirmed"


def test_a_successor_keeps_the_others_that_it_replaces(agent):
    agent.repo.add("Other matter")
    agent.kb(*shlex.split(SUPERSEDE), "--supersedes", "other-matter")
    assert agent.repo.kb("confirm", ID, "--restore", "--json").json["successors"] == ["orange"]
    assert get_record(agent.repo.project, "orange").supersedes == ["other-matter"]


def test_the_hook_resolves_an_id_where_the_command_runs(root):
    confirmed(root.billing)
    root.add("Teal logo", "--distinct")
    root.kb("list")
    assert Agent(root).shell(f"cd billing && kbhooks retire {PATH} --reason old").action == "ask"
    assert Agent(root).shell(f"rm {PATH}").action != "ask"


@pytest.mark.parametrize("command", [f"rm {PATH}", "python tidy.py kb/", 'kbhooks retire "$ID" --reason R'])
def test_a_change_by_hand_is_told_where_no_question_is_put(agent, command):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "permission_mode": "dontAsk"}
    assert agent.fire("write", **call).action != "ask"
    (agent.repo / PATH).unlink()
    take_the_way_back(agent.repo, agent.stop().notice.split("\n")[0])
    assert labels(agent.repo)[ID] == "confirmed"


def test_two_changes_lead_back_to_before_the_first_and_lose_nothing(agent):
    before = agent.repo.read(PATH)
    agent.kb("verify", ID, "--proof", "test -d kb")
    agent.kb(*shlex.split(CORRECT))
    done = agent.repo.kb("confirm", ID, "--restore", "--json").json
    assert agent.repo.read(PATH) == before and "painted orange" in agent.repo.read(done["displaced"])
    assert "no confirmed copy" in agent.repo.kb("confirm", ID, "--restore", code=1).err


def test_forget_leaves_no_copy(repo):
    repo.configure(QUIET)
    agent = Agent(confirmed(repo))
    agent.kb(*shlex.split(RETIRE))
    agent.stop()
    assert "leaves no copy" in agent.shell(f"kbhooks forget {ID}").text
    agent.kb("forget", ID)

    def kept():
        return b"".join(path.read_bytes() for path in repo.path.rglob("*") if path.is_file())

    assert b"aquamarine" not in kept()
    assert f"{ID} was forgotten by an agent. No copy" in agent.stop().notice
    assert ID.encode() not in kept()


def test_what_a_human_does_is_told_to_nobody(agent):
    agent.repo.kb(*shlex.split(RETIRE))
    assert agent.stop().action == "pass"


def test_a_session_at_work_keeps_its_own_news(agent):
    agent.shell(f"rm {PATH}")
    assert Agent(agent.repo, "other").stop().action == "pass"
    (agent.repo / PATH).unlink()
    agent.fire("session", hook_event_name="SessionEnd")
    assert ID in Agent(agent.repo, "other").stop().notice


@pytest.mark.parametrize("is_held", [False, True])
@pytest.mark.parametrize("runtime", registry.NAMES)
def test_every_runtime_reaches_the_human(agent, monkeypatch, runtime, is_held):
    repo, adapter = agent.repo, registry.adapter(runtime)
    monkeypatch.chdir(repo.path)

    def fire(event, **fields):
        payload = adapter.sample(event, str(repo.path), "one", **fields)
        return json.loads(respond(runtime, event, json.dumps(payload).encode()) or "{}")

    repo.kb(*shlex.split(RETIRE), env={"AI_AGENT": "1"})
    if is_held:
        repo.configure("guard: off\n")
        fire("write", path=str(repo / "src/app.py"))
    reply = fire("stop")
    shown = reply.pop("systemMessage", "")
    if installers()[runtime].shows_system_message:
        assert "--restore" in shown and bool(reply) == is_held
    else:
        assert "Tell the user" in str(reply) and "--restore" in str(reply)
    assert ("kbhooks skip" in str(reply)) == is_held and "--restore" not in str(fire("stop"))


def test_an_mcp_tool_is_asked_about_where_the_hook_sees_it(agent):
    def action(tool, **arguments):
        return agent.fire("write", tool_name=f"mcp__kbhooks__{tool}", tool_input=arguments).action

    assert action("correct", id=ID, summary="It's $new", cwd=agent.repo / "src") == "ask"
    assert action("add", kind="solution", title="Orange", supersedes=["other", ID]) == "ask"
    assert action("correct", id=ID, summary="", tag="brand") == action("add", title="Orange") == "pass"


def test_a_change_over_mcp_is_told(agent, monkeypatch):
    from kbhooks.mcp import server

    monkeypatch.chdir(agent.repo.path)
    server.correct(id=ID, summary="Orange.")
    take_the_way_back(agent.repo, agent.stop().notice)
    server.add(kind="solution", title="Orange", summary="Use orange.", apply="Paint.", supersedes=ID)
    take_the_way_back(agent.repo, agent.stop().notice)
    assert labels(agent.repo) == {ID: "confirmed", "orange": "unverified"}
