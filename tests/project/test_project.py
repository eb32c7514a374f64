import pytest

from kbhooks.project.project import find_project
from tests.repo import Repo


def test_every_folder_and_worktree_finds_the_same_state(repo, tmp_path):
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "far away")
    places = [repo / "src", repo.worktree("task") / "src", tmp_path / "far away"]
    assert {find_project(str(place)).local for place in places} == {str(repo / ".kbhooks/local")}


def test_a_nested_repository_with_no_store_belongs_to_the_outer_project(repo):
    assert Repo.create(repo / "vendor/lib").project.root == str(repo.path)
    assert Repo.create(repo / "vendor/own", store=True).project.root == str(repo / "vendor/own")


def test_a_bare_repository_has_no_shared_checkout_and_one_state(repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare/.git")
    bare = Repo(tmp_path / "bare")
    bare.git("worktree", "add", "-q", "main")
    project = bare.worktree("task").project
    assert (project.shared, project.guard_mode, project.root) == (None, "off", str(bare / "main"))


def test_the_head_is_read_from_loose_and_packed_refs(repo):
    assert repo.project.worktree.head() == repo.git("rev-parse", "HEAD")
    repo.git("pack-refs", "--all")
    assert repo.project.worktree.head() == repo.git("rev-parse", "HEAD")


def test_the_state_folder_ignores_itself(repo):
    repo.write(repo.project.local_path("a", "b"), "state")
    assert repo.git("status", "--porcelain") == ""


def test_state_is_not_written_through_a_link(repo, tmp_path):
    (repo / ".kbhooks/local").symlink_to(tmp_path)
    with pytest.raises(OSError, match="is a link"):
        repo.project.local_path("errors.log")
