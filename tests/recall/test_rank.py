"""Each part of the score, shown by two notes or two prompts that differ in that alone."""

import pytest

from kbhooks.recall.index.access import ask_index
from kbhooks.recall.query import Query
from kbhooks.recall.rank import rank
from tests.recall.stores import OTHERS, fill, note

PROMPT = "quokka burrow collapse"
PADDING = " ".join(f"pebble{number}" for number in range(300))


def scores(repo, prompt=PROMPT):
    matches = ask_index(repo.project, lambda index: rank(index, Query(index, prompt)), seconds=None)
    return {match.stem: match.score for match in matches}


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        pytest.param(
            {"body": "gravel quokka burrow collapse"}, {"body": "collapse burrow gravel quokka"}, id="quoted"
        ),
        pytest.param({"body": "burrow quokka"}, {"body": f"burrow quokka {PADDING}"}, id="short body"),
        pytest.param({"body": "quokka burrow quokka"}, {"body": "quokka burrow gravel"}, id="said twice"),
        pytest.param(
            {"summary": "burrow quokka"}, {"summary": f"burrow quokka {PADDING}"}, id="short summary"
        ),
        pytest.param({"summary": "burrow quokka"}, {"body": f"burrow quokka {PADDING}"}, id="summary"),
        pytest.param({"title": "Gravel burrow quokka"}, {"body": f"burrow quokka {PADDING}"}, id="title"),
        pytest.param(
            {"title": "Gravel burrow quokka", "body": "quokka"},
            {"title": "Gravel burrow quokka", "body": "pebble"},
            id="title and body",
        ),
        pytest.param({"body": "burrow quokka gravel"}, {"body": "quokka quokka quokka"}, id="two words"),
    ],
)
def test_the_better_match_scores_higher(repo, better, worse):
    for name, fields in (("b-better", better), ("a-worse", worse)):
        note(repo, name, **{"title": "Gravel", "summary": "Gravel."} | fields)
    found = scores(repo)
    assert list(found) == ["b-better", "a-worse"]
    assert found["b-better"] > found["a-worse"] > 0


def test_three_words_count_as_quoted_only_side_by_side(repo):
    note(repo, "together", "Gravel", body="quokka burrow collapse gravel")
    note(repo, "apart", "Gravel", body="quokka burrow gravel collapse")
    note(repo, "shuffled", "Gravel", body="collapse burrow gravel quokka")
    found = scores(repo)
    assert found["together"] > found["apart"] == found["shuffled"]


def test_the_bar_rises_with_the_prompts_length(repo):
    note(repo, "one", "Gravel", body=PROMPT)
    padded = [" ".join([PROMPT, *PADDING.split()[:count]]) for count in (60, 300)]
    assert scores(repo, padded[0])["one"] > scores(repo, padded[1])["one"]


def test_the_bar_rises_where_many_notes_match_by_chance(repo):
    note(repo, "one", "Gravel", body=PROMPT)
    fill(repo, len(OTHERS))
    for number in range(8):
        note(repo, f"chance-{number}", "Gravel", body="collapse burrow")
    among_nine = scores(repo)["one"]
    note(repo, "chance-8", "Gravel", body="collapse burrow")
    assert scores(repo)["one"] < 0.9 * among_nine


@pytest.mark.parametrize(("citing", "passes"), [(8, True), (12, False)])
def test_a_cited_file_passes_the_gate_unless_many_records_cite_it(repo, citing, passes):
    for number in range(citing):
        note(repo, f"cites-{number}", "Gravel", evidence=["lib/wombat.c"])
    assert (max(scores(repo, "look at lib/wombat.c").values()) >= 1) == passes


def test_words_add_to_a_cited_file(repo):
    note(repo, "a-file", "Gravel", evidence=["lib/wombat.c"])
    note(repo, "b-both", "Gravel", body=PROMPT, evidence=["lib/wombat.c"])
    found = scores(repo, f"{PROMPT} in lib/wombat.c")
    assert found["b-both"] > found["a-file"] == 1
