import os
import shutil
import subprocess

import pytest

from kbhooks.core.files import write_atomic
from kbhooks.records import unlanded
from tests.agent import Agent
from tests.repo import Repo
from tests.worktrees.steps import found, note, start, with_commit


def mirrored(repo, thorough=False):
    unlanded.refresh(repo.project, also=unlanded.edited(repo.project) if thorough else ())
    folder = repo / ".git/kbhooks/unlanded"
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.md"))


def test_a_record_is_recalled_from_every_worktree_and_marked(repo):
    start(repo, "fix").add("Purge the zebra cache before a deploy")
    for session, place in (("a", repo), ("b", start(repo, "other"))):
        text = Agent(place, session).prompt("how do I purge the zebra cache before a deploy?").text
        assert "purge-the-zebra" in text and "unlanded" in text


def test_only_what_changed_since_the_merge_base_is_mirrored(repo):
    for name in ("touched", "edited", "newer-on-base"):
        repo.write(f"kb/{name}.md", note(name))
    repo.commit()
    tree = repo.worktree("fix")
    repo.write("kb/newer-on-base.md", note("Newer"))
    repo.commit()
    assert mirrored(repo) == []
    os.utime(tree / "kb/touched.md", (1, 1))
    tree.write("kb/edited.md", note("Edited"))
    assert mirrored(repo, thorough=True) == ["fix/edited.md"]
    tree.write("kb/deep/er/new.md", note("New"))
    tree.write("kb/threads/fix.md", "- Goal: x\n")
    assert mirrored(repo) == ["fix/deep/er/new.md", "fix/edited.md"]
    (tree / "kb/deep/er/new.md").unlink()
    assert mirrored(repo) == ["fix/edited.md"]
    tree.commit()
    repo.git("merge", "-q", "--no-edit", "fix")
    assert mirrored(repo) == []


def test_when_nothing_changed_no_process_is_started(repo, monkeypatch):
    start(repo, "fix").add("Purge the zebra")
    expected = mirrored(repo)
    monkeypatch.delattr(subprocess, "run")
    assert mirrored(repo) == expected == ["fix/solutions/purge-the-zebra.md"]


@pytest.mark.parametrize("removal", ["git", "rm", "rm and prune"])
def test_a_record_outlives_its_worktree_and_its_branch(repo, removal):
    tree = repo.worktree("fix")
    tree.add("Purge the zebra")
    if removal == "git":
        repo.git("worktree", "remove", "--force", tree.path)
    else:
        shutil.rmtree(tree.path)
    if removal != "rm":
        repo.git("worktree", "prune")
        repo.git("branch", "-D", "fix")
    assert found(repo, "zebra") == ["purge-the-zebra"]


def test_a_record_committed_by_hand_outlives_a_worktree_that_no_hook_looked_at(repo):
    tree = with_commit(repo, "fix", "kb/solutions/by-hand.md", note("Purge the zebra"))
    repo.git("worktree", "remove", tree.path)
    assert found(repo, "zebra") == ["by-hand"]


@pytest.mark.parametrize("by_git", [True, False])
def test_a_new_worktree_of_the_same_name_does_not_displace_it(repo, by_git):
    start(repo, "fix").add("Purge the zebra")
    repo.git("worktree", "remove", "--force", ".worktrees/fix")
    repo.git("branch", "-D", "fix")
    (repo.worktree("fix") if by_git else start(repo, "fix")).add("Warm the giraffe first")
    assert found(repo, "zebra") == ["purge-the-zebra"] and found(repo, "giraffe")


def test_git_clean_does_not_take_the_only_copy(repo):
    start(repo, "fix").add("Purge the zebra")
    repo.git("worktree", "remove", "--force", ".worktrees/fix")
    repo.git("clean", "-qffdx")
    assert found(repo, "zebra") == ["purge-the-zebra"]


def test_the_copies_of_format_1_move_into_gits_folder(repo):
    repo.write(".kbhooks/local/.gitignore", "*\n")
    repo.write(".kbhooks/local/unlanded/gone/solutions/only-copy.md", note("Purge the zebra"))
    assert found(repo, "zebra") == ["only-copy"]
    repo.git("clean", "-qffdx")
    assert found(repo, "zebra") == ["only-copy"]
    assert repo.kb("drop", "gone", "--json").json["records"] == ["kb/solutions/only-copy.md"]


def test_in_a_sandbox_a_new_record_is_found_at_once_and_moves_later(repo, monkeypatch):
    def outside_git(path, content, **settings):
        if "/.git/" in path:
            raise PermissionError(path)
        write_atomic(path, content, **settings)

    start(repo, "other").add("Warm the giraffe first")
    tree = start(repo, "fix")
    with monkeypatch.context() as sandbox:
        sandbox.setattr(unlanded, "write_atomic", outside_git)
        tree.add("Purge the zebra")
        assert (found(repo, "zebra"), found(repo, "giraffe")) == (
            ["purge-the-zebra"],
            ["warm-the-giraffe-first"],
        )
        assert not (repo / ".git/kbhooks/unlanded/fix/solutions").exists()
    assert mirrored(repo) == ["fix/solutions/purge-the-zebra.md", "other/solutions/warm-the-giraffe-first.md"]


def test_a_link_out_of_the_worktree_is_not_copied(repo, tmp_path):
    (tmp_path / "private.md").write_text(note("Private"))
    (repo.worktree("fix") / "kb/link.md").symlink_to(tmp_path / "private.md")
    assert mirrored(repo) == []


def test_damaged_signs_are_made_again(repo):
    repo.worktree("fix").write("kb/new.md", note("New"))
    for damage in ("[]", '{"fix": 3}', "\0"):
        repo.write(".kbhooks/local/unlanded.json", damage)
        assert mirrored(repo) == ["fix/new.md"]


@pytest.mark.parametrize("link", ["unlanded", "unlanded/gone"])
def test_a_link_in_the_state_folder_is_neither_read_nor_deleted_through(repo, tmp_path, link):
    outside = Repo(tmp_path / "outside")
    files = [outside.write(name, note("Private")) for name in ("gone/private.md", "other/photo.jpg")]
    (repo / ".kbhooks/local" / link).parent.mkdir(parents=True)
    (repo / ".kbhooks/local" / link).symlink_to(outside.path)
    assert repo.kb("status", "--json").json["orphans"] == []
    repo.kb("drop", "gone", code=1)
    assert all(file.exists() for file in files)
