import pytest

from kbhooks.records.markdown import first_heading, first_paragraph, links, prose, under_heading


@pytest.mark.parametrize(
    "hidden",
    [
        "```sh\n# Title\n## Fix\n```",
        "````md\n```\n# Title\n## Fix\n```\n````",
        "~~~\n```\n# Title\n## Fix\n~~~",
        "- ```\n  # Title\n  ```",
        "<!--\n# Title\n\n## Fix\n-->",
        "> # Title\n> ## Fix",
        "<b>Quote with</b> ``` marks",
    ],
)
def test_a_heading_in_code_a_comment_or_a_quotation_is_none(hidden):
    body = f"{hidden}\n\n# Real\n\n## Fix\nThis.\n### Detail\nThat.\n## Next\nOther."
    assert first_heading(body) == "Real"
    assert under_heading(body, ("fix",)) == "This.\n### Detail\nThat."


@pytest.mark.parametrize("body", ["Real\n====\n\nText.", "#\xa0Real\nText.", "# Real #\nText."])
def test_each_way_to_write_a_title(body):
    assert (first_heading(body), first_paragraph(body)) == ("Real", "Text.")


def test_prose_blanks_code_and_keeps_every_place():
    body = "a `b` c ``d ` e``\n\n    f\n\n```\ng\n```\nh <!-- i --> j \\` k"
    assert len(prose(body)) == len(body)
    assert prose(body).split() == ["a", "c", "h", "j", "\\`", "k"]


def test_links_come_with_their_places():
    body = "[a](a.md#top) `[b](b.md)` ![c](<c d.png>)\r\n"
    body += "[[e|f]] [a](a.md#top) g[h](i) [j](https://j.example)\n\n[k]: k.md"
    found = links(body)
    assert [link.target for link in found] == ["a.md", "c d.png", "e", "a.md", "k.md"]
    assert len({body.index(link.written, link.offset) for link in found}) == 5
