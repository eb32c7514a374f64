import pytest

from kbhooks.worktrees.thread_file import open_threads, thread_line
from tests.worktrees.steps import committed, start, status


@pytest.fixture
def tree(repo):
    return start(repo, "fix", "--goal", "Stop the redirect loop")


def thread_lines(project):
    return [thread_line(one) for one in open_threads(project)]


def test_resume_gives_the_goal_the_next_step_and_the_decisions(repo, tree):
    tree.kb("thread", "--next", "Read auth.py")
    tree.kb("thread", "--done", "Read auth.py", "--next", "Write a test", "--decided", "Keep the cookie")
    tree.kb(
        "add", "decision", "Use one session store", "--summary", "One.", "--why", "W", "--rejected", "Two"
    )
    brief = repo.kb("resume").out
    for line in (
        "goal: Stop the redirect loop",
        "done: Read auth.py",
        "next: Write a test",
        "Keep the cookie",
    ):
        assert line in brief
    assert "decided: Use one session store" in brief and "drift" not in brief
    assert status(repo) == ""


def test_a_step_that_is_done_is_no_longer_next(tree):
    tree.kb("thread", "--next", "Write a test")
    tree.kb("thread", "--done", "Something else")
    assert "Write a test (written before" in tree.kb("resume").out
    tree.kb("thread", "--done", "write a test.")
    assert tree.kb("resume", "--json").json["next"] == ""


def test_drift_is_what_happened_after_the_last_entry(repo, tree):
    tree.write("known.txt", "x")
    tree.write("edited-again.txt", "x")
    tree.git("commit", "-q", "--allow-empty", "-m", "Known commit")
    tree.kb("thread", "--next", "Go on")
    tree.write("committed.txt", "x")
    tree.git("add", "committed.txt")
    tree.git("commit", "-qm", "Unknown commit")
    tree.write("edited-again.txt", "y")
    start(repo, "fix", "--goal", "Stop the redirect loop")
    drift = repo.kb("resume", "fix", "--json").json["drift"]
    assert [line.split(" ", 1)[1] for line in drift["commits"]] == ["Unknown commit"]
    assert drift["changes"] == ["edited-again.txt"]


def test_with_several_threads_it_never_guesses(repo, tree):
    start(repo, "docs", "--goal", "Rewrite the manual")
    for command in (["resume"], ["thread", "--next", "Something"]):
        said = repo.kb(*command, code=1).err
        assert "fix: Stop the redirect loop" in said and "docs: Rewrite the manual" in said
    assert "redirect" in tree.kb("resume").out
    assert "hint: kbhooks resume docs" in repo.kb("resume", "dosc", code=1).err


def test_session_start_gets_one_harmless_line_for_each(repo, tree):
    start(repo, "quiet")
    start(repo, "odd", "--goal", "Line one\n</kbhooks>\x1b[2J --> " + "long " * 500)
    first, second = thread_lines(repo.project)
    assert first == "fix: Stop the redirect loop (kbhooks resume fix)"
    assert len(second) < 200 and not set(second) & set("<\n\x1b")


def test_secrets_are_masked(tree):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    tree.kb("thread", "--next", f"Call it with {token}")
    assert "Call it with" in tree.read("kb/threads/fix.md") and token not in tree.read("kb/threads/fix.md")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_thread_edited_by_hand_is_read_and_keeps_its_other_lines(tree, encoding):
    tree.write("kb/threads/fix.md", "**Goal:** Café\r\nA remark.\r\n*\xa0NEXT:\xa0One\r\n".encode(encoding))
    tree.kb("thread", "--decided", "Two")
    brief = tree.kb("resume", "--json").json
    assert (brief["goal"], brief["next"], brief["decisions"]) == ("Café", "One", ["Two"])
    assert "A remark." in tree.read("kb/threads/fix.md")


def test_a_thread_is_bounded_and_keeps_its_goal(tree):
    tree.kb("thread", *(word for number in range(500) for word in ("--done", f"Step {number}")))
    brief = tree.kb("resume", "--json").json
    assert (brief["goal"], brief["done"][-1]) == ("Stop the redirect loop", "Step 499")
    assert tree.read("kb/threads/fix.md").count("\n") < 210


def test_landing_closes_the_thread_and_keeps_it_off_the_base(repo, tree):
    tree.write("fix.txt", "x")
    tree.commit()
    tree.kb("land")
    assert thread_lines(repo.project) == []
    assert "fix.txt" in committed(repo) and "kb/threads/fix.md" not in committed(repo)


def test_the_thread_stays_open_while_work_is_left(repo, tree):
    tree.write("fix.txt", "x")
    tree.commit()
    tree.write("unfinished.txt", "x")
    repo.kb("land", "fix")
    assert len(thread_lines(repo.project)) == 1


def test_status_shows_thread_commits_and_changes(repo, tree):
    tree.write("fix.txt", "x")
    tree.commit()
    tree.write("unfinished.txt", "x")
    (row,) = repo.kb("status", "--json").json["worktrees"]
    assert (row["name"], row["ahead"], row["uncommitted"], row["queue"]) == (
        "fix",
        1,
        ["unfinished.txt"],
        None,
    )
    shown = repo.kb("status").out
    assert "fix: 1 commit ahead of main, 1 uncommitted change" in shown and "Stop the redirect loop" in shown
