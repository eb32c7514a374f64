import subprocess

import pytest

from tests.agent import Agent
from tests.repo import Repo
from tests.worktrees.steps import (
    bare_remote,
    committed,
    configure,
    found,
    head,
    note,
    start,
    status,
    with_commit,
)


def follow(hint):
    """Run the first command of a hint."""
    command = hint.split("hint: ")[1].split(", ")[0]
    return subprocess.run(command, shell=True, capture_output=True).returncode


def test_landing_by_name_moves_the_base_and_cleans_up(repo):
    tree = with_commit(repo, "fix")
    tip = head(tree)
    landing = repo.kb("land", "fix", "--json").json
    assert (landing["commit"], landing["merged"], landing["kept"]) == (tip, True, "")
    assert (head(repo), repo.read("fix.txt"), status(repo)) == (tip, "fix\n", "")
    assert list((repo / ".worktrees").iterdir()) == []
    assert repo.git("branch", "--format=%(refname:short)") == "main"
    assert len(repo.git("worktree", "list").split("\n")) == 1
    assert not repo.kb("land", "fix", "--json").json["merged"]


def test_without_a_name_outside_a_worktree_it_lists_them(repo):
    with_commit(repo, "fix")
    assert "hint: kbhooks land fix" in repo.kb("land", code=1).err
    assert "hint: kbhooks land fix" in repo.kb("land", "fxi", code=1).err


@pytest.mark.parametrize("options", [[], ["--squash"]])
def test_a_caller_who_stands_in_the_worktree_keeps_it_and_can_land_again(repo, options):
    tree = with_commit(repo, "fix")
    repo.write("meanwhile.txt", "x")
    repo.commit()
    assert "standing in it" in tree.kb("land", *options).out
    assert head(tree) == head(repo)
    tree.write("fix.txt", "again\n")
    tree.commit()
    tree.kb("land", *options)
    assert (repo.read("fix.txt"), repo.read("meanwhile.txt"), status(tree)) == ("again\n", "x", "")


def test_squash_makes_one_commit_named_for_the_goal(repo):
    before = head(repo)
    tree = start(repo, "fix", "--goal", "Stop the loop")
    for name in ("a", "b"):
        tree.write(name, name)
        tree.commit(f"Add {name}")
    repo.kb("land", "fix", "--squash")
    assert repo.git("log", "-1", "--format=%P %s") == f"{before} Stop the loop"
    assert {"a", "b"} <= set(committed(repo)) and not tree.path.exists()


def test_uncommitted_records_land_and_other_uncommitted_work_stays(repo):
    tree = with_commit(repo, "fix")
    tree.add("Warm the cache first")
    tree.write("unfinished.txt", "x")
    tree.git("add", "unfinished.txt")
    assert "unfinished.txt" in repo.kb("land", "fix").out
    assert "kb/solutions/warm-the-cache-first.md" in committed(repo) and "unfinished.txt" not in committed(
        repo
    )
    assert status(tree) == "A  unfinished.txt"


def test_forgetting_to_commit_gets_the_command(repo):
    tree = start(repo, "fix")
    tree.write("fix.txt", "x")
    assert follow(tree.kb("land", code=1).err) == 0
    tree.kb("land")
    assert repo.read("fix.txt") == "x"


def test_a_conflict_goes_back_with_the_files_and_the_next_command(repo):
    tree = with_commit(repo, "fix", "README.md", "theirs\n")
    repo.write("README.md", "ours\n")
    before, tip = repo.commit(), head(tree)
    said = tree.kb("land", code=1).err
    assert "README.md" in said
    assert (head(repo), status(repo), head(tree), status(tree)) == (before, "", tip, "")
    assert follow(said) == 1
    assert "middle of a merge" in tree.kb("land", code=1).err
    tree.write("README.md", "both\n")
    tree.commit()
    tree.kb("land")
    assert repo.read("README.md") == "both\n"


def test_the_check_sees_the_merged_result_and_a_failure_moves_nothing(repo):
    configure(repo, "land:\n  check: if test -e a.txt -a -e b.txt; then echo they clash; exit 1; fi\n")
    with_commit(repo, "a"), with_commit(repo, "b"), with_commit(repo, "c")
    repo.kb("land", "a")
    before = head(repo)
    assert "they clash" in repo.kb("land", "b", code=1).err
    assert (head(repo), status(repo)) == (before, "")
    repo.kb("land", "c")
    assert list((repo / ".kbhooks/local/landing").iterdir()) == []


def test_the_check_runs_in_a_tree_that_is_set_up_and_leaves_nothing(repo):
    repo.write("secret.log", "x")
    configure(repo, "start: {copy: secret.log, setup: touch made}\nland: {check: cat secret.log made}\n")
    tree = start(repo, "fix")
    (tree / "made").rename(tree / "fix.txt")
    tree.commit()
    repo.kb("land", "fix")
    assert "made" not in committed(repo) and status(repo) == ""


def test_a_check_that_hangs_is_ended(repo):
    configure(repo, "land: {check: sleep 600, timeout: 1}\n")
    with_commit(repo, "fix")
    assert "land.timeout" in repo.kb("land", "fix", code=1).err


def test_a_check_that_was_not_allowed_is_neither_run_nor_skipped(repo, tmp_path):
    configure(repo, f"land:\n  check: touch {tmp_path}/ran\n", allowed=False)
    before = head(repo)
    with_commit(repo, "fix")
    assert "kbhooks allow" in repo.kb("land", "fix", code=1).err
    assert head(repo) == before and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("base_moved", [False, True])
def test_lint_holds_a_changed_record_and_not_an_old_one(repo, base_moved):
    repo.write("kb/solutions/old.md", note("Old", "See [this](missing.md)."))
    repo.commit()
    tree = with_commit(repo, "fix", "kb/solutions/new.md", note("New", "See [that](absent.md)."))
    if base_moved:
        repo.git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
    said = repo.kb("land", "fix", code=1).err
    assert "kb/solutions/new.md" in said and "old.md" not in said
    tree.write("kb/solutions/new.md", note("New"))
    repo.kb("land", "fix")


def test_a_commit_on_the_base_during_the_check_is_merged_too(repo, tmp_path):
    once = f"mkdir {tmp_path}/once && git -C {repo.path} commit --allow-empty -m Meanwhile"
    configure(repo, f"land:\n  check: {once}; test -e fix.txt\n")
    with_commit(repo, "fix")
    repo.kb("land", "fix")
    assert "Meanwhile" in repo.git("log", "--format=%s") and repo.read("fix.txt") == "fix\n"


def test_a_humans_other_work_stays_as_it_is(repo):
    with_commit(repo, "fix")
    repo.git("config", "merge.autoStash", "true")
    repo.write("README.md", "staged\n")
    repo.git("add", "README.md")
    repo.write("README.md", "edited\n")
    repo.write("draft.txt", "x")
    before = status(repo)
    repo.kb("land", "fix")
    assert (status(repo), repo.git("show", ":README.md"), repo.git("stash", "list")) == (before, "staged", "")


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [("README.md", "README.md"), ("new", "new"), ("a.log", "a.log"), ("new", "new/x"), ("a.log/x", "a.log")],
)
def test_a_humans_work_in_the_way_stops_the_landing(repo, theirs, mine):
    tree = start(repo, "fix")
    tree.write(theirs, "the agent's\n")
    tree.git("add", "-f", theirs)
    tree.commit()
    repo.write(mine, "the human's\n")
    before = head(repo), status(repo)
    said = repo.kb("land", "fix", code=1).err
    assert mine in said and "ask the user" in said
    assert (head(repo), status(repo), repo.read(mine)) == (*before, "the human's\n")


def test_a_carried_copy_is_not_in_its_own_way(repo):
    repo.write("README.md", "edited\n")
    repo.write("new.txt", "new\n")
    (repo / "src/app.py").unlink()
    start(repo, "fix", "--carry").commit()
    repo.kb("land", "fix")
    assert (status(repo), repo.read("README.md")) == ("", "edited\n")


@pytest.mark.parametrize("first_is_committed", [True, False])
def test_two_records_with_one_id_are_both_kept(repo, first_is_committed):
    with_commit(repo, "fix", "kb/solutions/cache.md", note("Cache", "Purge the zebra."))
    repo.write("kb/solutions/cache.md", note("Cache", "Warm the giraffe."))
    if first_is_committed:
        repo.commit()
    assert "cache-2.md" in repo.kb("land", "fix").out
    assert (found(repo, "giraffe"), found(repo, "zebra")) == (["cache"], ["cache-2"])


def test_it_lands_on_the_branch_that_it_started_from(repo):
    with_commit(repo, "fix")
    repo.git("switch", "-qc", "experiment")
    repo.kb("land", "fix")
    assert "fix.txt" in committed(repo, "main") and not (repo / "fix.txt").exists()


def test_a_detached_shared_checkout_needs_a_branch_named(repo):
    repo.git("switch", "-q", "--detach")
    with_commit(repo, "fix")
    assert "--into BRANCH" in repo.kb("land", "fix", code=1).err
    repo.kb("land", "fix", "--into", "main")
    assert "fix.txt" in committed(repo, "main")


def test_a_detached_worktree_that_a_runtime_made_lands(repo, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "a b/app")
    tree = Repo(tmp_path / "a b/app")
    tree.add("Warm the cache first")
    tree.kb("land", "--squash")
    assert "kb/solutions/warm-the-cache-first.md" in committed(repo) and head(tree) == head(repo)


@pytest.mark.parametrize("with_base_tree", [True, False])
def test_a_bare_repository_with_worktrees(repo, tmp_path, with_base_tree):
    bare = bare_remote(repo)
    bare.git("worktree", "add", "-q", *(["../first", "main"] if with_base_tree else ["../first"]))
    first = Repo(tmp_path / "first")
    trees = [with_commit(first, name) for name in ("a", "b")]
    trees[0].add("Warm the cache first")
    for tree in trees:
        tree.kb("land")
    assert {"a.txt", "b.txt", "kb/solutions/warm-the-cache-first.md"} <= set(committed(bare))
    assert ((first / "b.txt").exists(), status(first)) == (with_base_tree, "")


def test_with_no_git_identity_start_says_how_to_commit_and_land_merges(repo, home):
    repo.git("config", "user.useConfigOnly", "true")
    tree = start(repo, "fix")
    repo.git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
    (home / ".gitconfig").unlink()
    assert "git -c user.name=kbhooks -c user.email=" in repo.kb("start", "fix").err
    tree.add("Warm the cache first")
    tree.kb("land")
    assert repo.git("log", "-1", "--format=%an %s") == "kbhooks chore: land fix"


@pytest.mark.parametrize("scope", ["project", "local"])
def test_an_agent_lands_straight_after_an_install_that_is_not_committed(plain_repo, scope):
    repo, env = plain_repo, Agent(plain_repo).env
    repo.kb("install", "--yes", "--runtime", "claude-code", "--runtime", "codex", "--scope", scope, env=env)
    tree = start(repo, "fix", env=env)
    tree.write("fix.txt", "x")
    tree.add("Purge the zebra")
    repo.add("Warm the giraffe first")
    tree.commit(env=env)
    repo.kb("land", "fix", env=env)
    assert not tree.path.exists() and repo.read("fix.txt") == "x"
    assert sorted(path.stem for path in (repo / "kb/solutions").iterdir()) == [
        "purge-the-zebra",
        "warm-the-giraffe-first",
    ]


def test_uncommitted_planted_changes_in_the_way_point_to_commit(plain_repo):
    repo = plain_repo
    repo.write("AGENTS.md", "# Ours\n\none\ntwo\nthree\n")
    repo.commit()
    repo.kb("install", "--yes", "--runtime", "codex")
    with_commit(repo, "fix", "AGENTS.md", "# Theirs\n\none\ntwo\nthree\n")
    assert "kbhooks commit" in repo.kb("land", "fix", code=1).err
    repo.kb("commit")
    repo.kb("land", "fix")
    assert "# Theirs" in repo.read("AGENTS.md") and "kbhooks" in repo.read("AGENTS.md")
