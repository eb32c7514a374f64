"""The edges of single rules. Their plain cases are in fixtures/rules/."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbhooks.records.markdown import links, prose
from tests.lint.notes import findings, note, rules

PATH = "kb/solutions/rebuild.md"


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        ("Yesterday it broke.", "error"),
        ("It changed three weeks ago.", "error"),
        ("We fixed it last week.", "error"),
        ("Ship it next Monday.", "error"),
        ("In yesterday's run.", "error"),
        ("It works today.", "notice"),
        ("Run `git log --since yesterday`.", None),
        ("```\nyesterday\n```", None),
        ('The word "yesterday" is parsed.', None),
        ("Call date.today() or read yesterday.csv.", None),
        ("It fails in the last week of a quarter.", None),
    ],
)
def test_relative_dates(repo, body, severity):
    repo.write(PATH, note(body=body))
    assert findings(repo) == ([("relative-date", severity, PATH, 7)] if severity else [])


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("created: yesterday\n", "not a valid, absolute date"),
        ("created: 01/02/2026\n", "could be 2026-01-02 or 2026-02-01"),
        ("created: 2026-03-02\nupdated: 2026-03-01\n", "before it was created"),
        ("verified: true\n", "claims to be verified"),
        ("proof: {command: make, exit: 0}\n", "never ran the proof"),
        ("evidence: [src/app.py:L90-L99]\n", "past the end"),
        ("evidence: [../outside.py:L1-L2]\n", "outside the repository"),
        ("kind: lessn\n", "write `kind: lesson`"),
    ],
)
def test_a_message_names_the_cause(repo, extra, said):
    repo.write(PATH, note(extra=extra))
    assert said in repo.kb("lint", code=1).out


def test_each_kind_is_held_to_its_own_fields(repo):
    repo.write(PATH, "---\nkind: decision\ntitle: Use Redis\n---\n## Why\nIt is quick.\n")
    found = repo.kb("lint", "--json", code=1).json["findings"]
    assert [(one["severity"], one["message"].partition(";")[0]) for one in found] == [
        ("error", "this decision lacks its summary"),
        ("warning", "this decision lacks its rejected"),
    ]


@pytest.mark.parametrize(
    "link",
    [
        "[[Rotate the logs]] [[ROTATE-logs#Steps|how]] [[solutions/rotate-logs]] [[log rotation]]",
        "[a](rotate-logs.md) [b](../../src/app.py#L3) [c](src/app.py:3) [d](/README.md 'title')",
        "[a](<my file.txt>) [b](my%20file.txt) ![[my file.txt]]",
        "[a](https://example.com/x) [b](#heading) [c](mailto:a@example.com)",
        "`[[gone]]` <!-- [a](gone.md) -->\n~~~\n[[gone]]\n~~~",
        "if [[ -f x ]]; rows[[name]] [[1, 2]] [[:alpha:]] handlers[name](event)",
    ],
)
def test_links_that_lead_somewhere_and_text_that_is_no_link(repo, link):
    repo.write("kb/solutions/rotate-logs.md", note("Rotate the logs", "aliases: [Log rotation]\n"))
    repo.write("kb/solutions/my file.txt", "text")
    repo.write(PATH, note(body=link))
    assert findings(repo) == []


@pytest.mark.parametrize("link", ["[[gone|text]]", "[a](gone.md#top)", "![a](gone.png)", "[a]: docs/gone.md"])
def test_a_dead_link_is_found_on_its_line(repo, link):
    repo.write(PATH, note(body=f"```\ncode\n```\n{link}"))
    assert findings(repo) == [("dead-link", "error", PATH, 10)]


def test_a_successor_may_link_to_what_it_replaced(repo):
    repo.write("kb/solutions/old.md", note("Delete logs by hand"))
    repo.write("kb/solutions/new.md", note("Rotate logs", "supersedes: [old]\n", "Unlike [[old]]."))
    repo.write(PATH, note(body="See [it](old.md)."))
    assert findings(repo) == [("retired-link", "warning", PATH, 7)]


def test_a_secret_is_found_in_any_file_of_the_store(repo):
    line = "AK" + "IA" + "Q7ZR2LMV9CTB4KWN\n"
    files = {
        "kb/raw/dump.txt": line,
        "kb/solutions/retired.md": note(extra="status: retired\n", body=line),
        "kb/threads/task.md": line,
    }
    for name, text in files.items():
        repo.write(name, text)
    assert [(rule, path) for rule, _, path, _ in findings(repo)] == [("secret", name) for name in files]


def test_a_link_out_of_the_repository_is_reported_and_not_read(repo, tmp_path):
    outside = tmp_path / "outside.md"
    outside.write_text(note(body="yesterday"))
    (repo / "kb/link.md").symlink_to(outside)
    assert rules(repo) == ["unreadable"]


def test_many_retractions_are_each_still_found(repo):
    birds = ["auk", "crow", "dove", "emu", "finch", "gull", "heron", "ibis", "jay", "kite", "鹤"]
    entries = "".join(
        f"- {{wrong: {bird} caches hold 40 rows, right: caches hold 15 rows}}\n" for bird in birds
    )
    repo.write(PATH, note(extra=f"retracted:\n{entries}"))
    repo.write(
        "kb/solutions/b.md",
        note("Birds", body="\n\n".join(f"{bird} cache holds forty rows" for bird in birds)),
    )
    assert findings(repo) == [
        ("retracted", "error", "kb/solutions/b.md", 7 + 2 * n) for n in range(len(birds))
    ]


@given(st.text(alphabet="`~[]()<>!-#|:\\ \nab.é", max_size=80))
def test_any_markdown_keeps_its_offsets(body):
    assert [len(line) for line in prose(body).split("\n")] == [len(line) for line in body.split("\n")]
    assert all(body[link.offset] in "[]" for link in links(body))


@pytest.mark.parametrize(
    ("wrong", "body", "severity"),
    [
        ("the cache cuts build time by 40%", "Caching cuts build time by 40 percent.", "error"),
        ("the cache cuts build time by 40%", "The cache reduces build time by 40%.", "warning"),
        ("40%", "Set the width to 40%.", "warning"),
    ],
)
def test_only_a_certain_copy_of_a_retracted_claim_blocks(repo, wrong, body, severity):
    repo.write("kb/solutions/cache.md", note("Cache", f'retracted: [{{wrong: "{wrong}"}}]\n'))
    repo.write(PATH, note(body=body))
    assert findings(repo) == [("retracted", severity, PATH, 7)]


def test_an_empty_file_is_named(repo):
    repo.write(PATH, "\n")
    assert findings(repo) == [("unreadable", "notice", PATH, 1)]
