"""Notes that a model, an editor or a sync tool has left in an odd shape."""

import pytest

from kbhooks.core.digest import digest
from kbhooks.records.markdown import links
from kbhooks.records.parse import parse_note
from tests.agent import Agent

FRONT = "---\ntitle: Rotate thumbnails\ntags:\n  - media\n  - ios\nstatus: accepted\n---\n"
BODY = "\nPhones store a turn.\n\n## Fix\n\n```sh\nmake orient\n```\n"
STUB = "---\ntitle: thumbs\npermalink: notes/thumbs\n---\n\n"
SHAPES = {
    "fenced": f"```markdown\n{FRONT}{BODY}```\n",
    "in a longer fence": f"\n````md\n{FRONT}{BODY}````",
    "in a bare fence": f"```\n{FRONT}{BODY}```\n",
    "in a fence that is never closed": f"```markdown\n{FRONT}{BODY}",
    "under a stub": STUB + FRONT + BODY,
    "fenced under a stub": f"{STUB}~~~markdown\n{FRONT}{BODY}~~~\n",
    "no-break spaces": (FRONT + BODY).replace(" ", "\xa0").replace("Rotate\xa0", "Rotate "),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_note_reads_the_same_in_every_shape(shape):
    note = parse_note(SHAPES[shape], "thumbs.md")
    assert (note.title, note.summary, note.problem) == ("Rotate thumbnails", "Phones store a turn.", "")
    assert (note.tags, note.statuses, note.apply) == (
        ["media", "ios"],
        ["accepted"],
        "```sh\nmake orient\n```",
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_such_a_note_can_be_retired(repo, shape):
    repo.write("kb/thumbs.md", SHAPES[shape])
    repo.kb("retire", "thumbs", "--reason", "Old")
    [note] = repo.kb("list", "--retired", "--json").json["records"]
    assert (note["title"], note["tags"]) == ("Rotate thumbnails", ["media", "ios"])
    assert repo.read("kb/thumbs.md").count("title:") == 1


@pytest.mark.parametrize(
    "front, body",
    [
        ("", "```\n# install\nmake\n```\n\nThen run:\n\n```\nmake test\n```"),
        ("", "```sh\n# install\nmake\n```"),
        ("---\ntitle: Draft\n---\n", "---\nNote: this is a draft.\n---\nText."),
        ("---\nformat: 1\nkind: page\n---\n", "---\nstatus: retired\n---\nText."),
        ("---\nformat: 1\nkind: page\n---\n", "```markdown\n# A template\n```"),
    ],
)
def test_code_rules_and_the_body_of_our_own_records_stay_as_they_are(front, body):
    assert parse_note(front + body, "note.md").body == body


def test_lint_gives_the_line_in_a_fenced_note(repo):
    repo.write("kb/thumbs.md", "```markdown\n# Thumbs\n\nSee [it](gone.md).\n\nMore.\n```\n")
    assert "thumbs.md:4" in repo.kb("lint").out


@pytest.mark.parametrize("heading", ["What I Learned", "💡 Key takeaways:", "2. Lessons learned"])
def test_what_was_learned_is_the_summary_and_the_fix(heading):
    body = (
        f"# Use pnpm\n## Original prompt\n> Install it\n## {heading}\nnpm breaks the lock file.\n## Files\na"
    )
    note = parse_note(body, "pnpm.md")
    assert note.summary == note.apply == "npm breaks the lock file."
    # A page that cites it, and a confirmation, hold this digest.
    assert note.claim_hash() == digest(f"Use pnpm\0Install it\0{body}")


def test_a_numbered_lesson_is_not_the_fix_of_the_whole_note():
    assert parse_note("# Course\nAn outline.\n## Lesson 1\nSets.\n## Lesson 2\nMaps.", "a.md").apply == ""


@pytest.mark.parametrize(
    "globs",
    [
        "*.{ts,tsx},src/api/**",
        "*.{ts,tsx}, src/api/** # the client",
        '"*.{ts,tsx}, src/api/**"',
        "[*.{ts,tsx}, src/api/**]",
        '["*.{ts,tsx}", "src/api/**"]',
        "\n  - *.{ts,tsx}\n  - src/api/**",
    ],
)
def test_a_cursor_rule_is_read_without_being_valid_yaml(globs):
    front = f"description: Use when: resizing\nglobs: {globs}\nalwaysApply: false"
    rule = parse_note(f"---\n{front}\n---\n# Images\n\nCall autoOrient.\n", "images.md")
    assert (rule.globs, rule.problem) == (["*.{ts,tsx}", "src/api/**"], "")
    assert (rule.summary, rule.apply) == ("Use when: resizing", "Call autoOrient.")


def test_other_faults_beside_globs_are_still_named():
    assert "not valid YAML" in parse_note("---\nglobs: *.ts\ntags: [a\n---\nText.", "a.md").problem


@pytest.mark.parametrize(
    "globs, other, matching",
    [
        ("*.{ts,tsx}", "web/a.py", "web/a.tsx"),
        ("src/api/**/*.py", "src/api/a.txt", "src/api/v1/a.py"),
        ("**/*.test.ts", "a.ts", "web/a.test.ts"),
        ("Dockerfile*", "Docs.md", "ops/Dockerfile.dev"),
        ("*.ts, !*.d.ts", "a.d.ts", "a.ts"),
    ],
)
def test_a_rule_comes_with_the_first_file_that_its_globs_match(repo, globs, other, matching):
    repo.write("kb/images.md", f"---\ndescription: Resizing\nglobs: {globs}\n---\nTurn it first.\n")
    for path in (other, matching):
        repo.write(path, "x\n")
    agent = Agent(repo)
    assert agent.read(other).action == "pass"
    assert "do: Turn it first." in agent.read(matching).text
    assert agent.read(matching).action == "pass"


def test_a_glob_for_every_file_is_no_anchor(repo):
    repo.write("kb/tone.md", "---\nglobs: **/*\n---\nBe brief.\n")
    assert Agent(repo).read("src/app.py").action == "pass"


@pytest.mark.parametrize(
    "text, targets",
    [
        ("Add [[tool.mypy.overrides]] or [[gnu::cold]].", []),
        ("Add a [[bin]] table.", []),
        ("Put [[redirects]] into netlify.toml.", []),
        ('[[package]]\nname = "a"', []),
        ("See [[mypy-setup]] for pyproject.toml.", ["mypy-setup"]),
        (
            "See [[caching]], [[plan.md]], ![[map.png]] and [[Node.js]].",
            ["caching", "plan.md", "map.png", "Node.js"],
        ),
    ],
)
def test_a_table_of_toml_is_no_wiki_link(text, targets):
    assert [link.target for link in links(text) if not link.may_be_code] == targets


def test_a_name_with_dots_links_to_the_note_that_has_it(repo):
    repo.write("kb/wiki/lang.python.md", "# Python\n\nSee [[lang.perl]], and add [[tool.mypy]].\n")
    repo.write("kb/wiki/lang.md", "# Languages\n\nSee [[lang.python]].\n")
    for name in ("lang.perl", "tool-mypy"):
        repo.write(f"kb/wiki/{name}.md", f"---\nstatus: retired\n---\n# {name}\n")
    said = repo.kb("lint", code=None).out
    assert "lang.perl is retired" in said and "[[lang]]" in said
    assert "[[lang.python]]" not in said and "mypy" not in said


@pytest.mark.parametrize(
    "front, body, title, summary",
    [
        ("", "```markdown\n# Turning\nCall autoOrient.\n```", "thumbs", "thumbs"),
        ("title: Stub\nsummary: Synced.\n", "---\ntitle: Turning\n---\nCall autoOrient.", "Stub", "Synced."),
    ],
)
def test_a_digest_of_the_text_as_it_is_written_keeps_its_label(repo, front, body, title, summary):
    claim = f"{title}\0{summary}\0{body}"
    seal = digest("\0".join([claim, "confirmed", "2026-03-02", "", "", "Dev"]))
    note = f"---\n{front}confirmed: {{by: Dev, date: 2026-03-02, seal: {seal}}}\n---\n{body}\n"
    source = f"{{id: thumbs, at: thumbs.md, hash: {digest(claim)}}}"
    repo.write("kb/wiki/media.md", f"---\nsources: [{source}]\n---\n# Media\n")

    def labels(text):
        repo.write("kb/thumbs.md", text)
        return {one["title"]: one["label"] for one in repo.kb("list", "--json").json["records"]}

    assert labels(note) == {"Turning": "confirmed", "Media": "unverified"}
    assert labels(note.replace("autoOrient", "rotate")) == {"Turning": "unverified", "Media": "stale"}
