"""Many landers at once, and landers that die."""

import errno
import fcntl
import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sys
import time

import pytest

from kbhooks.git import queue
from tests.sabotage import run_with_fault
from tests.worktrees.steps import (
    bare_remote,
    clone,
    committed,
    head,
    note,
    script,
    start,
    status,
    with_commit,
)

NAMES = [f"agent-{number:02}" for number in range(16)]
FORK = multiprocessing.get_context("fork")


def work(repo, name, gate, land):
    gate.wait()
    tree = start(repo, name)
    tree.add(f"Finding of {name}", "--distinct")
    tree.commit(name)
    land(repo, name)


@pytest.fixture
def agents(repo):
    """Start a process for each name. They wait for the gate that is returned with them."""
    processes = []
    # Once here, so that each process finds the modules imported.
    with_commit(repo, "warm-up").add("Warm up")
    repo.kb("land", "warm-up")

    def launch(repos, land):
        gate = FORK.Event()
        for name, place in zip(NAMES, itertools.cycle(repos)):
            processes.append(FORK.Process(target=work, args=(place, name, gate, land)))
            processes[-1].start()
        return gate, processes

    yield launch
    for process in processes:
        process.kill()


def all_succeed(processes):
    for process in processes:
        process.join(600)
    return [process.exitcode for process in processes] == [0] * len(NAMES)


def landed_in_order(repo):
    """Whose records the base gained, commit by commit."""
    assert repo.git("fsck", "--strict", "--no-dangling") == ""
    paths = repo.git("log", "--reverse", "--first-parent", "-m", "--format=", "--name-only", "main").split()
    return [path.split("finding-of-")[1].removesuffix(".md") for path in paths if "finding-of-" in path]


@pytest.mark.slow
def test_sixteen_land_at_once_in_the_order_of_arrival(repo, agents):
    gate, processes = agents([repo], lambda place, name: place.kb("land", name))
    with queue.turn(repo.project.worktree, "held", print):
        gate.set()
        arrivals = []
        while len(arrivals) < len(NAMES):
            assert all(process.is_alive() for process in processes)
            waiting = queue.waiting(repo.project.worktree)[1:]
            assert waiting[: len(arrivals)] == arrivals
            arrivals = waiting
            time.sleep(0.05)
        places = {row["name"]: row["queue"] for row in repo.kb("status", "--json").json["worktrees"]}
        assert places == {name: place for place, name in enumerate(arrivals, 2)}
    assert all_succeed(processes)
    assert (landed_in_order(repo), status(repo)) == (arrivals, "")


@pytest.mark.slow
def test_sixteen_land_although_each_is_killed_at_a_random_point(repo, agents):
    def killed_then_again(place, name):
        step = random.Random(name).randint(1, 70)
        assert run_with_fault(lambda: place.kb("land", name), "kill", step) == (None, True)
        place.kb("land", name)

    gate, processes = agents([repo], killed_then_again)
    gate.set()
    assert all_succeed(processes)
    assert (sorted(landed_in_order(repo)), status(repo)) == (NAMES, "")
    assert repo.kb("status", "--json").json == {"worktrees": [], "orphans": []}


@pytest.mark.slow
def test_sixteen_land_from_three_clones_onto_one_remote(repo, agents):
    remote = bare_remote(repo)
    clones = [clone(remote, name) for name in ("one", "two", "three")]
    gate, processes = agents(clones, lambda place, name: place.kb("land", "--push", name))
    gate.set()
    assert all_succeed(processes)
    assert sorted(landed_in_order(remote)) == NAMES
    for place in clones:
        place.kb("sync")
        assert (head(place), status(place)) == (head(remote), "")


def in_a_process(repo, pid_file, *arguments):
    def run():
        pid_file.write_text(str(os.getpid()))
        repo.kb(*arguments)

    process = FORK.Process(target=run)
    process.start()
    process.join(60)
    code = process.exitcode
    process.kill()
    return code


@pytest.fixture
def killed_at(repo, tmp_path, monkeypatch):
    """Kill a command as it starts a git call, which then is slow. Returns a file that exists meanwhile."""

    def run(call, *arguments):
        pid, dawdling = tmp_path / "pid", tmp_path / "dawdling"
        once = (
            f"test -e {pid} && mv {pid} {dawdling} && kill -9 $(cat {dawdling}) && sleep 1 && rm {dawdling}"
        )
        kill = f'case "$*" in *"auto=false {call} "*) {once};; esac'
        script(tmp_path / "bin/git", f'{kill}\nexec {shutil.which("git")} "$@"')
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
        assert in_a_process(repo, pid, *arguments) == -signal.SIGKILL
        return dawdling

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    "call", ["update-index", "commit", "merge", "worktree", "update-ref", "update-ref -d"]
)
def test_a_lander_killed_while_git_changes_something_blocks_nobody(repo, killed_at, call):
    with_commit(repo, "fix").add("Purge the zebra")
    with_commit(repo, "next")
    dawdling = killed_at(call, "land", "fix")
    repo.kb("land", "next")
    assert status(repo) == ""
    repo.kb("land", "fix")
    assert not dawdling.exists()
    assert {"fix.txt", "next.txt", "kb/solutions/purge-the-zebra.md"} <= set(committed(repo))
    assert (status(repo), repo.git("fsck", "--no-dangling")) == ("", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "call"), [("start", "worktree"), ("land", "worktree"), ("land", "update-ref -d")]
)
def test_start_waits_for_the_git_that_a_killed_command_left(repo, killed_at, command, call):
    if command == "land":
        with_commit(repo, "fix")
    dawdling = killed_at(call, command, "fix")
    tree = start(repo, "fix")
    assert not dawdling.exists()
    assert (head(tree), tree.git("branch", "--show-current"), status(tree)) == (head(repo), "fix", "")


@pytest.mark.parametrize(
    ("hook", "inner", "outer"),
    [
        ("post-merge", "sync", ("land", "fix")),
        ("post-merge", "commit", ("land", "fix")),
        ("post-commit", "sync", ("commit",)),
    ],
)
def test_a_command_in_a_git_hook_does_not_wait_for_its_own_caller(repo, tmp_path, hook, inner, outer):
    bare_remote(repo)
    with_commit(repo, "fix")
    repo.write("kb/solutions/new.md", note("New"))
    said = tmp_path / "said"
    script(repo / f".git/hooks/{hook}", f"timeout 50 {sys.executable} -m kbhooks {inner} >{said} 2>&1")
    assert in_a_process(repo, tmp_path / "pid", *outer) == 0
    assert "started by another kbhooks command" in said.read_text()
    repo.kb(inner)


@pytest.mark.parametrize("lander_dies_too", [True, False])
def test_git_killed_half_way_through_the_checkout_leaves_no_half_merge(repo, tmp_path, lander_dies_too):
    tree = start(repo, "fix")
    for name in ("README.md", "added/first.txt", "edited-later.txt", "src/last.txt"):
        tree.write(name, "new\n")
    tree.commit()
    with_commit(repo, "next")
    before, pid = head(repo), tmp_path / "pid"
    repo.write("src/app.py", "the human's\n")
    # Git runs this filter as it comes to the last file.
    victims = f"$PPID $(cat {pid})" if lander_dies_too else "$PPID"
    script(tmp_path / "filter", f'if test -e {pid}; then ids="{victims}"; rm {pid}; kill -9 $ids; fi; cat')
    repo.write(".git/info/attributes", "last.txt filter=die\n")
    repo.git("config", "filter.die.smudge", tmp_path / "filter")
    assert in_a_process(repo, pid, "land", "fix") not in (0, None)
    assert (repo / ".git/index.lock").exists() == (repo / "added").exists() == lander_dies_too
    repo.write("edited-later.txt", "the human's too\n")
    repo.kb("land", "next")
    assert repo.git("rev-parse", "HEAD^") == before
    assert status(repo) == " M src/app.py\n?? edited-later.txt"
    assert repo.read("edited-later.txt") == "the human's too\n"


def test_commits_in_the_shared_checkout_never_undo_a_landing_beside_them(repo):
    def keep_committing():
        for number in range(8):
            repo.write(f"kb/solutions/{number}.md", note(f"Note {number}"))
            repo.kb("commit")

    names = NAMES[:4]
    for name in names:
        with_commit(repo, name)
    committer = FORK.Process(target=keep_committing)
    committer.start()
    for name in names:
        repo.kb("land", name)
    committer.join(120)
    assert (committer.exitcode, status(repo)) == (0, "")
    assert {f"{name}.txt" for name in names} <= set(committed(repo))


def test_every_lock_is_taken_on_a_file_that_is_open_for_writing_as_nfs_needs(repo, monkeypatch):
    def as_over_nfs(descriptor, how, flock=fcntl.flock):
        if how & fcntl.LOCK_EX and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", as_over_nfs)
    with_commit(repo, "fix")
    repo.write(".git/kbhooks/queue/000000001-0000-killed", "")
    repo.kb("land", "fix")
    with queue.turn(repo.project.worktree, "mine", print):
        assert queue.waiting(repo.project.worktree) == ["mine"]
