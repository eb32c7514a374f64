import errno
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import filelock
import pytest

from kbhooks.actions.add import Draft, add_record
from kbhooks.actions.amendment import amend
from kbhooks.actions.correct import correct
from kbhooks.actions.retire import retire
from kbhooks.core.errors import KbError
from kbhooks.recall.catalog import get_record
from kbhooks.session.caller import Caller

WORDS = ["aa", "bb", "cc", "dd", "ee", "ff"]


def at_once(calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return [future.result() for future in [pool.submit(call) for call in calls]]


@pytest.mark.parametrize("way", ["threads", "processes", "worktree", "no lock on folders"])
def test_every_parallel_correction_is_kept(repo, way, monkeypatch):
    record = repo.add("Ports", summary=" ".join(f"{word}1" for word in WORDS))
    repo.commit()
    place = repo.worktree("task") if way == "worktree" else repo

    def refused(*_, **__):
        raise OSError(errno.EBADF, "as over NFS")

    def change(word):
        if way == "processes":
            return place.spawn("correct", record, "--wrong", f"{word}1", "--right", f"{word}2")
        return correct(Caller(place.project, None, print), record, f"{word}1", f"{word}2")

    if way == "no lock on folders":
        monkeypatch.setattr(filelock, "lock_descriptor", refused)
    at_once([partial(change, word) for word in WORDS])
    assert "summary: aa2 bb2 cc2 dd2 ee2 ff2\n" in place.read(f"kb/solutions/{record}.md")
    assert place.git("status", "--porcelain") == f" M kb/solutions/{record}.md"
    assert place is repo or repo.git("status", "--porcelain") == ""


def test_of_changes_to_one_reading_only_the_first_is_written(repo):
    record, project = repo.add("Ports"), repo.project

    def change(reading, key):
        try:
            return amend(project, reading, {key: "set"}) and key
        except KbError:
            return None

    kept = [
        key for key in at_once([partial(change, get_record(project, record), key) for key in WORDS]) if key
    ]
    assert len(kept) == 1 and get_record(project, record).text(kept[0]) == "set"


def test_a_retirement_is_kept_beside_other_changes(repo):
    records, project = [repo.add(f"Topic {word}", "--distinct") for word in WORDS], repo.project
    for record in records:
        reading = get_record(project, record)

        def tagged(reading=reading):
            try:
                return amend(project, reading, {"tags": ["net"]}).tags
            except KbError:
                return []

        tags, _ = at_once([tagged, partial(retire, project, record, "Gone.")])
        now = get_record(project, record)
        assert (now.text("status"), now.tags) == ("retired", tags)


def test_parallel_adds_of_one_title_each_get_an_id(repo):
    drafts = [Draft("solution", "Ports", summary=word, apply="Use it.", distinct=True) for word in WORDS]
    added = at_once([partial(add_record, Caller(repo.project, None, print), draft) for draft in drafts])
    assert [get_record(repo.project, one.stem).summary for one in added] == WORDS
