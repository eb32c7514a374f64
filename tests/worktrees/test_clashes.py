"""When two records meet under one id, the links to each still lead to it."""

import pytest

from tests.worktrees.steps import bare_remote, clone, start

LINKS = "See [it](cache-setup.md#steps), [[cache-setup|it]], [[Cache setup]] and `cache-setup.md`."
FOLLOWED = (
    "See [it](cache-setup-2.md#steps), [[cache-setup-2|it]],"
    " [[cache-setup-2|Cache setup]] and `cache-setup.md`."
)


def shown(repo, record):
    return repo.kb("show", record, "--json").json


def page(place, title, source):
    return place.kb("add", "page", title, "--summary", title, "--source", source, "--json").json["id"]


@pytest.mark.parametrize("way", ["land", "drop", "push the base"])
def test_links_and_sources_follow_a_renamed_record_and_labels_stay(repo, way):
    remote = bare_remote(repo)
    other, tree = clone(remote, "other"), start(repo, "fix")
    other.add("Cache setup", summary="Browsers keep assets.")
    theirs = other.add("Tune the proxy", apply=LINKS)
    other.commit()
    other.git("push", "-q")
    tree.add("Cache setup", summary="Redis holds the compiler's output.")
    ours = tree.add("Speed up builds", "--proof", "test -e README.md", apply=LINKS)
    pages = [page(tree, "Compilers", "cache-setup"), page(tree, "Build times", ours)]
    if way == "push the base":
        repo.kb("land", "fix")
        repo.kb("land", "--push", "main")
    else:
        repo.git("pull", "-q")
        repo.kb(way, "fix")
    assert "Redis" in shown(repo, "cache-setup-2")["summary"]
    assert (shown(repo, ours)["apply"], shown(repo, theirs)["apply"]) == (FOLLOWED, LINKS)
    assert [shown(repo, one)["label"] for one in (ours, *pages)] == ["verified", "unverified", "unverified"]
    assert shown(repo, pages[0])["sources"] == ["cache-setup-2"]


def test_a_page_follows_its_source_when_that_is_renamed(repo, tmp_path):
    tree = start(repo, "fix")
    for place, text in ((tree, "pool exhausted\n"), (repo, "disk full\n")):
        (tmp_path / "outage.txt").write_text(text)
        place.kb("ingest", tmp_path / "outage.txt")
    record = page(tree, "The pool", "outage")
    repo.kb("drop", "fix")
    assert repo.read("kb/raw/outage-2.txt") == "pool exhausted\n"
    assert (shown(repo, record)["sources"], shown(repo, record)["label"]) == (["outage-2"], "unverified")
    assert "raw-edited" not in repo.kb("lint", code=None).out


def test_dropping_an_edit_does_not_bring_a_retired_record_back(repo):
    record = repo.add("Reset staging", summary="It takes five minutes.")
    repo.commit()
    start(repo, "fix").kb("correct", record, "--wrong", "five minutes", "--right", "ten minutes")
    repo.kb("retire", record, "--reason", "It holds customer data now.")
    repo.kb("drop", "fix")
    assert repo.kb("list", "--json").json["records"] == []
