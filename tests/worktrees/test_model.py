"""Random work beside plain Git: the base is what Git would have made, and no written line is lost.

MODEL_STEPS sets the least number of steps. `pytest -s` prints the counts.
"""

import itertools
import os
import subprocess
from collections import Counter

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from kbhooks.worktrees.removal import removed
from tests.repo import Repo
from tests.worktrees.steps import bare_remote, branches, clone, head, start, status

STEPS = int(os.environ.get("MODEL_STEPS", 200))
FILE = "services.yaml"
SERVICES = 6
SERVICE = "- deploy:\n    replicas: 1\n  restart: always\n  init: true\n"

ANY = st.integers(0, 11)
CHANGES = st.tuples(st.integers(0, SERVICES - 1), st.sampled_from([3, 3, 1]))


def succeeds(repo, *arguments):
    return not subprocess.run(["git", *arguments], cwd=repo.path, capture_output=True).returncode


def scale(repo, change):
    """The same small change fits at each of several places."""
    lines = repo.read(FILE).split("\n")
    service, replicas = change
    is_so = lines[4 * service + 1].endswith(str(replicas))
    lines[4 * service + 1] = f"    replicas: {2 if is_so else replicas}"
    repo.write(FILE, "\n".join(lines))


def contents(tree):
    files = (path for path in tree.path.rglob("*") if path.is_file() and path.name != ".git")
    return {str(path.relative_to(tree.path)): path.read_text() for path in files}


def state_of(tree):
    return head(tree), tree.git("ls-files", "--stage"), contents(tree)


class Team(RuleBasedStateMachine):
    def __init__(self, folder, counts):
        super().__init__()
        self.counts = counts
        self.repo = Repo.create(folder / "app", store=True)
        self.repo.write(FILE, SERVICE * SERVICES)
        self.repo.commit()
        remote = bare_remote(self.repo)
        self.mate, self.plain = clone(remote, "mate"), clone(remote, "plain")
        self.expected = self.base_tree()
        self.lines = []
        # Each removed worktree as it last was.
        self.gone = []

    def base_tree(self):
        return self.repo.git("rev-parse", "main^{tree}")

    def trees(self):
        return [Repo(path.parent) for path in sorted((self.repo / ".worktrees").glob("*/.git"))]

    def tree(self, number):
        trees = self.trees() or [start(self.repo, "a")]
        return trees[number % len(trees)]

    def plain_merge(self, first, *others):
        """The tree that plain Git makes of these commits; None for a conflict."""
        self.plain.git("fetch", "-q", "-f", self.repo.path, "refs/*:refs/app/*")
        self.plain.git("fetch", "-q")
        self.plain.git("reset", "-q", "--hard", first)
        is_clean = all(succeeds(self.plain, "merge", "--no-edit", other) for other in others)
        return self.plain.git("rev-parse", "HEAD^{tree}") if is_clean else None

    def kb(self, *arguments):
        """Run a command, note what it removed, and see that it left each other worktree's own files alone."""
        before = {tree.path: (state_of(tree), status(tree)) for tree in self.trees()}
        ran = self.repo.kb(*arguments, code=None)
        assert ran.code == 0 or "hint: " in ran.err
        for path, (state, dirty) in before.items():
            if not path.exists():
                assert f"kbhooks start {path.name} --restore" in ran.out
                self.gone.append(state)
                self.counts["worktrees removed"] += 1
            for name in (line[3:] for line in dirty.splitlines() if path.exists()):
                assert Repo(path).read(name) == state[2][name]
        self.counts[f"{arguments[0]} {'refused' if ran.code else 'done'}"] += 1
        return ran

    @initialize()
    def begin(self):
        start(self.repo, "a"), start(self.repo, "b")

    @rule(name=st.sampled_from("abc"))
    def start(self, name):
        assert self.kb("start", name).code == 0

    @rule(number=ANY, change=CHANGES, commits=st.sampled_from([True, True, False]))
    def make_a_repetitive_edit(self, number, change, commits):
        scale(tree := self.tree(number), change)
        if commits:
            succeeds(tree, "commit", "-am", "Scale")

    @rule(
        number=ANY, file=st.sampled_from(["notes.txt", "deep/notes.txt", "ignored.log"]), stages=st.booleans()
    )
    def write_a_line(self, number, file, stages):
        tree, line = self.tree(number), f"line {len(self.lines)} of its own\n"
        tree.write(file, contents(tree).get(file, "") + line)
        self.lines.append(line)
        if stages:
            tree.git("add", "-A")

    @rule(number=ANY)
    def commit(self, number):
        if status(tree := self.tree(number)):
            tree.git("add", "-A")
            succeeds(tree, "commit", "-m", "Work")

    @rule(number=ANY, on_base=st.booleans())
    def revert(self, number, on_base):
        place = self.repo if on_base else self.tree(number)
        if not status(place) and int(place.git("rev-list", "--count", "HEAD")) > 2:
            is_merge = succeeds(place, "rev-parse", "--verify", "HEAD^2")
            self.counts["reverts"] += succeeds(
                place, "revert", "--no-edit", *(["-m1"] if is_merge else []), "HEAD"
            )
            succeeds(place, "revert", "--abort")
        self.expected = self.base_tree()

    @rule(number=ANY, change=CHANGES, squashes=st.booleans(), on_remote=st.booleans())
    def somebody_changes_the_base(self, number, change, squashes, on_remote):
        place = self.mate if on_remote else self.repo
        self.mate.git("pull", "-q", "--ff-only")
        if squashes:
            place.git("fetch", "-q", self.tree(number).path, "HEAD")
            is_made = succeeds(place, "merge", "--squash", "FETCH_HEAD") and succeeds(
                place, "commit", "-m", "Squash"
            )
            self.counts["squashes by plain Git"] += is_made
            place.git("reset", "-q", "--hard")
        else:
            scale(place, change)
            succeeds(place, "commit", "-am", "Scale")
        self.mate.git("push", "-q")
        self.expected = self.base_tree()

    @rule(number=ANY, change=st.none() | CHANGES, squash=st.booleans(), push=st.booleans())
    def land(self, number, change, squash, push):
        tree = self.tree(number)
        if change:
            scale(tree, change)
            succeeds(tree, "commit", "-am", "Scale")
        bases = ["origin/main", head(self.repo)] if push else [head(self.repo)]
        merged, is_dirty = self.plain_merge(*bases, head(tree)), status(tree)
        ran = self.kb(
            "land", tree.path.name, *(["--squash"] if squash else []), *(["--push"] if push else [])
        )
        if not ran.code:
            self.counts["landings that changed the base"] += merged != self.expected
            self.expected = merged
            assert not push or self.repo.git("ls-remote", "origin", "main").startswith(head(self.repo))
        elif merged is None:
            self.counts["conflicts, as under plain Git"] += 1
        else:
            assert is_dirty and "nothing is committed" in ran.err, ran.err

    @rule(first=CHANGES, second=CHANGES, squash=st.booleans(), push=st.booleans())
    def land_two_that_began_together(self, first, second, squash, push):
        for name, change in (("a", first), ("b", second)):
            scale(tree := start(self.repo, name), change)
            succeeds(tree, "commit", "-am", "Scale")
        for name in "ab":
            self.land([tree.path.name for tree in self.trees()].index(name), None, squash, push)
            self.the_base_is_what_git_would_have_made_and_no_line_is_lost()

    @rule(
        number=ANY, change=CHANGES, afterwards=st.sampled_from(["nothing", "revert", "edit"]), other=CHANGES
    )
    def clear_away_after_a_squash(self, number, change, afterwards, other):
        self.make_a_repetitive_edit(number, change, commits=True)
        self.somebody_changes_the_base(number, other, squashes=True, on_remote=False)
        if afterwards == "revert":
            self.revert(number, on_base=True)
        elif afterwards == "edit":
            self.somebody_changes_the_base(number, other, squashes=False, on_remote=False)
        self.drop_what_has_landed()

    @rule(number=ANY, force=st.booleans())
    def drop(self, number, force):
        tree = self.tree(number)
        is_dirty, tip = status(tree), head(tree)
        ran = self.kb("drop", tree.path.name, *(["--force"] if force else []))
        assert ran.code == bool(is_dirty and not force)
        if tree.path.name not in branches(self.repo):
            self.require_landed(tip)

    @rule()
    def drop_what_has_landed(self):
        tips = {tree.path: head(tree) for tree in self.trees()}
        assert self.kb("drop", "--landed").code == 0
        for path, tip in tips.items():
            if not path.exists():
                self.require_landed(tip)

    def require_landed(self, tip):
        """Plain Git finds a commit of a base that holds it all, before one that it would add to."""
        bases = [self.repo.git("rev-parse", base) for base in ("main", "origin/main")]
        if any(succeeds(self.repo, "merge-base", "--is-ancestor", tip, base) for base in bases):
            return
        self.counts["branches cleared away after a squash"] += 1
        for base in bases:
            for commit in self.repo.git("rev-list", "--topo-order", base).split():
                merged = self.plain_merge(commit, tip)
                if merged == self.repo.git("rev-parse", f"{commit}^{{tree}}"):
                    return
                if merged and commit == base:
                    break
        pytest.fail(f"the branch at {tip} was deleted, and had not landed")

    @rule()
    def sync(self):
        merged = self.plain_merge(head(self.repo))
        if succeeds(self.plain, "merge", "--ff-only", "origin/main"):
            merged = self.plain.git("rev-parse", "HEAD^{tree}")
        self.kb("sync")
        self.expected = merged

    @rule(number=ANY, collects=st.booleans())
    def restore(self, number, collects):
        # Not a precondition: the steps that are drawn must not depend on what Git did.
        if not self.gone:
            return
        if collects:
            self.repo.git("reflog", "expire", "--expire=now", "--all")
            self.repo.git("gc", "-q", "--prune=now")
        kept = removed.every(self.repo.project)
        ran = self.kb("start", kept[number % len(kept)].name, "--restore")
        assert ran.code == 0, ran.err
        self.gone.remove(state_of(Repo(ran.out.strip())))
        self.counts["worktrees restored exactly"] += 1

    @invariant()
    def the_base_is_what_git_would_have_made_and_no_line_is_lost(self):
        assert (self.base_tree(), status(self.repo)) == (self.expected, "")
        if self.lines:
            kept = (self.repo / ".git/kbhooks/removed").glob("*/files")
            places = [*self.trees(), *map(Repo, kept)]
            texts = [text for place in places for text in contents(place).values()]
            everything = self.repo.git("log", "--all", "-p", "-m") + "\n" + "".join(texts)
            assert [line for line in self.lines if line not in everything] == []

    @invariant()
    def count(self):
        self.counts["steps"] += 1

    def teardown(self):
        """What was only seen to be kept must really come back."""
        while self.gone:
            self.restore(0, collects=len(self.gone) == 1)


@pytest.mark.slow
def test_random_work_beside_plain_git(tmp_path):
    counts, numbers = Counter(), itertools.count()
    rounds = settings(
        max_examples=STEPS // 16, stateful_step_count=20, phases=[Phase.generate], derandomize=False
    )
    for number in itertools.takewhile(lambda _: counts["steps"] < STEPS, itertools.count()):
        factory = seed(number)(lambda: Team(tmp_path / str(next(numbers)), counts))
        run_state_machine_as_test(factory, settings=rounds)
    print("".join(f"\n{count:6} {what}" for what, count in sorted(counts.items())))
    assert counts["landings that changed the base"] and counts["worktrees restored exactly"]
