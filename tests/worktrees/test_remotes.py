import shutil

import pytest

from tests.repo import Repo
from tests.worktrees.steps import (
    bare_remote,
    branches,
    clone,
    committed,
    configure,
    found,
    head,
    note,
    run_printed,
    script,
    start,
    status,
    with_commit,
)


@pytest.fixture
def remote(repo):
    return bare_remote(repo)


def push_from_elsewhere(remote, path="theirs.txt", content="theirs\n"):
    other = clone(remote, "other")
    other.write(path, content)
    other.commit()
    other.git("push", "-q")
    return other


def test_push_lands_on_the_remote_and_here(repo, remote):
    with_commit(repo, "fix")
    push_from_elsewhere(remote)
    repo.kb("land", "fix", "--push")
    assert {"fix.txt", "theirs.txt"} <= set(committed(remote))
    assert (head(repo), status(repo)) == (head(remote), "")


def test_it_retries_when_another_machine_is_first(repo, remote, tmp_path):
    other = clone(remote, "other")
    other.write("theirs.txt", "x")
    theirs = other.commit()
    race = f"unset GIT_DIR; mkdir {tmp_path}/once && git -C {other.path} push -q; exit 0"
    script(repo / ".git/hooks/pre-push", race)
    with_commit(repo, "fix")
    repo.kb("land", "fix", "--push")
    assert remote.git("rev-parse", "main^") == theirs and "fix.txt" in committed(remote)


def test_a_refused_push_changes_nothing(repo, remote):
    script(remote / "hooks/pre-receive", "echo main is protected; exit 1")
    tree, before = with_commit(repo, "fix"), head(repo)
    assert "main is protected" in repo.kb("land", "fix", "--push", code=1).err
    assert head(repo) == head(remote) == before and tree.path.exists()


def test_offline_it_lands_here_and_is_pushed_later_keeping_both_records(repo, remote, tmp_path):
    with_commit(repo, "fix", "kb/solutions/cache.md", note("Cache", "Purge the zebra."))
    push_from_elsewhere(remote, "kb/solutions/cache.md", note("Cache", "Warm the giraffe."))
    remote.path.rename(tmp_path / "away")
    assert "hint: kbhooks land fix" in repo.kb("land", "fix", "--push", code=1).err
    repo.kb("land", "fix")
    (tmp_path / "away").rename(remote.path)
    assert "hint: kbhooks land --push main" in repo.kb("sync", code=1).err
    repo.kb("land", "--push", "main")
    assert head(repo) == head(remote)
    assert (found(repo, "giraffe"), found(repo, "zebra")) == (["cache"], ["cache-2"])


def test_a_humans_edit_keeps_only_this_machine_behind(repo, remote):
    with_commit(repo, "fix", "README.md", "landed\n")
    repo.write("README.md", "the human's\n")
    assert "kbhooks sync" in repo.kb("land", "fix", "--push").err
    assert (remote.git("show", "main:README.md"), repo.read("README.md")) == ("landed", "the human's\n")


def test_a_squash_does_not_swallow_the_remotes_commits(repo, remote):
    theirs = head(push_from_elsewhere(remote))
    with_commit(repo, "fix")
    repo.kb("land", "fix", "--squash")
    assert repo.git("rev-parse", "HEAD^") == theirs


def test_sync_fast_forwards_only_a_clean_checkout(repo, remote):
    push_from_elsewhere(remote)
    before = head(repo)
    repo.write("README.md", "the human's\n")
    assert "README.md" in repo.kb("sync", code=1).err
    assert (head(repo), repo.read("README.md")) == (before, "the human's\n")
    repo.git("checkout", "README.md")
    repo.add("Warm the cache first")
    assert "1 commit from origin/main" in repo.kb("sync").out
    assert head(repo) == head(remote)


def test_an_agents_memory_does_not_stop_sync(repo, remote):
    repo.write(memory := ".claude/agent-memory/reviewer/MEMORY.md", "old\n")
    repo.commit()
    repo.git("push", "-q")
    push_from_elsewhere(remote)
    repo.write(memory, "new\n")
    repo.kb("sync")
    assert (head(repo), repo.read(memory)) == (head(remote), "new\n")


def test_the_pull_request_way(repo):
    configure(repo, "land: pull-request\n")
    remote, before = bare_remote(repo), head(repo)
    assert "push the branch" in repo.kb("start", "fix").err
    tree = start(repo, "fix")
    tree.add("Purge the zebra")
    assert "push the branch" in tree.kb("land", code=1).err
    tree.kb("land", "--push")
    assert head(repo) == head(remote) == before
    host = clone(remote, "host")
    host.git("merge", "-q", "--squash", "origin/fix")
    host.commit("Squashed")
    host.git("push", "-q")
    repo.kb("sync")
    assert repo.kb("status", "--json").json["worktrees"][0]["landed"]
    repo.kb("drop", "--landed")
    assert not tree.path.exists() and found(repo, "zebra") == ["purge-the-zebra"]


def test_without_a_remote_sync_has_nothing_to_do_and_push_says_so(repo, remote):
    repo.git("remote", "remove", "origin")
    shutil.rmtree(remote.path)
    with_commit(repo, "fix")
    assert "no remote" in repo.kb("sync").out
    assert "no remote" in repo.kb("land", "fix", "--push", code=1).err


@pytest.mark.parametrize(("mode", "branch"), [("pull-request", "fix"), ("merge", "main")])
@pytest.mark.parametrize("setting", ["remote.pushDefault", "branch.{}.pushRemote"])
def test_it_pushes_where_git_push_would(repo, remote, mode, branch, setting):
    fork = Repo(remote.path.with_name("fork.git"))
    repo.git("clone", "-q", "--bare", remote.path, fork.path)
    repo.git("remote", "add", "fork", fork.path)
    configure(repo, f"land: {mode}\n")
    with_commit(repo, "fix")
    repo.git("config", setting.format(branch), "fork")
    before = remote.git("for-each-ref")
    repo.kb("land", "fix", "--push")
    assert "fix.txt" in committed(fork, branch) and remote.git("for-each-ref") == before


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_renamed_remote_branch_is_noticed_and_not_made_again(repo, remote, is_pruned):
    remote.git("branch", "-m", "main", "trunk")
    if is_pruned:
        repo.git("fetch", "-q", "--prune")
    with_commit(repo, "fix")
    assert "no longer has the branch main" in repo.kb("sync", code=1).err
    said = repo.kb("land", "fix", "--push", code=1).err
    assert run_printed(repo, said, "git -C") == 0
    repo.kb("land", "fix", "--push")
    assert branches(remote) == ["trunk"] and "fix.txt" in committed(remote)


def test_a_base_that_was_never_published_is(repo, remote):
    repo.git("switch", "-qc", "release")
    with_commit(repo, "fix")
    repo.kb("land", "fix", "--push")
    assert "fix.txt" in committed(remote, "release")


def test_landing_into_another_branch_leaves_no_unlanded_records(repo, remote):
    push_from_elsewhere(remote)
    repo.git("branch", "release")
    start(repo, "fix", "--offline").add("Purge the zebra")
    repo.git("fetch", "-q")
    repo.kb("land", "fix", "--into", "release")
    assert repo.kb("status", "--json").json == {"worktrees": [], "orphans": []}
