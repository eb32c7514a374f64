import subprocess
import sys

import pytest

from kbhooks.core import limits
from tests.repo import ROOT

BLOW_UPS = [
    "echo " + "{a,b}" * 200,
    "echo {1..999999999999}",
    "for a in {1..99}; do " * 30 + "ls; " + "done; " * 30,
    "f() { f; f; }; f",
    "ls " + "*/../" * 200,
    "ls " + "*a" * 200,
    "while true; do ls; done &",
]
OVER_BUDGET = [
    "a=x; " + "a=$a$a; " * 60,
    "a=(x); " + "a=(${a[@]} ${a[@]}); " * 60,
    "echo a" + " | { cat; cat; }" * 60 + "; ",
    "f0() { ls; }; " + "".join(f"f{n + 1}() {{ f{n}; f{n}; }}; " for n in range(60)) + "f60; ",
    'python -c \'a = "x"\n' + "a = a + a\n" * 60 + "'; ",
    'node -e \'a = "x";' + "a = a + a;" * 60 + "'; ",
    "env " * 5000 + "ls; ",
]
PROBE = """
import sys
sys.path.append(sys.argv[1])
from kbhooks.core.events import ToolCall
from kbhooks.core.project import project_to_set_up
from kbhooks.guard.calls import read_call
from kbhooks.guard.policy import judge
call = ToolCall(sys.argv[2], text=sys.argv[3], paths=[sys.argv[3]])
judge(project_to_set_up("."), read_call(call, "."))
print(*sys.modules)
"""


def short(text):
    return text[:24]


@pytest.mark.parametrize("command", BLOW_UPS, ids=short)
def test_an_expansion_is_cut_short_and_what_follows_is_still_judged(layout, command):
    assert layout.verdict(f"{command}\nrm Makefile").shared == "Makefile"


@pytest.mark.parametrize("command", OVER_BUDGET, ids=short)
def test_past_the_budget_only_what_came_before_is_judged(layout, command):
    verdict = layout.verdict(f"touch before; {command} touch after")
    assert [relative for _, relative in verdict.changed] == ["before"]


def test_a_command_is_read_up_to_the_limit_on_its_length(layout):
    command = "cat > a.txt <<E\n".ljust(limits.COMMAND_CHARS - 2, "x") + "\nE"
    assert layout.verdict(command).shared == "a.txt"
    assert layout.verdict(command + "\n").shared is None


def test_a_long_list_of_commands_is_read_to_its_end(layout):
    assert layout.verdict("echo a && " * 5000 + "(rm Makefile)").shared == "Makefile"


@pytest.mark.parametrize(("opener", "closer"), [("( ", " )"), ("echo $(", ")"), ("if :; then ", "; fi")])
def test_nesting_is_followed_up_to_its_limit(layout, opener, closer):
    for depth, shared in ((limits.SHELL_DEPTH - 1, "Makefile"), (limits.SHELL_DEPTH + 1, None), (9999, None)):
        assert layout.verdict(opener * depth + "rm Makefile" + closer * depth).shared == shared


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("edit", "src/app.py"),
        ("edit", ".worktrees/task/src/app.py"),
        ("shell", "git status --short"),
        ("shell", "rg foo src | head; cat src/*.py && ls"),
        ("shell", "cd src && sed -n '1,9p' app.py; pytest -q 2>&1 | tail"),
        ("shell", "cd .worktrees/task && cat > a.py <<E\nx\nE"),
    ],
)
def test_a_usual_call_starts_no_process_and_imports_nothing_heavy(layout, kind, text):
    command = [sys.executable, "-I", "-S", "-c", PROBE, ROOT, kind, text]
    modules = subprocess.run(command, cwd=layout.shared, capture_output=True, text=True, check=True).stdout
    assert {"re", "subprocess", "typing", "collections", "kbhooks.guard.grammar"}.isdisjoint(modules.split())
