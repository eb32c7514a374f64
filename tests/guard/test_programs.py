import importlib
import re

import pytest

from kbhooks.guard.table import Table, built_in_rows, table_for
from tests.agent import Agent
from tests.guard.verdicts import on_shell, reading_of
from tests.repo import ROOT

ROWS = built_in_rows()
OWN_KEYS = ("special", "prints", "passes", "stops", "raw", "suffix", "flags", "relays", "detaches")
OWN_KEYS += ("whole", "shell", "file", "needs", "backup")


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
    blocks = (ROOT / "docs/reference/guard.md").read_text("utf-8").split("```yaml\n")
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


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("with-env git add .", "."),
        ("./bin/with-env --quiet rm README.md", "README.md"),
        ("scripts/with-env --stage prod -- rm README.md", "README.md"),
        ("with-env git checkout -- README.md", "."),
        ("with-env git status", None),
        ("vault run rm README.md", "README.md"),
        ("vault rm README.md", None),
        ("cloud secrets run rm README.md", "README.md"),
        ("sudo -u root rm README.md", "README.md"),
    ],
)
def test_the_config_names_further_wrappers(repo, command, refused):
    repo.configure("guard:\n  wrappers: [./scripts/with-env, vault run, cloud secrets run, sudo]\n")
    assert on_shell(repo, command).shared == refused


def test_kbhooks_cannot_be_made_a_wrapper(repo):
    repo.configure("guard:\n  wrappers: [kbhooks]\n")
    assert "guard.wrappers: `kbhooks`" in table_for(repo.project).faults[0].message
    assert on_shell(repo, "kbhooks find rm README.md").shared is None


def test_rules_see_behind_local_wrappers_only(repo):
    agent = Agent(repo)
    repo.configure("guard:\n  wrappers: [with-env]\n")
    repo.add("Never force a push", "--when-command", "git push --force", "--then", "refuse")
    for form in ("rtk {}", "rtk proxy {}", "rtk err '{}'", "mise x go@1 -- {}", "with-env -e ci -- {}"):
        assert agent.shell(form.format("git push --force")).action == "refuse", form
    assert agent.shell("ssh host git push --force").action == "pass"


def test_a_package_manager_changes_the_nearest_project_of_its_own_tree(repo):
    repo.write("web/package.json", "{}\n")
    repo.write("web/src/index.js", "")
    repo.write("uv.lock", "")
    assert on_shell(repo, "cd web/src && npm install zod").shared == "web/package.json"
    assert on_shell(repo.worktree("task"), "uv lock").shared is None


def test_jj_changes_the_nearest_folder_that_has_its_store(repo):
    (repo / ".jj").mkdir()
    (repo / ".worktrees/own/.jj").mkdir(parents=True)
    assert on_shell(repo.worktree("task"), "jj restore").shared == "."
    assert on_shell(repo, "cd .worktrees/own && jj restore").shared is None


@pytest.mark.parametrize(
    ("command", "only_pulls"),
    [
        ("git pull", True),
        ("rtk git pull --rebase origin main && git log -1", True),
        ("git checkout main && git pull --ff-only", True),
        ("git stash && git pull && git stash pop", True),
        ("git fetch && git merge --ff-only origin/main", True),
        ("git rebase @{u}", True),
        ("git pull origin feature", False),
        ("git switch feature && git pull", False),
        ("git merge feature", False),
        ("git pull && touch new.py", False),
        ("git checkout main", False),
    ],
)
def test_a_pull_is_told_to_sync_and_not_to_make_a_worktree(repo, command, only_pulls):
    reply = Agent(repo).shell(command)
    assert reply.action == "refuse"
    assert ("kbhooks sync" in reply.text.partition("\n")[0]) == only_pulls
    assert ("kbhooks start" in reply.text) != only_pulls
