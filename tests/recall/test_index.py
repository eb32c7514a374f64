import os
import random
import shutil
import sqlite3
import subprocess
import sys

import pytest

from benchmarks.notes import write_notes
from kbhooks.recall.index import access
from kbhooks.recall.index.stamps import note_touch
from kbhooks.recall.index.watchlist import Watchlist
from tests.agent import Agent
from tests.recall.stores import LOCKED, fill, found, logged, make_large, note, recalled, settle, text_of

INDEX = f".kbhooks/local/{access.FILE}"


@pytest.fixture(params=["small", pytest.param("large", marks=pytest.mark.slow)])
def store(request, repo):
    note(repo, "locked", *LOCKED)
    make_large(repo) if request.param == "large" else settle(repo)
    return repo


def test_a_note_that_comes_or_goes_shows_at_once(store):
    store.write("kb/new/deep/quokka.md", "# Quokka burrows collapse in rain\n")
    assert recalled(store, "quokka burrows collapse") == ["quokka"]
    os.rename(store / "kb/new", store / "kb/moved")
    assert store.kb("find", "quokka", "--json").json["hits"][0]["path"] == "kb/moved/deep/quokka.md"
    shutil.rmtree(store / "kb/moved")
    (store / "kb/solutions/locked.md").unlink()
    assert recalled(store, "quokka burrows collapse") == recalled(store, "database locked xdist") == []


def test_a_checkout_that_replaces_a_note_shows_at_once(store):
    store.commit()
    store.git("switch", "-qc", "other")
    note(store, "locked", "Quokka burrows collapse in rain")
    store.commit()
    settle(store)
    store.git("switch", "-q", "main")
    assert recalled(store, "database locked xdist") == ["locked"]
    assert recalled(store, "quokka burrows collapse") == []


def test_an_edit_in_place_that_the_write_hook_saw_shows_at_once(store):
    note_touch(store.project, str(store / "kb/solutions/locked.md"))
    assert recalled(store, "quokka burrows collapse") == []
    note(store, "locked", "Quokka burrows collapse in rain")
    assert recalled(store, "quokka burrows collapse") == ["locked"]


def test_a_note_retired_in_place_is_never_recalled_from_the_old_index(store):
    note(store, "locked", *LOCKED, status="retired")
    assert recalled(store, "database locked xdist") == []


def test_any_edit_in_a_small_store_shows_at_once(repo):
    for animal in ("quokka", "wombat", "numbat"):
        note(repo, "animal", f"The {animal} digs burrows")
        assert recalled(repo, animal) == ["animal"]


@pytest.mark.slow
@pytest.mark.parametrize("by", ["find", "session start"])
def test_an_unseen_edit_in_a_large_store_is_caught_up_with(repo, by):
    note(repo, "locked", *LOCKED)
    make_large(repo)
    note(repo, "locked", "Quokka burrows collapse in rain")
    found(repo, "quokka") if by == "find" else Agent(repo).start()
    assert recalled(repo, "quokka burrows collapse") == ["locked"]


def test_a_worktree_s_records_are_recalled_everywhere_and_its_own_copy_wins(repo):
    note(repo, "locked", *LOCKED)
    repo.commit()
    tree = repo.worktree("task")
    note(tree, "quokka", "Quokka burrows collapse")
    assert "- quokka [unverified, unlanded]" in Agent(repo).prompt("quokka burrows").text
    note_touch(tree.project, str(tree / "kb/solutions/locked.md"))
    note(tree, "locked", "Wombat tunnels flood")
    assert (recalled(tree, "wombat tunnels"), recalled(tree, "database locked")) == (["locked"], [])
    assert (recalled(repo, "wombat tunnels"), recalled(repo, "database locked")) == ([], ["locked"])


def test_a_store_that_leaves_the_config_is_no_longer_recalled(repo):
    repo.write("docs/notes/quokka.md", "# Quokka burrows collapse\n")
    repo.configure("stores: [docs/notes]\n")
    assert recalled(repo, "quokka burrows") == ["quokka"]
    repo.configure("format: 1\n")
    assert recalled(repo, "quokka burrows") == []
    assert access.health(repo.project)["notes"] == 0


def test_indexing_past_its_deadline_carries_on_at_the_next_call(repo):
    write_notes(repo / "kb", 12)
    calls = 1
    while not access.refresh(repo.project, seconds=-1):
        calls += 1
        assert calls < 40
    assert calls > 12
    assert access.health(repo.project)["notes"] == 12


def test_an_index_kept_up_through_many_changes_equals_a_new_one(repo):
    def state():
        def read(opened):
            terms = opened.rows("SELECT * FROM terms WHERE notes OR heads")
            return [
                (row, len(opened.holding([row[0]], 99)), len(opened.holding(["^" + row[0]], 99)))
                for row in terms
            ]

        return access.ask_index(repo.project, read)

    chance, words = (
        random.Random(0),
        ["quokka", "wombat", "numbat", "dingo", "burrow", "tunnel", "缓存", "fooBar"],
    )
    for _ in range(60):
        path = note(
            repo, f"n{chance.randrange(6)}", *(" ".join(chance.choices(words, k=3)) for _ in range(3))
        )
        if chance.random() < 0.3:
            path.unlink()
        access.refresh(repo.project)
    kept = state()
    access.purge(repo.project)
    assert kept
    assert kept == state()


@pytest.mark.parametrize("damage", ["garbage", "cut", "pages", "deleted", "emptied", "other tables"])
def test_a_damaged_index_is_rebuilt_and_logged(repo, damage):
    note(repo, "locked", *LOCKED)
    settle(repo)
    data = (repo / INDEX).read_bytes()
    (repo / INDEX).unlink()
    damaged = {
        "garbage": b"x" * 9000,
        "cut": data[:9000],
        "pages": data[:8192].ljust(len(data), b"\7"),
        "emptied": b"",
    }
    if damage in damaged:
        repo.write(INDEX, damaged[damage])
    elif damage == "other tables":
        sqlite3.connect(repo / INDEX).execute("CREATE TABLE other(x)").connection.close()
    assert not logged(repo)
    assert recalled(repo, "database locked") == ["locked"]
    assert "rebuilt" in logged(repo)
    assert access.health(repo.project)["on_disk"]


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_index_neither_blocks_nor_hides_a_new_note(repo, lock):
    fill(repo, 2)
    settle(repo)
    holder = sqlite3.connect(repo / INDEX, isolation_level=None)
    holder.execute(f"BEGIN {lock}")
    note(repo, "locked", *LOCKED)
    assert "- locked [" in Agent(repo).prompt("database locked").text
    holder.close()
    assert not logged(repo)


@pytest.mark.parametrize("indexed", [False, True])
def test_recall_works_where_nothing_can_be_written(repo, indexed):
    fill(repo, 2)
    if indexed:
        settle(repo)
    note(repo, "locked", *LOCKED)
    # Modes do not stop root, but a limit of no bytes stops anyone.
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0));"
        "from kbhooks.__main__ import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-Bc", program, "find", "xdist"], cwd=repo.path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("- locked [")
    assert recalled(repo, "database locked") == ["locked"]


def test_a_broken_note_is_named_and_stops_nothing(repo):
    note(repo, "locked", *LOCKED)
    broken = {
        "bad-yaml": b"---\ntitle: [unclosed\n---\nQuokka.\n",
        "binary": b"\0\1\2\3\0\0",
        "newer": b"---\nformat: 9\n---\nx",
    }
    for name, content in broken.items():
        repo.write(f"kb/{name}.md", content)
    os.mkfifo(repo / "kb/pipe.md")
    assert recalled(repo, "database locked") == ["locked"]
    warnings = repo.kb("find", "xdist").err
    for name, content in broken.items():
        assert f"kb/{name}.md" in logged(repo)
        assert (f"kb/{name}.md" in warnings) == (name != "bad-yaml")
        assert (repo / f"kb/{name}.md").read_bytes() == content


def test_find_leaves_a_note_that_it_can_still_search_to_doctor(repo):
    repo.write("kb/bad-yaml.md", "---\ntitle: [unclosed\n---\nQuokka burrows collapse.\n")
    repo.write("kb/newer.md", "---\nformat: 9\n---\nx")
    result = repo.kb("find", "quokka")
    assert "bad-yaml" in result.out
    assert "bad-yaml" not in result.err and "kb/newer.md was skipped" in result.err
    assert "bad-yaml" in repo.kb("doctor", code=None).out


def test_a_link_out_of_the_repository_is_not_indexed(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text("# Quokka burrows collapse\n")
    (repo / "kb/link.md").symlink_to(tmp_path / "outside/secret.md")
    (repo / "kb/folder").symlink_to(tmp_path / "outside")
    assert found(repo, "quokka") == []
    assert b"quokka" not in (repo / INDEX).read_bytes()


def test_a_file_name_that_is_not_unicode_is_indexed(repo):
    repo.write(os.fsdecode(b"kb/caf\xe9.md"), text_of(*LOCKED))
    assert len(recalled(repo, "database locked")) == 1


def test_purge_leaves_no_word_of_a_deleted_record(repo):
    path = note(repo, "animal", "Quokka burrows collapse", when={"command": "quokka*"})
    fill(repo, 3)
    settle(repo)
    Watchlist(repo.project)
    path.unlink()
    access.purge(repo.project)
    assert found(repo, "proxy") == ["other-0"]
    assert not any(
        b"quokka" in file.read_bytes().lower() for file in (repo / ".kbhooks").rglob("*") if file.is_file()
    )
    assert not logged(repo)
