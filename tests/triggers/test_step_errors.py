import pytest

from kbhooks.triggers.step_errors import reports_failure


@pytest.mark.parametrize(
    ("program", "failed", "fine"),
    [
        ("pg_dump", "pg_dump: error: connection refused", "pg_dump: warning: could not find a key"),
        ("pg_dump", "zsh:1: command not found: pg_dump", "du: cannot access 'a'"),
        ("mysqldump", "mysqldump: Got error: 1045", "mysqldump: [Warning] Using a password is insecure"),
        ("make", "make[1]: *** [test] Error 2", "make[1]: Leaving directory '/src/error'"),
        ("npm", 'npm error Missing script: "test"', "npm warn deprecated"),
        ("pytest", "==== 1 failed, 2 passed in 0.1s ====", "==== 2 passed, 1 xfailed in 0.1s ===="),
        ("pytest", "\x1b[31m1 error\x1b[0m in 0.1s", "tests/test_error.py::test_failed PASSED"),
        ("jest", "Tests:       1 failed, 2 passed", "Error: provoked\nTests:       3 passed"),
        ("go", "--- FAIL: TestA (0.00s)", "ok  \texample.com/errors\t0.1s"),
        ("cargo", "test result: FAILED. 1 passed; 1 failed;", "test result: ok. 2 passed; 0 failed;"),
        ("go", "./a.go:3:2: undefined: x", "a.c:3:2: warning: unused variable"),
        ("golangci-lint", "2 issues:\n* unused: 2", "0 issues."),
        ("tsc", "a.ts(1,1): error TS2304: no name", "Found 0 errors."),
        ("backup.py", "Traceback (most recent call last):\nOSError: full", "Saved 3 tables"),
    ],
)
def test_a_failure_is_told_from_a_success(program, failed, fine):
    assert (reports_failure(failed, {program}), reports_failure(fine, {program})) == (True, False)
