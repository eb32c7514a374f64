import os
import sqlite3
import sys
from contextlib import closing

import pytest

from benchmarks.notes import write_notes
from kbhooks.recall import catching_up, index, reading_ahead
from kbhooks.recall.entries import Reader
from tests.recall.stores import LOCKED, note, recalled, settle


@pytest.fixture
def store(repo):
    write_notes(repo / "kb", 30)
    note(repo, "locked", *LOCKED, when={"command": "pytest -n*"}, then="remind")
    note(repo, "数据库", "数据库被锁定")
    note(repo, "old", "Quokka burrows collapse", status="retired")
    repo.write("kb/bad-yaml.md", "---\ntitle: [unclosed\n---\nWombat.\n")
    repo.write("kb/newer.md", "---\nformat: 9\n---\nx")
    repo.write("kb/README.md", "# Not a note\n")
    return repo


@pytest.fixture
def read_here(monkeypatch):
    """The names of the notes that this process read itself."""
    names, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda *given: names.append(given[-1]) or read(*given))
    return names


def use_helpers(monkeypatch):
    monkeypatch.setattr(catching_up, "_LONG_BACKLOG", 1)
    monkeypatch.setattr(reading_ahead, "_BATCH", 8)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def built(repo):
    index.purge(repo.project)
    settle(repo)
    with closing(sqlite3.connect(repo / f".kbhooks/local/{index.FILE}")) as connection:
        tables = {
            name: connection.execute(f"SELECT * FROM {name}").fetchall()
            for name in ("notes", "texts", "facts", "terms", "spellings")
        }
    return tables | {"spellings": {shape: set(words.split()) for shape, words in tables["spellings"]}}


def test_helpers_build_the_same_index(store, monkeypatch, read_here):
    alone = built(store)
    assert len(read_here) == 35
    read_here.clear()
    use_helpers(monkeypatch)
    assert built(store) == alone
    assert not read_here
    assert recalled(store, "test databsae is locked under xdist")[0] == "locked"


@pytest.mark.parametrize(("fault", "left"), [("no python", 35), ("dies", 19)])
def test_what_a_failed_helper_leaves_is_read_here(store, monkeypatch, read_here, fault, left):
    alone = built(store)
    read_here.clear()
    use_helpers(monkeypatch)
    if fault == "no python":
        monkeypatch.setattr(sys, "executable", str(store / "gone"))
    else:
        after_one_batch = "import os; sys.stdout.buffer.flush = lambda done=sys.stdout.buffer.flush: "
        program = reading_ahead._PROGRAM.replace(
            "serve()", after_one_batch + "(done(), os._exit(9)); serve()"
        )
        monkeypatch.setattr(reading_ahead, "_PROGRAM", program)
    assert built(store) == alone
    assert len(read_here) == left


def test_a_hook_starts_no_helper(store, monkeypatch):
    use_helpers(monkeypatch)
    monkeypatch.setattr(reading_ahead, "read_ahead", lambda *_: pytest.fail("a helper was started"))
    assert recalled(store, "test database is locked under xdist")[0] == "locked"
