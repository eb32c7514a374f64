"""Notes as people save them, and notes that are broken or hostile."""

import os

import pytest

from kbhooks.core import limits
from kbhooks.records.dates import iso_date
from kbhooks.records.parse import parse_note

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "upper-case keys": lambda text: (
        text.replace("\ntitle:", "\nTitle:").replace("\nproof:", "\nPROOF:").encode()
    ),
    "upper-case kind": lambda text: text.replace("kind: solution", "kind: Solution").encode(),
    "blank lines and spaces": lambda text: ("\n" + text.replace("\n", "  \n") + "\n\n").encode(),
}


def listed(repo):
    return {hit["id"]: hit for hit in repo.kb("list", "--json").json["records"]}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_record_reads_the_same_however_it_is_saved(repo, way):
    repo.add("Café menu", "--evidence", "src/app.py:L3-L5", "--proof", "grep -q greet src/app.py")
    before = listed(repo)
    repo.write("kb/solutions/cafe-menu.md", SAVED_AS[way](repo.read("kb/solutions/cafe-menu.md")))
    assert listed(repo) == before
    assert before["cafe-menu"]["label"] == "verified"


@pytest.mark.parametrize(
    ("written", "day"),
    [
        *((text, "2026-03-02") for text in ("2026-03-02T09:00:00Z", "2026/03/02", "2026-3-2", "20260302")),
        *((text, "2026-03-02") for text in ("2 March 2026", "Mar 2, 2026", "2026年3月2日", "02-Mar-2026")),
        ("25.03.2026", "2026-03-25"),
        ("03/25/2026", "2026-03-25"),
        ("2028-02-29", "2028-02-29"),
        *((text, "") for text in ("02/03/2026", "2026-02-30", "2026-13-01", "March 2026", "yesterday", "12")),
    ],
)
def test_a_date_is_read_in_any_spelling_but_never_guessed(written, day):
    assert iso_date(written) == day


def test_broken_notes_are_read_as_far_as_they_go_and_never_rewritten(repo):
    broken = {
        "quote": '---\ntitle: "Half" quoted: oops\ntags:\n  - `tick`\n---\nThe body stays.\n',
        "rule": "---\n\n# After a rule\n\nThe body stays.\n",
        "rules": "---\nJust prose.\n---\n# Between rules\n",
    }
    for name, text in broken.items():
        repo.write(f"kb/{name}.md", text)
    good = repo.add("A good one")
    titles = {record_id: hit["title"] for record_id, hit in listed(repo).items()}
    assert titles == {
        "quote": '"Half" quoted: oops',
        "rule": "After a rule",
        "rules": "Between rules",
        good: "A good one",
    }
    for name, text in broken.items():
        assert f"kb/{name}.md" in repo.kb("retire", name, "--reason", "Broken", code=1).err
        assert repo.read(f"kb/{name}.md") == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\nformat: 2\ntitle: Later\n---\n", "has format 2"),
        ("x" * (limits.NOTE_BYTES + 1), "the limit is"),
        ("---\n" + "k: v\n" * limits.FRONT_MATTER_CHARS + "---\n", "front matter"),
        ("\x89PNG\r\n\0\0\0", "is not text"),
    ],
    ids=["newer format", "too large", "front matter too large", "binary"],
)
def test_a_note_that_cannot_be_read_is_named_and_the_others_still_are_read(repo, text, cause):
    repo.write("kb/odd.md", text)
    good = repo.add("A good one")
    ran = repo.kb("list")
    assert good in ran.out and "odd" not in ran.out
    assert "kb/odd.md" in ran.err and cause in ran.err
    assert cause in repo.kb("show", "odd", code=1).err


def test_aliases_and_nesting_cannot_blow_up():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    for front in (bomb, "a: " + "[" * 5000 + "]" * 5000 + "\n"):
        record = parse_note(f"---\ntitle: Still read\n{front}---\n", "bomb.md")
        assert record.problem and record.title == "Still read"


@pytest.mark.parametrize("value", ["[a, [b]]", "{a: {b: c}}", "[{a: b}]", "''", "text"])
def test_a_value_of_the_wrong_shape_breaks_no_command(repo, value):
    keys = "title summary kind tags date status evidence sources proof confirmed supersedes retired when"
    for name, start in (("ours", "format: 1\n"), ("theirs", "")):
        front = "".join(f"{key}: {value}\n" for key in keys.split())
        repo.write(f"kb/{name}.md", f"---\n{start}{front}---\nBody.\n")
    records = listed(repo)
    assert len(records) == 2
    for record_id in records:
        assert repo.kb("show", record_id).out.endswith("Body.\n")
    assert repo.kb("index").out.count("\n- [") == 2


def test_a_link_never_brings_in_a_file_from_outside_or_one_that_is_no_note(repo, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/diary.md").write_text("# Private diary\n")
    repo.write(".env", "PRIVATE=1\n")
    repo.write("docs/guide.md", "# Guide\n")
    (repo / "kb/file.md").symlink_to(tmp_path / "private/diary.md")
    (repo / "kb/folder").symlink_to(tmp_path / "private")
    (repo / "kb/env.md").symlink_to("../.env")
    (repo / "kb/guide.md").symlink_to("../docs/guide.md")
    os.mkfifo(repo / "kb/pipe.md")
    assert list(listed(repo)) == ["guide"]
    assert "outside the repository" in repo.kb("show", "file", code=1).err


def test_a_note_cannot_drive_the_terminal(repo):
    repo.write("kb/x.md", '---\ntitle: "a\\e[2Jb"\ntags: ["\\e]0;t\\a"]\n---\nc\x1b[31md\n')
    for command in (["list"], ["show", "x"], ["index"]):
        assert "\x1b" not in repo.kb(*command).out
