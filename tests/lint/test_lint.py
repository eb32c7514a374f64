"""The command: what it covers, how it reports, and what it leaves alone."""

import subprocess

import pytest

from tests.lint.notes import findings, note, rules
from tests.repo import ROOT

PATH = "kb/solutions/rebuild.md"
DATED = note(body="It broke yesterday.")


def test_a_fresh_install_with_a_record_of_every_kind_is_clean(plain_repo):
    repo = plain_repo
    repo.kb("install", "--yes", "--runtime", "claude-code", "--runtime", "codex")
    repo.write("outage.txt", "The queue filled the disk.\n")
    source = repo.kb("ingest", "outage.txt", "--json").json["id"]
    for kind, title, *options in [
        ("lesson", "Mocks hide timeouts", "--why", "w", "--apply", "a"),
        ("error", "Port is taken", "--why", "w", "--apply", "a", "--proof", "python src/app.py"),
        ("solution", "Back up first", "--apply", "a", "--when-command", "deploy*", "--then", "remind"),
        ("decision", "Keep sessions in Redis", "--why", "w", "--rejected", "r"),
        ("decision", "Keep sessions in Postgres", "--why", "w", "--rejected", "r", "--distinct"),
        ("exploration", "How greeting works", "--evidence", "src/app.py:L3-L5"),
        ("preference", "Small commits", "--why", "w"),
        ("page", "Outage", "--source", source),
    ]:
        repo.kb("add", kind, title, "--summary", f"{title}.", *options)
    assert repo.kb("lint").out == "No findings.\n"


def test_a_finding_is_reported_in_each_format(repo):
    repo.write("kb/solutions/a,b.md", DATED)
    message = '"yesterday" means nothing to a later reader; write the date'
    assert (
        repo.kb("lint", code=1).out == f"kb/solutions/a,b.md:7: error: {message} [relative-date]\n1 error.\n"
    )
    annotation = repo.kb("lint", "--format", "github", code=1).out.splitlines()[0]
    assert annotation == f"::error file=kb/solutions/a%2Cb.md,line=7,title=relative-date::{message}"
    (finding,) = repo.kb("lint", "--json", code=1).json["findings"]
    assert finding.keys() >= {"rule", "severity", "path", "line", "message"}


def test_paths_limit_what_is_reported(repo):
    repo.write(PATH, DATED)
    repo.write("kb/other/logs.md", note("Rotate logs", body="See [[nothing]]."))
    assert rules(repo, PATH) == ["relative-date"]
    assert rules(repo, "kb/other") == ["dead-link"]
    assert rules(repo, ".") == ["dead-link", "relative-date"]
    assert "does not exist" in repo.kb("lint", "kb/typo.md", code=2).err


def test_either_twin_is_reported_when_it_is_named(repo):
    for name in ("a", "b"):
        repo.write(f"kb/solutions/{name}.md", note("Rebuild the search index"))
    assert (
        rules(repo) == rules(repo, "kb/solutions/a.md") == rules(repo, "kb/solutions/b.md") == ["duplicate"]
    )


@pytest.mark.parametrize(
    ("entry", "left"),
    [
        ("relative-date", ["dead-link"]),
        ("dead-link:kb/solutions/*", ["relative-date"]),
        ("dead-link:kb/wiki/*", ["relative-date", "dead-link"]),
        ("kb/solutions/", []),
    ],
)
def test_the_config_ignores_rules_and_paths(repo, entry, left):
    repo.write(PATH, note(body="It broke yesterday; see [[nothing]]."))
    repo.configure(f'lint:\n  ignore: ["{entry}"]\n')
    assert rules(repo) == left


def test_a_broken_config_is_one_finding_among_the_others(repo):
    repo.write(PATH, DATED)
    repo.configure("format: 1\nguard: sometimes\n")
    assert findings(repo) == [
        ("config", "error", ".kbhooks/config.yaml", 2),
        ("relative-date", "error", PATH, 7),
    ]


def test_a_worktree_is_checked_as_it_stands(repo):
    repo.write(PATH, DATED)
    repo.commit()
    tree = repo.worktree("task")
    repo.write("kb/solutions/newer.md", note("Only on the base"))
    tree.write(PATH, note(body="See [[newer]]."))
    tree.write("kb/solutions/logs.md", note("Rotate logs", body="See [[nothing]]."))
    assert findings(tree) == [("dead-link", "error", "kb/solutions/logs.md", 7)]
    assert rules(repo) == ["relative-date"]


def test_another_tools_notes_are_neither_held_to_our_fields_nor_rewritten(repo):
    text = "---\ntitle: Uploads time out\ndate: March 2, 2026\nstatus: verified\n---\nSee [it](gone.md).\n"
    paths = [repo.write(name, text) for name in ("docs/solutions/uploads.md", "kb/imported/uploads.md")]
    repo.configure("stores: [docs/solutions]\n")
    found = repo.kb("lint", "--fix", "--json").json["findings"]
    assert {(one["rule"], one["severity"]) for one in found} == {
        (rule, "notice") for rule in ("label-claimed", "dead-link", "duplicate")
    }
    assert [path.read_text() for path in paths] == [text, text]


def test_a_note_that_cannot_be_parsed_is_named_and_left_alone(repo):
    text = "---\ntitle: Fine\nsymptoms:\n- `tick` first\n---\nBody.\n"
    path = repo.write("kb/imported/bad.md", text)
    assert findings(repo, "--fix") == [("front-matter", "warning", "kb/imported/bad.md", 4)]
    assert path.read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_findings(repo, encoding):
    repo.write(PATH, DATED.replace("\n", "\r\n").encode(encoding))
    assert findings(repo) == [("relative-date", "error", PATH, 7)]


def test_a_note_cannot_forge_output_or_leak_through_it(repo):
    token = "gh" + "p_" + "q7Zr2LmV9cTb" * 3
    repo.write(PATH, note(extra='created: "\\e[2J\\n::error::forged"\n', body=f"[[{token}]]"))
    for style in ("text", "github"):
        out = repo.kb("lint", "--format", style, code=1).out
        assert len(out.splitlines()) == 4
        assert "\x1b" not in out and token not in out


def test_rules_lists_the_hooks_modes_and_the_stores_own_rules(repo):
    repo.configure("guard: warn\nlint: {ignore: [orphan-page]}\n")
    repo.write(PATH, note(extra="when: {command: deploy*}\nthen: refuse\n"))
    listed = {
        rule["id"]: (rule["source"], rule["severity"]) for rule in repo.kb("rules", "--json").json["rules"]
    }
    assert listed["shared-checkout"] == ("hook", "warn")
    assert listed["orphan-page"] == ("lint", "off")
    assert listed["rebuild"] == ("record", "refuse")
    assert "when command `deploy*`" in repo.kb("rules").out


def test_the_manual_has_a_row_for_every_rule(repo):
    manual = (ROOT / "docs/reference/lint.md").read_text("utf-8")
    for rule in repo.kb("rules", "--json").json["rules"]:
        assert f"| `{rule['id']}` | {rule['severity']} |" in manual


@pytest.mark.parametrize("name", ["Deploy notes (old)", "-f", "it's $HOME; `id`"])
def test_a_hint_runs_as_printed_whatever_the_notes_name(repo, name):
    record = repo.add("Greeting", "--evidence", "src/app.py:L3-L5")
    (repo / f"kb/solutions/{record}.md").rename(repo / f"kb/solutions/{name}.md")
    repo.write("src/app.py", "changed\n")
    command = repo.kb("lint", code=None).out.partition("see: ")[2].partition(" [evidence-changed]")[0]
    done = subprocess.run(command, shell=True, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0 and name in done.stdout
