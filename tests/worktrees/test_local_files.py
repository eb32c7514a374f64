import pytest

from tests.guard.verdicts import on_shell
from tests.repo import Repo
from tests.worktrees.steps import configure, start, status, with_commit


def ignore(repo, *patterns):
    repo.write(".gitignore", "\n".join([".worktrees/", *patterns, ""]))
    repo.commit()


def ignored(tree):
    return tree.git("ls-files", "--others", "--ignored", "--exclude-standard").split()


def test_env_files_are_copied_by_default_with_their_mode(repo, tmp_path):
    ignore(repo, ".env", ".env.*", "node_modules/", "build/")
    start(repo, "other").write(".env", "")
    for name in ("api/.env", ".env.test", "node_modules/x/.env", "build/.env", "tools/.env/bin/python"):
        repo.write(name, "")
    repo.write(".env", "A=1\n").chmod(0o600)
    (tmp_path / "settings").write_text("B=2\n")
    (repo / ".env.local").symlink_to("../settings")
    assert "copied 3 ignored files: .env, .env.local, api/.env" in repo.kb("start", "fix").err
    tree = start(repo, "fix")
    assert ignored(tree) == [".env", ".env.local", "api/.env"]
    assert ((tree / ".env").stat().st_mode & 0o777, tree.read(".env.local")) == (0o600, "B=2\n")


def test_an_empty_list_copies_nothing(repo):
    ignore(repo, ".env")
    repo.write(".env", "")
    configure(repo, "start:\n  copy: []\n", allowed=False)
    assert ignored(start(repo, "fix")) == []


def test_a_pattern_reaches_into_dependencies_only_if_it_names_them(repo):
    ignore(repo, "node_modules/", "certs/")
    for name in ("certs/a.pem", "node_modules/x/b.pem"):
        repo.write(name, "")
    configure(repo, "start:\n  copy: ['*.pem']\n", allowed=False)
    assert ignored(start(repo, "one")) == ["certs/a.pem"]
    configure(repo, "start:\n  copy: [node_modules/]\n", allowed=False)
    assert ignored(start(repo, "two")) == ["node_modules/x/b.pem"]


def test_a_copy_is_ignored_even_if_the_rule_for_it_is_not_committed(repo):
    repo.write(".gitignore", ".worktrees/\n.env\n")
    repo.write(".env", "A=1\n")
    tree = start(repo, "fix")
    assert (tree.read(".env"), status(tree)) == ("A=1\n", "")


@pytest.fixture
def with_data(repo):
    ignore(repo, "data/")
    repo.write("data/train.csv", "id,label\n")
    configure(repo, "start:\n  link: [data/]\nland:\n  check: grep -q label data/train.csv\n")
    return repo


@pytest.mark.parametrize("command", ["land", "drop"])
def test_linked_data_is_shared_unseen_by_git_and_outlives_the_worktree(with_data, command):
    tree = with_commit(with_data, "fix")
    assert (tree / "data").is_symlink() and "data" not in tree.git("ls-files")
    tree.write("data/new.csv", "x")
    with_data.kb(command, "fix")
    assert not tree.path.exists()
    assert (with_data.read("data/train.csv"), with_data.read("data/new.csv")) == ("id,label\n", "x")
    assert status(start(with_data, "fix", "--restore")) == ""
    moved = with_data.path.rename(with_data.path.with_name("renamed"))
    assert (moved / ".worktrees/fix/data/new.csv").exists()


def test_a_record_cites_a_file_through_the_link(with_data):
    tree = start(with_data, "fix")
    name = tree.add("Header", "--evidence", "data/train.csv:L1", "--proof", "grep -q label data/train.csv")
    assert tree.kb("show", name, "--json").json["label"] == "verified"
    assert tree.kb("lint", "--json").json["findings"] == []
    tree.kb("commit")
    with_data.write("data/train.csv", "id\n")
    assert tree.kb("show", name, "--json").json["label"] == "stale"
    with_data.write("data/train.csv", "id,label\n")
    with_data.kb("land", "fix")
    assert with_data.kb("show", name, "--json").json["label"] == "verified"


def test_the_guard_judges_a_write_through_the_link_by_where_it_ends(with_data):
    tree = start(with_data, "fix")
    for command in ("echo x > data/new.csv", "mkdir -p data/a/b", "rm data", "sed -i s/a/b/ data/train.csv"):
        assert on_shell(tree, command).shared is None
    assert on_shell(tree, "echo x > data/../README.md").shared == "README.md"


def test_of_a_folder_with_tracked_files_the_ignored_ones_are_linked(repo):
    repo.write("data/.gitkeep", "")
    ignore(repo, "data/*", "!.gitkeep")
    repo.write("data/raw [1]/a.csv", "a")
    configure(repo, "start:\n  link: [data]\n", allowed=False)
    tree = start(repo, "fix")
    assert (tree / "data/raw [1]").is_symlink() and not (tree / "data").is_symlink()
    assert (tree.read("data/raw [1]/a.csv"), status(tree)) == ("a", "")


@pytest.mark.parametrize(
    "path", ["../beside", "out/beside", ".", ".git", ".kbhooks/local", ".worktrees", "draft.txt", "missing"]
)
def test_nothing_else_is_linked(repo, tmp_path, path):
    (tmp_path / "beside").mkdir()
    (repo / "out").symlink_to(tmp_path)
    configure(repo, f"start:\n  link: ['{path}']\n", allowed=False)
    repo.write("draft.txt", "")
    ran = repo.kb("start", "fix")
    assert f"start.link: {path} is no ignored" in ran.err
    assert [one.name for one in Repo(ran.out.strip()).path.parent.rglob("*") if one.is_symlink()] == ["out"]
