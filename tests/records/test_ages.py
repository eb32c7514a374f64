"""When a record was made and changed, and the `--since` that goes by it."""

import datetime
import os

import pytest

from kbhooks.cli.options import first_day
from kbhooks.recall.catalog import all_records
from kbhooks.records.history.ages import Age, ages
from tests.repo import Repo
from tests.review.steps import add_old, commit_on, days_ago, path_of, rewrite

NOTE = "# Cache\n\nThe cache is purged each night, and filled again by the first request.\n"


def age_of(repo):
    return {record.id: age for record, age in ages(all_records(repo.project), days_ago(7)).items()}


def ids(repo, command, since):
    (rows,) = repo.kb(command, "--since", since, "--json").json.values()
    return [row["id"] for row in rows]


def test_git_dates_an_undated_record_through_an_edit_and_a_rename(repo):
    repo.write("kb/zwölf cache.md", NOTE)
    commit_on(repo, "2024-01-01")
    repo.write("kb/zwölf cache.md", NOTE + "More.\n")
    commit_on(repo, "2024-02-02")
    repo.git("mv", "kb/zwölf cache.md", "kb/cache.md")
    commit_on(repo, "2024-03-03")
    assert age_of(repo) == {"cache": Age("2024-01-01", "2024-02-02", "Test")}
    assert repo.kb("list", "--json").json["records"][0]["date"] == "2024-02-02"
    repo.write("kb/cache.md", NOTE)
    assert age_of(repo) == {"cache": Age("2024-01-01", days_ago(0), "Test", True)}


def test_a_file_that_is_made_again_is_new(repo):
    repo.write("kb/cache.md", NOTE)
    commit_on(repo, "2024-01-01")
    (repo / "kb/cache.md").unlink()
    commit_on(repo, "2024-02-02")
    repo.write("kb/cache.md", NOTE)
    assert age_of(repo) == {"cache": Age(days_ago(0), days_ago(0), "", True)}


@pytest.mark.parametrize("spelled", ["2020-05-17", "17 May 2020", "2020-05-17T10:00:00Z"])
def test_an_import_makes_a_dated_record_no_newer(repo, spelled):
    repo.write("kb/cache.md", f"---\ndate: {spelled}\n---\n{NOTE}")
    repo.commit()
    assert age_of(repo) == {"cache": Age("2020-05-17", "2020-05-17", "Test")}


def test_without_git_the_file_tells(root):
    saved = datetime.datetime(2023, 4, 5, 12).timestamp()
    os.utime(root.write("kb/cache.md", NOTE), (saved, saved))
    assert age_of(root) == {"cache": Age("2023-04-05", "2023-04-05")}


def test_an_unlanded_record_is_as_new_as_its_text_for_every_reader(repo):
    tree = repo.worktree("work")
    tree.write("kb/cache.md", f"---\ndate: 2020-05-17\n---\n{NOTE}")
    assert age_of(repo) == age_of(tree) == {"cache": Age("2020-05-17", days_ago(0))}


@pytest.mark.parametrize("day", ["", "2024-01-01: "])
def test_each_lesson_of_a_file_has_its_own_age(repo, day):
    def write(**fixes):
        sections = (f"## {day}{name}\n\n**Fix:** {fix}\n" for name, fix in fixes.items())
        repo.write("kb/lessons.md", "# Lessons\n\n" + "\n".join(sections))

    write(kept="Wait.", mended="Retry.", draft="Stop.")
    commit_on(repo, "2024-01-01")
    write(kept="Wait.", mended="Retry twice.", draft="Stop.", added="Flush.")
    commit_on(repo, days_ago(2))
    write(kept="Wait.", mended="Retry twice.", draft="Stop now.", added="Flush.", fresh="Lock.")
    assert {name.rpartition("#")[2]: age for name, age in age_of(repo).items()} == {
        "kept": Age("2024-01-01", "2024-01-01", "Test"),
        "mended": Age("2024-01-01", days_ago(2), "Test"),
        "draft": Age("2024-01-01", days_ago(0), "Test", True),
        "added": Age(*[day[:10] or days_ago(2)] * 2, "Test"),
        "fresh": Age(*[day[:10] or days_ago(0)] * 2, "", True),
    }
    assert "lessons#kept" not in ids(repo, "review", "7d") + ids(repo, "list", "7d")


def test_a_shallow_clone_makes_nothing_new(repo, tmp_path_factory):
    repo.write("kb/cache.md", NOTE)
    commit_on(repo, "2024-01-01")
    repo.write("other.txt", "")
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), clone := tmp_path_factory.mktemp("clone"))
    assert age_of(Repo(clone)) == {"cache": Age("", "")}


def test_list_and_log_since(repo):
    add_old(repo, "Ancient lore")
    add_old(repo, "Mended lately")
    add_old(repo, "Recent find", days=7)
    rewrite(repo, "mended-lately", "this way", "that way")
    assert ids(repo, "list", "6d") == ["mended-lately"]
    assert ids(repo, "list", "1w") == ["recent-find", "mended-lately"]
    assert ids(repo, "log", "7d") == ["recent-find"]
    assert repo.git("log", "--format=", "--name-only", "--since=8 days ago") == path_of("recent-find")
    assert repo.kb("log", "--since", "6d").out == f"No record has been committed since {days_ago(6)}.\n"


@pytest.mark.parametrize(
    ("spelled", "day"),
    [
        *((one, 14) for one in ("14d", "2W", " 2 weeks ago", "14 days")),
        ("yesterday", 1),
        ("9" * 30 + "d", "0001-01-01"),
        *((one, "2026-03-17") for one in ("2026-03-17", "17.03.2026", "3/17/2026", "March 17, 2026")),
    ],
)
def test_spellings_of_since(spelled, day):
    assert first_day(spelled) == (days_ago(day) if isinstance(day, int) else day)


@pytest.mark.parametrize("command", ["review", "list", "log"])
@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        ("01/02/2026", "could be 2026-01-02 or 2026-02-01"),
        *((one, "no whole date") for one in ("7", "-1d", "")),
    ],
)
def test_a_bad_since_names_the_cause(repo, command, spelled, cause):
    assert cause in repo.kb(command, f"--since={spelled}", code=2).err
