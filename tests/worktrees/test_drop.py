import shutil

import pytest

from tests.worktrees.steps import committed, found, note, start, status, with_commit


def test_dropping_keeps_the_records_and_the_branch(repo):
    tree = with_commit(repo, "fix")
    tree.add("Purge the zebra")
    tree.commit()
    tree.write("kb/solutions/by-hand.md", note("Warm the giraffe"))
    assert "git branch -D fix" in repo.kb("drop", "fix").out
    assert not tree.path.exists() and "fix.txt" in committed(repo, "fix")
    shutil.rmtree(repo / ".kbhooks/local")
    assert (found(repo, "zebra"), found(repo, "giraffe")) == (["purge-the-zebra"], ["by-hand"])
    assert not (repo / "fix.txt").exists()


def test_uncommitted_work_is_dropped_only_by_force(repo):
    tree = start(repo, "fix")
    tree.write("draft.txt", "x")
    assert "draft.txt" in repo.kb("drop", "fix", code=1).err
    assert "standing in it" in tree.kb("drop", "fix", "--force", code=1).err
    repo.kb("drop", "fix", "--force")
    assert not tree.path.exists() and repo.git("branch", "--list", "fix") == ""


def test_an_edit_replaces_the_version_it_came_from_but_not_a_newer_one(repo):
    for name in ("quiet", "busy"):
        repo.write(f"kb/solutions/{name}.md", note(name, "Old."))
    repo.commit()
    tree = start(repo, "fix")
    for name in ("quiet", "busy"):
        tree.write(f"kb/solutions/{name}.md", note(name, "From the worktree."))
    tree.commit()
    repo.write("kb/solutions/busy.md", note("busy", "Newer."))
    repo.kb("drop", "fix")
    texts = {path.stem: path.read_text().split("** ")[1] for path in (repo / "kb/solutions").iterdir()}
    assert texts == {"quiet": "From the worktree.\n", "busy": "Newer.\n", "busy-2": "From the worktree.\n"}


def test_landed_clears_only_what_is_finished(repo):
    repo.write("long.txt", "".join(f"{number}\n" for number in range(20)))
    repo.commit()
    start(repo, "fresh")
    trees = {name: with_commit(repo, name) for name in ("merged", "dirty", "unlanded", "indented")}
    with_commit(repo, "squashed", "long.txt", repo.read("long.txt") + "end\n")
    repo.write("long.txt", "top\n" + repo.read("long.txt"))
    repo.commit()
    for name in ("merged", "dirty"):
        repo.git("merge", "-q", "--no-edit", name)
    for name in ("squashed", "indented"):
        repo.git("merge", "-q", "--squash", name)
        repo.commit()
    repo.write("long.txt", "rewritten since\n")
    repo.commit()
    trees["dirty"].write("draft.txt", "x")
    trees["indented"].write("indented.txt", "    indented\n")
    trees["indented"].commit()
    assert repo.kb("drop", "--landed", "--json").json["dropped"] == ["merged", "squashed"]
    assert sorted(path.name for path in (repo / ".worktrees").iterdir()) == [
        "dirty",
        "fresh",
        "indented",
        "unlanded",
    ]


@pytest.mark.parametrize("way_back", [[("land", "fix")], [("drop", "fix"), ("commit",)]])
def test_the_records_of_a_deleted_worktree_can_be_brought_into_the_base(repo, way_back):
    tree = start(repo, "fix")
    tree.add("Purge the zebra")
    shutil.rmtree(tree.path)
    assert "kbhooks drop fix" in repo.kb("status").out
    for command in way_back:
        repo.kb(*command)
    assert "kb/solutions/purge-the-zebra.md" in committed(repo) and status(repo) == ""
    assert repo.kb("status", "--json").json == {"worktrees": [], "orphans": []}


def test_a_worktree_in_the_middle_of_a_rebase_is_not_finished(repo):
    tree = with_commit(repo, "fix")
    tree.git("rebase", "-qi", "main", env={"GIT_SEQUENCE_EDITOR": "echo break >"})
    assert "middle of a rebase" in repo.kb("drop", "--landed").err and tree.path.exists()
