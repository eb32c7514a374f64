"""Threads without a worktree or without Git, and the STATE.md that `resume` shows."""

import shlex

import pytest

from kbhooks.project.family import repository_of
from kbhooks.records.stores.places import clone_folder
from kbhooks.worktrees.thread import write_down
from kbhooks.worktrees.thread_file import open_threads
from tests.agent import Agent
from tests.repo import Repo
from tests.worktrees.steps import start

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def listed(repo):
    return [place.label for place in open_threads(repo.project)]


@pytest.mark.parametrize("where", ["plain folder", "shared checkout", "lent", "personal", "package"])
def test_a_thread_is_opened_resumed_and_closed(root, plain_repo, request, where):
    here = {"plain folder": root, "shared checkout": root.billing, "lent": root.shop}.get(where, plain_repo)
    if where == "personal":
        request.getfixturevalue("wiki")
    elif where == "package":
        here = Repo(plain_repo.write("web/.kbhooks/config.yaml", "format: 1\n").parent.parent)
    assert "which is new" in here.kb("thread", "move", "--goal", "Move the shop", "--next", "Copy").out
    here.kb("thread", "--done", "Copy", "--next", "Switch DNS")
    brief = here.kb("resume", "move", "--json").json
    assert (brief["goal"], brief["done"], brief["next"]) == ("Move the shop", ["Copy"], "Switch DNS")
    assert brief["drift"] == {"commits": [], "changes": []} and len(listed(here)) == 1
    if where in ("lent", "personal"):
        assert here.git("status", "--porcelain", "--ignored") == ""
    here.kb("thread", "move", "--close")
    assert listed(here) == [] and "no open thread" in here.kb("resume", code=1).err
    assert "no open thread" in here.kb("thread", "move", "--close", code=1).err
    assert here.kb("thread", "move", "--next", "Again", "--json").json["goal"] == ""


def test_the_shared_checkout_has_drift(repo):
    repo.kb("thread", "move", "--next", "Copy")
    repo.kb("commit")
    repo.write("one.txt", "x")
    repo.commit("Unknown")
    repo.write("two.txt", "x")
    drift = repo.kb("resume", "--json").json["drift"]
    assert [line.split()[1] for line in drift["commits"]] == ["Unknown"] and drift["changes"] == ["two.txt"]


def test_a_worktrees_thread_that_git_merged_is_not_open(repo):
    tree = start(repo, "fix", "--goal", "Old goal")
    tree.commit()
    repo.git("merge", "-q", "fix")
    repo.git("worktree", "remove", tree.path)
    assert listed(repo) == []
    assert repo.kb("thread", "fix", "--next", "New", "--json").json["goal"] == ""


def test_a_root_lists_and_resumes_its_repositories_threads(root):
    root.kb("thread", "plan", "--next", "Plan it")
    start(root.billing, "fix", "--goal", "Round the tax")
    root.shop.kb("thread", "fix", "--next", "Mend the cart")
    root.kb("thread", "shop/move", "--next", "Switch DNS")
    tree = root.shop.worktree("task")
    lent = repository_of(str(tree.path))
    write_down(lent, lent.worktree, [("goal", "In a worktree")])

    assert sorted(listed(root)) == ["billing/fix", "plan", "shop/fix", "shop/move", "shop/task"]
    assert "(kbhooks resume billing/fix)" in Agent(root).start().text
    assert "Switch DNS" in root.kb("resume", "move").out
    assert "billing/fix: Round the tax" in root.kb("resume", "fix", code=1).err
    assert "Mend the cart" in root.shop.kb("resume", "fix").out
    assert "Round the tax" in root.shop.kb("resume", "billing/fix").out
    assert "Plan it" in root.billing.kb("resume", "plan").out
    assert "In a worktree" in tree.kb("resume").out and tree.git("status", "--porcelain") == ""
    assert "which is new" in root.billing.kb("thread", "move", "--next", "Not the shop's").out


def test_a_personal_thread_belongs_to_its_folder(wiki, plain_repo, tmp_path):
    file = plain_repo.kb("thread", "move", "--next", "Copy", "--json").json["file"]
    assert file.startswith(str(wiki / "threads"))
    assert listed(Repo(Repo(tmp_path).write("other/app/a.txt", "").parent)) == []
    assert [hit["id"] for hit in plain_repo.kb("list", "--json").json["records"]] == ["shop-site"]


def test_a_personal_thread_stays_out_of_a_team_store(home, plain_repo):
    url = "https://example.invalid/team.git"
    Repo(home).write(".config/kbhooks/config.yaml", f"stores: [{{name: team, url: '{url}'}}]\n")
    clone = Repo.create(clone_folder(url), store=True)
    plain_repo.kb("thread", "move", "--next", "Copy")
    assert listed(plain_repo) == ["move"] and clone.git("status", "--porcelain") == ""


def test_start_without_git_names_a_command_that_works(tmp_path):
    root = Repo(tmp_path)
    root.configure("format: 1\n")
    hint = root.kb("start", "move", "--goal", "It's the shop", code=1).err.partition("hint: ")[2]
    root.kb(*shlex.split(hint)[1:])
    assert "It's the shop" in root.kb("resume").out


@pytest.mark.parametrize("name", ["../up", "two words", ".hidden", "x" * 300])
def test_a_name_is_one_file_name(root, name):
    hint = root.kb("thread", name, "--next", "Go", code=2).err.partition("hint: ")[2]
    root.kb(*shlex.split(hint)[1:])


@pytest.mark.parametrize(("name", "encoding"), [("STATE.md", "utf-8-sig"), ("kb/State.md", "utf-16")])
def test_resume_shows_the_state_with_and_without_a_thread(root, name, encoding):
    root.write(name, f"# Café\r\nKey {TOKEN}\r\n".encode(encoding))
    (state,) = root.kb("resume", "--json").json["state"]
    assert state["text"].startswith("# Café\nKey") and TOKEN not in state["text"] and not state["truncated"]
    root.kb("thread", "one", "--next", "Copy")
    assert "next: Copy" in (shown := root.kb("resume").out) and "# Café" in shown
    root.kb("thread", "two", "--next", "Paste")
    assert "# Café" in root.kb("resume", code=1).out


def test_a_long_state_is_cut(root):
    root.write("STATE.md", "Café crème, ligne.\n" * 100_000)
    (state,) = root.kb("resume", "--json").json["state"]
    assert state["truncated"] and len(state["text"]) <= 8000 and state["text"].startswith("Café crème")


@pytest.mark.parametrize("target", ["../private.md", ".env"])
def test_a_state_is_not_read_through_a_link_to_something_private(root, target):
    (root / "STATE.md").symlink_to(root.write(target, "private words"))
    assert "private words" not in root.kb("resume", code=1).out
