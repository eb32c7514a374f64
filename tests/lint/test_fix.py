from tests.lint.notes import findings, note, rules
from tests.repo import APP

PATH = "kb/solutions/rebuild.md"


def test_fix_repairs_what_is_mechanical_and_nothing_else(repo):
    repo.write("kb/moved/logs.md", note("Rotate logs"))
    kept = "# A comment\nowner: platform\n"
    repo.write(
        PATH, note(extra=f"{kept}created: 2 March 2026\nstatus: verified\n", body="[a](logs.md#x) yesterday")
    )
    assert "`kbhooks lint --fix` repairs 3." in repo.kb("lint", code=1).out
    assert rules(repo, "--fix") == ["relative-date"]
    assert repo.read(PATH) == note(
        extra=f"{kept}created: 2026-03-02\n", body="[a](../moved/logs.md#x) yesterday"
    )
    assert repo.kb("lint", "--fix", "--json", code=1).json["fixed"] == []


def test_a_citation_follows_its_lines_and_stays_verified(repo):
    record = repo.add("Greeting", "--evidence", "src/app.py:L3-L5", "--proof", "python src/app.py")
    repo.write("src/app.py", "# A new first line\n" + APP)
    assert findings(repo, "--fix") == []
    assert "src/app.py:L4-L6" in repo.read(f"kb/solutions/{record}.md")
    assert repo.kb("show", record, "--json").json["label"] == "verified"


def test_fix_never_makes_a_stale_record_look_fresh(repo):
    record = repo.add("Greeting", "--evidence", "src/app.py:L3-L5")
    repo.write("src/app.py", APP.replace("hello", "goodbye"))
    assert rules(repo, "--fix") == ["evidence-changed"]
    assert repo.kb("show", record, "--json").json["label"] == "stale"
