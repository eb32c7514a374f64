import pytest

from kbhooks.recall.symptoms import lines_of
from kbhooks.signs.error_line import error_line


def line_of(output, command="make", has_failed=True):
    return error_line(lines_of(output), command, has_failed=has_failed)


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\nImportError: first\n',
            "ModuleNotFoundError: No module named 'yaml'",
            "",
        ),
        (
            "> app@1.0.0 dev\n",
            "Error: listen EADDRINUSE: address already in use :::3000",
            "\n    at Server.up",
        ),
        ("npm warn cannot find a licence\n", "npm error ERESOLVE unable to resolve dependency tree", ""),
        ("cc -o app app.o\n", "ld: cannot find -lquartz", "\nmake: *** [Makefile:3: app] Error 1"),
        ("[build:web] ", "sh: 1: vite: not found", "\n[build:web] ERROR task failed"),
        (
            "--- FAIL: TestSave (0.01s)\n    db_test.go:40: ",
            "open store: schema is too new",
            "\nFAIL\tapp\t0.1s",
        ),
        ("Error: logged by a test that passes\n", "AssertionError: 3 != 4", "\n1 failed, 9 passed"),
        ("\x1b[31m", "error: the manifest has two roots", "\x1b[0m\r\nExit code 1"),
        (">   assert a == b\nE       ", "assert [1] == [2]", "\ntest_a.py:2: AssertionError"),
        ("Loading\n", "Please log in first", ""),
    ],
)
def test_the_line_that_says_why_is_chosen(before, line, after):
    assert line_of(before + line + after).text == line


@pytest.mark.parametrize(
    ("output", "command"),
    [
        ("Exit code 1", "make"),
        ('FAIL\n2 failed, 7 passed\nerror: script "test" exited with code 1', "npm test"),
        ("src/a.py:3:1: F401 `os` imported but unused\nFound 1 error.", "ruff check"),
        ("On branch main\nnothing to commit, working tree clean", "git commit"),
    ],
)
def test_a_summary_or_a_finding_of_style_is_no_error_line(output, command):
    assert line_of(output, command) is None


def test_without_an_exit_code_only_last_words_that_name_a_cause_count():
    denied = "permission denied while trying to connect to the daemon"
    assert line_of(denied, has_failed=False).text == denied
    assert line_of(f"{denied}\nretrying\nbuilding the image\nall done", has_failed=False) is None


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Error: port 3000 is in use", "Error: port 8081 is in use", True),
        ("a_test.go:4: cannot sign the tag", "b_test.go:71: cannot sign the tag", True),
        ("cannot open /tmp/x1/seed.db: locked", "cannot open /var/y/seed.db: locked", True),
        ("No module named 'yaml'", "No module named 'toml'", False),
        ("No such file or directory: /a/seed.db", "No such file or directory: /a/schema.sql", False),
    ],
)
def test_a_digest_passes_over_paths_and_numbers(one, other, is_same):
    assert (line_of(one).key == line_of(other).key) is is_same


@pytest.mark.parametrize(
    "line",
    [
        "src/a.go:3:9: undefined: greet",
        "a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "E   assert 1 == 2 is false",
    ],
)
def test_what_unfinished_code_prints_is_not_counted_across_sessions(line):
    assert not line_of(line).may_return
