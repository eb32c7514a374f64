import json
import os
import sys
from pathlib import Path

import pexpect
import pytest

from kbhooks.records.stores.places import clone_folder
from tests.repo import Repo
from tests.worktrees.steps import committed, configure, found, note, run_printed, script, with_commit


@pytest.fixture
def team(tmp_path):
    Repo(tmp_path).git("init", "-q", "--bare", "--template=", "team.git")
    return Repo(tmp_path / "team.git")


@pytest.fixture
def machine(team, tmp_path, monkeypatch):
    """Switch to the machine of this name, which has a repository and a clone of the store of its own."""

    def switch(name):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / f"{name}-data"))
        if not (tmp_path / name).exists():
            repo = Repo.create(tmp_path / name, store=True)
            configure(repo, f"stores:\n- file://{team.path}\n")
            repo.kb("sync")
        return Repo(tmp_path / name)

    return switch


def test_one_store_serves_two_repositories(machine):
    one = machine("one")
    one.add("Purge the zebra", "--store", "team")
    assert "0 records received, 1 sent" in one.kb("sync").out
    assert found(machine("two"), "zebra") == ["purge-the-zebra"]


def test_offline_records_are_kept_and_sent_later(machine, team, tmp_path):
    one = machine("one")
    team.path.rename(tmp_path / "away")
    one.add("Purge the zebra", "--store", "team")
    assert one.kb("sync", "--json", code=1).json["synced"][1]["ok"] is False
    assert found(one, "zebra") == ["purge-the-zebra"]
    (tmp_path / "away").rename(team.path)
    one.kb("sync")
    assert committed(team) == ["solutions/purge-the-zebra.md"]


@pytest.mark.parametrize("existed", [False, True])
def test_two_versions_of_one_record_are_both_kept(machine, team, existed):
    def write(name, text):
        repo = machine(name)
        Repo(clone_folder(f"file://{team.path}")).write("cache.md", note("Cache", text))
        return repo

    if existed:
        write("one", "Old.").kb("sync")
    write("two", "Purge the zebra.")
    write("one", "Warm the giraffe.").kb("sync")
    two = machine("two")
    assert "cache-2.md" in two.kb("sync").err
    assert committed(team) == ["cache-2.md", "cache.md"]
    assert (found(two, "giraffe"), found(two, "zebra")) == (["cache"], ["cache-2"])


@pytest.mark.parametrize("first", ["retires", "edits"])
def test_a_retirement_outlasts_another_machines_edit(machine, first):
    record = machine("retires").add("Reset staging", "--store", "team", summary="It takes five minutes.")
    machine("retires").kb("sync")
    machine("edits").kb("correct", record, "--wrong", "five minutes", "--right", "ten minutes")
    machine("retires").kb("retire", record, "--reason", "It holds customer data now.")
    for name in (first, "retires", "edits", "retires"):
        machine(name).kb("sync")
    for name in ("retires", "edits"):
        assert machine(name).kb("list", "--json").json["records"] == []
        assert "ten minutes" in machine(name).kb("list", "--retired", "--json").out


def test_a_store_whose_history_was_rewritten_does_not_get_the_old_one_back(machine, team):
    one = machine("one")
    one.add("Purge the zebra", "--store", "team")
    one.kb("sync")
    rewritten = team.git(
        "commit-tree", "-m", "Start afresh", team.git("hash-object", "-wt", "tree", os.devnull)
    )
    team.git("update-ref", "HEAD", rewritten)
    for _ in range(2):
        said = one.kb("sync", code=1).err
        assert "unrelated histories" in said and team.git("rev-parse", "HEAD") == rewritten
    assert run_printed(one, said, "mv ") == 0
    assert found(one, "zebra") == []


def test_a_store_may_use_sha_256(repo, tmp_path):
    team = Repo(tmp_path / "team")
    team.write("cache.md", note("Cache", "Purge the zebra."))
    team.git("init", "-q", "--object-format=sha256")
    team.commit()
    configure(repo, f"stores:\n- file://{team.path}\n")
    repo.kb("sync")
    assert found(repo, "zebra") == ["cache"]


def test_a_store_that_may_only_be_read_still_arrives(machine, team):
    machine("two").add("Warm the giraffe first", "--store", "team")
    one = machine("one")
    one.add("Purge the zebra", "--store", "team")
    one.kb("sync")
    script(team / "hooks/pre-receive", "exit 1")
    two = machine("two")
    two.kb("sync", code=1)
    assert found(two, "zebra") and found(two, "giraffe")


def test_a_store_is_not_fetched_until_it_is_allowed(repo, team):
    configure(repo, f"stores:\n- file://{team.path}\n", allowed=False)
    assert "kbhooks allow" in repo.kb("sync", code=1).err
    assert not Path(clone_folder(f"file://{team.path}")).exists()


@pytest.mark.parametrize("url", ["ext::sh -c touch% {}", "--upload-pack=touch {}", "marker://{}"])
def test_a_url_is_data_even_when_allowed(repo, tmp_path, monkeypatch, url):
    script(tmp_path / "bin/git-remote-marker", f"touch {tmp_path}/ran")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    repo.git("config", "--global", "protocol.allow", "always")
    configure(repo, f"stores:\n- url: {json.dumps(url.format(tmp_path / 'ran'))}\n")
    repo.kb("sync", code=1)
    assert not (tmp_path / "ran").exists()


def allowed(repo):
    return {row["purpose"]: row["allowed"] for row in repo.kb("allow", "--json").json["requests"]}


def test_allow_shows_grants_and_revokes_and_a_changed_command_needs_it_again(repo):
    config = "stores: [../notes, docs]\nworktrees: ../trees\nstart: {setup: make}\nland: {check: make test}\n"
    configure(repo, config, allowed=False)
    ran = repo.kb("allow", code=1)
    assert "make test" in ran.out and "kbhooks allow --yes" in ran.err
    assert allowed(repo) == dict.fromkeys(("store", "setup", "check", "worktrees"), False)
    repo.kb("allow", "--yes")
    repo.configure(config.replace("make test", "make harm"))
    assert allowed(repo) == {"store": True, "setup": True, "check": False, "worktrees": True}
    repo.kb("allow", "--revoke")
    assert not any(allowed(repo).values())


def test_no_part_of_a_command_can_hide_from_the_reader(repo):
    repo.configure('start:\n  setup: "touch x #\\r\\e[2Kmake"\n')
    assert r"touch x #\r\x1b[2Kmake" in repo.kb("allow", code=1).out


@pytest.mark.parametrize(
    ("command", "reply", "code"), [(["allow"], "y", 0), (["land", "fix"], "y", 0), (["land", "fix"], "n", 1)]
)
def test_a_human_at_a_terminal_is_asked_one_question(repo, command, reply, code):
    configure(repo, "start: {setup: ls}\nland: {check: test -e fix.txt}\n", allowed=False)
    with_commit(repo, "fix")
    child = pexpect.spawn(sys.executable, ["-m", "kbhooks", *command], cwd=str(repo.path), timeout=120)
    child.expect_exact("test -e fix.txt")
    child.expect_exact("[y/N]")
    child.sendline(reply)
    child.expect(pexpect.EOF)
    assert (child.wait(), allowed(repo)) == (code, dict.fromkeys(("setup", "check"), reply == "y"))
