"""What a command costs must not grow with the notes that it is not about, nor with the worktrees."""

import subprocess
import time

import pytest

from kbhooks.core import safeyaml
from kbhooks.core.files import TICK_SECONDS
from tests.agent import Agent
from tests.recall.stores import LOCKED, OTHERS, fill, note, settle, text_of

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def store(repo):
    fill(repo, len(OTHERS))
    note(repo, "locked", *LOCKED)
    repo.commit()
    settle(repo)
    return repo


@pytest.fixture
def parsed(store, monkeypatch):
    """The front matter that is parsed from here on."""
    texts, load = [], safeyaml.load
    monkeypatch.setattr(safeyaml, "load", lambda text: texts.append(text) or load(text))
    return texts


@pytest.mark.parametrize("arguments", [("show", "locked"), ("reuse", "locked"), ("list",), ("find", "xdist")])
def test_reading_commands_parse_no_note(store, parsed, arguments):
    assert "locked" in store.kb(*arguments).out
    assert parsed == []


def test_add_parses_only_its_own_note_and_leaves_none_to_the_next_hook(store, parsed):
    record = store.add("Warm the giraffe first")
    assert parsed and all("giraffe" in text for text in parsed)
    parsed.clear()
    assert record in Agent(store).prompt("warm the giraffe first").text
    assert parsed == []


def test_show_as_of_parses_only_that_record(store, parsed):
    assert store.kb("show", "locked", "--as-of", "HEAD", "--json").json["title"] == LOCKED[0]
    assert len(parsed) == 1


def test_show_gives_the_file_as_it_is_now_in_any_worktree(store):
    tree = store.worktree("fix")
    for place, summary in ((store, "Edited on the base."), (tree, "Edited in the worktree.")):
        place.kb("show", "locked")
        place.write("kb/solutions/locked.md", text_of(LOCKED[0], summary))
        assert place.kb("show", "locked", "--json").json["summary"] == summary


def test_an_edit_in_place_in_another_worktree_shows_at_the_next_start(store):
    tree = store.worktree("fix")
    tree.write("kb/solutions/locked.md", text_of(*LOCKED))
    store.kb("status")
    tree.write("kb/solutions/other-0.md", text_of("Quokkas eat cables", status="retired"))
    Agent(store).start()
    assert (store / ".git/kbhooks/unlanded/fix/solutions/other-0.md").exists()


def test_no_process_is_started_for_each_worktree(store, monkeypatch):
    for number in range(12):
        store.worktree(f"task-{number}").write(
            f"kb/solutions/new-{number}.md", text_of(f"Feed quokka{number} daily")
        )
    time.sleep(2 * TICK_SECONDS)
    store.kb("status")
    note(store, "later", "The base moves on")
    store.commit()
    started, popen = [], subprocess.Popen.__init__
    monkeypatch.setattr(
        subprocess.Popen, "__init__", lambda *given, **more: started.append(given) or popen(*given, **more)
    )
    assert "new-7" in store.kb("show", "new-7").out
    assert "new-3" in Agent(store).prompt("feed quokka3 daily").text
    assert started == []
    Agent(store).start()
    assert len(started) < 12


@pytest.mark.parametrize("options", [(), ("--json",)])
@pytest.mark.parametrize("title", [f"Use {TOKEN}", f"Use {TOKEN[:2]}\x07{TOKEN[2:]}"])
def test_list_masks_what_the_index_holds(store, options, title):
    note(store, "leaky", title, "A summary.", proof={"command": f"curl -H 'Bearer {TOKEN}'", "exit": 1})
    note(store, "sound", "A plain title", proof={"command": f"curl -H 'Bearer {TOKEN}'", "exit": 1})
    printed = store.kb("list", *options).out
    assert "leaky" in printed and TOKEN not in printed


@pytest.mark.parametrize("option", [("--kind", "eror"), ("--label", "stael")])
def test_find_and_list_refuse_a_wrong_filter_alike(store, option):
    assert store.kb("list", *option, code=2).err == store.kb("find", "locked", *option, code=2).err
