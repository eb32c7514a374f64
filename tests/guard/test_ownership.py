import pytest

from tests.guard.verdicts import on_edit, on_shell
from tests.repo import Repo


def add_submodule(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "vendor/lib")
    repo.commit()


def test_an_edit_in_the_shared_checkout_is_named(repo):
    verdict = on_edit(repo, "src/new/thing.py")
    assert verdict.shared == "src/new/thing.py"
    assert verdict.explanation() == [f"the edit creates {repo.path}/src/new/thing.py: in the shared checkout"]


@pytest.mark.parametrize(
    "place", [".worktrees/a", ".claude/worktrees/a", "src/a", "../.codex/worktrees/1f/app"]
)
def test_a_linked_worktree_owns_its_files_wherever_it_is(repo, place):
    repo.git("worktree", "add", "-q", "--detach", place)
    tree = Repo((repo / place).resolve())
    for asker in (repo, tree):
        verdict = on_edit(asker, tree / "src/app.py")
        assert (verdict.shared, verdict.changed) == (None, [(str(tree / "src/app.py"), "src/app.py")])
        assert on_shell(asker, f"git -C {tree.path} commit -am x").shared is None
    assert on_edit(tree, repo / "README.md").shared == "README.md"


def test_other_folders_and_repositories_are_not_ours(repo, tmp_path):
    for folder in (Repo.create(tmp_path / "app-two"), Repo.create(repo / "nested"), tmp_path):
        verdict = on_edit(repo, folder / "README.md")
        assert (verdict.shared, verdict.changed) == (None, [])
    assert on_shell(repo, "cd nested && git commit -am x").shared is None


def test_a_submodule_is_part_of_the_tree_that_holds_it(repo, tmp_path):
    add_submodule(repo, tmp_path)
    assert on_edit(repo, "vendor/lib/src/app.py").shared == "vendor/lib/src/app.py"
    assert on_shell(repo, "git -C vendor/lib checkout -b x").shared == "."
    assert on_edit(repo, "vendor/lib/run.log").shared is None

    tree = repo.worktree("task")
    tree.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init")
    verdict = on_edit(repo, tree / "vendor/lib/README.md")
    assert (verdict.shared, verdict.changed[0][1]) == (None, "vendor/lib/README.md")


def test_a_submodule_with_its_own_store_is_guarded_as_a_project(repo, tmp_path):
    add_submodule(repo, tmp_path)
    inner = Repo(repo / "vendor/lib")
    inner.write("kb/.gitkeep", "")
    inner.git("worktree", "add", "-q", "-b", "task", tmp_path / "task")
    assert on_edit(inner, "README.md").shared == "README.md"
    assert on_edit(inner, tmp_path / "task/README.md").shared is None


@pytest.mark.parametrize("bare", ["bare.git", "all/.git"])
def test_a_bare_repository_has_no_shared_checkout(repo, tmp_path, bare):
    repo.git("clone", "-q", "--bare", ".", tmp_path / bare)
    Repo(tmp_path / bare).git("worktree", "add", "-q", tmp_path / "all/main", "main")
    tree = Repo(tmp_path / "all/main")
    verdict = on_shell(tree, "rm README.md; git commit -am x; touch ../notes.txt")
    assert verdict.shared is None
    assert (str(tree / "README.md"), "README.md") in verdict.changed


def test_a_link_is_judged_by_where_the_write_lands(repo, tmp_path):
    tree = repo.worktree("task")
    (tree / "inward.md").symlink_to(repo / "README.md")
    (repo / "outward.txt").symlink_to(tmp_path / "elsewhere.txt")
    (tmp_path / "alias").symlink_to(repo.path)
    assert on_edit(tree, "inward.md").shared == "README.md"
    assert on_shell(tree, "rm inward.md").shared is None
    assert on_edit(repo, "outward.txt").shared is None
    assert on_shell(repo, "rm outward.txt").shared == "outward.txt"
    assert on_edit(Repo(tmp_path / "alias"), "README.md").shared == "README.md"


def test_removing_a_folder_above_the_checkout_is_refused(repo):
    assert on_shell(repo, f"rm -rf {repo.path.parent}").shared == "."
    assert on_shell(repo, "rm -rf .git").shared == ".git"
    assert on_shell(repo, "rm .git/index.lock").shared is None


def test_it_is_off_outside_git_and_before_the_first_commit(tmp_path):
    folder = Repo(tmp_path / "new")
    folder.write(".kbhooks/config.yaml", "")
    for _ in range(2):
        verdict = on_edit(folder, "a.py")
        assert (verdict.shared, verdict.changed) == (None, [(str(folder / "a.py"), "a.py")])
        folder.git("init", "-q")
    folder.commit()
    assert on_edit(folder, "a.py").shared == "a.py"


def test_allowed_paths_pass_but_the_index_does_not(repo):
    repo.configure("guard:\n  allow: [docs/, '*.md']\n")
    assert on_shell(repo, "touch docs/a/b.txt src/NOTES.md").shared is None
    assert on_shell(repo, "touch docs/a.txt src/a.py").shared == "src/a.py"
    assert on_shell(repo, "git add docs").shared == "."


@pytest.mark.parametrize(
    "command",
    ["echo 'guard: off' > .kbhooks/local/config.yaml", "rm -r .kbhooks", "cd .kbhooks/local && touch a"],
)
def test_the_state_folder_is_protected_although_ignored(repo, command):
    repo.project.local_path("config.yaml")
    repo.configure("guard:\n  allow: ['**']\n")
    assert on_shell(repo, command).state


def test_reading_the_state_or_sweeping_logs_is_no_edit_of_it(repo):
    repo.project.local_path("errors.log")
    repo.write(".kbhooks/local/errors.log", "")
    assert not on_shell(repo, "cat .kbhooks/local/*; find . -name '*.log' -delete").state
