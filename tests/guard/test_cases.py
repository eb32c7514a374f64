import pytest

from benchmarks.guard_cases import FIXTURES, read_cases, score

CASES = read_cases(FIXTURES / "shell-cases.jsonl")
KINDS = sorted({case["kind"] for case in CASES})


@pytest.mark.parametrize("kind", KINDS)
def test_each_case_gets_its_verdict(layout, kind):
    wrong = [
        (case["expect"], case["cwd"], case["command"])
        for case in CASES
        if case["kind"] == kind
        and "missed" not in case
        and (layout.verdict(case["command"], case["cwd"]).shared is not None) != (case["expect"] == "deny")
    ]
    assert wrong == []


@pytest.mark.xfail(reason="a known miss")
@pytest.mark.parametrize(
    "case", [case for case in CASES if "missed" in case], ids=lambda case: case["command"]
)
def test_a_known_miss_is_refused(layout, case):
    assert layout.verdict(case["command"], case["cwd"]).shared is not None


def test_the_benchmark_names_a_line_that_is_no_case(tmp_path):
    (tmp_path / "cases.jsonl").write_text('\n{"cwd": "{shared}", "expect": "deny"}\n')
    with pytest.raises(SystemExit, match="line 2"):
        read_cases(tmp_path / "cases.jsonl")


def test_the_benchmark_fails_a_file_with_a_refused_allow_case(layout, tmp_path, capsys):
    cases = tmp_path / "cases.jsonl"
    cases.write_text('{"cwd": "{shared}", "command": "rm Makefile", "expect": "allow"}\n')
    assert not score(layout, cases)
    assert "0 of 0 deny cases and 1 of 1 allow cases" in capsys.readouterr().out
