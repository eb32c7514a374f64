"""Labels, and the commands that change them: verify and confirm."""

import os
import random
import re
import shlex
import shutil
import sys

import pexpect
import pytest

from kbhooks.labels.evidence import hash_of, occurrences
from tests.repo import APP

ID = "greeting"
PATH = f"kb/solutions/{ID}.md"
CHANGED = APP.replace("hello", "goodbye")


@pytest.fixture
def proven(repo):
    repo.write("check.sh", "touch ran.log; ! test -f broken\n")
    repo.add("Greeting", "--evidence", "src/app.py:L3-L5", "--proof", "sh check.sh")
    repo.commit()
    (repo / "ran.log").unlink()
    return repo


def label(repo):
    return repo.kb("show", ID, "--json").json["label"]


def edit(repo, old, new):
    assert old in repo.read(PATH)
    repo.write(PATH, repo.read(PATH).replace(old, new))


def at_terminal(repo, *arguments, answer=None, env=None):
    command = ["-m", "kbhooks", *arguments]
    child = pexpect.spawn(
        sys.executable, command, cwd=str(repo.path), env=os.environ | (env or {}), timeout=60
    )
    if answer:
        child.expect("Run it")
        child.sendline(answer)
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_verified_is_shown_with_its_command_and_date(proven):
    for command in (["show", ID], ["list"]):
        assert re.search(r"\[verified\].*`sh check.sh` passed on \d{4}-\d\d-\d\d", proven.kb(*command).out)


@pytest.mark.parametrize(
    "text",
    [
        "# new\n" * 40 + APP,
        APP.removeprefix("import os\n"),
        APP.replace("\n", "\r\n"),
        APP.replace("os", "sys"),
    ],
    ids=["moved down", "moved up", "crlf", "other lines changed"],
)
def test_lines_that_are_still_there_stay_verified(proven, text):
    proven.write("src/app.py", text)
    assert label(proven) == "verified"


@pytest.mark.parametrize("text", [CHANGED, APP.replace("    return", "    pass\n    return"), "", None])
def test_changed_or_deleted_lines_make_it_stale_and_nothing_is_rewritten(proven, text):
    (proven / "src/app.py").unlink() if text is None else proven.write("src/app.py", text)
    assert label(proven) == "stale"
    assert "src/app.py:L3-L5" in proven.kb("stale").out
    assert proven.git("status", "--porcelain", "kb") == ""


def test_a_twin_of_the_cited_lines_does_not_hide_their_change(repo):
    repo.write("twice.py", "retries = 3\nother\nretries = 3\n")
    repo.add("Greeting", "--evidence", "twice.py:L1")
    repo.write("twice.py", "\n\n\nretries = 3\nother\nretries = 3\n")
    assert label(repo) == "unverified"
    repo.write("twice.py", "retries = 5\nother\nretries = 3\n")
    assert label(repo) == "stale"


def test_the_rolling_search_finds_what_a_plain_one_does():
    rng = random.Random(1)
    for _ in range(300):
        lines = rng.choices(["a", "b", "", "日本"], k=rng.randint(1, 30))
        run = rng.choices(["a", "b", "", "日本"], k=rng.randint(1, 3))
        plain = [at + 1 for at in range(len(lines)) if lines[at : at + len(run)] == run]
        assert occurrences(lines, len(run), hash_of(run)) == plain


def test_a_rename_is_followed_before_and_after_it_is_committed(proven):
    (proven / "src/app.py").rename(proven / "src/moved.py")
    assert label(proven) == "verified"
    proven.git("add", "-A")
    assert label(proven) == "verified"
    proven.commit()
    proven.git("mv", "src", "lib [new]")
    proven.commit()
    proven.write("lib [new]/moved.py", "# new\n" + APP)
    assert label(proven) == "verified"
    assert "now lib [new]/moved.py:L4-L6" in proven.kb("show", ID).out
    proven.write("lib [new]/moved.py", CHANGED)
    assert label(proven) == "stale"


def test_show_says_what_changed_and_its_command_brings_the_record_back(proven):
    proven.write("src/app.py", "# new\n" + CHANGED)
    proven.commit()
    shown = proven.kb("show", ID).out
    assert "-     message = f'hello {name}'" in shown and "+     message = f'goodbye {name}'" in shown
    proven.kb("verify", ID)
    assert label(proven) == "stale"
    command = proven.kb("show", ID, "--json").json["next"]
    assert command == f"kbhooks verify {ID} --evidence src/app.py:L4-L6"
    proven.kb(*shlex.split(command)[1:])
    assert label(proven) == "verified"


def test_the_label_is_that_of_the_tree_where_the_reader_works(proven):
    tree = proven.worktree("change")
    tree.write("src/app.py", CHANGED)
    assert (label(proven), label(tree)) == ("verified", "stale")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Do it this way", "Do it another way"),
        ("summary: Greeting", "summary: No"),
        ("sh check.sh", "make all"),
        ("format: 1", "format: 1\napply: Something else"),
    ],
)
def test_an_edit_after_the_proof_gives_unverified(proven, old, new):
    edit(proven, old, new)
    assert label(proven) == "unverified"


def test_a_typed_label_counts_for_nothing(repo):
    claims = (
        "status: verified\nlabel: confirmed\nconfirmed: {by: me}\nproof: {command: make, exit: 0, seal: abc}"
    )
    repo.write(PATH, f"---\nformat: 1\nkind: solution\ntitle: T\nsummary: S\n{claims}\n---\n")
    assert label(repo) == "unverified"


@pytest.mark.parametrize("path", ["../private.txt", "link.txt", "{outside}"])
def test_evidence_outside_the_repository_is_never_read(repo, path):
    outside = repo.write("../private.txt", "private words\n")
    (repo / "link.txt").symlink_to(outside)
    cited = f"{{at: '{path.format(outside=outside)}:L1-L1', hash: '{hash_of(['private words'])}'}}"
    repo.write(PATH, f"---\nformat: 1\ntitle: T\nevidence: [{cited}]\n---\n")
    shown = repo.kb("show", ID).out
    assert "[stale]" in shown and "outside the repository" in shown and "private words" not in shown


def test_failing_outranks_stale_until_the_proof_passes_again(proven):
    proven.write("broken", "")
    assert "sh check.sh" in proven.kb("verify", code=1).out
    proven.write("src/app.py", CHANGED)
    assert [hit["label"] for hit in proven.kb("stale", "--json").json["records"]] == ["failing"]
    proven.write("src/app.py", APP)
    edit(proven, "exit: 1", "exit: 0")
    assert label(proven) == "unverified"
    (proven / "broken").unlink()
    assert proven.kb("verify", "--json").json["records"][0]["label"] == "verified"


def test_reading_never_runs_a_proof(proven):
    for command in (["show", ID], ["list"], ["stale"], ["index"], ["reuse", ID]):
        proven.kb(*command)
    assert not (proven / "ran.log").exists()


def test_a_proof_that_this_machine_has_not_run_needs_a_yes_once(proven, home):
    shutil.rmtree(home / ".config")
    ran = proven.kb("verify", code=1)
    assert "sh check.sh" in ran.out and "--yes" in ran.err
    assert at_terminal(proven, "verify", answer="n") == 1
    assert not (proven / "ran.log").exists()
    assert at_terminal(proven, "verify", answer="y") == 0
    assert (proven / "ran.log").exists()
    proven.kb("verify")
    edit(proven, "sh check.sh", "sh ./check.sh")
    proven.kb("verify", code=1)
    proven.kb("verify", "--yes")


def test_a_proof_that_takes_too_long_fails(proven):
    proven.write("check.sh", "sleep 60\n")
    assert "stopped after 0.2 seconds" in proven.kb("verify", "--timeout", "0.2", code=1).out
    assert label(proven) == "failing"


def test_verify_gives_a_record_a_proof_but_not_one_that_cannot_fail(repo):
    repo.add("Greeting")
    assert "--proof" in repo.kb("verify", ID, code=1).err
    edit(repo, "format: 1", "format: 1\nproof: echo ok")
    assert "cannot fail" in repo.kb("verify", "--yes", code=1).err
    repo.kb("verify", ID, "--proof", "grep -q greet src/app.py")
    assert label(repo) == "verified"


def test_only_a_human_at_a_terminal_confirms_and_only_this_text(proven):
    assert "only a human" in proven.kb("confirm", ID, code=1).err
    assert at_terminal(proven, "confirm", ID, env={"CLAUDECODE": "1"}) == 1
    assert label(proven) == "verified"
    assert at_terminal(proven, "confirm", ID) == 0
    assert label(proven) == "confirmed"
    proven.write("src/app.py", CHANGED)
    assert label(proven) == "stale"
    proven.write("src/app.py", APP)
    edit(proven, "this way", "that way")
    assert label(proven) == "unverified"


def test_the_detail_says_why(proven):
    def detail():
        return proven.kb("show", ID, "--json").json["label_detail"]

    assert detail().startswith("`sh check.sh` passed on 20")
    edit(proven, "this way", "that way")
    assert detail() == "edited since its proof ran"
    proven.write("broken", "")
    proven.kb("verify", ID, code=1)
    assert detail().startswith("`sh check.sh` failed on 20") and detail().endswith("exit code 1")


def test_a_confirmation_names_the_human_until_the_text_changes(repo):
    repo.add("Greeting")
    assert at_terminal(repo, "confirm", ID) == 0
    assert repo.kb("show", ID, "--json").json["label_detail"].startswith("by Test on 20")
    edit(repo, "this way", "that way")
    assert repo.kb("show", ID, "--json").json["label_detail"] == "edited since it was confirmed"
