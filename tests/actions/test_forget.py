import pytest

from tests.agent import Agent
from tests.lint.notes import note

WORD = "zanzibar"


def holders(repo):
    files = (path for path in repo.path.rglob("*") if path.is_file() and ".git" not in path.parts)
    return [path for path in files if WORD.encode() in path.read_bytes().lower() or WORD in path.name]


def test_no_byte_of_a_forgotten_record_stays_outside_git(repo):
    agent = Agent(repo)
    record = repo.add(f"Deploy the {WORD} gateway", "--when-command", f"{WORD}*", "--then", "remind")
    kept = repo.add("Rotate the logs")
    repo.kb("index", "--write")
    repo.commit()
    assert record in agent.prompt(f"deploy the {WORD} gateway").text
    agent.shell(f"{WORD} up")
    agent.kb("reuse", record)
    agent.stop()
    agent.edit(f"kb/solutions/{record}.md")
    repo.kb("report")
    repo.write(f"kb/solutions/.{record}.md.0a1b2c3d.kbhooks-tmp", WORD)
    assert len(holders(repo)) > 4
    assert "Git history still has it" in repo.kb("forget", record).out
    assert holders(repo) == []
    assert [hit["id"] for hit in repo.kb("find", "rotate logs", "--json").json["hits"]] == [kept]
    assert repo.kb("history", record, "--json").json["changes"][0]["action"] == "added"


@pytest.mark.parametrize("is_removed", [False, True], ids=["live worktree", "removed worktree"])
def test_an_unlanded_record_does_not_come_back(repo, is_removed):
    record = repo.worktree("task").add(f"Deploy the {WORD} gateway")
    if is_removed:
        repo.git("worktree", "remove", "--force", ".worktrees/task")
    assert "never committed" in repo.kb("forget", record).out
    assert record not in repo.kb("list").out
    assert holders(repo) == []


def test_another_worktrees_record_of_the_same_name_stays(repo):
    one, other = repo.worktree("one"), repo.worktree("other")
    one.write("kb/solutions/gateway.md", note(f"Deploy {WORD}"))
    kept = other.write("kb/solutions/gateway.md", note("Restart the gateway"))
    one.kb("forget", "one/solutions/gateway")
    assert holders(repo) == []
    assert kept.exists()


def test_from_a_worktree_the_base_forgets_too(repo):
    record = repo.add(f"Deploy the {WORD} gateway")
    repo.commit()
    repo.worktree("task").kb("forget", record)
    assert holders(repo) == []


def test_another_tools_note_is_left_to_its_owner(repo):
    path = repo.write("notes/gateway.md", "# Gateway\nRestart it.\n")
    repo.configure("stores: [notes]\n")
    assert "rm notes/gateway.md" in repo.kb("forget", "gateway", code=1).err
    assert path.exists()


def test_no_session_keeps_the_id_of_a_record_that_cites_what_it_edited(repo):
    record = repo.add(f"Greet {WORD} first", "--evidence", "src/app.py:L3-L5")
    repo.commit()
    Agent(repo.worktree("task")).edit("src/app.py")
    sessions = repo / ".kbhooks/local/sessions"
    assert any(path.parent == sessions for path in holders(repo))
    repo.kb("forget", record)
    assert not any(path.parent == sessions for path in holders(repo))


def test_what_its_failed_proof_printed_goes_too(repo):
    repo.write("ready", "")
    record = repo.add("Start the gateway", "--proof", "test -f ready || { echo zanz''ibar; exit 1; }")
    (repo.path / "ready").unlink()
    repo.kb("verify", record, code=1)
    assert holders(repo)
    repo.kb("forget", record)
    assert holders(repo) == []
