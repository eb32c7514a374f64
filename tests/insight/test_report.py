"""The file that `report` writes. test_report_page.py reads it in a browser."""

import os
import shlex
from datetime import date, timedelta

import pytest
from bs4 import BeautifulSoup

from kbhooks.insight.page.rows import longest_body
from tests.insight.notes import TOKEN, log, note, report_rows

RELEASED_OPENING = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src &#39;none&#39;">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>shop: memory report</title>
"""


def rendered(repo, body):
    note(repo, "subject", body=body)
    return BeautifulSoup(report_rows(repo)["subject"]["body"], "html.parser")


def test_by_default_the_checkout_stays_clean(repo):
    note(repo, "release-checklist")
    repo.commit()
    assert list(report_rows(repo)) == ["release-checklist"]
    assert repo.git("status", "--porcelain") == ""


def test_it_leaves_out_retired_records_and_masks_secrets(repo):
    note(repo, "old-way", status="deprecated")
    note(repo, "deploy", body=f"Use {TOKEN} for now.")
    assert [row["body"] for row in report_rows(repo).values()] == ["<p>Use [masked] for now.</p>"]


def test_no_field_shows_a_secret(repo):
    escaped = [TOKEN.replace("_", mark) for mark in ("\\_", "&#95;")]
    body = " ".join(
        f"{one} [a](https://example.invalid/?t={one}) ![{one}]({one})" for one in (TOKEN, *escaped)
    )
    fields = {
        "symptoms": [TOKEN],
        "tags": [TOKEN],
        "other": {TOKEN: [TOKEN]},
        "db_password": "x9Kq2mVt7Lp4Zr8w",
        "written_by": dict.fromkeys(("runtime", "branch", "goal"), TOKEN),
        "when": {"command": TOKEN},
        "proof": {"command": f"curl {TOKEN}", "exit": 1, "output": TOKEN},
        "evidence": [f"{TOKEN}.py:L1-L2"],
    }
    note(repo, TOKEN, TOKEN, body + f" [[{TOKEN}]]", **fields)
    repo.add("Greeting", "--evidence", "src/app.py:L3-L5")
    repo.write("src/app.py", repo.read("src/app.py").replace("hello", TOKEN))
    log(repo, {"time": 1772452800, "what": "rule", "id": TOKEN})
    repo.write(".kbhooks/local/failures.log", f'{{"time": 1, "what": "k", "line": "denied: {TOKEN}"}}\n')
    assert "+     message = f'[masked] {name}'" in report_rows(repo)["greeting"]["evidence"][0]["diff"]
    page = repo.read(".kbhooks/local/report.html")
    assert "denied: [masked]" in page
    assert [secret for secret in (TOKEN[4:16], fields["db_password"]) if secret in page] == []


def test_a_place_that_cannot_take_it_is_refused_with_a_hint(repo):
    assert "src is a folder" in repo.kb("report", "--output", "src", code=1).err
    assert "hint: kbhooks report --output" in repo.kb("report", "--output", "README.md/r.html", code=1).err


@pytest.mark.parametrize(
    "content",
    [b"# Plans\n", b"<!doctype html><title>Shop</title>", b"\0\xff", b"Ours: " + RELEASED_OPENING.encode()],
)
def test_a_file_that_is_no_report_is_kept_and_the_hint_works(repo, content):
    for name in ("kb.html", "kb-2.html"):
        repo.write(name, content)
    message, hint = repo.kb("report", "-o", "kb.html", code=1).err.split("hint: kbhooks ")
    assert "kb.html is not a report" in message
    assert repo.kb(*shlex.split(hint)).out.endswith("kb-3.html\n")
    assert (repo / "kb.html").read_bytes() == content


@pytest.mark.parametrize("content", ["", RELEASED_OPENING, "\ufeff" + RELEASED_OPENING.replace("\n", "\r\n")])
def test_an_empty_file_and_a_report_of_any_version_are_replaced(repo, content):
    repo.write("old.html", content)
    for name in ("first", "second"):
        note(repo, name)
        repo.kb("report", "-o", "old.html")
        assert f'"id":"{name}"' in repo.read("old.html")


def test_it_goes_into_a_new_folder_a_pipe_or_a_device(repo):
    repo.kb("report", "-o", "new/page.html")
    assert repo.spawn("report", "-o", "/dev/stdout").out.startswith(repo.read("new/page.html"))
    assert repo.kb("report", "-o", os.devnull, "--json").json["path"] == os.devnull


@pytest.mark.parametrize(
    ("lengths", "longest"),
    [([], None), ([1, 1, 98], None), ([1, 1, 99], 98), ([70, 10, 500], 45), ([9] * 200, 0)],
)
def test_only_the_longest_are_cut_and_only_if_all_do_not_fit(lengths, longest):
    assert longest_body(lengths, 100) == longest


def test_no_link_runs_or_fetches_anything(repo):
    targets = ["javascript:alert(1)", "JaVaScRiPt&#58;x", "data:image/png;base64,AA", "file:///x", "//host/x"]
    body = "\n\n".join(f"[a]({one}) ![b]({one}) <{one}>" for one in targets)
    html = rendered(repo, body + "\n\n[web](https://example.invalid/) ![plan](https://example.invalid/p.png)")
    assert {tag.name for tag in html.find_all()} == {"p", "a"}
    assert [(one.text, one["href"]) for one in html.select("[href]")] == [
        ("web", "https://example.invalid/"),
        ("[image: plan]", "https://example.invalid/p.png"),
    ]


def test_links_lead_to_the_record_that_is_meant(repo):
    note(repo, "locks", "Database locks", aliases=["mutexes"])
    note(repo, "old-way", status="retired")
    for name in ("solutions/set up", "errors/set up"):
        repo.write(f"kb/{name}.md", f"# In {name}\n")
    meant = {
        "[a](locks.md#fix)": "locks",
        "[a](./locks)": "locks",
        "[a](/kb/solutions/locks.md)": "locks",
        "[[locks]]": "locks",
        "[[Database locks#Fix|these]]": "locks",
        "[[mutexes]]": "locks",
        "[a](set%20up.md)": "solutions%2Fset%20up",
        "[a](<../errors/set up.md>)": "errors%2Fset%20up",
        "[[errors/set up]]": "errors%2Fset%20up",
    }
    others = "[a](old-way.md) [a](elsewhere/locks.md) [a](../../src/app.py) [a](#top) `[[locks]]` [[bin]]"
    html = rendered(repo, " ".join([*meant, others]))
    assert [one["href"] for one in html.select("[href]")] == [f"#record={one}" for one in meant.values()]
    assert html.text.endswith("[[locks]] [[bin]]")


def test_a_link_to_one_lesson_of_a_file_leads_to_that_lesson(repo):
    repo.configure("format: 1\nstores:\n- path: LESSONS.md\n")
    lessons = (
        f"## {name}\n\nIt failed twice, so check it before each release.\n"
        for name in ("Ports", "Locks", "Keys")
    )
    repo.write("LESSONS.md", "# Lessons\n\n" + "\n".join(lessons))
    assert rendered(repo, "[a](../../LESSONS.md#locks)").a["href"] == "#record=LESSONS%23locks"


def test_a_failing_record_also_shows_every_reason_for_which_it_is_stale(repo):
    for name in ("one", "two"):
        repo.write(f"lib/{name}.py", "pass\n")
    sources = [word for name in ("first", "second") for word in ("--source", note(repo, name))]
    repo.add("Subject", *sources, "--proof", "test -d lib", "--evidence", "README.md", kind="page")
    note(repo, "names", body="Read `lib/one.py` and `lib/two.py`.")
    repo.commit()
    repo.git("rm", "-rq", "lib", "README.md")
    repo.commit()
    repo.write("README.md", "# Another\n")
    repo.kb("verify", code=1)
    for name in ("first", "second"):
        note(repo, name, body="Do it another way.")
    rows = report_rows(repo)
    assert rows["subject"]["reasons"] == [
        f"`test -d lib` failed on {date.today()} with exit code 1",
        "README.md changed",
        "its source first changed",
        "its source second changed",
    ]
    assert [reason.split()[2] for reason in rows["names"]["reasons"]] == ["lib/one.py,", "lib/two.py,"]


def test_new_is_what_was_created_in_the_last_seven_days(repo):
    for days in (-400, 0, 7, 8):
        note(repo, f"d{days}", created=str(date.today() - timedelta(days)))
    assert [name for name, row in report_rows(repo).items() if "new this week" in row["marks"]] == [
        "d0",
        "d7",
    ]


def test_a_title_with_nothing_printable_still_gives_a_link(repo):
    note(repo, "odd", "\u202e", status="stale")
    assert report_rows(repo)["odd"]["title"] == "Untitled"
