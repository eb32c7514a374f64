import json

import pytest

from kbhooks.hooks.entry import respond
from kbhooks.runtimes import registry
from tests.agent import Agent
from tests.recall.stores import fill, note

FAILURE = "FAILED tests/test_db.py\nE   sqlite3.OperationalError: database is locked\n"
FIX = "Do it this way."


def comes(repo, output, command="make 2>&1 | tail", failed=False):
    comes.sessions += 1
    (repo / ".kbhooks/local/failures.log").unlink(missing_ok=True)
    return Agent(repo, str(comes.sessions)).finished(command, output, failed).text


comes.sessions = 0


@pytest.mark.parametrize("failed", [True, False])
def test_a_failure_brings_the_recorded_fix_once_whatever_the_exit_code(agent, lesson, failed):
    assert agent.finished("pytest | tail", "ImportError: no module named yaml", failed).action == "pass"
    assert "its own database file" in agent.finished("pytest | tail", FAILURE, failed).text
    assert agent.finished("pytest | tail", FAILURE, failed).action == "pass"


@pytest.mark.parametrize(("command", "shown"), [("pytest -n2", True), ("cat old.txt", False)])
def test_where_no_exit_code_is_told_the_output_decides(repo, lesson, command, shown):
    payload = registry.adapter("codex").sample("after", str(repo.path), "one", command=command)
    reply = respond("codex", "after", json.dumps(payload | {"tool_response": FAILURE}).encode())
    assert (lesson in reply) == shown


@pytest.mark.parametrize(
    ("symptom", "again", "other"),
    [
        (
            "job 4f9a1c2e-77b0 died after 31s: lease on /var/run/a.lock lost",
            "\x1b[31m12:00:01 job 0be31d44-1c9f died after 7s: lease on C:\\run\\b.lock lost\x1b[0m",
            "job 4f9a1c2e-77b0 finished after 31s",
        ),
        (
            "ModuleNotFoundError: No module named 'yaml'",
            "E   ModuleNotFoundError: No module named 'yaml'",
            "ModuleNotFoundError: No module named 'requests'",
        ),
        ("zsh: command not found: go", "zsh:1: command not found: go", "zsh:1: command not found: node"),
        (
            "ENOENT: no such file or directory, open '/srv/a/seed-12.json'",
            "Error: ENOENT: no such file or directory, open '/tmp/b/seed-7.json'",
            "Error: EACCES: permission denied, open '/srv/a/seed-12.json'",
        ),
        (
            "src/a.ts(3,1): error TS2742",
            "lib/b.ts(9,9): error TS2742: The type",
            "src/a.ts(3,1): error TS2322",
        ),
        ("0 rows migrated", "done\n17 rows migrated\nbye", "17 rows skipped"),
        ("Killed", "Killed", "All mutants were tried and then we were done with them"),
        ("Ошибка: база данных заблокирована", "Ошибка: база данных заблокирована (5)", "Ошибка: база пуста"),
    ],
)
def test_a_symptom_matches_its_line_with_paths_numbers_and_ids_masked(repo, symptom, again, other):
    repo.add("Something to know", "--symptom", symptom)
    assert FIX in comes(repo, again)
    assert comes(repo, other) == comes(repo, other, failed=True) == ""


def test_a_symptom_with_nothing_to_compare_is_refused(repo):
    options = ("--summary", "It stops.", "--apply", "Wait.", "--symptom", "/srv/a.py:12 404")
    assert "the whole line" in repo.kb("add", "solution", "Stops", *options, code=1).err


def test_a_symptom_is_found_in_the_middle_of_a_long_output(repo):
    repo.add("Something to know", "--symptom", "error: the quokka ledger is sealed")
    steps = [f"compiling part {number}" for number in range(3000)]
    assert FIX in comes(repo, "\n".join([*steps[:1500], "error: the quokka ledger is sealed", *steps[1500:]]))


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("cat src/ledger.py", False),
        ("cd src && timeout 5 grep -rn sealed . | head", False),
        ("git --no-pager diff", False),
        ("kbhooks show something-to-know", False),
        ("tail -n 20 build.log", True),
        ("grep error logs/today", True),
        ("docker logs api", True),
        ("git push 2>&1 | tail", True),
    ],
)
def test_displayed_text_is_no_failure_but_a_log_is_a_result(repo, command, shown):
    repo.add("Something to know", "--symptom", "error: the quokka ledger is sealed")
    assert bool(comes(repo, "error: the quokka ledger is sealed", command)) == shown


def test_a_program_that_only_shows_can_fail_under_its_own_name(repo):
    repo.add("Something to know", "--symptom", "grep: invalid option -- P")
    assert FIX in comes(repo, "grep: invalid option -- P", "grep -P x a.txt", failed=True)


def test_another_tools_symptoms_and_quotations_count_in_a_note_of_any_kind(repo):
    fill(repo, 19)
    repo.write(
        "kb/a.md", "---\nsymptoms:\n  - 'Error: socket hang up at pool 3'\n---\n# Keep-alive\n\nText.\n"
    )
    filler = "The fixtures are copied for each run. " * 60
    note(
        repo,
        "b",
        "Fixtures keep their mode",
        body=f"{filler}\n\nIt said `attempt to write a readonly database`.",
    )
    trace = 'FAILED tests/test_orders.py::test_total\nTraceback (most recent call last):\n  File "a.py"\n'
    assert "- a [" in comes(repo, "Error: socket hang up at pool 12")
    assert "- b [" in comes(repo, trace + "sqlite3.OperationalError: attempt to write a readonly database")
    assert comes(repo, trace + "AssertionError: assert 3 == 4", failed=True) == ""


def test_a_record_in_other_words_needs_the_error_and_not_only_the_command(repo):
    fill(repo, 19)
    note(repo, "heap", "webpack needs a larger heap", "The webpack build exhausts the JavaScript heap on CI.")
    crash = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
    assert "- heap [" in comes(repo, crash, "npx webpack 2>&1 | tail")
    assert comes(repo, "ERROR in ./a.js: Unexpected token", "npx webpack", failed=True) == ""
    assert comes(repo, "JavaScript heap: 12 MB\nok", "npx webpack") == ""


def test_a_symptom_counts_in_the_notice_of_a_background_job(agent):
    agent.repo.add("Something to know", "--symptom", "the quokka ledger is sealed")
    assert FIX in agent.prompt("<task-notification>\nthe quokka ledger is sealed\n</task-notification>").text


def test_a_stock_error_about_another_file_gets_one_line(repo):
    record = repo.add("Something to know", "--symptom", "cp: cannot open 'db/seed.json': No such file")
    repo.add("A thing apart", "--symptom", "ENOENT: no such file or directory, open 'db/seed.json'")
    text = comes(repo, "ENOENT: no such file or directory, open 'web/package.json'")
    assert "- a-thing-apart [" in text
    assert FIX not in text and record not in text
