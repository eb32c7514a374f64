import json

import pytest

from kbhooks.core import limits
from kbhooks.labels.evidence import hash_of
from tests.lint.notes import note

BOOK = "clean.ipynb"
CELLS = ("import pandas as pd\ndf = pd.read_csv('é.csv')", "df = df.dropna()\ndf.head()", "df.plot()")


def notebook(cells=CELLS, run=0, output="5 rows\n", as_lists=True, **layout):
    """As Jupyter saves it. An output has a `source` of its own, which is no cell's."""
    shown = {
        "output_type": "display_data",
        "data": {"text/plain": [output], "application/json": {"source": run}},
    }
    entries = [
        {
            "cell_type": "code",
            "execution_count": run + number,
            "id": f"cell-{run}-{number}",
            "metadata": {},
            "outputs": [shown] * run,
            "source": source.splitlines(keepends=True) if as_lists else source,
        }
        for number, source in enumerate(cells)
    ]
    book = {"cells": entries, "metadata": {"language_info": {"version": f"3.{run}"}}, "nbformat": 4}
    return json.dumps(book, **{"indent": 1, "ensure_ascii": False} | layout) + "\n"


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1


def shown(repo):
    return repo.kb("show", "gaps", "--json").json


@pytest.fixture(params=["whole", "two cells"])
def cited(repo, request):
    repo.write(BOOK, text := notebook(run=1))
    lines = f":L2-L{line_of(text, 'df.head') + 2}"
    repo.add("Gaps", "--evidence", BOOK + ("" if request.param == "whole" else lines))
    repo.commit()
    return request.param


@pytest.mark.parametrize(
    "saved",
    [
        notebook(run=3),
        notebook(run=0),
        notebook((*CELLS, ""), run=2),
        notebook(as_lists=False, indent=2, ensure_ascii=True),
        notebook(indent=None),
        notebook(run=2).replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=["run again", "cleared", "an empty cell", "another writer", "one line", "windows"],
)
def test_the_same_source_stays_fresh(repo, cited, saved):
    repo.write(BOOK, saved)
    assert shown(repo)["label"] == "unverified"
    repo.kb("lint", "--fix")
    repo.write(BOOK, notebook(run=1))
    assert shown(repo)["label"] == "unverified"


def test_a_changed_cell_is_stale_and_shown_and_can_be_cited_again(repo, cited):
    repo.write(BOOK, notebook(run=2).replace("dropna", "ffill"))
    stale = shown(repo)
    changed = [line for line in stale["evidence"][0]["diff"] if line[0] != " "]
    assert (stale["label"], changed) == ("stale", ["- df = df.dropna()", "+ df = df.ffill()"])
    repo.kb(*stale["next"].split()[1:])
    repo.write(BOOK, notebook(run=4).replace("dropna", "ffill"))
    assert shown(repo)["label"] == "unverified"


def test_another_cell_counts_only_for_the_whole_notebook(repo, cited):
    repo.write(BOOK, text := notebook(("# Load", *CELLS[:2], "df.hist()"), run=2))
    assert shown(repo)["label"] == ("stale" if cited == "whole" else "unverified")
    if cited != "whole":
        assert (
            shown(repo)["evidence"][0]["now"]
            == f"{BOOK}:L{line_of(text, 'import')}-L{line_of(text, 'df.head')}"
        )


@pytest.mark.parametrize(
    "text", ["<<<<<<< HEAD\n", "[]", '{"cells": [1]}', '{"cells": [{"source": [1]}]}', "[" * 9999]
)
def test_what_is_no_notebook_is_stale_and_is_cited_as_plain_lines(repo, cited, text):
    repo.write(BOOK, text)
    assert shown(repo)["label"] == "stale"
    repo.kb("verify", "gaps", "--evidence", BOOK)
    assert shown(repo)["label"] == "unverified"


def test_outputs_may_grow_past_the_limit_of_other_files(repo, cited, monkeypatch):
    monkeypatch.setattr(limits, "EVIDENCE_BYTES", 5000)
    repo.write(BOOK, notebook(run=1, output="x" * 5000))
    assert shown(repo)["label"] == "unverified"
    monkeypatch.setattr(limits, "NOTEBOOK_BYTES", 6000)
    assert shown(repo)["evidence"][0]["state"] == "is larger than the limit of 6,000 bytes"


def test_an_output_can_be_cited(repo):
    repo.write(BOOK, text := notebook(CELLS[:1], run=1))
    repo.add("Gaps", "--evidence", f"{BOOK}:L{line_of(text, '5 rows')}")
    repo.write(BOOK, text.replace("5 rows", "6 rows"))
    assert shown(repo)["label"] == "stale"


def test_a_stored_hash_of_the_plain_lines_keeps_its_meaning(repo):
    repo.write(BOOK, text := notebook(run=1))
    entry = f"evidence:\n- {{at: {BOOK}, hash: '{hash_of(text.splitlines())}'}}\n"
    repo.write("kb/solutions/gaps.md", note("Gaps", entry))
    assert shown(repo)["label"] == "unverified"
    repo.write(BOOK, notebook(run=2))
    assert shown(repo)["label"] == "stale"
