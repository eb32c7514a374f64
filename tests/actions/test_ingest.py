"""Sources, the pages that cite them, and the index."""

import pytest

from tests.agent import Agent

REVIEW = b"\xef\xbb\xbf# Payment gateway outage\r\n\r\nThe retry policy made it worse.\r\n"


@pytest.fixture
def wiki(repo):
    repo.write("inbox/Outage Review.md", REVIEW)
    repo.kb("ingest", "inbox/Outage Review.md")
    return repo


def page(repo, title, source, *more):
    return repo.kb("add", "page", title, "--summary", title, "--source", source, *more, "--json").json["id"]


def stale(repo):
    return sorted(hit["id"] for hit in repo.kb("stale", "--json").json["records"])


def test_ingest_copies_the_bytes_once_and_registers_them(wiki):
    again = wiki.kb("ingest", "inbox/Outage Review.md", "--json").json
    assert (again["id"], again["origin"], again["is_new"]) == (
        "outage-review",
        "inbox/Outage Review.md",
        False,
    )
    assert (wiki / again["path"]).read_bytes() == REVIEW
    register = wiki.read("kb/raw/.register/outage-review.md.yaml")
    assert all(again[key] in register for key in ("date", "origin", "hash"))
    assert wiki.kb("list", "--json").json["records"] == []


def test_ingest_names_the_pages_that_mention_its_subject(repo):
    url = "https://example.com"
    about = [page(repo, "Payment gateway", url), page(repo, "Retry policy", url)]
    about.append(page(repo, "Checkout", url, "--body", "It calls the payment gateway."))
    page(repo, "Office plants", url)
    repo.write("review.md", REVIEW)
    assert {hit["id"] for hit in repo.kb("ingest", "review.md", "--json").json["pages"]} == set(about)


def test_a_source_with_a_secret_is_refused(repo):
    repo.write("log.txt", "fine\nkey ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8\n")
    assert "line 2" in repo.kb("ingest", "log.txt", code=1).err
    assert not (repo / "kb/raw").exists()


def test_a_changed_source_makes_its_pages_stale_through_pages_too(wiki):
    first = page(wiki, "Gateway", "outage-review")
    second = page(wiki, "Reliability", first)
    third = page(wiki, "Yearly overview", second)
    wiki.write("kb/raw/outage-review.md", REVIEW.replace(b"\r\n", b"\n"))
    assert stale(wiki) == []
    wiki.write("kb/raw/outage-review.md", REVIEW + b"More.\n")
    assert stale(wiki) == [first, second, third]
    assert f"outage-review, which {first} cites, changed" in wiki.kb("show", third).out
    (wiki / "kb/raw/outage-review.md").unlink()
    assert stale(wiki) == [first, second, third]


def test_a_page_is_stale_when_a_page_that_it_cites_is_edited_or_retired(wiki):
    first = page(wiki, "Gateway", "kb/raw/outage-review.md")
    second = page(wiki, "Reliability", first)
    wiki.write(f"kb/wiki/{first}.md", wiki.read(f"kb/wiki/{first}.md") + "A new claim.\n")
    assert stale(wiki) == [second]
    wiki.kb("verify", second, "--source", first)
    assert stale(wiki) == []
    wiki.kb("retire", first, "--reason", "Wrong")
    assert stale(wiki) == [second]


def test_pages_that_cite_each_other_are_still_labelled(wiki):
    first = page(wiki, "Gateway", "outage-review")
    second = page(wiki, "Reliability", first)
    wiki.kb("verify", first, "--source", second)
    assert stale(wiki) == []


def test_a_later_copy_from_the_same_origin_wins_and_the_earlier_stays(wiki):
    cites = page(wiki, "Plants", "outage-review")
    wiki.write("inbox/Outage Review.md", "A draft from long ago.\n")
    wiki.kb("ingest", "inbox/Outage Review.md", "--date", "2 March 2001")
    assert stale(wiki) == []
    wiki.write("inbox/Outage Review.md", "Revised.\n")
    later = wiki.kb("ingest", "inbox/Outage Review.md", "--json").json
    assert later["replaces"] == "outage-review" and [hit["id"] for hit in later["pages"]] == [cites]
    assert stale(wiki) == [cites] and (wiki / "kb/raw/outage-review.md").read_bytes() == REVIEW
    assert wiki.kb("show", cites, "--json").json["next"] == f"kbhooks verify {cites} --source {later['id']}"
    wiki.kb("verify", cites, "--source", later["id"])
    assert stale(wiki) == []


def test_a_source_that_does_not_exist_is_refused_with_the_way_on(wiki):
    start = ("add", "page", "T", "--summary", "S", "--source")
    assert "--source outage-review" in wiki.kb(*start, "outage-reveiw", code=1).err
    assert "kbhooks ingest README.md" in wiki.kb(*start, "README.md", code=1).err


def test_the_index_groups_lessons_by_first_tag_and_pages_by_type(wiki):
    wiki.write("kb/lessons/a b.md", "---\nkind: lesson\ntitle: A [b]\nsummary: One\ntags: [flaky, ci]\n---\n")
    wiki.write("kb/lessons/c.md", "---\nkind: lesson\ntitle: C\nsummary: Two\n---\n")
    page(wiki, "Gateway", "outage-review", "--type", "entity")
    printed = wiki.kb("index").out
    assert [line for line in printed.split("\n")[3:] if line] == [
        "## Lessons",
        "### flaky",
        "- [A \\[b\\]](lessons/a%20b.md): One",
        "### other",
        "- [C](lessons/c.md): Two",
        "## Pages",
        "### entity",
        "- [Gateway](wiki/gateway.md): Gateway",
    ]
    assert not (wiki / "kb/index.md").exists()
    wiki.kb("index", "--write")
    assert wiki.read("kb/index.md") == printed == wiki.kb("index").out


def test_an_index_written_by_hand_is_not_overwritten(repo):
    repo.write("kb/index.md", "# Mine\n")
    repo.kb("index", "--write", code=1)
    assert repo.read("kb/index.md") == "# Mine\n"


@pytest.mark.parametrize("typed", ["outage-review", "raw/outage-review.md", "kb/raw/outage-review.md"])
def test_pages_written_by_hand_go_stale_too(wiki, typed):
    wiki.write("kb/wiki/gateway.md", f"---\nsources: [{typed}, https://example.com, a talk]\n---\nText.\n")
    wiki.write("kb/wiki/overview.md", "---\nkind: page\nsources: [gateway]\n---\nText.\n")
    assert stale(wiki) == []
    wiki.write("kb/raw/outage-review.md", "Edited.\n")
    assert stale(wiki) == ["gateway", "overview"]


def supersede(repo, title, old):
    options = ("--summary", f"{title}.", "--why", "Cost.", "--rejected", "Others.", "--supersedes", old)
    return repo.kb("add", "decision", title, *options, "--json").json["id"]


def test_a_chain_of_supersessions_retires_the_first_note_and_makes_its_page_stale(repo):
    repo.configure("stores: [docs/adr]\n")
    repo.write(
        "docs/adr/0001-redis.md", "# 1. Sessions in Redis\n\n## Status\n\nAccepted\n\n## Decision\n\nRedis.\n"
    )
    quokka, last = page(repo, "Quokka handbook", "0001-redis"), "0001-redis"
    for number, title in enumerate(("Use Postgres", "Use signed cookies")):
        last = supersede(repo, title, last)
        assert {hit["id"] for hit in repo.kb("list", "--json").json["records"]} == {quokka, last}
        assert "0001-redis" not in repo.kb("find", "sessions redis").out
        assert stale(repo) == [quokka]
        assert f"{quokka} [stale" in Agent(repo, str(number)).prompt("quokka handbook").text
    repo.kb("retire", last, "--reason", "No sessions any more.")
    assert repo.kb("show", "0001-redis", "--json").json["retired"]


def test_a_source_that_the_base_retired_is_retired_in_a_worktree(repo):
    quokka = page(repo, "Quokka handbook", source := repo.add("Warm the cache"))
    repo.commit()
    tree = repo.worktree("fix")
    repo.kb("retire", source, "--reason", "There is no cache.")
    assert stale(tree) == [quokka]
