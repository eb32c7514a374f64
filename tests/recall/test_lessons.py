"""A file of many lessons, through the commands and the hooks."""

import pytest

from kbhooks.actions.confirm import confirm
from kbhooks.recall.catalog import get_record, ids_starting
from tests.agent import Agent

LESSONS = """\
# Lessons learned

Write the cause and the rule.

## The nightly export times out on large tenants

**Mistake:** `jobs/export.py` read every row at once.

**Fix:** Page the export by tenant id.

## Thumbnails come out rotated on phones

The resizer printed `VipsJpeg: orientation tag ignored for progressive scan`.

Call autoOrient before resizing.
"""
MORE = "\n## Invoice totals drift by one cent\n\nRound once, after summing.\n"
EXPORT = "lessons#the-nightly-export-times-out-on-large-tenants"
PHOTO = "lessons#thumbnails-come-out-rotated-on-phones"


@pytest.fixture(params=["tasks", "kb"])
def file(repo, request):
    repo.write("jobs/export.py", "rows = []\n")
    repo.write(path := f"{request.param}/lessons.md", LESSONS)
    if request.param != "kb":
        repo.configure("stores: [tasks]\n")
    repo.commit()
    return path


def listed(repo, *options):
    return sorted(one["id"] for one in repo.kb("list", "--json", *options).json["records"])


def test_each_moment_brings_the_lesson_and_not_its_neighbour(repo, file):
    start = Agent(repo).start().text
    assert EXPORT in start and PHOTO in start and "- lessons [" not in start
    asked = Agent(repo, "a").prompt("thumbnails come out rotated on phones").text
    error = "VipsJpeg: orientation tag ignored for progressive scan"
    failed = Agent(repo, "b").finished("make thumbs", error, failed=True).text
    for text in (asked, failed):
        assert PHOTO in text and text.count("Call autoOrient") == 1 and "Page the export" not in text
    read = Agent(repo, "c").read("jobs/export.py").text
    assert "do: Page the export by tenant id." in read and "autoOrient" not in read


def test_lists_hold_the_lessons_and_the_files_id_still_works(repo, file):
    assert listed(repo) == [EXPORT, PHOTO]
    assert all(one["date"] for one in repo.kb("list", "--json").json["records"])
    assert [one["id"] for one in repo.kb("find", "rotated thumbnails", "--json").json["hits"]] == [PHOTO]
    assert repo.kb("index").out.count("lessons.md") == 2
    assert ids_starting(repo.project, "less") == ["lessons", EXPORT, PHOTO]
    for name in ("lessons", file):
        whole = repo.kb("show", name, "--json").json
        assert (whole["id"], whole["body"], whole["apply"]) == ("lessons", LESSONS.rstrip(), "")
    for name in (PHOTO, PHOTO.replace("lessons", file), PHOTO.upper()):
        shown = repo.kb("show", name, "--json").json
        assert (shown["id"], shown["path"]) == (PHOTO, file) and "export" not in shown["body"]
    assert f"did you mean {PHOTO}" in repo.kb("show", PHOTO[:-1], code=1).err
    for name in ("lessons", PHOTO):
        assert name in Agent(repo).kb("reuse", name).out


def test_links_and_sources_may_name_the_file(repo, file):
    page = repo.add("Media", "--source", "lessons", "--body", f"See [[lessons]] and [[{PHOTO}]].")
    assert repo.kb("show", page, "--json").json["label"] == "unverified"
    assert "dead-link" not in repo.kb("lint").out


def test_an_edit_changes_only_the_lessons_that_it_touches(repo, file):
    listed(repo)
    repo.write(file, LESSONS.replace("come out rotated", "are sideways") + MORE)
    assert listed(repo) == [
        "lessons#invoice-totals-drift-by-one-cent",
        EXPORT,
        "lessons#thumbnails-are-sideways-on-phones",
    ]
    (repo / file).unlink()
    assert listed(repo) == []


def test_a_successor_retires_one_lesson_or_the_whole_file(repo, file):
    new = repo.add("Rotate in the uploader", "--supersedes", PHOTO)
    assert (listed(repo), listed(repo, "--retired")) == ([EXPORT, new], [PHOTO])
    assert "autoOrient" not in Agent(repo).prompt("thumbnails come out rotated on phones").text
    assert repo.read(file) == LESSONS
    repo.kb("retire", "lessons", "--reason", "Rewritten", "--by", new)
    assert listed(repo) == [new]
    assert "tenant id" not in Agent(repo).prompt("the nightly export times out on large tenants").text


@pytest.mark.parametrize(
    "command",
    [
        ("forget", PHOTO),
        ("correct", PHOTO, "--wrong", "before", "--right", "after"),
        ("verify", PHOTO, "--proof", "test -f jobs/export.py"),
    ],
)
def test_no_command_on_a_lesson_changes_its_file(repo, file, command):
    said = repo.kb(*command, code=1)
    assert file in said.out + said.err and "rm " not in said.err
    assert repo.read(file) == LESSONS


def test_a_confirmation_of_the_file_covers_its_lessons_and_a_proof_is_refused(repo):
    repo.write("kb/lessons.md", LESSONS)
    said = repo.kb("verify", "lessons", "--proof", "test -f kb/lessons.md", code=1)
    assert "many lessons" in said.out + said.err
    confirm(repo.project, get_record(repo.project, "lessons"), at_terminal=True)
    assert listed(repo, "--label", "confirmed") == [EXPORT, PHOTO]
    repo.write("kb/lessons.md", repo.read("kb/lessons.md") + MORE)
    assert listed(repo, "--label", "confirmed") == []


def test_the_past_of_a_lesson_leaves_out_its_neighbours(repo, file):
    repo.write(file, LESSONS + MORE)
    repo.commit("Add a lesson")
    repo.write(file, LESSONS.replace("autoOrient", "rotate()") + MORE)
    repo.commit("Mend a lesson")
    assert [one["action"] for one in repo.kb("history", PHOTO, "--json").json["changes"]] == [
        "changed",
        "added",
    ]
    assert len(repo.kb("history", "lessons", "--json").json["changes"]) == 3
    then = repo.kb("show", PHOTO, "--as-of", "HEAD~1", "--json").json
    assert "autoOrient" in then["body"] and "export" not in then["body"]
    assert [one["id"] for one in repo.kb("find", "autoOrient", "--history", "--json").json["hits"]] == [PHOTO]


def test_files_of_one_name_are_told_apart_with_their_lessons(repo):
    repo.write("kb/api/lessons.md", LESSONS)
    repo.write("kb/web/lessons.md", "# Lessons\n" + MORE)
    assert listed(repo) == [f"api/{EXPORT}", f"api/{PHOTO}", "web/lessons#invoice-totals-drift-by-one-cent"]
    assert f"- api/{PHOTO} " in Agent(repo).prompt("thumbnails come out rotated on phones").text
    assert repo.kb("show", PHOTO, "--json").json["id"] == f"api/{PHOTO}"


def test_a_worktree_sees_the_lessons_of_its_own_copy(repo):
    repo.write("kb/lessons.md", LESSONS)
    repo.commit()
    tree = repo.worktree("edit")
    tree.write("kb/lessons.md", LESSONS.partition("## Thumb")[0] + MORE)
    assert listed(tree) == ["lessons#invoice-totals-drift-by-one-cent", EXPORT]
    assert listed(repo) == [EXPORT, PHOTO]


def test_lint_names_the_lesson_that_a_record_repeats(repo, file):
    front = "format: 1\nkind: solution\ntitle: Thumbnails come out rotated on phones\nsummary: Orient them."
    repo.write("kb/solutions/twin.md", f"---\n{front}\n---\n**How to apply:** Orient.\n")
    assert f"the same as {PHOTO}" in repo.kb("lint", code=None).out


def test_a_page_goes_stale_with_the_lesson_that_it_cites_and_not_with_another(repo, file):
    page = repo.add("Media", "--source", PHOTO)
    repo.write(file, LESSONS + MORE)
    assert repo.kb("show", page, "--json").json["label"] == "unverified"
    repo.write(file, LESSONS.replace("autoOrient", "rotate()"))
    assert repo.kb("show", page, "--json").json["label_detail"] == f"its source {PHOTO} changed"


@pytest.mark.parametrize(
    "line",
    [
        f"- replaces [[{PHOTO}]]",
        "- replaces [[lessons#2. Thumbnails come out rotated on phones|the old way]]",
        f"---\nsupersedes: '[the old way](../{PHOTO.replace('#', '.md#')})'\n---",
        f"---\nsupersedes: {PHOTO.replace('#', '.md#')}\n---",
    ],
)
def test_a_link_to_a_lesson_replaces_only_that_one(repo, file, line):
    page = repo.add("Jobs", "--source", EXPORT)
    repo.write("kb/uploader.md", f"{line}\n\nThe uploader turns them.\n")
    repo.commit()
    assert listed(repo) == [page, EXPORT, "uploader"]
    repo.write("kb/guide.md", "See [[lessons]].\n")
    assert "is retired" not in repo.kb("lint", code=None).out
    assert repo.worktree("other").kb("show", page, "--json").json["label"] == "unverified"


@pytest.mark.parametrize("link", ["[[turning#Fix]]", "[[Turn by hand#Fix]]", "[it](turning.md#fix)"])
def test_a_link_to_a_heading_replaces_all_of_a_single_note(repo, link):
    repo.write("kb/turning.md", "# Turn by hand\n\n## Fix\n\nTurn them.\n")
    repo.write("kb/uploader.md", f"---\nsupersedes: '{link}'\n---\nThe uploader turns them.\n")
    assert listed(repo) == ["uploader"]
