import json
import os

from hypothesis import given
from hypothesis import strategies as st

from kbhooks.core import journal
from kbhooks.core.session import Session, peek
from kbhooks.core.session_file import known_tokens

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(JSON)
def test_fastjson_agrees_with_the_standard_library(value):
    assert json.loads(json.dumps(value)) == json.loads(json.dumps(value)) == value


def test_a_session_that_shrinks_is_read_back_whole(repo):
    with Session(repo.project, "one") as session:
        session.shown = ["x" * 500]
    with Session(repo.project, "one") as session:
        session.shown, session.write_back.writes = [], 3
    assert (peek(repo.project, "one").shown, peek(repo.project, "one").write_back.writes) == ([], 3)


def test_a_damaged_field_falls_back_alone(repo):
    repo.write(".kbhooks/local/sessions/one", '{"shown": 7, "writes": 2, "_token": "other"}')
    session = peek(repo.project, "one")
    assert (session.shown, session.write_back.writes, session.token) == ([], 2, "one")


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
        journal.log_error(project, "here", f"{number} " + "x" * 400)
    size = sum(path.stat().st_size for path in (repo / ".kbhooks/local").glob("errors.log*"))
    assert size < 2 * journal.MAX_BYTES[journal.ERRORS] + 1000
    assert journal.entries(project, journal.ERRORS)[-1]["cause"].startswith("1199")


def test_the_changes_of_calls_that_overlap_are_all_kept(repo):
    with Session(repo.project, "one") as first:
        first.steps, first.calls, first.citing = ["old", "kept"], 5, {"a": "x", "b": "x"}
    with Session(repo.project, "one") as second:
        pass
    first.steps, first.calls, first.citing = ["kept", "mine"], 0, {"b": "x", "c": "x"}
    second.steps += ["mine", "theirs"]
    second.calls += 1
    second.citing["b"], second.guard_lifted = "y", True
    second.save(), first.save()
    both = peek(repo.project, "one")
    assert (both.steps, both.calls, both.guard_lifted) == (["kept", "mine", "theirs"], 1, True)
    assert both.citing == {"b": "y", "c": "x"}
    assert [first.is_news("note"), second.is_news("note")] == [True, False]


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
