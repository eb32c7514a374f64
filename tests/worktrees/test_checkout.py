"""Which files a landing checks out, and what one landing leaves for the next."""

import os
import subprocess
import sys

import pytest

from tests.repo import Repo
from tests.worktrees.steps import (
    bare_remote,
    committed,
    configure,
    head,
    needs_git,
    note,
    script,
    start,
    status,
    with_commit,
)

LINES = "".join(f"line {number}\n" for number in range(20))


def shelved(repo):
    return list(repo.path.glob(".git/kbhooks/checkout/*"))


def edited_on_both_sides(repo, path, ours, theirs):
    repo.write(path, LINES)
    repo.commit()
    tree = with_commit(repo, "fix", path, theirs)
    repo.write(path, ours)
    repo.commit()
    return tree


def test_a_merge_with_a_record_writes_no_other_file(repo, tmp_path):
    repo.write(".gitattributes", "src/* filter=count\n")
    repo.git("config", "filter.count.smudge", f"echo %f >> {tmp_path}/written; cat")
    tree = edited_on_both_sides(repo, "README.md", f"ours\n{LINES}", f"{LINES}theirs\n")
    record = tree.add("Greet in one place", "--evidence", "src/app.py:L3-L5")
    (tmp_path / "written").unlink()
    repo.kb("land", "fix")
    assert repo.read("README.md") == f"ours\n{LINES}theirs\n" and f"kb/solutions/{record}.md" in committed(
        repo
    )
    assert not (tmp_path / "written").exists() and not shelved(repo)


@pytest.mark.parametrize("path", ["log.txt", "a [b]/log.txt"])
def test_the_bases_attributes_steer_the_merge_whatever_the_shared_checkout_has(repo, path):
    repo.write(os.path.join(os.path.dirname(path), ".gitattributes"), "log.txt merge=union\n")
    edited_on_both_sides(repo, path, f"{LINES}ours\n", f"{LINES}theirs\n")
    repo.git("switch", "-q", "--detach", "HEAD~2")
    repo.kb("land", "fix")
    assert repo.git("show", f"main:{path}") == f"{LINES}ours\ntheirs"


@pytest.mark.parametrize("is_renamed", [False, pytest.param(True, marks=needs_git(2, 34))])
def test_a_merge_driver_finds_the_projects_files(repo, is_renamed):
    script(repo / "tools/driver", 'cat README.md > "$1"')
    repo.write(".gitattributes", "*.dat merge=own\n")
    repo.git("config", "merge.own.driver", "tools/driver %A")
    path = "a.dat" if not is_renamed else "a.txt"
    tree = edited_on_both_sides(repo, path, f"ours\n{LINES}", f"{LINES}theirs\n")
    if is_renamed:
        tree.git("mv", path, "a.dat")
        tree.commit()
    repo.kb("land", "fix")
    assert repo.read("a.dat") == "# App\n"


@pytest.mark.parametrize(
    ("target", "code"), [("src/app.py", 0), ("docs/guide", 0), ("manual/guide.md", 0), ("gone.txt", 1)]
)
def test_a_records_links_are_judged_by_the_whole_merged_result(repo, target, code):
    repo.write("docs/guide.md", "# Guide\n")
    (repo / "manual").symlink_to("docs")
    repo.write("gone.txt", "x")
    repo.commit()
    with_commit(repo, "fix", "kb/solutions/new.md", note("New", f"See [this](/{target})."))
    (repo / "gone.txt").unlink()
    repo.commit()
    repo.kb("land", "fix", code=code)


@pytest.mark.parametrize("config", ["format: 1\n", "land: {check: test -e api/b -a -e api/m}\n"])
def test_a_sparse_partial_clone_downloads_nothing_outside_its_cone(repo, tmp_path, config):
    for path in ("api/a", "web/large", "web/.gitattributes"):
        repo.write(path, f"# {path}\n")
    configure(repo, config + "\n")
    remote = bare_remote(repo)
    remote.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", "--no-checkout", f"file://{remote.path}", "../partial")
    partial = Repo(tmp_path / "partial")
    partial.git("sparse-checkout", "init", "--cone")
    partial.git("sparse-checkout", "set", "api", "kb", ".kbhooks")
    partial.git("checkout", "-q", "main")
    partial.kb("allow", "--yes")
    # An older Git gives a new worktree no cone.
    partial.git("worktree", "add", "-q", "--no-checkout", "-b", "fix", ".worktrees/fix")
    tree = Repo(partial / ".worktrees/fix")
    tree.git("sparse-checkout", "init", "--cone")
    tree.git("sparse-checkout", "set", "api", "kb", ".kbhooks")
    tree.git("checkout", "-q", "fix")
    tree.write("api/b", "b")
    tree.write("kb/solutions/new.md", note("New", "See [this](/web/large)."))
    tree.commit()
    partial.write("api/m", "m")
    partial.commit()
    listing = ("rev-list", "--objects", "--missing=print", "HEAD")
    missing = partial.git(*listing).count("?")
    partial.kb("land", "fix")
    assert partial.git(*listing).count("?") == missing >= 2
    assert {"api/b", "api/m", "web/large"} <= set(committed(partial))


@pytest.fixture
def counted(repo, tmp_path):
    """A project whose set-up installs only what is missing. Gives how often it had to."""
    repo.write(".gitignore", repo.read(".gitignore") + "node_modules/\n.env\n")
    repo.write(".env", "first\n")
    install = f"mkdir -p node_modules/empty && pwd > node_modules/place && echo >> {tmp_path}/installs"
    script(repo / "install", f"test -e node_modules/place || {{ {install}; }}")
    script(repo / "check", 'test "$(cat node_modules/place)" = "$(pwd)" -a -d node_modules/empty')
    configure(repo, "start: {setup: ./install, copy: .env}\nland: {check: ./check && sh -e task}\n")
    return lambda: len((tmp_path / "installs").read_text())


def lands(repo, name, task, code=0, **files):
    """A branch whose check runs this shell text."""
    tree = repo.worktree(name)
    for path, content in {"task": task, **files}.items():
        tree.write(path, content) if content else (tree / path).unlink()
    tree.commit()
    return repo.kb("land", name, code=code)


def test_the_set_up_is_kept_and_nothing_else_that_a_landing_left(repo, counted):
    mess = (
        "mkdir -p build/empty; touch build/out stray node_modules/cache; echo x >> README.md; rm src/app.py;"
        "git update-index --skip-worktree README.md; git init -q nested;"
        'touch "$(git rev-parse --git-dir)/index.lock"; false'
    )
    lands(repo, "first", mess, code=1, refused="x")
    repo.write(".env", "second\n")
    lands(
        repo,
        "second",
        "for left in build stray nested refused node_modules/cache; do test ! -e $left; done;"
        'test -e src/app.py -a -e kb/.gitkeep -a "$(cat .env README.md | xargs)" = "second # App";'
        'test -z "$(git status --porcelain)"',
    )
    assert counted() == 1 and len(shelved(repo)) == 1
    assert (
        not list(shelved(repo)[0].rglob(".env")) and list((repo / ".kbhooks/local/landing").iterdir()) == []
    )


@pytest.mark.parametrize(
    ("task", "files"),
    [
        ("echo spoilt > node_modules/place", {}),
        ("true", {"package-lock.json": "{}"}),
        ("true", {".gitattributes": "README.md eol=crlf\n"}),
    ],
)
def test_the_set_up_starts_from_nothing_when_it_may_be_stale(repo, counted, task, files):
    lands(repo, "first", task)
    lands(repo, "second", "grep -q . README.md", **files)
    assert counted() == 2


def test_what_the_set_up_generated_from_a_file_goes_with_it(repo):
    configure(repo, "start: {setup: 'mkdir -p build; cp src/* build'}\nland: {check: sh task}\n")
    lands(repo, "first", "test -e build/old.py", **{"src/old.py": "x"})
    lands(repo, "second", "test ! -e build/old.py", **{"src/old.py": ""})


def test_a_set_up_that_edits_tracked_files_does_so_each_time(repo):
    setup = "test -e done.log || (echo patched >> README.md; touch done.log)"
    configure(repo, f"start: {{setup: {setup}}}\nland: {{check: grep patched README.md}}\n")
    lands(repo, "first", "true"), lands(repo, "second", ":")


@pytest.mark.parametrize("damage", ["moved", ".git-folder/index", "state.json"])
def test_a_checkout_that_cannot_be_trusted_is_made_anew(repo, counted, damage):
    lands(repo, "first", "true")
    if damage == "moved":
        repo = Repo(repo.path.rename(repo.path.with_name("moved")))
        repo.kb("allow", "--yes")
    else:
        (shelved(repo)[0] / damage).write_text("[")
    lands(repo, "second", ":")
    assert counted() == 2 and len(shelved(repo)) == 1


def test_uninstall_removes_it(plain_repo):
    repo = plain_repo
    repo.kb("install", "--yes", "--runtime", "claude-code")
    configure(repo, "land: {check: sh task}\n")
    lands(repo, "first", "true")
    repo.kb("doctor")
    assert shelved(repo)
    repo.kb("uninstall", "--yes")
    assert not shelved(repo)


@pytest.mark.e2e
def test_test_runners_work_in_it_and_do_not_collect_it(repo, team_tools):
    repo.write(".gitignore", repo.read(".gitignore") + "node_modules\n__pycache__\n")
    (repo / "node_modules").symlink_to(team_tools)
    repo.write("one.test.js", "import { test } from 'vitest'\ntest('one', () => {})\n")
    repo.write("test_one.py", "def test_one(): pass\n")
    configure(repo, "land: {check: vitest run --no-cache}\n")
    lands(repo, "first", "true")
    assert list(shelved(repo)[0].rglob("one.test.js"))
    for command, name in (
        (["vitest", "list", "--filesOnly"], "one.test.js"),
        ([sys.executable, "-m", "pytest", "--collect-only", "-q"], "test_one.py"),
    ):
        listed = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, check=True)
        assert listed.stdout.count(name) == 1


@pytest.mark.parametrize("command", [["land"], ["land", "--uncommitted"], ["drop"]])
def test_data_behind_a_link_is_neither_deleted_nor_copied(repo, command):
    repo.write(".gitignore", repo.read(".gitignore") + "data\n")
    repo.commit()
    with open(repo.write("data/large.bin", ""), "wb") as file:
        file.truncate(1 << 32)
    repo.write("data/small.txt", "x")
    tree = with_commit(repo, "fix")
    (tree / "data").symlink_to(repo / "data")
    (tree / "build").mkdir()
    tree.write("logs.log/a", "").with_name("data").symlink_to("../../../data")
    repo.kb(*command, "fix")
    assert not tree.path.exists() and sorted(os.listdir(repo / "data")) == ["large.bin", "small.txt"]
    assert not [name for *_, names in os.walk(repo / ".git") for name in names if name.startswith("small")]
    assert os.readlink(start(repo, "fix", "--restore") / "data") == str(repo / "data")


def test_a_link_in_the_checkout_is_not_followed(repo):
    repo.write("build/data", "x")
    configure(repo, f"land: {{check: ln -s {repo / 'build'} link}}\n")
    before = head(repo)
    lands(repo, "first", "true"), lands(repo, "second", ":")
    assert (repo.read("build/data"), status(repo)) == ("x", "") and head(repo) != before
