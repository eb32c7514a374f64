import pytest

from tests.recall.stores import LOCKED, fill, found, note


@pytest.fixture
def store(repo):
    note(
        repo,
        "locked",
        *LOCKED,
        "**How to apply:** Name the file after the worker.",
        kind="error",
        tags=["CI"],
    )
    note(repo, "backup", "Nightly database backups", body="**How to apply:** Restore one monthly.")
    fill(repo, 5)
    return repo


def test_hits_come_with_the_top_fix_only(store):
    printed = store.kb("find", "database", "locked").out
    assert printed.startswith("- locked [unverified]\n")
    assert "do: Name the file after the worker." in printed
    assert "- backup [" in printed
    assert "Restore" not in printed
    assert "no match" not in printed


def test_no_match_is_said_only_without_a_hit(store):
    assert store.kb("find", "zeppelin").out == "no match\n"
    assert store.kb("find", "zeppelin", "--json").json == {"hits": []}


def test_json_has_the_fields_of_a_hit(store):
    [hit] = store.kb("find", "xdist", "--json").json["hits"]
    expected = {
        "id": "locked",
        "kind": "error",
        "title": LOCKED[0],
        "summary": LOCKED[1],
        "label": "unverified",
    }
    assert hit.items() >= (expected | {"path": "kb/solutions/locked.md"}).items()


def test_a_word_of_the_body_a_typo_or_the_start_of_a_word_is_enough(store):
    assert found(store, "monthly") == found(store, "nighlty") == found(store, "restor") == ["backup"]
    assert found(store, "thumb") == ["other-2"]


def test_filters_apply_before_the_limit(store):
    for number in range(40):
        note(store, f"crowd-{number}", "Database", body="database " * 9)
    verified = store.add("Greetings", "--proof", "python src/app.py", "--body", "Nothing like a database.")
    assert found(store, "database", "--kind", "error", "--limit", "1") == ["locked"]
    assert found(store, "database", "--tag", "ci") == ["locked"]
    assert found(store, "database", "--label", "verified") == [verified]
    assert found(store, "database", "--kind", "decision") == []
    assert len(found(store, "database", "--limit", "30")) == 30


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["x", "--kind", "eror"], "--kind error"),
        (["x", "--label", "zzz"], "confirmed"),
        (["x", "--limit", "0"], "--help"),
        (["x", "--as-of", "HEAD", "--history"], "one of them"),
        ([" "], "kbhooks list"),
    ],
)
def test_wrong_usage_gets_a_hint(store, arguments, hint):
    assert hint in store.kb("find", *arguments, code=2).err


def test_the_version_is_picked_first_and_searched_second(repo):
    note(repo, "pet", "The mascot is a quokka")
    first = repo.commit()
    note(repo, "pet", "The mascot is a wombat")
    second = repo.commit()
    note(repo, "pet", "The mascot is a numbat")
    assert found(repo, "quokka", "--as-of", second) == found(repo, "numbat", "--as-of", second) == []
    assert found(repo, "quokka") == []
    for arguments, revision in (
        (["wombat", "--as-of", second], second),
        (["quokka", "--as-of", first], first),
        (["quokka", "--history"], first),
    ):
        [hit] = repo.kb("find", *arguments, "--json").json["hits"]
        assert (hit["id"], hit["revision"]) == ("pet", revision)
    assert first[:8] in repo.kb("find", "quokka", "--history").out
    assert found(repo, "mascot", "--history") == ["pet", "pet"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["database locked"],
        ["database", "--json", "locked"],
        ["database", "--limit", "1", "--kind", "solution", "--label", "unverified"],
        ["database", "--tag", "ci"],
        ["zeppelin"],
        ["database", "--limit=1"],
        ["database", "--limit", "many"],
        ["database", "--kind", "eror"],
        ["--", "--database"],
        [],
    ],
)
def test_the_quick_path_prints_what_the_click_command_does(store, arguments):
    store.write("kb/binary.md", b"\0\1\2\3\0\0")
    assert store.spawn("find", *arguments, code=None) == store.kb("find", *arguments, code=None)


def test_a_weak_hit_is_called_so_and_has_no_fix(repo):
    repo.add("Test database is locked under xdist", apply="Give each worker a file.")
    weak = "draw a diagram of the billing database for the auditors"
    assert "weak matches" in repo.kb("find", weak).out
    assert "Give each" not in repo.kb("find", weak).out + repo.kb("find", weak, "--json").out
    assert repo.kb("find", weak, "--json").json["hits"][0]["weak"]
    for query in ("database is locked", "xdist"):
        assert "weak" not in repo.kb("find", query).out
        assert "Give each" in repo.kb("find", query).out
