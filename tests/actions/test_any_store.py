"""Each command on each kind of store."""

import os
from pathlib import Path

import pytest

from kbhooks.labels.wishes import is_wish
from kbhooks.recall.catalog import get_record
from kbhooks.records.stores.joined import stores_of
from tests.repo import Repo

NOTE = "---\n{}\n---\n# {}\n\nSo it is.\n"


def live(reader):
    return sorted(one["path"].rpartition("root/")[2] for one in reader.kb("list", "--json").json["records"])


@pytest.fixture(params=["listed", "outside", "url", "inner", "outer", "users"])
def setup(request, root, home, tmp_path):
    """A reader, the name of a store that is not its own, and the repository that holds that."""
    reader, name = root.billing, "notes"
    if request.param == "inner":
        return root, "billing", root.billing
    if request.param == "outer":
        return reader, "root", Repo.create(root / "kb")
    if request.param == "listed":
        reader.write("notes/.keep", "")
        reader.configure("stores: [notes]\n")
        return reader, name, reader
    holder = Repo.create(tmp_path / name)
    entry = f"{{url: 'file://{holder.path}'}}" if request.param == "url" else holder.path
    config = home / ".config/kbhooks" if request.param == "users" else reader / ".kbhooks/local"
    Repo(config).write("config.yaml", f"stores: [{entry}]\n")
    if request.param == "url":
        reader.write(".kbhooks/local/.gitignore", "*\n")
        reader.kb("sync", code=None)
        holder = Repo(next(one.bound for one in stores_of(reader.project) if one.name == name))
    return reader, name, holder


def test_a_records_whole_life(setup):
    reader, name, holder = setup
    reader.add("Build cache", "--store", name, summary="The cache cuts build time by 40%.")
    first = holder.commit(env={"GIT_COMMITTER_DATE": "2090-01-01T00:00:00Z"})
    twin = (
        "add",
        "solution",
        "Build cache",
        "--summary",
        "The cache cuts build time by 40%.",
        "--apply",
        "So.",
    )
    assert "near-duplicate" in reader.kb(*twin, code=1).err
    folder = Path(next(one.folder for one in stores_of(reader.project) if one.name == name))
    Repo(folder).write("raw/talk.md", "It cuts build time by 40%.\n")
    claim = ("--wrong", "cuts build time by 40%", "--right", "cuts build time by 15%")
    copies = reader.kb("correct", "build-cache", *claim, "--json").json["copies"]
    assert [(os.path.basename(one["path"]), one["is_source"]) for one in copies] == [("talk.md", True)]
    again = ("add", "solution", "Speed", "--summary", "Warming cuts build time by 40%.", "--apply", "So.")
    assert "retracted" in reader.kb(*again, "--distinct", code=1).err
    holder.commit(env={"GIT_COMMITTER_DATE": "2090-02-01T00:00:00Z"})
    for command in (["log"], ["history", "build-cache"]):
        assert [one["action"] for one in reader.kb(*command, "--json").json["changes"]] == [
            "corrected",
            "added",
        ]
    for when in (first, "2090-01-15"):
        assert "40%" in reader.kb("show", "build-cache", "--as-of", when, "--json").json["summary"]
        assert "40%" in reader.kb("find", "cache", "--as-of", when).out
    page = reader.kb("index").out
    assert "build-cache" in page
    reader.kb("retire", "build-cache", "--reason", "Gone.")
    assert live(reader) == []
    Repo(folder).write("index.md", page)
    assert reader.kb("forget", "build-cache", "--json").json["in_history"]
    assert not (folder / "solutions/build-cache.md").exists()
    assert "build-cache" not in Repo(folder).read("index.md")


def test_forgetting_reaches_the_caches_of_a_root_and_its_repositories(root):
    root.add("Zanzibar one")
    root.billing.add("Quixote two")
    for reader, forgotten in ((root, "zanzibar-one"), (root.billing, "quixote-two")):
        assert forgotten in root.kb("list").out and forgotten in root.billing.kb("list").out
        reader.kb("forget", forgotten)
        files = (path for path in root.path.rglob("*") if path.is_file())
        assert [path for path in files if forgotten.encode() in path.read_bytes()] == []


def test_two_repositories_may_each_have_the_same_record(root):
    (root.shop / "kb").mkdir()
    for name in ("billing", "shop"):
        root.add("Tag releases", "--store", name)
    assert len(live(root)) == 2 and "says the same" not in root.kb("lint").out


def test_a_preference_is_the_users_wish_wherever_its_store_is_read(root, wiki):
    for name in ("kb", "wiki"):
        added = root.billing.add(
            f"Prefer {name}", "--why", "So.", "--store", name, "--distinct", kind="preference"
        )
        assert is_wish(root.project, get_record(root.project, added))


def test_a_store_without_git_has_only_its_present_texts(repo, wiki):
    os.utime(wiki / "shop-site.md", (1_700_000_000, 1_700_000_000))
    assert "alpha" in repo.kb("show", "shop-site", "--as-of", "2024-01-01").out
    assert "shop-site" in repo.kb("find", "alpha", "--history").out
    assert "shop-site" not in repo.kb("find", "alpha", "--as-of", "2020-01-01").out
    assert f"git init {wiki.path}" in repo.kb("history", "shop-site", code=1).err


def test_copies_under_a_root_leave_out_what_git_ignores(root):
    root.add("Build cache", summary="It cuts build time by 40%.")
    for name in ("notes.txt", "shop/docs/ci.md", "shop/build/ci.md"):
        root.write(name, "It cuts build time by 40%.\n")
    claim = ("--wrong", "cuts build time by 40%", "--right", "cuts build time by 15%")
    copies = root.kb("correct", "build-cache", *claim, "--json").json["copies"]
    assert [one["path"] for one in copies] == ["notes.txt", "shop/docs/ci.md"]


@pytest.mark.parametrize("name", ["foo", "solutions/foo", "kb/solutions/foo", "'[[foo]]'"])
@pytest.mark.parametrize("has_own", [True, False])
def test_one_repository_does_not_supersede_anothers_namesake(root, name, has_own):
    root.shop.write("kb/solutions/foo.md", NOTE.format("kind: solution", "Foo"))
    root.billing.write("kb/solutions/bar.md", NOTE.format(f"supersedes: [{name}]", "Bar"))
    kept = ["billing/kb/solutions/bar.md", "shop/kb/solutions/foo.md"]
    if has_own:
        root.billing.write("kb/solutions/foo.md", NOTE.format("kind: solution", "Foo"))
        root.write("kb/solutions/foo.md", NOTE.format("kind: solution", "Foo"))
        kept.insert(1, "kb/solutions/foo.md")
    assert live(root) == kept


def test_a_shared_successor_replaces_a_note_of_one_project_only(tmp_path, wiki):
    one, two = (Repo.create(tmp_path / name, store=True) for name in ("one", "two"))
    for repo in (one, two):
        repo.write("docs/adr/foo.md", "# Foo\n\nSo it is.\n")
        repo.configure("stores: [docs/adr]\n")
    one.add("Bar", "--supersedes", "foo", "--store", "wiki")
    assert ("docs/adr/foo.md" in live(one), "docs/adr/foo.md" in live(two)) == (False, True)


def test_a_stores_earlier_name_still_means_it(repo):
    for folder in ("api", "web"):
        repo.write(f"{folder}/adr/foo.md", f"# Foo\n\nOf {folder}.\n")
    repo.configure("stores: [api/adr, web/adr]\n")
    repo.add("Page", "--source", "web-adr/foo", kind="page")
    repo.write("kb/wiki/page.md", repo.read("kb/wiki/page.md").replace("web-adr", "adr~2"))
    assert repo.kb("stale", "--json", code=None).json["records"] == []
    repo.write("kb/solutions/bar.md", NOTE.format("supersedes: [adr~2/foo]", "Bar"))
    assert live(repo) == ["api/adr/foo.md", "kb/solutions/bar.md", "kb/wiki/page.md"]
    assert "was retired" in repo.kb("stale", code=None).out
