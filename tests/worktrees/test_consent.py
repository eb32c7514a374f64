"""What counts as the user's own setting, and what as one that a pull brought."""

import pytest

from tests.repo import Repo

LOCAL = ".kbhooks/local/config.yaml"


def cloned(repo, tmp_path):
    repo.git("clone", "-q", ".", tmp_path / "clone")
    return Repo(tmp_path / "clone")


def land_something(repo):
    tree = repo.worktree("fix")
    tree.write("fix.txt", "fixed\n")
    tree.commit()
    return repo.kb("land", "fix", code=None)


@pytest.mark.parametrize("way", ["typed", "committed", "squashed", "cloned"])
def test_a_check_needs_consent_however_it_came(repo, tmp_path, way):
    place = repo.worktree("contribution") if way == "squashed" else repo
    place.configure(f"land: {{check: touch {tmp_path}/ran}}\n")
    if way != "typed":
        place.commit()
    if way == "squashed":
        repo.git("merge", "-q", "--squash", "contribution")
        repo.commit()
    repo = cloned(repo, tmp_path) if way == "cloned" else repo
    assert "kbhooks allow" in land_something(repo).err
    assert not (tmp_path / "ran").exists()
    repo.kb("allow", "--yes")
    repo.kb("land", "fix")
    assert (tmp_path / "ran").exists()


@pytest.fixture
def asking(tmp_path):
    Repo(tmp_path / "outside").write("quokka.md", "# Quokka exporter\n\nFlush it first.\n")
    return f"stores: [{tmp_path}/outside]\nstart: {{setup: touch {tmp_path}/ran}}\n"


def obeyed(repo, tmp_path):
    repo.kb("start", "fix")
    return (bool(repo.kb("find", "quokka", "--json").json["hits"]), (tmp_path / "ran").exists())


def test_ones_own_local_config_needs_no_consent(repo, tmp_path, asking):
    repo.write(LOCAL, asking)
    assert obeyed(repo, tmp_path) == (True, True)


def test_it_does_not_vouch_for_the_committed_one(repo, tmp_path, asking):
    repo.configure(asking)
    repo.write(LOCAL, "rules: once\n")
    assert obeyed(repo, tmp_path) == (False, False)


def test_a_local_config_that_was_forced_into_a_commit_does_need_it(repo, tmp_path, asking):
    repo.write(LOCAL, asking)
    assert repo.project.config.stores
    # With its compiled copy, which says that the user set it.
    repo.git("add", "-f", ".kbhooks/local")
    repo.commit()
    assert obeyed(cloned(repo, tmp_path), tmp_path) == (False, False)
