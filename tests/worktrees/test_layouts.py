"""Repositories as Git lays them out, and the refusals of Git's that kbhooks passes on."""

import os
import shutil

import pytest

from tests.agent import Agent
from tests.repo import Repo
from tests.worktrees.steps import (
    bare_remote,
    committed,
    configure,
    found,
    needs_git,
    run_printed,
    start,
    status,
    with_commit,
)

pytestmark = pytest.mark.slow

INSTALL = ("install", "--yes", "--runtime", "claude-code")


def created(path, *options):
    repo = Repo(path)
    repo.write("app/main.py", "x = 1\n")
    repo.git("init", "-q", *options)
    repo.kb(*INSTALL)
    repo.commit()
    return repo


@pytest.fixture
def app(tmp_path):
    return created(tmp_path / "app")


@pytest.mark.parametrize(
    "option",
    [
        "--separate-git-dir=../app.git",
        "--separate-git-dir=../elsewhere/.git",
        "--object-format=sha256",
        pytest.param("--ref-format=reftable", marks=needs_git(2, 45)),
    ],
)
def test_the_whole_cycle_in_each_layout(tmp_path, option):
    (tmp_path / "elsewhere").mkdir()
    repo = created(tmp_path / "app", option)
    repo.git("worktree", "add", "-q", "../outside")
    outside, inside = Repo(tmp_path / "outside"), with_commit(repo, "team/fix")
    record = outside.add("Purge the zebra")
    for tree in (outside, inside):
        assert Agent(tree).edit(repo / "app/main.py").action == "refuse"
        tree.kb("land")
    assert (status(repo), repo.read("team/fix.txt"), found(repo, "zebra")) == ("", "team/fix\n", [record])
    for command in (
        ["log"],
        ["history", record],
        ["show", record, "--as-of", "HEAD"],
        ["find", "--history", "zebra"],
    ):
        assert record in repo.kb(*command).out
    with_commit(repo, "squashed")
    repo.git("merge", "-q", "--squash", "squashed")
    repo.commit("Squash")
    assert sorted(Agent(repo).kb("drop", "--landed", "--json").json["dropped"]) == ["squashed", "team/fix"]
    assert start(repo, "team/fix", "--restore").path == inside.path
    repo.kb("doctor")


@needs_git(2, 45)
def test_a_bare_reftable_repository_keeps_its_state_in_the_default_branchs_worktree(app, tmp_path):
    app.git("clone", "-q", "--bare", "--ref-format=reftable", ".", "../bare.git")
    bare = Repo(tmp_path / "bare.git")
    bare.git("worktree", "add", "-q", "../trunk", "main")
    bare.git("worktree", "add", "-q", "../aaa")
    assert start(Repo(tmp_path / "aaa"), "fix").path == tmp_path / "trunk/.worktrees/fix"


def test_a_shallow_clone_is_not_merged_without_a_merge_base(app, tmp_path):
    app.git("clone", "-q", "--depth=1", f"file://{app.path}", "../shallow")
    shallow = Repo(tmp_path / "shallow")
    shallow.kb(*INSTALL)
    with_commit(shallow, "fix")
    app.git("rm", "-q", "app/main.py")
    app.commit()
    shallow.git("fetch", "-q", "--depth=1")
    shallow.git("reset", "-q", "--hard", "origin/main")
    assert "unrelated histories" in shallow.kb("doctor", code=1).out
    said = shallow.kb("land", "fix", code=1).err
    assert "unrelated histories" in said and run_printed(shallow, said, "git -C") == 0
    shallow.kb("land", "fix")
    assert "fix.txt" in committed(shallow) and "app/main.py" not in committed(shallow)


@needs_git(2, 36)
def test_dubious_ownership_is_named_with_gits_own_command(app, monkeypatch):
    with_commit(app, "fix")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    for command in (["start", "other"], ["land", "fix"], ["drop", "fix"], ["commit"], ["status"], ["doctor"]):
        ran = app.kb(*command, code=1)
        assert "dubious ownership" in ran.out + ran.err and "safe.directory" in (ran.out + ran.err)


def test_a_copy_leaves_the_originals_worktrees_alone(app, tmp_path):
    tree = with_commit(app, "fix")
    copy = Repo(shutil.copytree(app.path, tmp_path / "copy", symlinks=True))
    copy.git("merge", "-q", "fix")
    for command in (["drop", "fix"], ["drop", "fix", "--force"], ["land", "fix"], ["start", "fix"]):
        assert "another copy" in (said := copy.kb(*command, code=1).err)
    assert copy.kb("drop", "--landed", "--json").json["dropped"] == []
    assert "another copy" in copy.kb("doctor", code=1).out
    assert run_printed(copy, said, "rm -r") == 0
    copy.kb("doctor")
    assert tree.git("rev-parse", "--git-common-dir") == str(app / ".git")


@pytest.mark.parametrize("first", ["in the checkout", "in the worktree", "session start"])
def test_the_worktrees_of_a_renamed_folder_are_repaired(app, tmp_path, first):
    with_commit(app, "fix").write("draft.txt", "x")
    app.git("worktree", "add", "-q", "../outside")
    moved = Repo(app.path.rename(tmp_path / "renamed"))
    tree = Repo(moved / ".worktrees/fix")
    if first == "session start":
        Agent(tree).start()
    else:
        assert (moved if first == "in the checkout" else tree).kb("status", "--json").json["orphans"] == []
    assert (status(tree), status(Repo(tmp_path / "outside"))) == ("?? draft.txt", "")
    assert "prunable" not in moved.git("worktree", "list", "--porcelain")


def test_a_worktree_that_was_renamed_by_hand_is_found_again(app):
    tree = with_commit(app, "fix")
    moved = tree.path.rename(app / ".worktrees/renamed")
    assert start(app, "fix").path == moved


def test_a_sparse_clone_gets_no_default_over_a_committed_file(app, tmp_path):
    configure(app, "guard: strict\n")
    record = app.add("Purge the zebra")
    app.commit()
    app.git("clone", "-q", ".", "../sparse")
    sparse = Repo(tmp_path / "sparse")
    sparse.git("sparse-checkout", "init", "--cone")
    sparse.git("sparse-checkout", "set", "app")
    assert "sparse checkout leaves out" in sparse.kb("doctor", code=1).out
    said = sparse.kb(*INSTALL, code=1).err
    assert not (sparse / ".kbhooks").exists() and run_printed(sparse, said, "git -C") == 0
    sparse.kb(*INSTALL)
    assert (status(sparse), sparse.project.guard_mode, found(sparse, "zebra")) == ("", "strict", [record])


def test_a_sparse_clone_does_not_land_past_a_config_that_it_leaves_out(repo):
    configure(repo, "land: {check: 'false'}\n")
    with_commit(repo, "fix")
    repo.git("sparse-checkout", "init", "--cone")
    repo.git("sparse-checkout", "set", "kb")
    assert "sparse-checkout add .kbhooks" in repo.kb("land", "fix", code=1).err


def test_a_partial_clone_lands(app, tmp_path):
    remote = bare_remote(app)
    remote.git("config", "uploadpack.allowFilter", "true")
    app.git("clone", "-q", "--filter=blob:none", f"file://{remote.path}", "../partial")
    partial = Repo(tmp_path / "partial")
    with_commit(partial, "fix"), with_commit(app, "theirs")
    app.kb("land", "theirs", "--push")
    partial.kb("land", "fix", "--push")
    assert {"fix.txt", "theirs.txt"} <= set(committed(remote))


def test_doctor_names_a_lock_that_stayed_and_a_check_that_waits_for_consent(app):
    configure(app, "land: {check: make}\n", allowed=False)
    os.utime(app.write(".git/index.lock", ""), (1, 1))
    said = app.kb("doctor", code=1).out
    assert "fix: kbhooks allow" in said and run_printed(app, said, "rm ") == 0
    app.kb("allow", "--yes")
    app.kb("doctor")
