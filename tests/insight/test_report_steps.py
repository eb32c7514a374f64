"""Each command that the page offers is run, for each sort of record."""

import re
import shlex

import pytest

from tests.insight.notes import note, report_rows
from tests.repo import APP

ID = "subject"
CITED = ("--evidence", "src/app.py:L3-L5")
LESSON = "## {}\n\nIt failed twice, so check it before each release.\n\n"


def plain(repo):
    repo.add("Subject")


def name_that_needs_quotes(repo):
    return note(repo, "-it's $HOME", "Odd")


def proof_that_never_ran(repo):
    note(repo, ID, proof="test -f README.md")


def proof_that_cannot_fail(repo):
    note(repo, ID, proof="true")


def failing(repo):
    repo.add("Subject", "--proof", "test -f README.md")
    (repo / "README.md").unlink()
    repo.kb("verify", code=1)
    repo.write("README.md", "# Back\n")


def changed_lines(repo):
    repo.add("Subject", *CITED, "--evidence", "README.md")
    repo.write("src/app.py", "# moved\n" + APP.replace("hello", "welcome"))


def failing_with_changed_lines(repo):
    repo.add("Subject", *CITED, "--proof", "grep -q def src/app.py")
    repo.write("src/app.py", "pass\n")
    repo.kb("verify", code=1)
    repo.write("src/app.py", APP.replace("hello", "welcome"))


def some_evidence_gone(repo):
    repo.add("Subject", *CITED, "--evidence", "README.md")
    (repo / "src/app.py").unlink()


def all_evidence_gone(repo):
    repo.add("Subject", *CITED)
    (repo / "src/app.py").unlink()


def cited_lines_deleted(repo):
    repo.add("Subject", *CITED)
    repo.write("src/app.py", "import os\n")


def evidence_past_the_end(repo):
    note(repo, ID, evidence=["src/app.py:L90-L95"])


def changed_source_and_lines(repo):
    repo.add(
        "Subject",
        "--source",
        note(repo, "basis"),
        "--source",
        "https://example.invalid/",
        *CITED,
        kind="page",
    )
    note(repo, "basis", body="Do it another way.")
    repo.write("src/app.py", APP.replace("hello", "welcome"))


def retired_source(repo):
    repo.add("Subject", "--source", note(repo, "basis"), kind="page")
    repo.kb("retire", "basis", "--reason", "wrong")


def names_a_deleted_file(repo):
    note(repo, ID, body="Start with `src/app.py`.")
    repo.commit()
    repo.git("rm", "-q", "src/app.py")
    repo.commit()


def stale_by_its_status(repo):
    note(repo, ID, status="stale")


def about_a_project_that_is_not_here(repo):
    note(repo, ID, repository={"name": "far", "id": "0" * 12}, proof={"command": "make", "exit": 2})


def damaged(repo):
    repo.write(f"kb/solutions/{ID}.md", "---\nformat: 1\nkind: solution\ntitle: [open\n---\nText.\n")


def in_another_worktree(repo):
    repo.worktree("task").add("Subject")


def written_by_hand(repo):
    repo.write(f"kb/{ID}.md", "# Subject\n\nCheck it first.\n")


def of_another_tool(repo, front="title: Subject"):
    repo.configure("format: 1\nstores:\n- path: docs\n")
    repo.write(f"docs/{ID}.md", f"---\n{front}\n---\nCheck it first.\n")


def of_another_tool_and_stale(repo):
    of_another_tool(repo, "sources: [src/app.py:L90-L95]")


def of_another_tool_and_failing(repo):
    of_another_tool(repo, "proof: {command: make, exit: 2}")


def of_another_tool_and_damaged(repo):
    of_another_tool(repo, "title: [open")


def one_lesson_of_a_file(repo):
    repo.configure("format: 1\nstores:\n- path: LESSONS.md\n")
    repo.write("LESSONS.md", "# Lessons\n\n" + "".join(map(LESSON.format, ("Ports", "Locks", "Keys"))))
    return "LESSONS#locks"


# Each step: a command with the label that it leads to, or words of the advice that stands for one.
CONFIRM, RETIRE = ("confirm", "confirmed"), ("retire", "retired")
OFFERS = {
    plain: [CONFIRM, RETIRE],
    name_that_needs_quotes: [CONFIRM, RETIRE],
    proof_that_never_ran: [("verify", "verified"), CONFIRM, RETIRE],
    proof_that_cannot_fail: ["cannot fail", CONFIRM, RETIRE],
    failing: [("verify", "verified"), RETIRE],
    changed_lines: [("verify", "unverified"), RETIRE],
    failing_with_changed_lines: [("verify", "verified"), RETIRE],
    some_evidence_gone: [("verify", "unverified"), RETIRE],
    all_evidence_gone: ["evidence is gone", RETIRE],
    cited_lines_deleted: ["evidence is gone", RETIRE],
    evidence_past_the_end: ["evidence is gone", RETIRE],
    changed_source_and_lines: [("verify", "unverified"), RETIRE],
    retired_source: ["the source basis", RETIRE],
    names_a_deleted_file: [CONFIRM, RETIRE],
    stale_by_its_status: ["status: stale", RETIRE],
    about_a_project_that_is_not_here: ["which is not here", RETIRE],
    damaged: ["not valid YAML"],
    in_another_worktree: ["has not landed"],
    written_by_hand: [CONFIRM, RETIRE],
    of_another_tool: [CONFIRM, RETIRE],
    of_another_tool_and_stale: [CONFIRM, RETIRE],
    of_another_tool_and_failing: ["never rewrites", RETIRE],
    of_another_tool_and_damaged: [CONFIRM, RETIRE],
    one_lesson_of_a_file: [CONFIRM, RETIRE],
}


@pytest.mark.parametrize(
    ("make", "at"), [(make, at) for make, offers in OFFERS.items() for at in range(len(offers))]
)
def test_each_command_is_accepted_and_does_what_it_is_offered_for(repo, monkeypatch, make, at):
    # The reader is a human at a terminal, who agrees to run a proof.
    for command in ("confirm", "verify"):
        monkeypatch.setattr(f"kbhooks.cli.commands.{command}.at_terminal", lambda: True)
    record_id = make(repo) or ID
    steps, expected = report_rows(repo)[record_id]["steps"], OFFERS[make][at]
    assert len(steps) == len(OFFERS[make])
    words, command = steps[at]
    if isinstance(expected, str):
        assert (expected in words, command) == (True, "")
        return
    _, name, *arguments = shlex.split(command)
    repo.kb(name, *arguments, input="y\n")
    assert (name, report_rows(repo).get(record_id, {"label": "retired"})["label"]) == expected


def test_a_worktree_is_offered_commands_for_its_own_record(repo):
    tree = repo.worktree("task")
    tree.add("Subject")
    tree.kb(*shlex.split(report_rows(tree)[ID]["steps"][-1][1])[1:])
    assert report_rows(tree) == {}


def test_the_overview_names_only_commands_that_exist(repo):
    repo.add("Subject")
    repo.kb("report", "-o", "page.html")
    named = re.findall("<code>kbhooks (.*?)</code>", repo.read("page.html"))
    assert {one: repo.kb(one, "--json", code=None).code for one in named} == {"list": 0, "review": 0}
