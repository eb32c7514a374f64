"""The notes that `install` finds, and where it lists them."""

import json

import pytest

from kbhooks.install.offers.note_folders import note_folders
from tests.install.planted import install, snapshot, write_auto_memory
from tests.repo import Repo

NOTE = "# Thumbnails\n\nCall autoOrient before resizing.\n"
CLAUDE = ["claude-code"]


def paths(repo):
    return sorted(record["path"] for record in repo.kb("list", "--json").json["records"])


@pytest.mark.parametrize(
    ("file", "store"),
    [
        ("tasks/lessons.md", "tasks/lessons.md"),
        ("LESSONS.md", "LESSONS.md"),
        ("docs/LESSONS_LEARNED.MD", "docs/LESSONS_LEARNED.MD"),
        ("docs/Deploy gotchas.markdown", "docs/Deploy gotchas.markdown"),
        (".agentic/memory/learnings.md", ".agentic/memory/learnings.md"),
        (".learnings/ERRORS.md", ".learnings"),
        (".serena/memories/spec/images.md", ".serena/memories"),
        ("memory-bank/systemPatterns.md", "memory-bank"),
        ("docs/lessons/images.md", "docs/lessons"),
        (".cursor/rules/index.mdc", ".cursor/rules"),
        ("apps/web/.cursor/rules/images.mdc", "apps/web/.cursor/rules"),
    ],
)
def test_notes_in_a_common_place_are_recalled_and_uninstall_leaves_no_trace(plain_repo, file, store):
    plain_repo.write(file, NOTE)
    plain_repo.write("tasks/todo.md", "# To do\n\nResize the thumbnails.\n")
    before = snapshot(plain_repo.path)

    assert f"{store} is recalled from too" in install(plain_repo, runtimes=CLAUDE).out
    assert [hit["path"] for hit in plain_repo.kb("find", "autoOrient", "--json").json["hits"]] == [file]
    assert paths(plain_repo) == [file]
    assert store not in install(plain_repo).out
    plain_repo.kb("lint")

    plain_repo.kb("uninstall", "--yes")
    assert snapshot(plain_repo.path, without=["kb"]) == before


def test_what_only_looks_like_notes_is_not_offered(plain_repo):
    for file in (
        "lessons/01-loops.md",
        "src/rules/images.md",
        "lessons.py",
        "MEMORY.md",
        ".venv/lib/LESSONS.md",
        ".claude/commands/lessons.md",
        ".claude/skills/review/gotchas.md",
        "trees/task/LESSONS.md",
        "trees/task/.git",
    ):
        plain_repo.write(file, NOTE)
    plain_repo.write("tasks/lessons.md", "")
    (plain_repo / "LEARNINGS.md").symlink_to("README.md")
    assert note_folders(str(plain_repo.path), "kb") == []


def test_a_vault_at_the_top_is_read_whole_and_nothing_twice(plain_repo):
    notes = [".learnings/ERRORS.md", "LESSONS.md", "Notes/plan.md", "References/Kiln firing.md"]
    for number, file in enumerate(notes):
        plain_repo.write(file, f"# Note {number}\n\nSee [[Kiln firing]].\n")
    for file in (".obsidian/app.json", "venv/lib/guide.md", "AGENTS.override.md"):
        plain_repo.write(file, NOTE)
    install(plain_repo, runtimes=["claude-code", "codex", "gemini-cli"])
    assert [store["path"] for store in plain_repo.project.config.stores] == [".", ".learnings"]

    plain_repo.configure(plain_repo.read(".kbhooks/config.yaml") + "worktrees: trees\n")
    install(plain_repo)
    record = plain_repo.add("Glaze is sieved twice")
    plain_repo.commit()
    plain_repo.kb("start", "task")

    assert paths(plain_repo) == [*notes, f"kb/solutions/{record}.md"]
    checks = plain_repo.kb("doctor", "--json", code=None).json["checks"]
    assert any(check["message"].startswith("5 records") for check in checks)
    assert plain_repo.kb("log").out.count(record) == 1
    plain_repo.kb("lint")


def test_notes_that_git_ignores_are_listed_for_this_machine_alone(plain_repo, tmp_path):
    plain_repo.write(".gitignore", ".serena/\n")
    plain_repo.write(".serena/memories/images.md", NOTE)
    assert "in .kbhooks/local/config.yaml" in install(plain_repo, runtimes=CLAUDE).out
    assert paths(plain_repo) == [".serena/memories/images.md"]

    plain_repo.commit()
    plain_repo.git("clone", "-q", ".", tmp_path / "clone")
    assert "missing" not in Repo(tmp_path / "clone").kb("lint").out


@pytest.mark.parametrize("scope", ["project", "local"])
def test_yes_is_no_consent_to_read_auto_memory_and_says_how_to_give_it(plain_repo, home, scope):
    write_auto_memory(plain_repo, home)
    said = install(plain_repo, "--scope", scope, runtimes=CLAUDE).out
    (line,) = [line for line in said.split("\n") if "auto-memory" in line]
    assert "at a terminal" in line and ".kbhooks/local/config.yaml" in line
    assert plain_repo.project.config.stores == []

    plain_repo.write(".kbhooks/local/config.yaml", f"stores: [{line.split('(')[1].split(')')[0]}]\n")
    assert "small_commits" in plain_repo.kb("list").out


@pytest.mark.parametrize(
    ("settings", "is_followed"), [(".claude/settings.local.json", True), (".claude/settings.json", False)]
)
def test_only_the_users_own_settings_move_the_auto_memory(plain_repo, home, settings, is_followed):
    write_auto_memory(plain_repo, home, home / "moved")
    plain_repo.write(settings, json.dumps({"autoMemoryDirectory": "~/moved"}))
    assert ("(~/moved)" in install(plain_repo, runtimes=CLAUDE).out) == is_followed


@pytest.mark.parametrize("value", ["3", "{", '"relative"', '"/a\\u0000"', '"~a\\u0000"'])
def test_a_setting_that_names_no_folder_moves_nothing(plain_repo, home, value):
    write_auto_memory(plain_repo, home)
    (home / ".claude/settings.json").write_text(f'{{"autoMemoryDirectory": {value}}}')
    assert "(~/.claude/projects/" in install(plain_repo, runtimes=CLAUDE).out


def test_files_of_one_name_are_told_apart_by_their_folders(plain_repo):
    plain_repo.write("docs/lessons.md", NOTE)
    plain_repo.write("tasks/lessons.md", NOTE)
    install(plain_repo, runtimes=CLAUDE)
    ids = {record["id"] for record in plain_repo.kb("list", "--json").json["records"]}
    assert ids == {"docs-lessons/lessons", "tasks-lessons/lessons"}


def test_the_size_of_the_owners_instructions_is_told_and_fails_nothing(plain_repo):
    plain_repo.write("CLAUDE.md", "Run the tests before each commit.\n" * 600)
    install(plain_repo, runtimes=CLAUDE)
    (finding,) = plain_repo.kb("lint", "--json").json["findings"]
    assert (finding["rule"], finding["severity"]) == ("instructions-size", "notice")
