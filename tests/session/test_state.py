import os

from kbhooks.project import logs
from kbhooks.session.state import Session, peek
from kbhooks.session.storage import known_tokens


def test_a_session_that_shrinks_is_read_back_whole(repo):
    with Session(repo.project, "one") as session:
        session.shown.records = ["x" * 500]
    with Session(repo.project, "one") as session:
        session.shown.records, session.write_back.writes = [], 3
    assert (peek(repo.project, "one").shown.records, peek(repo.project, "one").write_back.writes) == ([], 3)


def test_a_damaged_field_falls_back_alone(repo):
    repo.write(
        ".kbhooks/local/sessions/one", '{"shown.records": 7, "write_back.writes": 2, "_token": "other"}'
    )
    session = peek(repo.project, "one")
    assert (session.shown.records, session.write_back.writes, session.token) == ([], 2, "one")


def test_old_sessions_are_forgotten(repo):
    project = repo.project
    for number in range(300):
        with Session(project, f"s{number:03}"):
            pass
    assert len(known_tokens(project)) <= 251
    assert "s299" in known_tokens(project)


def test_a_log_is_bounded_and_keeps_the_newest(repo):
    project = repo.project
    for number in range(1200):
        logs.log_error(project, "here", f"{number} " + "x" * 400)
    size = sum(path.stat().st_size for path in (repo / ".kbhooks/local").glob("errors.log*"))
    assert size < 2 * logs.MAX_BYTES[logs.ERRORS] + 1000
    assert logs.entries(project, logs.ERRORS)[-1]["cause"].startswith("1199")


def test_the_changes_of_calls_that_overlap_are_all_kept(repo):
    with Session(repo.project, "one") as first:
        first.rules.steps, first.signs.looks, first.rules.citing = (
            ["old", "kept"],
            5,
            {"a": "x", "b": "x"},
        )
    with Session(repo.project, "one") as second:
        pass
    first.rules.steps, first.signs.looks, first.rules.citing = ["kept", "mine"], 0, {"b": "x", "c": "x"}
    second.rules.steps += ["mine", "theirs"]
    second.signs.looks += 1
    second.rules.citing["b"], second.guard.lifted = "y", True
    second.save(), first.save()
    both = peek(repo.project, "one")
    assert (both.rules.steps, both.signs.looks, both.guard.lifted) == (
        ["kept", "mine", "theirs"],
        1,
        True,
    )
    assert both.rules.citing == {"b": "y", "c": "x"}
    assert [first.is_news(first.shown.records, "note"), second.is_news(second.shown.records, "note")] == [
        True,
        False,
    ]


def test_only_the_owner_can_reach_the_local_state(repo, tmp_path):
    umask = os.umask(0o022)
    try:
        # As an earlier release left it.
        (repo / ".kbhooks/local").mkdir()
        repo.worktree("task").add("The zebrafish deal closes in March")
        repo.kb("find", "zebrafish"), repo.kb("report"), repo.kb("report", "-o", tmp_path / "page.html")
    finally:
        os.umask(umask)
    for path in (repo / ".kbhooks/local", repo / ".git/kbhooks/unlanded", tmp_path / "page.html"):
        assert path.stat().st_mode & 0o077 == 0
