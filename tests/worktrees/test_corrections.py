"""Two sides' changes to one record."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbhooks.core.encodings import decode
from kbhooks.records.parse import parse_note
from kbhooks.worktrees.merge.corrections import merged_record
from kbhooks.worktrees.merge.prose import merged_prose
from kbhooks.worktrees.merge.versions import Clash
from tests.worktrees.steps import note, start


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a\nb", "A\nb", "a\nB", "A\nB"),
        ("a\nb\nc", "b\nc", "a\nB\nc", "B\nc"),
        ("Run it. Wait.", "Never run it. Wait.", "Run it. Sleep.", "Never run it. Sleep."),
        ("Go monthly by vault.", "Go weekly by vault.", "Go monthly by sops.", "Go weekly by sops."),
        ("a b c d", "A b c d", "A b c D", "A b c D"),
        ("每月轮换。用甲。", "每周轮换。用甲。", "每月轮换。用乙。", "每周轮换。用乙。"),
        ("- a", "- a\n- b", "- a\n- c", "- a\n- b\n- c"),
        ("a", "a\n\n**Why:** b", "a\n\n**Rejected:** c", "a\n\n**Why:** b\n\n**Rejected:** c"),
        ("a", "a\n\n**Why:** b", "a\n\n**Why:** c", None),
        ("a", "a\nIt is quick.", "a\nIt is slow.", None),
        ("Go monthly.", "Go weekly.", "Go daily.", None),
        ("Wait five minutes now", "Wait ten minutes now", "Wait five hours now", None),
        ("Always run it before tests.", "Never run it before tests.", "Always run it after tests.", None),
        ("a\nb c d\ne", "a\ne", "a\nb C d\ne", None),
    ],
)
def test_text_merges_unless_both_changed_one_statement(base, ours, theirs, merged):
    if merged is None:
        for one, other in ((ours, theirs), (theirs, ours)):
            with pytest.raises(Clash):
                merged_prose(one, base, other)
    else:
        assert merged_prose(ours, base, theirs) == merged
        assert sorted(merged_prose(theirs, base, ours)) == sorted(merged)


@given(st.lists(st.tuples(st.sampled_from("-12"), st.sampled_from([" ", ". ", "\n", "\n\n"])), max_size=12))
def test_each_sides_words_arrive_if_another_word_stands_between(plan):
    def text(sides):
        return "".join(f"{'new' if by in sides else 'old'}{n} k{n}{gap}" for n, (by, gap) in enumerate(plan))

    assert merged_prose(text("1"), text(""), text("2")) == text("12")


def record(front):
    return f"---\nformat: 1\nkind: solution\ntitle: Cache\n{front}\n---\nText.\n".encode()


def meta_of(content):
    return parse_note(decode(content), "cache.md").meta


PASSED, FAILED = (f"proof: {{command: make, exit: {code}, date: 2026-03-02}}" for code in (0, 1))
TAKEN_BACK = "retracted:\n- {wrong: a, right: b, date: 2026-03-0%d}"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("tags: [a, b]", "tags: [a, b, c]", "tags: [b, d]", "tags: [b, c, d]"),
        ("", "tags: [a]", "tags: [b]", "tags: [a, b]"),
        ("updated: 2026-03-01", "updated: 2026-03-02", "updated: 2026-03-03", "updated: 2026-03-03"),
        ("", TAKEN_BACK % 1, TAKEN_BACK % 2, TAKEN_BACK % 1),
        ("", PASSED, FAILED, FAILED),
        ("", FAILED, PASSED.replace("02}", "03}"), PASSED.replace("02}", "03}")),
        ("", PASSED, PASSED.replace("make", "tox"), None),
        ("", "status: retired\nretired: {reason: a}", "status: superseded\nretired: {by: b}", "ours"),
        ("then: warn", "then: refuse", "then: require", None),
        ("summary: a", "summary: b", "summary: [", None),
    ],
)
def test_front_matter_merges_by_field(base, ours, theirs, merged):
    versions = list(map(record, (ours, base, theirs)))
    if merged is None:
        with pytest.raises(Clash):
            merged_record("cache.md", *versions)
    else:
        wanted = record(ours if merged == "ours" else merged)
        assert meta_of(merged_record("cache.md", *versions)) == meta_of(wanted)


@pytest.mark.parametrize("front", ["", "---\ndraft: true # for now\n---\n"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_another_tools_note_keeps_its_layout_and_encoding(front, encoding):
    def page(lines):
        return f"{front}# Cache\n\n{lines}\n".replace("\n", "\r\n").encode(encoding)

    assert merged_record("cache.md", page("Ä\nb"), page("a\nb"), page("a\nB")) == page("Ä\nB")


def test_landing_merges_corrections_by_the_same_rule(repo):
    repo.write("kb/solutions/cache.md", note("Cache", "Purge the zebra monthly with vault."))
    repo.commit()
    one, two = start(repo, "one"), start(repo, "two")
    for tree, old, new in ((one, "zebra", "giraffe"), (two, "vault", "sops")):
        tree.write("kb/solutions/cache.md", tree.read("kb/solutions/cache.md").replace(old, new))
    repo.kb("land", "one")
    repo.kb("land", "two")
    assert repo.read("kb/solutions/cache.md") == note("Cache", "Purge the giraffe monthly with sops.")
