"""Recall between a root and its repositories, and between a monorepo and its packages."""

import shutil

import pytest

from kbhooks.git.run import Git
from kbhooks.project.family import inner_repositories
from tests.agent import Agent
from tests.recall.stores import LOCKED, found, note, settle, text_of
from tests.repo import Repo

ASKED = "why is the test database locked under xdist"
ERROR = "sqlite3.OperationalError: database table is locked by worker gw3"


def holders(root, repo):
    package = Repo(repo / "packages/api")
    package.configure("")
    package.write("kb/.gitkeep", "")
    return {"root": root, "billing": root.billing, "shop": root.shop, "top": repo, "package": package}


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        ("billing", "root"),
        ("billing/task", "root"),
        ("root", "billing"),
        ("root", "shop"),
        ("package", "top"),
        ("top", "package"),
        ("top/task", "package"),
    ],
)
def test_a_lesson_comes_at_all_four_moments(root, repo, writer, reader):
    places = holders(root, repo)
    writer, _, task = writer.partition("/")
    there = places[writer].worktree(task) if task else places[writer]
    record = there.add(LOCKED[0], "--symptom", ERROR, summary=f"{LOCKED[1]} Run `pytest --dist loadfile`.")
    agents = (Agent(places[reader], f"session-{number}") for number in range(4))
    assert record in next(agents).start().text
    assert record in next(agents).prompt(ASKED).text
    assert record in next(agents).shell(f"cd {there.path} && pytest --dist loadfile").text
    assert record in next(agents).finished("make test", ERROR, failed=True).text


def test_a_record_written_by_hand_in_a_worktree_is_recalled_and_outlives_it(root):
    agent = Agent(root)
    agent.start()
    tree = root.billing.worktree("task")
    note(tree, "locked", *LOCKED)
    assert "- locked [unverified, unlanded] (in billing)" in agent.prompt(ASKED).text
    agent.edit(tree / "kb/solutions/locked.md")
    note(tree, "locked", "Uploads time out behind the proxy")
    assert found(root, "uploads proxy") == ["locked"]
    root.billing.git("worktree", "remove", "--force", tree.path)
    assert found(root, "uploads proxy") == ["locked"]


def test_a_record_counts_once_after_it_has_landed(root):
    root.billing.kb("start", "task")
    tree = Repo(root.billing / ".worktrees/task")
    record = tree.add(LOCKED[0])
    assert found(root, ASKED) == [record]
    tree.commit()
    root.billing.kb("land", "task")
    assert "unlanded" not in Agent(root).prompt(ASKED).text
    assert found(root, ASKED) == [record]


def test_two_worktrees_may_hold_records_of_one_name(root):
    for name, summary in (("one", "Same."), ("two", "Same."), ("three", "Other.")):
        note(root.billing.worktree(name), "locked", LOCKED[0], summary)
    ids = found(root, ASKED)
    assert sorted(root.kb("show", one, "--json").json["summary"] for one in ids) == ["Other.", "Same."]


def test_the_map_says_whose_a_record_is(root):
    note(root, "tags", "Releases need a signed tag")
    note(root.billing, "cents", "Invoices round half to even")
    lines = Agent(root).start().text.split("\n")
    assert "- tags [unverified] Releases need a signed tag" in lines
    assert "- cents [unverified] (in billing) Invoices round half to even" in lines
    assert "(in " not in Agent(root.billing).start().text


def test_a_repositorys_preference_is_not_the_whole_roots(root):
    root.add("Write short commits", "--why", "They read well.", kind="preference")
    root.billing.add("Use tabs", "--why", "The editor wants them.", kind="preference")
    general, particular = Agent(root).start().text.split("for one place")
    assert "Follow them.\n- write-short-commits" in general
    assert "use-tabs" not in general
    assert "- use-tabs [unverified] (in billing)" in particular
    inside = Agent(root.billing, "inside").start().text
    assert "use-tabs" in inside and "write-short-commits" in inside
    assert "elsewhere" not in inside and "one place" not in inside


def test_a_large_root_sees_a_new_record_at_once_and_an_edit_in_place_at_the_start(root, monkeypatch):
    monkeypatch.setattr("kbhooks.recall.index.stamps._FEW_SCOPES", 1)
    monkeypatch.setattr("kbhooks.recall.index.stamps._SWEPT", 0)
    note(root.billing, "locked", "Warm the caches")
    settle(root)
    note(root.billing, "locked", *LOCKED)
    agent = Agent(root)
    assert "- locked" not in agent.prompt(ASKED).text
    assert LOCKED[0] in agent.start().text
    note(root.billing, "uploads", "Uploads time out behind the proxy")
    assert "- uploads" in agent.prompt("why do uploads time out behind the proxy").text


def test_a_root_needs_no_store_of_its_own(root):
    (root / "kb").rmdir()
    assert "is missing" not in Agent(root).start().text


def test_a_deep_package_is_found_through_git_and_not_by_every_hook(repo, monkeypatch):
    package = Repo(repo / "a/b/c/d/e")
    package.configure("store-folder: notes\n")
    package.write("notes/locked.md", text_of(*LOCKED))
    repo.commit()
    agent = Agent(repo)
    assert "(in e)" in agent.start().text
    repo.write("new.txt", "")
    repo.commit()
    asked, paths = [], Git.paths
    monkeypatch.setattr(Git, "paths", lambda git, *words: asked.append(words) or paths(git, *words))
    assert "- locked" in agent.prompt(ASKED).text
    assert ".kbhooks" not in str(asked)
    shutil.rmtree(package.path)
    assert found(repo, ASKED) == []


def test_the_index_follows_a_repository_that_is_renamed(root):
    note(root.billing, "locked", *LOCKED)
    assert "(in billing)" in Agent(root, "one").prompt(ASKED).text
    root.billing.path.rename(root / "invoices")
    Repo.create(root / "billing", store=True)
    assert "(in invoices)" in Agent(root, "two").prompt(ASKED).text
    assert found(root, ASKED) == ["locked"]


def test_a_store_within_another_counts_once(root):
    root.configure("stores: [.]\n")
    root.billing.configure("stores: [., docs]\n")
    note(root.billing, "locked", *LOCKED)
    note(Repo.create(root / "search"), "caches", "Warm the caches")
    assert "holds" in (said := Agent(root).start().text)
    assert said.count("\n- ") == 2
    assert "(in billing)" in said
    assert found(root.billing, "warm the caches") == []


@pytest.mark.parametrize("link", ["kb", "docs"])
def test_another_projects_link_is_not_followed_without_its_consent(root, tmp_path, link):
    private = Repo(tmp_path / "private")
    private.write("notes/locked.md", text_of(*LOCKED))
    assert found(root, ASKED) == []
    if link == "docs":
        root.shop.configure("store-folder: docs/notes\n")
    (root.shop / link).symlink_to(private.path)
    assert found(root, ASKED) == []
    root.shop.kb("allow", "--yes")
    assert found(root, ASKED) == ["locked"]


def test_a_roots_link_is_not_followed_from_inside(root, tmp_path):
    Repo(tmp_path / "private").write("locked.md", text_of(*LOCKED))
    (root / "kb").rmdir()
    (root / "kb").symlink_to(tmp_path / "private")
    assert found(root.billing, ASKED) == []


def test_a_folder_of_data_does_not_hide_the_repositories(root):
    for number in range(1100):
        (root / f"data/{number}").mkdir(parents=True)
    Repo.create(root / "teams/north/search")
    (root / "alias").symlink_to(root.billing.path)
    root.billing.git("worktree", "add", "-q", root / "billing-task")
    tops = [one.root for one in inner_repositories(root.project)]
    assert tops == [str(root / name) for name in ("billing", "shop", "teams/north/search")]
