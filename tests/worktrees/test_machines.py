"""One base on several machines, each with a HOME of its own."""

import asyncio
import os
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pexpect
import pytest
from mcp import Client

from kbhooks.mcp.server import server
from kbhooks.records.stores.places import clone_folder
from kbhooks.worktrees.remote import exchange
from tests.agent import Agent
from tests.repo import Repo
from tests.worktrees.steps import committed, found, note, script

KEY = ("solution", "Rotate the key", "--summary", "Rotate the staging key monthly.", "--apply", "Run vault.")
FILE = "solutions/rotate-the-key.md"


@pytest.fixture
def team(tmp_path):
    Repo(tmp_path).git("init", "-q", "--bare", "--template=", "team.git")
    remote = Repo(tmp_path / "team.git")
    remote.url, remote.sync = f"file://{remote.path}", "manual"
    return remote


@pytest.fixture
def auto(team):
    team.sync = "auto"


@pytest.fixture
def on(team, home, tmp_path, monkeypatch):
    """Switch to the machine of this name. Its repository has `.clone`, the store as it is there."""

    def switch(name, allowed=True):
        monkeypatch.setenv("HOME", str(tmp_path / name))
        repo = Repo(tmp_path / name / "app")
        repo.clone = Repo(clone_folder(team.url))
        if not repo.path.exists():
            shutil.copytree(home, tmp_path / name)
            # The machines have one repository, which is known by its first commit.
            with monkeypatch.context() as dated:
                for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
                    dated.setenv(variable, "2026-01-01T12:00:00Z")
                Repo.create(repo.path, store=True).configure(listing(team))
            if allowed:
                repo.kb("allow", "--yes")
        return repo

    return switch


def listing(team):
    return f"default-store: team\nstores:\n- {{name: team, url: '{team.url}', sync: {team.sync}}}\n"


def shared(on, *options):
    """Both machines have the record."""
    on("a").kb("add", *KEY, *options)
    on("a").kb("sync")
    on("b")


def labels(repo):
    return {one["id"]: one["label"] for one in repo.kb("list", "--json").json["records"]}


def test_a_lesson_and_then_its_correction_reach_a_new_session_on_the_other_machine(on, auto):
    question = "how often do we rotate the staging key"
    first = Agent(on("a"), "first")
    assert first.kb("add", *KEY, "--evidence", "src/app.py:L3-L5", "--proof", "python src/app.py").err == ""

    assert "kbhooks allow" in Agent(on("b", allowed=False), "too-early").start().text
    on("b").kb("allow", "--yes")
    second = Agent(on("b"), "second")
    assert "kbhooks sync" not in second.start().text
    told = second.prompt(question).text
    assert "monthly" in told and "`python src/app.py` passed" in told and "unverified" not in told
    assert second.kb("correct", "rotate-the-key", "--wrong", "monthly", "--right", "weekly").err == ""

    os.utime(on("a").clone / ".git/FETCH_HEAD", (time.time() - 2.5 * 86400,) * 2)
    third = Agent(on("a"), "third")
    assert "the store team was last fetched 2 days ago; run: kbhooks sync" in third.start().text
    third.kb("sync")
    told = third.prompt(question).text
    assert "weekly" in told and "monthly" not in told and "unverified" in told
    assert "kbhooks sync" not in Agent(on("a"), "fourth").start().text


def test_each_command_that_leaves_something_unsent_says_so(on, team, monkeypatch):
    repo, waits = on("a"), "the store team has 1 unsent record; run: kbhooks sync"
    monkeypatch.setattr("kbhooks.cli.commands.confirm.at_terminal", lambda: True)
    for command in (
        ("add", *KEY),
        ("correct", "rotate-the-key", "--wrong", "monthly", "--right", "weekly"),
        ("verify", "rotate-the-key", "--proof", "python src/app.py"),
        ("confirm", "rotate-the-key"),
        ("retire", "rotate-the-key", "--reason", "It is gone."),
    ):
        ran = repo.kb(*command, "--json")
        assert ran.json and waits in ran.err
    assert "sync" not in repo.kb("add", "solution", "Own", *KEY[2:], "--store", "kb").err
    repo.kb("sync")
    assert waits in repo.kb("forget", "rotate-the-key").err
    repo.kb("sync")
    assert committed(team) == [""] and "stores" not in repo.kb("status", "--json").json


def test_an_edit_by_hand_and_a_refused_commit_are_unsent(on, team):
    repo, waits = on("a"), "the store team has 2 unsent records"
    script(team / "hooks/pre-receive", "exit 1")
    repo.clone.write("one.md", note("One"))
    repo.kb("sync", code=1)
    repo.clone.write("two.md", note("Two"))
    repo.clone.write(".obsidian/workspace.json", "{}")
    assert waits in Agent(repo).start().text
    assert [one["state"] for one in repo.kb("status", "--json").json["stores"]] == ["unsent"]
    assert waits in repo.kb("status").out and waits in repo.kb("doctor", code=None).out


def test_a_store_that_is_not_read_is_named_with_the_command_that_mends_it(on, team, tmp_path):
    def said(repo):
        commands = (("install", "--yes", "--runtime", "agents-md"), ("find", "key"), ("status",), ("doctor",))
        runs = [repo.kb(*command, code=None) for command in commands]
        return [Agent(repo, str(time.time())).start().text, *(ran.out + ran.err for ran in runs)]

    repo = on("a", allowed=False)
    repo.configure(listing(team) + "- docs/adr\n")
    for text in said(repo):
        assert "not allowed" in text and "kbhooks allow" in text and f"mkdir -p {repo / 'docs/adr'}" in text
    team.path.rename(tmp_path / "away")
    assert "kbhooks sync" in repo.kb("allow", "--yes").err
    assert all("never fetched" in text and "kbhooks sync" in text for text in said(repo))


def test_a_cwd_from_the_home_folder_exchanges_too(on, team, auto):
    async def add():
        async with Client(server) as client:
            note = {
                "kind": "solution",
                "title": "Rotate the key",
                "summary": "Monthly.",
                "apply": "Run vault.",
            }
            await client.call_tool("add", note | {"cwd": "~/app"})

    on("a")
    asyncio.run(add())
    assert committed(team) == [FILE]


def test_the_mcp_tools_exchange_and_warn(on, team, auto, tmp_path, monkeypatch):
    def call(tool, **arguments):
        async def through_client():
            async with Client(server) as client:
                return (await client.call_tool(tool, arguments)).structured_content

        return asyncio.run(through_client())

    monkeypatch.chdir(on("a", allowed=False).path)
    assert "kbhooks allow" in call("find", query="key")["warning"]
    on("a").kb("allow", "--yes")
    added = call("add", kind="solution", title="Rotate the key", summary="Monthly.", apply="Run vault.")
    assert "warning" not in added and committed(team) == [FILE]
    team.path.rename(tmp_path / "away")
    assert "kbhooks sync" in call("correct", id="rotate-the-key", summary="Weekly.")["warning"]


def test_a_command_acts_on_the_current_text_but_vouches_only_for_what_was_seen(on, team, auto, monkeypatch):
    on("b")
    on("a").kb("add", *KEY)
    assert "near-duplicate" in on("b").kb("add", *KEY, code=1).err
    on("a").kb("correct", "rotate-the-key", "--wrong", "monthly", "--right", "weekly")
    on("b").kb("correct", "rotate-the-key", "--wrong", "weekly", "--right", "daily")
    monkeypatch.setattr("kbhooks.cli.commands.confirm.at_terminal", lambda: True)
    on("a").kb("confirm", "rotate-the-key")
    assert committed(team) == [FILE] and "key daily" in on("a").clone.read(FILE)
    assert labels(on("a")) == {"rotate-the-key": "unverified"}


def test_offline_nothing_is_lost_and_what_was_forgotten_never_leaves(on, team, auto, tmp_path):
    repo = on("a")
    team.path.rename(tmp_path / "away")
    assert "1 unsent record, kept on this machine" in repo.kb("add", *KEY).err
    repo.add("Purge the zebra")
    (tmp_path / "away").rename(team.path)
    assert repo.kb("forget", "purge-the-zebra").err == ""
    assert team.git("log", "--format=", "--name-only") == FILE


def test_a_secret_stops_the_exchange_and_not_the_command(on, team, auto):
    repo = on("a")
    repo.clone.write("cache.md", note("Cache", "Use ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"))
    assert "holds a secret" in repo.kb("add", *KEY).err
    assert team.git("for-each-ref") == ""


def test_a_remote_that_never_answers_holds_up_a_command_once_and_no_hook(on, team, auto, monkeypatch):
    repo = on("a")
    monkeypatch.setattr(exchange, "UNASKED_SECONDS", (0.5, 0.5))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        dead = f"git://127.0.0.1:{silent.getsockname()[1]}/team"
        repo.git("config", "--global", f"url.{dead}.insteadOf", team.url)
        assert "took more than 0.5 seconds" in repo.kb("add", *KEY).err
        silent.accept()[0].close()
        agent = Agent(repo)
        assert "1 unsent record" in agent.start().text
        agent.prompt("rotate the key"), agent.shell("kbhooks add solution Other"), agent.stop()
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_nobody_is_asked_for_a_password_even_at_a_terminal(on, team, auto):
    repo = on("a")
    with socket.create_server(("127.0.0.1", 0)) as locked:
        url = f"http://127.0.0.1:{locked.getsockname()[1]}/team"
        repo.git("config", "--global", f"url.{url}.insteadOf", team.url)
        arguments, env = ["-m", "kbhooks", "add", *KEY], os.environ | {"no_proxy": "127.0.0.1"}
        child = pexpect.spawn(sys.executable, arguments, cwd=str(repo.path), env=env, timeout=60)
        locked.settimeout(60)
        with locked.accept()[0] as asking:
            asking.recv(4096)
            asking.sendall(b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n")
            child.expect_exact("terminal prompts disabled")
    child.expect(pexpect.EOF)
    assert child.wait() == 0 and (repo.clone / FILE).exists()


def test_parallel_commands_on_two_machines_lose_nothing(on, team, auto):
    shared(on)
    jobs = [
        (on("a"), "correct", "rotate-the-key", "--wrong", "monthly", "--right", "weekly"),
        (on("b"), "correct", "rotate-the-key", "--wrong", "vault", "--right", "sops"),
        (on("a"), "add", "solution", "Purge the zebra", "--summary", "At noon.", "--apply", "Purge."),
        (on("a"), "add", "solution", "Warm the giraffe", "--summary", "By night.", "--apply", "Warm."),
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        runs = list(pool.map(lambda job: job[0].spawn(*job[1:], env={"HOME": str(job[0].path.parent)}), jobs))
    assert [ran.err for ran in runs] == [""] * len(jobs)
    text = team.git("show", f"HEAD:{FILE}")
    assert len(committed(team)) == 3 and "key weekly" in text and "Run sops" in text
    assert on("a").clone.git("status", "--porcelain") == ""


def test_corrections_merge_and_no_seal_vouches_for_the_result(on, team):
    shared(on)
    for name, wrong, right in (("a", "monthly", "weekly"), ("b", "staging", "test")):
        on(name).kb("correct", "rotate-the-key", "--wrong", wrong, "--right", right, "--tag", name)
        on(name).kb("verify", "rotate-the-key", "--proof", "python src/app.py")
        assert labels(on(name)) == {"rotate-the-key": "verified"}
        on(name).kb("sync")
    text = team.git("show", f"HEAD:{FILE}")
    assert "summary: Rotate the test key weekly." in text and "tags: [a, b]" in text
    assert "wrong: monthly" in text and "wrong: staging" in text
    assert labels(on("b")) == {"rotate-the-key": "unverified"}


def test_in_a_true_clash_only_the_losers_own_links_follow(on, team):
    on("a").clone.write("old.md", note("Old", "See [[rotate-the-key]].\n\nOne."))
    on("a").clone.write("both.md", note("Both", "One.\n\nTwo."))
    shared(on)
    for name, right, word in (("a", "weekly", "One"), ("b", "daily", "Two")):
        repo = on(name)
        repo.kb("correct", "rotate-the-key", "--wrong", "monthly", "--right", right)
        repo.clone.write("both.md", repo.clone.read("both.md").replace(word, f"{word} [[rotate-the-key]]"))
    repo.clone.write("old.md", repo.clone.read("old.md").replace("One", "Two"))
    repo.clone.write("raw/mail.md", "See [[rotate-the-key]].")
    repo.add("Plan the audit", "--source", "rotate-the-key", "--body", "See [[rotate-the-key]].")
    on("a").kb("sync")
    assert "rotate-the-key-2.md" in on("b").kb("sync").err
    assert repo.clone.read("solutions/plan-the-audit.md").count("rotate-the-key-2") == 3
    assert labels(repo)["plan-the-audit"] == "unverified"
    assert "One [[rotate-the-key]].\n\nTwo [[rotate-the-key-2]]." in repo.clone.read("both.md")
    assert all("[[rotate-the-key]]" in repo.clone.read(name) for name in ("old.md", "raw/mail.md"))


def test_a_successor_follows_the_record_that_lost_its_id(on):
    for name, summary in (("a", "Of the zebra vault."), ("b", "Of the giraffe door.")):
        on(name).add("Rotate the key", summary=summary)
    on("b").add("Use a badge", "--supersedes", "rotate-the-key")
    for name in "ab":
        on(name).kb("sync")
    assert set(labels(on("b"))) == {"rotate-the-key", "use-a-badge"} and found(on("b"), "zebra")


def test_an_edit_that_outlasts_forgetting_is_told(on):
    shared(on)
    on("b").kb("correct", "rotate-the-key", "--wrong", "monthly", "--right", "weekly")
    on("b").kb("sync")
    on("a").kb("forget", "rotate-the-key")
    assert f"{FILE} was deleted on one machine and edited on another" in on("a").kb("sync").err


def test_sources_travel_and_two_of_one_name_keep_their_pages(on, team):
    for name, title in (("a", "Zebra outage"), ("b", "Giraffe billing")):
        repo = on(name)
        repo.git("config", "--global", "core.excludesFile", repo / ".gitignore")
        assert "1 unsent source" in repo.kb("ingest", repo.write("run.txt", title), "--store", "team").err
        repo.kb("ingest", repo.write("same.log", "Alike."), "--store", "team")
        repo.kb("add", "page", title, "--summary", f"{title}.", "--body", title, "--source", "run")
        repo.clone.write("log.md", f"- {title}\n")
    for name in "aba":
        on(name).kb("sync")
    repo = on("a")
    assert labels(repo) == {"zebra-outage": "unverified", "giraffe-billing": "unverified"}
    names = ["run-2.txt", "run.txt", "same.log"]
    assert [path for path in committed(team) if path.startswith("raw/")] == [
        "raw/.prettierrc",
        *(f"raw/.register/{name}.yaml" for name in names),
        *(f"raw/{name}" for name in names),
    ]
    assert repo.clone.read("log.md") == "- Zebra outage\n- Giraffe billing\n"
    assert repo.kb("lint", "--json", code=None).out.count("raw/") == 0


def test_the_roots_store_is_allowed_and_exchanged_from_inside(root, team):
    root.configure(listing(team))
    root.billing.kb("allow", "--yes")
    root.billing.add("Purge the zebra", "--store", "team")
    assert "store team: 0 records received, 1 sent" in root.billing.kb("sync").out
    assert found(root, "zebra") == ["purge-the-zebra"]


def test_the_users_own_store_is_exchanged_from_any_folder(home, team, auto, tmp_path):
    Repo(home).write(".config/kbhooks/config.yaml", listing(team))
    (tmp_path / "plain").mkdir()
    folder = Repo(tmp_path / "plain")
    folder.kb("add", *KEY)
    assert committed(team) == [FILE] and folder.kb("sync").out == "store team: up to date\n"
    assert os.listdir(folder.path) == []


def test_a_store_keeps_its_records_in_its_own_store_folder(on, team, auto, tmp_path):
    base = Repo.create(tmp_path / "base")
    base.configure("store-folder: .memory\n")
    base.write(".memory/cache.md", note("Cache"))
    base.commit()
    base.git("push", "-q", team.path, "main")
    assert on("a").kb("add", *KEY).err == ""
    assert f".memory/{FILE}" in committed(team)
