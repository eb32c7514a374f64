"""Ids, stores, worktrees' copies and retirement."""

import pytest

from kbhooks.project import trust
from kbhooks.records.stores.joined import waiting_stores


def ids(repo, *options):
    return sorted(hit["id"] for hit in repo.kb("list", "--json", *options).json["records"])


def summary(repo, record_id):
    return repo.kb("show", record_id, "--json").json["summary"]


def test_colliding_names_get_their_folder_in_front(repo):
    for name in ("api/setup", "web/setup", "a/x/cache", "b/x/cache", "api/alone"):
        repo.write(f"kb/{name}.md", f"About {name}\n")
    assert ids(repo) == ["a/x/cache", "alone", "api/setup", "b/x/cache", "web/setup"]
    assert summary(repo, "web/setup") == summary(repo, "kb/web/setup.md") == "About web/setup"
    assert "api/setup, web/setup" in repo.kb("show", "setup", code=1).err


def test_a_new_record_takes_no_id_that_another_kind_has(repo):
    repo.write("kb/lessons/deploy.md", "Something else entirely.\n")
    assert repo.add("Deploy") == "deploy-2"


@pytest.mark.parametrize("typed", ["rotate-the-singing-keys", "rotate"])
def test_a_mistyped_id_gets_a_suggestion(repo, typed):
    record_id = repo.add("Rotate the signing keys")
    assert f"did you mean {record_id}?" in repo.kb("show", typed, code=1).err


def test_the_shell_completes_ids(repo):
    repo.add("Rotate the keys"), repo.add("Warm the cache")
    asking = {"_KBHOOKS_COMPLETE": "bash_complete", "COMP_WORDS": "kbhooks show ro", "COMP_CWORD": "2"}
    assert repo.kb(env=asking).out.split() == ["plain,rotate-the-keys"]


def test_list_filters_by_kind_tag_and_label(repo):
    tagged, proven = repo.add("Tagged", "--tag", "CI"), repo.add("Proven", "--proof", "test -d src")
    repo.write("kb/page.md", "Plain.\n")
    assert ids(repo, "--tag", "ci") == [tagged]
    assert ids(repo, "--label", "verified") == [proven]
    assert ids(repo, "--kind", "page") == ["page"]


def test_the_readers_own_copy_wins_and_retirement_on_the_base_beats_all(repo):
    record_id = repo.add("Deploy", summary="Base wording")
    repo.commit()
    mine, other = repo.worktree("mine"), repo.worktree("other")
    mine.write("kb/solutions/deploy.md", repo.read("kb/solutions/deploy.md").replace("Base", "My"))
    assert [summary(tree, record_id) for tree in (repo, mine, other)] == [
        "Base wording",
        "My wording",
        "Base wording",
    ]
    assert mine.kb("show", record_id, "--json").json["path"] == "kb/solutions/deploy.md"
    repo.kb("retire", record_id, "--reason", "Gone")
    assert ids(mine) == ids(other) == []


def test_two_worktrees_that_chose_one_id_both_keep_their_record(repo):
    one, two = repo.worktree("one"), repo.worktree("two")
    one.write("kb/notes/idea.md", "From one\n"), two.write("kb/notes/idea.md", "From two\n")
    assert (summary(one, "idea"), summary(two, "idea")) == ("From one", "From two")
    assert [summary(repo, record_id) for record_id in ids(repo)] == ["From one", "From two"]


def test_a_change_made_in_a_worktree_stays_in_that_worktree(repo):
    record_id = repo.add("Deploy")
    repo.commit()
    tree = repo.worktree("tidy")
    unlanded = tree.add("Warm the cache")
    tree.kb("retire", record_id, "--reason", "Gone")
    assert repo.git("status", "--porcelain") == ""
    assert (ids(tree), ids(repo)) == ([unlanded], [record_id, unlanded])
    assert ".worktrees/tidy" in repo.kb("retire", unlanded, "--reason", "No", code=1).err


def test_a_store_outside_the_repository_is_used_only_once_it_is_allowed(repo):
    repo.write("../team/tip.md", "A team tip.\n")
    repo.configure("stores: [../team]\n")
    adding = ("add", "solution", "Shared", "--summary", "S", "--apply", "A", "--store", "team")
    assert ids(repo) == [] and "not been allowed" in repo.kb(*adding, code=1).err
    [store] = waiting_stores(repo.project)
    trust.allow(repo.project, "store", store.place)
    repo.kb(*adding)
    assert ids(repo) == ["shared", "tip"] and (repo / "../team/solutions/shared.md").exists()


@pytest.mark.parametrize("link", ["kb", "docs", "kb/solutions"])
def test_a_linked_folder_leads_neither_reads_nor_writes_outside(repo, link):
    repo.write("../private/diary.md", "Private.\n")
    repo.configure("stores: [docs]\n")
    if link == "kb":
        repo.git("rm", "-rq", "kb")
    (repo / link).symlink_to(repo / "../private")
    store = "docs" if link == "docs" else ""
    repo.kb("add", "solution", "Out", "--summary", "S", "--apply", "A", "--store", store, code=1)
    assert ids(repo) == [] and [path.name for path in (repo / "../private").iterdir()] == ["diary.md"]


def test_a_retired_record_leaves_the_lists_but_can_still_be_shown(repo):
    old, new = repo.add("Old way"), repo.add("Fresh approach")
    assert "itself" in repo.kb("retire", old, "--reason", "Slow", "--by", old, code=1).err
    repo.kb("retire", old, "--reason", "Too slow", "--by", new)
    assert (ids(repo), ids(repo, "--retired")) == ([new], [old])
    assert old not in repo.kb("index").out
    assert f"replaced by {new}: Too slow" in repo.kb("show", old).out
    assert f"kbhooks reuse {new}" in repo.kb("reuse", old, code=1).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_rewrite_keeps_unknown_keys_comments_line_ends_and_encoding(repo, encoding):
    text = "---\n# mine\nkind: lesson\nStatus:\n  - draft\nowner: {team: é, on: yes}  # who\n---\n\nBody  \n"
    path = repo.write("kb/note.md", text.replace("\n", "\r\n").encode(encoding))
    repo.kb("retire", "note", "--reason", "Old")
    day = repo.kb("show", "note", "--json").json["retirement"].split()[2].rstrip(":")
    expected = text.replace("Status:\n  - draft", "status: retired")
    expected = expected.replace("# who\n", f"# who\nretired: {{date: {day}, reason: Old}}\n")
    assert path.read_bytes() == expected.replace("\n", "\r\n").encode(encoding)


def test_a_rewrite_of_an_unusual_layout_loses_no_value(repo):
    repo.write("kb/note.md", "---\n{title: Flow, status: &s draft, was: *s}\n---\nBody\n")
    repo.kb("retire", "note", "--reason", "Old")
    assert "was: draft\n" in repo.read("kb/note.md") and ids(repo, "--retired") == ["note"]


def test_a_new_record_does_not_inherit_the_retirement_of_a_deleted_one(repo):
    old = repo.add("Deploy")
    successor = repo.add("Ship from main", "--supersedes", old)
    (repo / f"kb/solutions/{old}.md").unlink()
    assert [repo.add("Deploy"), successor] == ids(repo)


def test_show_as_of_gives_the_text_of_that_time(repo):
    record_id = repo.add("Deploy", summary="First wording")
    then = repo.commit()
    repo.write("kb/solutions/deploy.md", repo.read("kb/solutions/deploy.md").replace("First", "Second"))
    repo.commit()
    assert repo.kb("show", record_id, "--as-of", then, "--json").json["summary"] == "First wording"
