"""A change of Markdown's layout alone costs no label. A change of what it says does."""

import re
import subprocess

import pytest

from kbhooks.actions.confirm import confirm
from kbhooks.core.gist import gist
from kbhooks.labels.label import Labeller
from kbhooks.labels.wishes import is_wish
from kbhooks.recall.catalog import get_record

TEXT = """Deploys
=======

The *blue* pool takes traffic first, and the green pool follows once the health check has passed twice.
Never skip __the check__, as 2 * 3 pods restart.

* drain `old  pods`
    * then wait
* read [the guide](https://example.com/guide 'Guide')

1) one
1) two

|pool|size|
|-|-:|
|blue|3|

~~~python
if ready:
    go()
~~~

***

> 先に青いプールへ流し、ヘルスチェックが二回通ってから緑のプールへ切り替える。
"""
REFORMATTED = """# Deploys

The _blue_ pool takes traffic first, and the green pool
follows once the health check has passed twice. Never
skip **the check**, as 2 \\* 3 pods restart.

- drain `old  pods`

  - then wait

- read [the guide](https://example.com/guide "Guide")

1. one
2. two

| pool | size |
| ---- | ---: |
| blue |    3 |

```python
if ready:
    go()
```

---

> 先に青いプールへ流し、ヘルスチェックが
> 二回通ってから緑のプールへ切り替える。
"""
CITED = ("docs/deploys.md", "docs/deploys.md:L5-L5", "docs/deploys.md:L16-L21")


def labels(repo):
    return {record["id"]: record["label"] for record in repo.kb("list", "--json").json["records"]}


def edit(repo, old, new):
    for path in [*(repo / "kb").rglob("*.md"), repo / "docs/deploys.md"]:
        path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def labelled(repo):
    """Everything that has a hash of Markdown: seals, cited files and lines, and a page's sources."""
    repo.write("docs/deploys.md", TEXT)
    proved = ("--proof", "grep -q App README.md", "--distinct")
    repo.add("Sealed", "--body", TEXT, *proved)
    confirm(repo.project, get_record(repo.project, repo.add("Vouched", "--body", TEXT, "--distinct")), True)
    for name, at in zip(("Whole", "Sentence", "Code"), CITED, strict=True):
        repo.add(name, "--evidence", at, *proved)
    repo.kb("ingest", "docs/deploys.md")
    for name, source in (("From a file", "deploys"), ("From a record", "sealed")):
        repo.kb("add", "page", name, "--summary", f"{name}.", "--body", name, "--source", source, *proved)
    assert set(labels(repo).values()) == {"verified", "confirmed"}
    return repo


def as_stored_before_gists(repo):
    for path in (repo / "kb").rglob("*.*"):
        if path.is_file():
            path.write_text(re.sub(r", gist: '?[\w-]+'?|\ngist: .*", "", path.read_text()))
    repo.commit()


def test_layout_is_no_part_of_a_gist():
    assert gist(TEXT) == gist(REFORMATTED)


def test_stored_gists_stay_true():
    assert gist(TEXT) == "14-c7c4e2186439ad9d"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Never", "Always"),
        ("    go()", "go()"),
        ("go()", "go( )"),
        ("old  pods", "old pods"),
        ("    * then", "* then"),
        ("/guide", "/guides"),
        ("|3|", "|3|4|"),
        ("|blue|3|", "|3|blue|"),
        ("1) one", "5) one"),
        ("1) one\n1) two", "- one\n- two"),
        ("~~~python", "~~~ruby"),
        ("2 * 3 pods", "2*3* pods"),
        ("> 先", "先"),
    ],
)
def test_meaning_is(old, new):
    assert gist(TEXT.replace(old, new)) != gist(TEXT)


def test_front_matter_counts_by_its_values():
    assert gist("---\na: ['x y']\n---\nb") == gist('---\na:\n  - "x\n    y"\n---\n\nb')
    assert gist("---\na: x\n---\nb") != gist("---\na: y\n---\nb")


@pytest.mark.parametrize("has_gists", [True, False])
def test_layout_costs_no_label_and_a_word_costs_those_that_rest_on_it(labelled, has_gists):
    before = labels(labelled)
    if not has_gists:
        as_stored_before_gists(labelled)
    edit(labelled, TEXT.strip(), REFORMATTED.strip())
    assert labels(labelled) == before
    labelled.kb("lint", "--fix")
    assert labels(labelled) == before
    edit(labelled, "pods restart.", "pods restart. Or do.")
    assert labels(labelled) == dict.fromkeys(before, "stale") | {
        "code": "verified",
        "sealed": "unverified",
        "vouched": "unverified",
    }
    assert "raw-edited" in labelled.kb("lint", code=1).out


def test_a_gist_vouches_for_no_other_proof(labelled):
    edit(labelled, "grep -q App", "grep -q A")
    assert labels(labelled)["sealed"] == "unverified"


def test_the_second_look_is_taken_once(labelled, monkeypatch):
    edit(labelled, TEXT.strip(), REFORMATTED.strip())
    before = labels(labelled)
    records = [get_record(labelled.project, name) for name in before]
    monkeypatch.delattr("kbhooks.core.gist.passages")
    labeller = Labeller(labelled.project, bool)
    assert {record.id: labeller.label(record).name for record in records} == before


def test_a_preference_stays_the_users_own(repo):
    repo.kb("add", "preference", "Small commits", "--summary", "Keep them small.", "--why", "*Quick* review.")
    path = repo / "kb/preferences/small-commits.md"
    for text, holds in (("_Quick_\nreview.", True), ("Slow review.", False)):
        path.write_text(path.read_text().partition("**Why:**")[0] + f"**Why:** {text}\n")
        assert is_wish(repo.project, get_record(repo.project, "small-commits")) is holds


@pytest.mark.e2e
def test_records_come_through_prettier_and_sources_stay_as_they_are(labelled, team_tools):
    labelled.kb("ingest", labelled.write("data.json", '{"a":1}'))
    before = labels(labelled)
    for options in ([], ["--prose-wrap=always", "--print-width=50", "--single-quote", "--use-tabs"]):
        subprocess.run(["prettier", "--write", *options, "."], cwd=labelled.path, check=True)
        assert labelled.read("docs/deploys.md") != TEXT
        assert (labelled.read("kb/raw/deploys.md"), labelled.read("kb/raw/data.json")) == (TEXT, '{"a":1}')
        assert labels(labelled) == before
        labelled.kb("lint")


def test_forget_takes_all_of_a_wrapped_entry_from_the_index_page(repo):
    repo.add("Pools", summary="Blue goes first.")
    repo.kb("index", "--write")
    repo.write("kb/index.md", repo.read("kb/index.md").replace("Blue goes", "Blue\n  goes"))
    repo.kb("forget", "pools")
    assert "goes" not in repo.read("kb/index.md")
