"""`land --uncommitted`, and the other case in which uncommitted files give way: carried work."""

import itertools
import os
import re
from pathlib import Path

import pytest

from kbhooks.git import fast_forward
from tests.agent import Agent
from tests.worktrees.steps import (
    bare_remote,
    branches,
    clone,
    configure,
    head,
    note,
    script,
    start,
    status,
    with_commit,
)
from tests.worktrees.test_carry import change_in_every_way

REVIEW = ("land", "--uncommitted")


@pytest.mark.parametrize("mode", ["merge", "pull-request"])
def test_all_of_the_work_comes_merged_and_uncommitted_with_a_way_back(repo, mode):
    configure(repo, f"land: {mode}\n")
    app = repo.read("src/app.py")
    tree = start(repo, "fix", "--goal", "Stop the loop")
    tree.write("src/app.py", f"{app}# theirs\n")
    tip = tree.commit()
    tree.write("new.txt", "x")
    (tree / "README.md").unlink()
    record = f"kb/solutions/{tree.add('Warm the cache first')}.md"
    there = status(tree)
    repo.write("src/app.py", f"# ours\n{app}")
    before = repo.commit()
    repo.write("mine.txt", "the human's")
    repo.git("add", "mine.txt")
    landing = repo.kb(*REVIEW, "fix", "--json").json
    assert landing["uncommitted"] == ["README.md", record, "new.txt", "src/app.py"]
    assert status(repo) == f" D README.md\nA  mine.txt\n M src/app.py\n?? {record}\n?? new.txt"
    assert (head(repo), repo.read("src/app.py")) == (before, f"# ours\n{app}# theirs\n")
    assert not tree.path.exists() and branches(repo) == ["main"]
    assert repo.kb("status", "--json").json["orphans"] == []
    start(repo, "fix", "--restore")
    assert (head(tree), status(tree)) == (tip, there)


def test_changes_of_every_sort_arrive(repo):
    tree = start(repo, "fix")
    change_in_every_way(tree)
    repo.git("merge", "-q", "fix")
    tree.write("forced.log", "x")
    tree.git("add", "-Af")
    wanted = tree.git("write-tree")
    repo.kb(*REVIEW, "fix")
    assert repo.git("diff", "--cached", "--name-only") == "forced.log"
    repo.git("add", "-A")
    assert repo.git("write-tree") == wanted


@pytest.mark.parametrize("trouble", ["the human's edit", "a conflict", "lint", "the check"])
def test_it_is_all_or_nothing(repo, trouble):
    configure(repo, "land: {check: test ! -e broken}\n")
    tree = with_commit(repo, "fix")
    tree.write("README.md", "theirs\n")
    if trouble == "lint":
        tree.write("kb/solutions/new.md", note("New", "See [that](absent.md)."))
    elif trouble == "the check":
        tree.write("broken", "x")
    else:
        repo.write("README.md", "ours\n")
        if trouble == "a conflict":
            repo.commit()
    before = head(repo), status(repo), repo.read("README.md"), head(tree), status(tree)
    repo.kb(*REVIEW, "fix", code=1)
    assert (head(repo), status(repo), repo.read("README.md"), head(tree), status(tree)) == before


def test_a_worktree_that_stays_can_bring_its_next_state_and_then_land(repo):
    tree = start(repo, "fix")
    tree.write("README.md", "first\n")
    tree.write("mistake.txt", "x")
    tree.write("kb/solutions/new.md", note("New"))
    assert "standing in it" in tree.kb(*REVIEW).out
    tree.write("README.md", "second\n")
    (tree / "mistake.txt").unlink()
    tree.kb(*REVIEW)
    assert (status(repo), repo.read("README.md")) == (" M README.md\n?? kb/solutions/new.md", "second\n")
    tree.write("kb/solutions/new.md", note("New", "Do it another way."))
    tree.commit()
    assert repo.kb("land", "fix", "--json").json["renamed"] == {}
    assert status(repo) == "" and "another way" in repo.read("kb/solutions/new.md")


def test_forget_finds_the_copy_of_a_record_that_gave_way(repo):
    tree = start(repo, "fix")
    record = tree.add("Warm the cache first")
    tree.kb(*REVIEW)
    tree.write(path := f"kb/solutions/{record}.md", tree.read(path) + "And again.\n")
    repo.kb(*REVIEW, "fix")
    assert list(repo.path.glob(f".git/kbhooks/replaced/*/{path}"))
    repo.kb("forget", record)
    assert not list(repo.path.rglob(f"{record}.md"))


def test_the_remotes_newer_commits_are_no_part_of_the_work(repo):
    other = clone(bare_remote(repo), "other")
    other.write("theirs.txt", "x")
    other.commit()
    other.git("push", "-q")
    assert (with_commit(repo, "fix") / "theirs.txt").exists()
    repo.kb(*REVIEW, "fix")
    assert status(repo) == "?? fix.txt"


def test_it_needs_a_checkout_of_the_base_and_makes_no_commit(repo):
    with_commit(repo, "fix")
    repo.kb(*REVIEW, "--squash", "fix", code=2)
    repo.git("switch", "-qc", "other")
    assert "--uncommitted --into other fix" in repo.kb(*REVIEW, "fix", code=1).err


def test_the_stop_blames_the_session_only_for_what_it_changed_afterwards(repo):
    configure(repo, "write-back: off\n")
    tree, agent = with_commit(repo, "fix"), Agent(repo)
    tree.write("other.txt", "x")
    (tree / "README.md").unlink()
    agent.start()
    agent.shell("make review")
    agent.kb(*REVIEW, "fix")
    repo.write("other.txt", "changed by the command")
    agent.finished("make review")
    said = agent.stop().text
    assert "other.txt" in said and "fix.txt" not in said and "README.md" not in said


@pytest.fixture
def carried(repo):
    """The human's drafts, which a worktree has finished."""
    repo.write("README.md", "staged\n")
    repo.git("add", "README.md")
    repo.write("README.md", "draft\n")
    repo.write("new.txt", "draft\n")
    repo.write("dropped.txt", "draft\n")
    (repo / "src/app.py").unlink()
    tree = start(repo, "fix", "--carry")
    for path in ("README.md", "new.txt", "src/app.py"):
        tree.write(path, "finished\n")
    (tree / "dropped.txt").unlink()
    tree.commit()
    return repo


@pytest.mark.parametrize("options", [[], ["--uncommitted"]])
def test_carried_work_that_was_not_touched_since_gives_way_and_is_kept(carried, options):
    said = carried.kb("land", "fix", *options).err
    assert {carried.read(path) for path in ("README.md", "new.txt", "src/app.py")} == {"finished\n"}
    assert carried.read("dropped.txt") == "draft\n" and (options or status(carried) == "?? dropped.txt")
    assert Path(re.search("a copy is in (.*)", said)[1], "README.md").read_text() == "draft\n"


@pytest.mark.parametrize("touch", ["edit", "stage", "chmod", "refuse"])
def test_carried_work_stays_whole_if_it_was_touched_or_git_refuses(carried, touch):
    if touch == "edit":
        carried.write("README.md", "DRAFT\n")
    elif touch == "stage":
        carried.git("add", "README.md")
    elif touch == "chmod":
        os.chmod(carried / "new.txt", 0o755)
    else:
        script(carried / ".git/hooks/reference-transaction", "! grep -q refs/heads/main")

    def state():
        return head(carried), status(carried), carried.git("diff"), carried.git("diff", "--cached")

    before = state()
    carried.kb("land", "fix", code=1)
    assert state() == before and carried.read("new.txt") == "draft\n"


def test_a_kill_after_any_step_in_the_shared_checkout_is_undone(carried, monkeypatch):
    def state():
        return status(carried), carried.git("diff"), carried.git("diff", "--cached"), carried.read("new.txt")

    before, run_protected = state(), fast_forward.run_protected
    for last in itertools.count():
        steps = itertools.count()

        def dying(*arguments, steps=steps, last=last, **settings):
            run_protected(*arguments, **settings)
            if next(steps) == last:
                raise SystemExit(137)

        with monkeypatch.context() as patch:
            patch.setattr(fast_forward, "run_protected", dying)
            if not carried.kb(*REVIEW, "fix", code=None).code:
                break
        fast_forward.recover(carried.project.worktree)
        assert state() == before
    assert last > 3 and carried.read("new.txt") == "finished\n"
