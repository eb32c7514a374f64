"""`install --workflow`, the store's folder, and planted text that says what the config enforces."""

import pytest

from kbhooks.install.drift import drifted
from kbhooks.project.project import CONFIG_FILE
from kbhooks.project.workflows import WORKFLOWS, modes_of
from tests.agent import Agent
from tests.install.planted import install, snapshot

WORKTREE_ORDER = "before editing, run `kbhooks start"
SKILL = ".claude/skills/kbhooks-write-back/SKILL.md"


def choose(repo, workflow, *options):
    return install(repo, "--workflow", workflow, *options, runtimes=["claude-code"])


@pytest.mark.parametrize("first", WORKFLOWS)
def test_each_workflow_replaces_any_other_and_parallel_sets_nothing(plain_repo, first):
    choose(plain_repo, "parallel")
    planted = plain_repo.read(CONFIG_FILE)
    for workflow in (first, *reversed(WORKFLOWS)):
        choose(plain_repo, workflow)
        assert modes_of(plain_repo.project.config) == WORKFLOWS[workflow]
        assert drifted(plain_repo.project) == []
    assert plain_repo.read(CONFIG_FILE) == planted


def test_the_guard_stays_off_in_ci_and_a_later_install_keeps_the_choice(plain_repo, monkeypatch):
    choose(plain_repo, "pull-request")
    before = snapshot(plain_repo.path)
    install(plain_repo, runtimes=["claude-code"])
    assert snapshot(plain_repo.path) == before
    monkeypatch.setenv("CI", "true")
    assert (plain_repo.project.guard_mode, plain_repo.project.config.land_mode) == ("off", "pull-request")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Ours\nguard: warn\n", "# Ours\nguard: auto\nwrite-back: auto\n"),
        ("Guard:\n  Mode: warn\n  allow: [a]", "Guard:\n  allow: [a]\n  mode: auto\nwrite-back: auto\n"),
        ("guard:\n  allow: [a]\n", "guard:\n  allow: [a]\n  mode: auto\nwrite-back: auto\n"),
        ("guard:\nwrite_back: 'off'\n", "guard:\n  mode: auto\nwrite-back: auto\n"),
        (
            "\ufeff# é\r\nguard.mode: off\r\nland:\r\n  mode: pull-request\r\n  check: make\r\n",
            "\ufeff# é\r\nland:\r\n  check: make\r\nguard: auto\r\nwrite-back: auto\r\n",
        ),
        (
            "land: {mode: pull-request, check: make}\n",
            "land: {check: make}\nguard: auto\nwrite-back: auto\n",
        ),
    ],
)
def test_the_users_config_keeps_its_layout_and_its_other_keys(repo, before, after):
    (repo / CONFIG_FILE).write_bytes(before.encode())
    earlier = repo.project.config
    choose(repo, "solo")
    assert (repo / CONFIG_FILE).read_bytes().decode() == after
    config = repo.project.config
    assert modes_of(config) == WORKFLOWS["solo"]
    assert (config.guard_allow, config.land_check) == (earlier.guard_allow, earlier.land_check)


def test_a_config_that_cannot_take_a_key_is_named_and_left_alone(repo):
    repo.write(CONFIG_FILE, "guard: warn\nguard: off\n")
    before = snapshot(repo.path)
    said = repo.kb("install", "--yes", "--workflow", "solo", code=1).err
    assert CONFIG_FILE in said and "YAML cannot be edited" in said
    assert snapshot(repo.path) == before


def test_a_section_that_stands_twice_adds_up(repo):
    repo.write(CONFIG_FILE, "land:\n  check: make\nland: pull-request\n")
    assert (repo.project.config.land_check, repo.project.config.land_mode) == ("make", "pull-request")


def test_commit_takes_the_config_that_install_ran_with_and_no_later_edit(plain_repo):
    choose(plain_repo, "parallel")
    plain_repo.kb("commit")
    choose(plain_repo, "solo")
    plain_repo.kb("commit")
    assert plain_repo.git("status", "--porcelain") == ""
    plain_repo.write(CONFIG_FILE, plain_repo.read(CONFIG_FILE) + "map: off\n")
    plain_repo.kb("commit")
    assert CONFIG_FILE in plain_repo.git("status", "--porcelain")


def test_a_private_choice_leaves_the_teams_files_alone(plain_repo):
    choose(plain_repo, "solo")
    plain_repo.kb("commit")
    choose(plain_repo, "parallel", "--scope", "local")
    assert plain_repo.project.guard_mode == "refuse"
    assert plain_repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("config", "said", "unsaid"),
    [
        ("", [WORKTREE_ORDER, "`kbhooks land`", "--uncommitted", "after changing files"], ["pull request"]),
        ("guard: off", ["Rule `write-back`"], ["worktree", "kbhooks land"]),
        (
            "guard: auto\nwrite-back: auto",
            ["as usual", "fixing a failure"],
            [WORKTREE_ORDER, "changing files"],
        ),
        ("land: pull-request", ["`kbhooks land --push`"], ["`kbhooks land`"]),
        ("write-back: off", [WORKTREE_ORDER], ["Rule `write-back`", "the write-back,"]),
    ],
)
def test_the_planted_text_orders_what_the_committed_config_enforces(repo, monkeypatch, config, said, unsaid):
    repo.configure(config)
    repo.write(".kbhooks/local/config.yaml", "guard: warn\nwrite-back: remind\n")
    monkeypatch.setenv("CI", "true")
    install(repo, runtimes=["claude-code"])
    text = repo.read("AGENTS.md") + repo.read(SKILL)
    assert [words for words in [*said, "is not installed"] if words not in text] == []
    assert [words for words in unsaid if words in text] == []


def test_the_text_of_user_scope_orders_nothing(plain_repo, home):
    install(plain_repo, "--scope", "user", runtimes=["claude-code"])
    assert "Rule `write-back`" not in (home / SKILL).read_text()
    assert "Rule " not in (home / ".claude/CLAUDE.md").read_text()


def test_where_kb_is_code_the_records_go_elsewhere_and_the_code_counts_as_work(plain_repo):
    repo = plain_repo
    repo.write("kb/main.py", "x = 1\n")
    repo.write("kb/README.md", "# The package\n")
    repo.commit()
    assert "kb-notes/" in install(repo, runtimes=["claude-code"]).out
    repo.kb("commit")
    assert "`kb-notes/` holds" in repo.read("AGENTS.md")
    worker = Agent(repo.worktree("task"))
    worker.edit("kb/main.py")
    assert worker.stop().action == "hold"


def test_a_store_with_pictures_and_sources_stays_and_one_among_code_is_named(repo):
    install(repo)
    repo.add("Warm the zebra cache")
    for name in ("a.png", "b.png", "raw/a.txt", "raw/b.txt", ".obsidian/a.json", ".obsidian/b.json"):
        repo.write(f"kb/{name}", "x")
    assert "store-folder" not in install(repo).out
    repo.write("kb/main.py", "x = 1\n")
    assert "set `store-folder:`" in install(repo).out
    assert repo.project.store_folder == "kb"


def test_a_nested_store_serves_the_whole_cycle(plain_repo):
    repo = plain_repo
    repo.configure("store-folder: docs/memory/")
    install(repo, runtimes=["claude-code"])
    repo.kb("commit")
    repo.kb("start", "task", "--goal", "Warm it")
    tree = type(repo)(repo / ".worktrees/task")
    record = tree.add("Warm the zebra cache")
    assert (tree / "docs/memory/threads/task.md").exists()
    assert record in Agent(repo).prompt("how do I warm the zebra cache?").text
    repo.kb("land", "task")
    assert repo.git("ls-files", "docs/memory/*.md").split() == [f"docs/memory/solutions/{record}.md"]
    assert not (repo / "kb").exists() and repo.kb("doctor").out


def test_a_config_that_cannot_be_parsed_still_names_the_store(repo):
    repo.configure("store-folder: notes\nguard: [\n")
    assert (repo / f"notes/solutions/{repo.add('Warm the zebra cache')}.md").exists()


@pytest.mark.parametrize("folder", ["..", "../kb", "/kb", ".", ".git/kb", "a b", "kb/*", ".kbhooks/local"])
def test_a_store_folder_that_is_not_plainly_inside_is_a_fault(repo, folder):
    repo.configure(f'store-folder: "{folder}"')
    assert repo.project.store_folder == "kb"
    assert "store-folder must be a folder inside" in repo.kb("list", code=1).err
