"""Whatever kbhooks removes can be brought back."""

import os
import time

import pytest

from kbhooks.core import limits
from tests.repo import Repo
from tests.worktrees.steps import bare_remote, branches, head, run_printed, start, status, with_commit


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    repo.git("clean", "-qffdx")


def restored(repo, name="fix"):
    return start(repo, name, "--restore")


def test_a_forced_drop_is_undone_by_the_command_that_it_prints(repo):
    tree = with_commit(repo, "fix")
    tree.write("src/app.py", "staged\n")
    tree.write("[new] *.bin", b"\0\xff").chmod(0o755)
    tree.git("add", "-A")
    tree.write("src/app.py", "staged, then edited\n")
    (tree / "README.md").unlink()
    tree.write("README.md/now-a-folder", "x")
    (tree / "link").symlink_to("src")
    tree.write("secret.log", "ignored\n")
    tree.write("build/out.js", "built\n")
    tree.git("update-index", "--skip-worktree", "fix.txt")
    tree.write("fix.txt", "hidden\n")
    before = head(tree), status(tree), tree.git("ls-files", "-v", "--stage")
    said = repo.kb("drop", "fix", "--force").out
    assert "kbhooks start fix --restore" in repo.kb("status").out
    repo.git("branch", "-D", "fix")
    collect_garbage(repo)
    assert run_printed(repo, said, "kbhooks start") == 0
    assert (head(tree), status(tree), tree.git("ls-files", "-v", "--stage")) == before
    assert [tree.read(name) for name in ("src/app.py", "secret.log", "fix.txt")] == [
        "staged, then edited\n",
        "ignored\n",
        "hidden\n",
    ]
    assert os.access(tree / "[new] *.bin", os.X_OK) and not (tree / "build").exists()
    assert repo.kb("start", "fix", "--restore", "--json").json["created"] is False


def test_a_squashed_branch_comes_back_with_its_own_commits_and_no_push_sends_its_files(repo):
    remote, tree = bare_remote(repo), with_commit(repo, "fix")
    tree.write("secret.log", "made-up-token\n")
    tip = head(tree)
    repo.git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
    assert "kbhooks start fix --restore" in repo.kb("land", "fix", "--squash").out
    collect_garbage(repo)
    repo.git("push", "-q", "--mirror")
    assert "made-up-token" not in remote.git("log", "--all", "-p")
    assert (head(restored(repo)), tree.read("secret.log")) == (tip, "made-up-token\n")


def test_a_detached_worktree_comes_back_where_it_was(repo, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "aside")
    tree = Repo(tmp_path / "aside")
    tree.write("a.txt", "x")
    tip = tree.commit()
    repo.kb("drop", "aside", "--force")
    collect_garbage(repo)
    assert (restored(repo, "aside").path, head(tree), branches(repo)) == (tree.path, tip, ["main"])


def test_a_name_that_was_used_again_costs_no_earlier_work(repo):
    for draft in ("first", "second", "third"):
        start(repo, "fix").write("draft.txt", draft)
        if draft != "third":
            repo.kb("drop", "fix", "--force")
    trees = [restored(repo, "fix"), restored(repo, "fix-2"), start(repo, "fix")]
    assert [tree.read("draft.txt") for tree in trees] == ["second", "first", "third"]


def test_an_unknown_name_lists_what_is_kept(repo):
    start(repo, "fix")
    repo.kb("drop", "fix")
    assert "there are: fix" in repo.kb("start", "fxi", "--restore", code=1).err


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_hidden_edit_is_uncommitted_work(repo, flag):
    tree = with_commit(repo, "fix")
    tree.git("update-index", flag, "README.md")
    tree.write("README.md", "mine\n")
    assert "uncommitted work: README.md" in repo.kb("land", "fix").out
    repo.kb("drop", "fix", code=1)
    assert tree.read("README.md") == "mine\n"


def test_large_ignored_files_keep_a_worktree_until_it_is_dropped_by_name(repo, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_BYTES", 1000)
    tree = with_commit(repo, "fix")
    for place, name in (
        (tree, "run.log"),
        (tree, "build/out.js"),
        (tree, "copied.log"),
        (repo, "copied.log"),
    ):
        place.write(name, "x" * 2000)
    tree.write("small.log", "x")
    said = repo.kb("land", "fix").out
    assert "too large to keep" in said and "unreadable: run.log;" in said
    assert "run.log" in repo.kb("drop", "--landed").err and tree.path.exists()
    assert "deleting for good" in repo.kb("drop", "fix").err
    assert restored(repo).read("small.log") == "x"


def test_files_expire_and_commits_that_no_branch_has_do_not(repo, monkeypatch):
    for name, options in (("merged", []), ("squashed", ["--squash"])):
        tree = with_commit(repo, name)
        tree.git("commit", "-q", "--allow-empty", "-m", "More")
        tree.write("secret.log", "x")
        tip = head(tree)
        repo.kb("land", name, *options)
    now = time.time()
    for days, expected in ((29, 2), (31, 0)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        start(repo, "later")
        repo.kb("drop", "later")
        assert len(list((repo / ".git").rglob("secret.log"))) == expected
    collect_garbage(repo)
    assert head(restored(repo, "squashed")) == tip
    repo.kb("start", "merged", "--restore", code=1)


def test_submodules_keep_a_worktree_and_come_back_with_their_commits(repo, tmp_path):
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "-q", "add", Repo.create(tmp_path / "library").path, "lib")
    repo.commit()
    tree = with_commit(repo, "fix")
    tree.git("submodule", "-q", "update", "--init")
    inner = Repo(tree / "lib")
    inner.write("own.txt", "committed only here\n")
    tip = inner.commit()
    tree.commit()
    said = repo.kb("land", "fix").out
    assert "submodules" in said and run_printed(repo, said, "kbhooks drop") == 0
    assert not tree.path.exists()
    restored(repo)
    inner.write("own.txt", "edited\n")
    repo.kb("drop", "fix", "--force")
    restored(repo)
    assert (head(inner), status(inner), inner.read("own.txt")) == (tip, " M own.txt", "edited\n")


@pytest.mark.parametrize("way", ["land", "drop", "git"])
def test_a_source_moves_into_the_shared_store_even_if_git_ignores_it(repo, tmp_path, way):
    (tmp_path / "outage.log").write_text("pool exhausted\n")
    tree = start(repo, "fix")
    tree.kb("ingest", tmp_path / "outage.log")
    tree.kb("add", "page", "Outage", "--summary", "The pool ran dry.", "--source", "outage")
    if way == "git":
        repo.git("worktree", "remove", "--force", tree.path)
    repo.kb("land" if way == "land" else "drop", "fix")
    assert not tree.path.exists() and repo.read("kb/raw/outage.log") == "pool exhausted\n"
    assert repo.kb("show", "outage", "--json").json["label"] == "unverified"
    assert not repo.kb("ingest", tmp_path / "outage.log", "--json").json["is_new"]


def test_a_forgotten_record_does_not_come_back(repo):
    record = start(repo, "fix").add("Deploy the zanzibar gateway")
    start(repo, "fix").git("add", "-A")
    repo.kb("drop", "fix")
    repo.kb("forget", record)
    kept = (path for path in (repo / ".git/kbhooks").rglob("*") if path.is_file())
    assert [path for path in kept if b"zanzibar" in path.read_bytes()] == []
    assert status(restored(repo)) == ""
