import os
import subprocess
import sys

import frontmatter
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.core import limits
from kbhooks.core.process import run_command
from kbhooks.labels.empty_proofs import cannot_fail
from kbhooks.records.ids import slug
from kbhooks.records.kinds import KINDS
from kbhooks.records.stores.store import is_note_name
from kbhooks.session.state import Session, peek
from tests.lint.notes import note
from tests.repo import Repo

VALUES = {"evidence": "src/app.py:L3-L5", "source": "https://example.com/post"}
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
AWKWARD = [
    "---",
    "\n---\n",
    ": ",
    " #",
    "'",
    '"',
    "\\",
    "😀",
    "日本語",
    "\n",
    " ",
    "- ",
    "[",
    "null",
    "{{ x }}",
]
TEXTS = st.lists(
    st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\r"), max_size=6),
    min_size=1,
    max_size=6,
).map("".join)


def options(names):
    return [word for name in names for word in (f"--{name}", VALUES.get(name, f"The {name}."))]


def refused(repo, *more, title="Greet people"):
    """What `add` said in refusing. It must have written nothing."""
    before = repo.git("status", "--porcelain", "-uall")
    ran = repo.kb("add", "solution", title, "--summary", f"{title}.", "--apply", "So.", *more, code=1)
    assert repo.git("status", "--porcelain", "-uall") == before
    assert "hint:" in ran.err
    return ran.err


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_needs_its_fields_and_goes_to_its_folder(repo, kind):
    needs = ["summary", *KINDS[kind].needs]
    for missing in needs:
        rest = options(name for name in needs if name != missing)
        assert f"--{missing}" in repo.kb("add", kind, "A title", *rest, code=1).err
    hit = repo.kb("add", kind, "A title", *options(needs), "--json").json
    assert (hit["id"], hit["kind"], hit["label"]) == ("a-title", kind, "unverified")
    assert hit["path"] == f"kb/{KINDS[kind].folder}/a-title.md"


def test_the_file_is_ordinary_front_matter_and_markdown(repo):
    more = ["--body", "-", "--tag", "a, b", "--tag", "c", "--decided-by", "The team"]
    repo.kb(
        "add", "decision", "Use tabs", *options(["summary", "why", "rejected"]), *more, input="It went so."
    )
    post = frontmatter.load(repo / "kb/decisions/use-tabs.md")
    assert post.content == "It went so.\n\n**Why:** The why.\n\n**Rejected:** The rejected."
    assert (post["format"], post["tags"], post["decided_by"]) == (1, ["a", "b", "c"], "The team")
    assert post["created"] == post["updated"] and post["created"].year >= 2025


def test_any_title_summary_and_body_come_back_as_written(repo):
    @settings(max_examples=80)
    @given(TEXTS.filter(str.strip), TEXTS.filter(str.strip), TEXTS.filter("-".__ne__))
    def comes_back(title, summary, body):
        fields = [f"--summary={summary}", f"--body={body}", "--evidence=src/app.py", "--json"]
        added = repo.kb("add", *fields, "--", "exploration", title).json
        shown = repo.kb("show", added["id"], "--json").json
        assert (shown["title"], shown["summary"], shown["body"]) == (title, summary, body)
        (repo / added["path"]).unlink()

    comes_back()


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Don't run `rm -rf` in ../../build!", "dont-run-rm-rf-in-build"),
        ("Crème brûlée", "creme-brulee"),
        ("テストデータベース がロック", "テストデータベース-がロック"),
        ("Сбой входа", "сбой-входа"),
        ("हिन्दी शीर्षक", "हिन्दी-शीर्षक"),
        ("README", "note-readme"),
        ("ADR template for teams", "note-adr-template-for-teams"),
        ("nul", "note-nul"),
        ("word " * 40, "-".join(["word"] * 16)),
    ],
)
def test_a_title_in_any_script_gives_a_usable_id(title, expected):
    assert slug(title) == expected


@given(st.text(min_size=1))
def test_no_title_gives_a_name_that_the_reader_skips(title):
    name = slug(title)
    assert is_note_name(name + ".md") and len(name.encode()) < 100
    assert "/" not in name and not name.startswith("-") and name.split() == [name]


def test_text_is_utf8_whatever_the_locale(repo):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    fields = ["--summary", "要約 😀", "--apply", "こう", "--body", "-"]
    repo.spawn("add", "solution", "日本語", *fields, input="本文", env=ascii_only)
    assert "summary: 要約 😀\n" in repo.read("kb/solutions/日本語.md")
    shown = repo.spawn("show", "日本語", env=ascii_only).out
    assert "要約 😀" in shown and "本文" in shown


def test_the_first_record_makes_the_store_but_only_in_a_repository(plain_repo, tmp_path):
    assert plain_repo.add("First") == "first"
    assert (plain_repo / "kb/solutions/first.md").exists()
    (tmp_path / "loose").mkdir()
    assert "kbhooks install" in Repo(tmp_path / "loose").kb("add", "solution", "First", code=1).err


def test_parallel_adds_of_one_title_all_keep_their_record(repo):
    start = [sys.executable, "-m", "kbhooks", "add", "solution", "Same", "--apply", "So.", "--distinct"]
    adders = [subprocess.Popen([*start, "--summary", f"Number {n}"], cwd=repo.path) for n in range(4)]
    assert [adder.wait(120) for adder in adders] == [0] * 4
    records = repo.kb("list", "--json").json["records"]
    assert sorted(hit["summary"] for hit in records) == [f"Number {n}" for n in range(4)]
    assert sorted(os.listdir(repo / "kb/solutions")) == ["same-2.md", "same-3.md", "same-4.md", "same.md"]


def test_a_mistyped_kind_gets_a_suggestion(repo):
    assert "did you mean lesson?" in repo.kb("add", "leson", "A title", code=2).err


@pytest.mark.parametrize(
    ("at", "cause"),
    [
        ("src/none.py:L1-L2", "does not exist"),
        ("src/app.py:L6-L99", "has 7 lines"),
        ("src/app.py:L5-L3", "names no lines"),
        ("src/app.py:L0", "names no lines"),
        ("src/app.py:L2", "is blank"),
        ("src", "cannot be read"),
        ("../outside.txt:L1", "outside the repository"),
        ("link.txt:L1", "outside the repository"),
        (".git/HEAD:L1", "outside the repository"),
    ],
)
def test_evidence_must_be_lines_in_the_repository(repo, at, cause):
    repo.write("../outside.txt", "private\n")
    (repo / "link.txt").symlink_to("../outside.txt")
    assert cause in refused(repo, "--evidence", at)


@pytest.mark.parametrize("at", ["app.py:L3-L5", "src/app.py:3-5", "./app.py#L3-L5", "src\\app.py:l3-l5"])
def test_evidence_may_be_spelled_in_several_ways_and_from_a_subfolder(repo, at):
    record_id = Repo(repo / "src").add("Greeting", "--evidence", at)
    assert repo.kb("show", record_id, "--json").json["evidence"][0]["at"] == "src/app.py:L3-L5"


def test_a_proof_that_fails_or_cannot_fail_is_refused(repo):
    assert "exit code 3\nno good" in refused(repo, "--proof", "echo no good; exit 3")
    assert "cannot fail" in refused(repo, "--proof", "echo ok")


@pytest.mark.parametrize(
    "command",
    [
        *("true", ":", "/bin/true", "exit 0", "echo ok", "echo a && printf b", "# nothing", "A=1 env true"),
        *("pytest || true", "pytest; echo done", "pytest | tail -3", "pytest 2>&1 | tee log", "pytest &"),
        *(
            "(true)",
            "{ true; }",
            "echo ok > /dev/null",
            "sh -c 'echo ok'",
            "test 1 = 1",
            "[ 1 -eq 1 ]",
            "ls -l",
        ),
        *("python3 -c pass", "python -c 'print(1)'", "python -c 'import sys; sys.exit(0)'", "! false"),
        *("python -c 'assert True'", "pytest || exit 0"),
    ],
)
def test_these_commands_plainly_cannot_fail(command):
    assert cannot_fail(command)


@pytest.mark.parametrize(
    "command",
    [
        *("pytest -q", "pytest && echo ok", "echo a | grep a", "test -f x", '[ "$(cat x)" = 1 ]', "cat x"),
        *(
            "set -e; pytest; echo ok",
            "pytest || exit 1; echo ok",
            "set -o pipefail; pytest | tail",
            "ls src/x",
        ),
        *(
            "python -c 'import app'",
            "python -c 'assert 1 + 1 == 2'",
            "sh -c 'make check'",
            "./true.sh",
            "false",
        ),
        *("if grep a b; then exit 1; fi", "pytest || { echo no; false; }", "cd x && make", "! grep -q a b"),
        *("python -c 'import sys; sys.exit(1)'", "exit 1", "[ 1 = 2 ]", "sleep 60; pytest"),
    ],
)
def test_these_commands_may_fail(command):
    assert not cannot_fail(command)


@pytest.mark.parametrize(
    "command",
    [
        *("id no-such-user", "id -u no-such-user", "cd missing", "date -d never", "date -r missing"),
        *("printf %d many", "sleep long", "wait 1", "set -o no-such-option", "ls 2024", "cat 404"),
        *("tail -n 1 404", "printf 'b\\na\\n' | sort -c", "printf 'b\\na\\n' | sort --check"),
        *(": ${NO_SUCH:?}", "echo ${NO_SUCH?}; true", "set -u; echo $NO_SUCH", "exec false; true"),
        *("echo a > missing/file", "script/test unit", "./id", "venv/bin/python -c pass"),
    ],
)
def test_a_command_that_fails_in_a_real_shell_may_be_a_proof(command, tmp_path):
    assert run_command(command, str(tmp_path), 30).exit_code != 0
    assert not cannot_fail(command)


@pytest.mark.parametrize(
    "command",
    [
        *("id", "id -u", "cd", "cd .", "date -u +%F", "printf '%s\\n' ok", "sleep 0", "uname -a", "pwd -P"),
        *("set -eu", "set -e; true", "export A=1", "false | tail -n 3", "false | sort -rn | uniq -c"),
        *("false | tr a b", "false | tee log", "false | wc -l > count", "false; echo ok >&2", "ls -la ."),
    ],
)
def test_a_command_that_only_ever_passes_in_a_real_shell_may_not(command, tmp_path):
    assert run_command(command, str(tmp_path), 30).exit_code == 0
    assert cannot_fail(command)


def test_asking_for_a_user_is_a_proof(repo):
    assert (
        repo.kb("show", repo.add("Root exists", "--proof", "id root"), "--json").json["label"] == "verified"
    )


@pytest.mark.parametrize("option", ["--summary", "--body", "--tag", "--proof", "--when-content", "--source"])
def test_a_secret_is_refused_and_not_repeated(repo, option):
    said = refused(repo, option, f"use {TOKEN}")
    assert option in said and "secret" in said and TOKEN not in said


def test_proof_output_is_masked_and_short(repo):
    repo.write("build/out", "noise\n" * 5000 + f"\x1b[32mtoken {TOKEN}\x1b[0m in {repo.path}/src\n")
    said = refused(repo, "--proof", "cat build/out && test -f missing")
    assert "token [masked] in src" in said and len(said) < 1000


def test_a_record_past_a_limit_is_refused(repo):
    assert "limit" in refused(repo, "--body", "long text\n" * 110_000)
    assert "limit" in refused(repo, "--summary", "long text " * 7000)


def test_a_near_duplicate_is_refused_by_its_twins_name(repo):
    twin = repo.add("Run migrations before the tests")
    assert twin in refused(repo, title="Run the migrations before tests")
    assert repo.add("Run migrations before the tests", "--distinct") == twin + "-2"


def test_a_decision_like_a_live_one_must_supersede_it_or_be_distinct(repo):
    def decide(place, *more, code=0):
        fields = ["--summary", f"User sessions are kept in {place}.", *options(["why", "rejected"])]
        return repo.kb("add", "decision", f"Keep user sessions in {place}", *fields, *more, code=code)

    decide("Redis")
    said = decide("Postgres", code=1).err
    assert (
        "kept in Redis" in said
        and "--supersedes keep-user-sessions-in-redis" in said
        and "--distinct" in said
    )
    decide("Postgres", "--supersedes", "keep-user-sessions-in-redis")
    decide("Postgres", "--supersedes", "keep-user-sessions-in-postgres")
    assert [hit["id"] for hit in repo.kb("list", "--json").json["records"]] == [
        "keep-user-sessions-in-postgres-2"
    ]


def test_trigger_options_become_a_rule_and_half_a_rule_is_refused(repo):
    record_id = repo.add("Dump first", "--when-command", "alembic upgrade*", "--first-command", "pg_dump*")
    assert repo.kb("show", record_id, "--json").json["rule"] == {
        "when": {"command": "alembic upgrade*"},
        "then": "require",
        "first": {"command": "pg_dump*"},
    }
    assert "needs `first` or `after`" in refused(repo, "--when-path", "*.sql", "--then", "require")
    assert "needs `when`" in refused(repo, "--first-read", "docs/db.md")


def test_only_a_command_that_succeeded_pays(repo):
    record_id = repo.add("Known")
    for failing, working in (
        (lambda *more: refused(repo, "--proof", "false", *more), lambda *more: repo.add("New", *more)),
        (
            lambda *more: repo.kb("reuse", "none", *more, code=1),
            lambda *more: repo.kb("reuse", record_id, *more),
        ),
    ):
        with Session(repo.project, "abc123") as session:
            session.write_back.note_change()
        failing("--session", "abc123")
        assert peek(repo.project, "abc123").owes()
        working("--session", "abc123")
        assert not peek(repo.project, "abc123").owes()


def test_an_unknown_session_is_refused_before_anything_is_written(repo):
    assert "no session" in refused(repo, "--session", "nobody")


def test_a_payment_that_cannot_be_noted_leaves_the_record(repo):
    (repo / ".kbhooks/local/sessions/abc123").mkdir(parents=True)
    ran = repo.kb("add", "solution", "Kept", *options(["summary", "apply"]), "--session", "abc123")
    assert "warning:" in ran.err and (repo / "kb/solutions/kept.md").exists()


def test_a_lesson_needs_no_more_than_its_why_and_its_apply(repo):
    repo.add("Mocks hide timeouts", "--why", "They answer at once.", kind="lesson")
    assert repo.kb("lint", "--json").json["findings"] == []


def test_of_two_records_that_link_to_each_other_one_can_come_first(repo):
    repo.add("Cache", "--body", "See [the lock](../errors/lock.md) and [the code](src/app.py).")
    repo.kb("commit")
    [finding] = repo.kb("lint", "--json", code=1).json["findings"]
    assert (finding["rule"], finding["severity"]) == ("dead-link", "warning")
    repo.add("Lock", "--why", "Of [the cache](../solutions/cache.md).", kind="error")
    repo.kb("lint")


def test_what_is_shown_to_be_filled_in_has_single_quotes(repo):
    assert "--why '...' --apply '...'" in repo.kb("add", "error", "Title", "--summary", "So.", code=1).err
    assert "'TITLE' --summary '...'" in repo.kb("add", "error", " ", code=1).err
    assert '"' not in repo.kb("add", "--help").out


@pytest.mark.parametrize(
    ("option", "text", "rule"),
    [
        ("--body", "See [[nothing]].", "dead-link"),
        ("--why", "See [the script](src/gone.py).", "dead-link"),
        ("--summary", "It broke yesterday.", "relative-date"),
        ("--cue", "the cache cuts build time by 40%", "retracted"),
        ("--proof", "grep 'cuts build time by 40%' README.md", "retracted"),
    ],
)
def test_what_a_commit_would_refuse_is_refused_at_once(repo, option, text, rule):
    repo.add("Cache", summary="It cuts build time by 40%.")
    repo.kb("correct", "cache", "--wrong", "cuts build time by 40%", "--right", "cuts build time by 15%")
    assert f"{rule}: " in refused(repo, option, text)


@pytest.mark.parametrize(
    "text",
    [
        "Add a `[[bin]]` table.",
        "See [[cache]], [[Build cache]], [it](cache.md) and [that](src/app.py).",
        "[[greet]]",
    ],
)
@pytest.mark.parametrize("in_worktree", [False, True])
def test_what_is_accepted_is_committed(repo, text, in_worktree):
    repo.write("kb/solutions/cache.md", note("Build cache"))
    repo.commit()
    tree = repo.worktree("task") if in_worktree else repo
    tree.add("Greet", "--body", text)
    tree.git("add", "-A")
    tree.kb("pre-commit")


def test_a_rule_that_is_switched_off_refuses_nothing(repo):
    repo.configure("lint: {ignore: ['dead-link:kb/solutions/*']}\n")
    assert repo.add("Greet", "--body", "See [[later]].") == "greet"


def test_a_record_may_restate_a_claim_whose_retraction_it_supersedes(repo):
    repo.add("Cache", summary="It cuts build time by 40%.")
    repo.kb("correct", "cache", "--wrong", "cuts build time by 40%", "--right", "cuts build time by 15%")
    repo.add("Measured again", "--supersedes", "cache", summary="It cuts build time by 40%.")
    assert repo.kb("lint", "--json").json["findings"] == []


def test_a_command_whose_blanks_were_left_as_printed_is_accepted(repo):
    blanks = ["--symptom", "...", "--why", "WHY", "--cue", "WHEN", "--evidence", "src/app.py"]
    repo.add("TITLE", *blanks, kind="error", summary="...", apply="...")
    shown = repo.kb("show", "title", "--json").json
    assert (shown["symptoms"], shown["cues"]) == ([], ["WHEN"])


@pytest.mark.parametrize("name", ["data.csv", "plots.ipynb"])
def test_evidence_past_the_limit_is_refused_by_naming_it(repo, name):
    repo.write(name, "x" * (limits.EVIDENCE_BYTES + 1))
    said = refused(repo, "--evidence", name)
    assert "the limit is 16,777,216" in said and ("--clear-output" in said) == name.endswith(".ipynb")


@pytest.mark.parametrize("content", ["", "one\n", b"\x89PNG\0\xff"])
@pytest.mark.parametrize("from_worktree", [False, True])
def test_a_whole_file_of_a_worktree_is_cited_by_any_path(repo, content, from_worktree):
    tree = repo.worktree("task")
    tree.write("src/new file.py", content)
    here = tree if from_worktree else repo
    for path in (tree / "src/new file.py", os.path.relpath(tree / "src/new file.py", here.path)):
        shown = tree.kb("show", here.add("New", "--distinct", "--evidence", str(path)), "--json").json
        assert [(one["at"], one["state"]) for one in shown["evidence"]] == [("src/new file.py", "unchanged")]
    here.git("add", "kb")
    here.kb("pre-commit")
