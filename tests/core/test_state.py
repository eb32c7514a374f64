import json

from hypothesis import given
from hypothesis import strategies as st

from kbhooks.core import fastjson, journal
from kbhooks.core.session import Session, known_tokens, peek

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(JSON)
def test_fastjson_agrees_with_the_standard_library(value):
    assert fastjson.loads(json.dumps(value)) == json.loads(fastjson.dumps(value)) == value


def test_a_session_that_shrinks_is_read_back_whole(repo):
    with Session(repo.project, "one") as session:
        session.shown = ["x" * 500]
    with Session(repo.project, "one") as session:
        session.shown, session.writes = [], 3
    assert (peek(repo.project, "one").shown, peek(repo.project, "one").writes) == ([], 3)


def test_a_damaged_field_falls_back_alone(repo):
    repo.write(".kbhooks/local/sessions/one", '{"shown": 7, "writes": 2, "_token": "other"}')
    session = peek(repo.project, "one")
    assert (session.shown, session.writes, session.token) == ([], 2, "one")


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
