import shutil

import pytest

from kbhooks.records.history.versions import all_versions
from tests.lint.notes import note
from tests.repo import Repo

PATH = "kb/solutions/queue.md"


def commit(repo, day, message="Change"):
    moment = f"2026-03-{day:02}T23:30:00-08:00"
    return repo.commit(message, env={"GIT_AUTHOR_DATE": moment, "GIT_COMMITTER_DATE": moment})


def summaries(repo, *arguments):
    return [hit["summary"] for hit in repo.kb("find", *arguments, "--json", code=None).json["hits"]]


def actions(repo, *arguments):
    return [(change["action"], change["id"]) for change in repo.kb(*arguments, "--json").json["changes"]]


@pytest.fixture
def revisions(repo):
    repo.write(PATH, note("Job queue", summary="It runs on rabbitmq."))
    first = commit(repo, 2, "Describe the queue")
    repo.write(PATH, note("Job queue", summary="It runs on kafka."))
    return first, commit(repo, 10)


def test_the_version_is_picked_first_and_searched_second(repo, revisions):
    first, second = revisions
    assert summaries(repo, "rabbitmq", "--as-of", second) == []
    assert summaries(repo, "kafka", "--as-of", second) == ["It runs on kafka."]
    assert summaries(repo, "kafka", "--as-of", first) == []
    (hit,) = repo.kb("find", "rabbitmq", "--history", "--json").json["hits"]
    assert (hit["id"], hit["revision"]) == ("queue", first)


@pytest.mark.parametrize(
    ("when", "word"),
    [
        ("2026-03-02", "rabbitmq"),
        ("9 March 2026", "rabbitmq"),
        ("2026-03-10", "kafka"),
        ("2026-03-11T07:00:00Z", "rabbitmq"),
        ("HEAD~1", "rabbitmq"),
        ("main", "kafka"),
    ],
)
def test_a_time_is_a_date_or_a_revision(repo, revisions, when, word):
    assert word in repo.kb("show", "queue", "--as-of", when, "--json").json["summary"]


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("2026-03-01", "there was no record queue as of 2026-03-01"),
        ("03/04/2026", "could be 2026-03-04 or 2026-04-03"),
        ("2026-02-30", "neither a date nor a revision"),
        ("--output=written", "neither a date nor a revision"),
        ("^HEAD", "neither a date nor a revision"),
    ],
)
def test_a_time_that_gives_nothing_says_why(repo, revisions, when, said):
    assert said in repo.kb("show", "queue", f"--as-of={when}", code=1).err


def test_a_record_is_found_as_of_a_time_when_it_was_live(repo, revisions):
    repo.kb("retire", "queue", "--reason", "No queue is left.")
    commit(repo, 12)
    assert summaries(repo, "kafka", "--as-of", "2026-03-11") == ["It runs on kafka."]
    assert summaries(repo, "kafka", "--as-of", "2026-03-12") == []


def test_a_branch_counts_from_the_day_on_which_it_was_merged(repo, revisions):
    tree = repo.worktree("task")
    tree.write("kb/solutions/logs.md", note("Rotate logs"))
    commit(tree, 11)
    repo.git("merge", "--no-ff", "--no-commit", "task")
    commit(repo, 20)
    assert summaries(repo, "rotate", "--as-of", "2026-03-15") == []
    assert actions(repo, "history", "logs") == [("added", "logs")]


def test_history_follows_a_record_through_its_whole_life(repo, revisions):
    repo.git("config", "log.follow", "true")
    repo.kb("correct", "queue", "--wrong", "kafka", "--right", "redis")
    commit(repo, 11)
    repo.git("mv", PATH, "kb/solutions/作业 queue.md")
    repo.write("kb/solutions/logs.md", note("Rotate logs"))
    commit(repo, 12)
    assert "rabbitmq" in repo.kb("show", "作业 queue", "--as-of", revisions[0]).out
    repo.kb("retire", "作业 queue", "--reason", "No queue is left.")
    commit(repo, 13)
    repo.git("rm", "-q", "kb/solutions/作业 queue.md")
    commit(repo, 14)
    life = [action for action, _ in actions(repo, "history", "作业 queue")]
    assert life == ["deleted", "retired", "renamed", "corrected", "changed", "added"]
    out = repo.kb("history", "作业 queue").out
    assert f"{revisions[0][:8]} 2026-03-02 added by Test: Describe the queue" in out
    assert '"kafka" became "redis"' in out and "No queue is left." in out


def test_text_that_only_a_merge_wrote_is_a_version(repo, revisions):
    tree = repo.worktree("task")
    tree.write(PATH, note("Job queue", summary="It runs on nats."))
    commit(tree, 11)
    repo.git("merge", "--no-ff", "--no-commit", "task")
    repo.write(PATH, note("Job queue", summary="It runs on pulsar."))
    commit(repo, 12)
    words = [record.summary.split()[-1] for record in all_versions(repo.project)]
    assert words == ["pulsar.", "nats.", "kafka.", "rabbitmq."]


def test_the_log_lists_records_only_newest_first(repo, revisions):
    repo.write("kb/raw/source.md", "text")
    repo.write("kb/solutions/logs.md", note("Rotate logs"))
    commit(repo, 11)
    assert actions(repo, "log") == [("added", "logs"), ("changed", "queue"), ("added", "queue")]
    assert actions(repo, "log", "--limit", "1") == [("added", "logs")]


def test_a_store_that_is_a_repository_of_its_own_has_its_own_history(repo):
    data = Repo.create(repo / "kyb-data")
    path = data.write(
        "incidents/full.md", "---\ntitle: Mail queue filled the disk\nkind: incident\n---\nPurge.\n"
    )
    commit(data, 2)
    path.unlink()
    commit(data, 5)
    repo.configure("stores: [kyb-data]\n")
    assert summaries(repo, "mail queue") == []
    assert summaries(repo, "mail queue", "--history") == ["Purge."]
    assert summaries(repo, "mail queue", "--as-of", "2026-03-03") == ["Purge."]


def test_without_commits_or_git_the_commands_say_so(repo):
    repo.git("checkout", "-q", "--orphan", "fresh")
    repo.write(PATH, note())
    assert repo.kb("log").out == "No record has been committed yet.\n"
    assert "has not been committed" in repo.kb("history", "queue").out
    assert "did you mean queue" in repo.kb("history", "queu", code=1).err
    shutil.rmtree(repo / ".git")
    assert "no Git repository" in repo.kb("log", code=1).err


def test_a_stray_git_dir_does_not_lead_history_to_another_repository(repo, tmp_path):
    record = repo.add("Purge the zebra")
    repo.commit()
    other = Repo.create(tmp_path / "other")
    changes = repo.kb("log", "--json", env={"GIT_DIR": str(other / ".git")}).json["changes"]
    assert [change["id"] for change in changes] == [record]
