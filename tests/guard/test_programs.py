import importlib
import re

import pytest

from kbhooks.guard.table import Table, built_in_rows, table_for
from tests.agent import Agent
from tests.guard.verdicts import on_shell, reading_of
from tests.repo import ROOT

ROWS = built_in_rows()
OWN_KEYS = ("special", "prints", "passes", "stops", "raw", "suffix", "flags", "relays", "detaches")


def test_every_row_is_valid_and_names_functions_that_exist():
    for name, entry in ROWS.items():
        if isinstance(entry, dict) and name != "kbhooks":
            public = {key: value for key, value in entry.items() if key not in OWN_KEYS}
            assert not Table(ROWS, {name: public | ({"blind": "yes"} if "special" in entry else {})}).faults
            for place in filter(None, map(entry.get, ("special", "prints"))):
                module, function = place.split(".")
                assert callable(
                    getattr(importlib.import_module(f"kbhooks.guard.programs.{module}"), function)
                )


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("sqlfmt", "."),
        ("sqlfmt --line-length 80 src", "src"),
        ("sqlfmt --check src", None),
        ("./tools/codegen emit --out=src/api.py", "src/api.py"),
        ("codegen emit -o build/api.py", None),
        ("codegen list -o src/api.py", None),
        ("with-secrets --env prod rm README.md", "README.md"),
        ("blue src", "src"),
        ("blue --check src", None),
        ("black src", None),
    ],
)
def test_the_example_in_the_docs_extends_the_table(repo, command, refused):
    blocks = (ROOT / "docs/guard.md").read_text().split("```yaml\n")
    repo.configure(next(block for block in blocks[1:] if "programs:" in block).partition("```")[0])
    assert on_shell(repo, command).shared == refused


def test_an_entry_may_use_lists_capitals_and_windows_line_ends(repo):
    repo.configure("\ufeffguard:\r\n  programs:\r\n    fix:\r\n      Edits: All\r\n      when: [-w, -W]\r\n")
    assert (on_shell(repo, "fix -W src").shared, on_shell(repo, "fix src").shared) == ("src", None)


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("{writes: all}", "unknown key writes"),
        ("{edits: some}", "after edits"),
        ("{edits: all, when: fix}", "dashes"),
        ("{when: --fix}", "nothing of what is written"),
        ("{unless: --check}", "nothing of what is written"),
        ("{runs: yes}", "number of operands"),
        ("{blind: maybe}", "yes or no"),
        ("{edits: {a: b}}", "needs words"),
        ("{special: git.index}", "unknown key special"),
        ("nonesuch", "built-in program"),
        ("[a, b]", "must be a mapping"),
    ],
)
def test_a_bad_entry_is_named_and_spoils_no_other_command(repo, entry, problem):
    repo.configure(f"guard:\n  programs:\n    tool: {entry}\n")
    assert re.search(f"`tool` .*{problem}", table_for(repo.project).faults[0].message)
    assert reading_of(repo, "tool a").blind
    assert on_shell(repo, "tool a; rm README.md").shared == "README.md"


def test_a_bad_entry_leaves_the_built_in_row_and_the_other_entries_in_force(repo):
    agent = Agent(repo)
    repo.configure("guard:\n  programs:\n    rm: {writes: all}\n    tool: {edits: all}\n")
    assert agent.shell("rm README.md").action == agent.shell("tool README.md").action == "refuse"
