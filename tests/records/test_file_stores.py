"""A store that is one file, as each reader of stores sees it."""

import pytest

from kbhooks.worktrees.remote.leaks import gate_of

LESSON = "# Thumbnails\n\nCall autoOrient before resizing.\n"
OTHER = "# Invoices\n\nThe export is paged by tenant id.\n"
KEY = "AKIA" + "QWERTYUIOP123456"


@pytest.fixture(params=["LESSONS.md", "tasks/lessons.md"])
def file(request, repo):
    for name in ("todo.md", "tasks/todo.md", "tasks/done/old.md"):
        repo.write(name, OTHER)
    repo.write(request.param, LESSON)
    repo.configure(f"stores: [{{name: mine, path: {request.param}}}]\n")
    repo.commit()
    return request.param


def titles(repo):
    return [record["title"] for record in repo.kb("list", "--json").json["records"]]


def test_it_follows_its_file_and_reads_no_neighbour(repo, file):
    assert titles(repo) == ["Thumbnails"]
    assert "autoOrient" in repo.kb("show", "lessons").out and "autoOrient" in repo.kb("show", file).out
    repo.write(file, "# Uploads\n\nThey time out.\n")
    assert titles(repo) == ["Uploads"]
    (repo / file).unlink()
    assert titles(repo) == [] and "the store mine is missing" in repo.kb("lint", code=1).out
    repo.write(file, LESSON)
    assert titles(repo) == ["Thumbnails"]


def test_the_index_follows_the_config_to_a_neighbour(repo, file):
    assert titles(repo) == ["Thumbnails"]
    repo.configure(f"stores: [{{name: mine, path: {file.lower().replace('lessons', 'todo')}}}]\n")
    assert titles(repo) == ["Invoices"]


def test_its_history_is_its_own(repo, file):
    assert "Thumbnails" in repo.kb("log").out and "Invoices" not in repo.kb("log").out
    assert "First commit" not in repo.kb("history", "lessons").out


@pytest.mark.parametrize("in_worktree", [False, True])
def test_lint_and_the_commit_check_cover_it_alone(repo, file, in_worktree):
    tree = repo.worktree("task") if in_worktree else repo
    for name in ("todo.md", "tasks/todo.md", file):
        tree.write(name, f"{LESSON}The key is {KEY}.\n")
    tree.git("add", "-A")
    assert [finding["path"] for finding in tree.kb("lint", "--json", code=1).json["findings"]] == [file]
    refusal = tree.kb("pre-commit", code=3)
    assert file in refusal.out + refusal.err and "todo" not in refusal.out + refusal.err


def test_a_push_checks_it_alone(repo, file):
    gate = gate_of(repo.project, repo.project.worktree, "", ())
    assert set(gate.folders) == {"kb", file} and gate.name_of(file) == file.rpartition("/")[2]


def test_a_corrected_claim_is_looked_for_in_its_neighbours(repo, file):
    record = repo.add("Exports are paged", summary="The export is paged by tenant id.")
    said = repo.kb("correct", record, "--wrong", "paged by tenant id", "--right", "paged by date", code=None)
    assert "tasks/todo.md" in said.out + said.err


def test_nothing_is_added_to_it(repo, file):
    fields = ("--summary", "They are.", "--apply", "Call strip.")
    assert "single file" in repo.kb("add", "solution", "Names", *fields, "--store", "mine", code=1).err
    assert repo.git("status", "--porcelain") == ""


def test_consent_to_a_file_outside_covers_no_neighbour(repo, home):
    (home / "lessons.md").write_text(LESSON)
    (home / "diary.md").write_text(OTHER)
    repo.configure("stores: [~/lessons.md]\n")
    assert titles(repo) == []
    repo.kb("allow", "--yes")
    assert titles(repo) == ["Thumbnails"]
