import os

import pytest

from kbhooks.actions.confirm import confirm
from kbhooks.recall.catalog import get_record
from tests.repo import Repo

NOTE = "# Syncing\n\nRun `tools/sync.py` first, and/or read docs/never-there.md.\n"


def label(repo, record="syncing"):
    return repo.kb("show", record, "--json").json["label"]


def delete(repo, **settings):
    repo.git("rm", "-q", "tools/sync.py")
    repo.git("commit", "-qm", "Delete", **settings)


@pytest.fixture(autouse=True)
def tool(repo):
    repo.write("tools/sync.py", "print(1)\n")
    repo.commit()


@pytest.mark.parametrize("text", [NOTE, NOTE.replace("tools/sync.py", "tools/"), NOTE.replace("\n", "\r\n")])
def test_a_note_is_stale_once_a_path_that_it_names_is_deleted(repo, tmp_path, text):
    repo.write("kb/syncing.md", text)
    repo.commit()
    assert label(repo) == "unverified"
    delete(repo)
    assert "it names tools" in repo.kb("stale").out
    repo.git("clone", "-q", ".", tmp_path / "clone")
    assert label(Repo(tmp_path / "clone")) == "stale"
    repo.git("revert", "--no-edit", "HEAD")
    assert label(repo) == "unverified"


def test_a_change_or_a_confirmation_after_the_deletion_ends_that(repo):
    repo.write("kb/syncing.md", NOTE)
    record = repo.add("Run tools/sync.py first")
    repo.commit()
    delete(repo)
    assert label(repo) == label(repo, record) == "stale"
    assert repo.kb("show", record, "--json").json["next"].startswith("kbhooks correct")
    repo.write("kb/syncing.md", NOTE + "It is gone now.\n")
    confirm(repo.project, get_record(repo.project, record), at_terminal=True)
    assert (label(repo), label(repo, record)) == ("unverified", "confirmed")


def test_a_note_that_was_written_after_the_deletion_is_not_stale(repo):
    delete(repo, env={"GIT_COMMITTER_DATE": "2020-01-01T12:00:00"})
    repo.write("kb/syncing.md", f"---\ndate: 2019-01-01\n---\n{NOTE}")
    assert label(repo) == "unverified"
    repo.commit()
    assert label(repo) == "unverified"


def test_a_note_that_git_does_not_hold_is_judged_by_its_time(repo):
    os.utime(repo.write("kb/syncing.md", NOTE), (0, 0))
    delete(repo)
    assert label(repo) == "stale"


def test_a_damaged_cache_is_made_again(repo):
    repo.write("kb/syncing.md", NOTE)
    repo.commit()
    delete(repo)
    repo.write(".kbhooks/local/deletions.json", '{"paths": 3}')
    assert label(repo) == "stale"
