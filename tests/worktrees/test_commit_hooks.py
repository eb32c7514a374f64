"""kbhooks' own commits under a team's Git hooks."""

import json
import os
import subprocess

import pytest

from tests.worktrees.steps import bare_remote, configure, needs_git, note, script, start, status, with_commit

# Prettier writes this list and this emphasis differently.
UNTIDY = "Do *both*:\n\n* one\n* two"
# lint-staged prefers the Git that lies beside Node, whose settings a Git before 2.31 cannot read.
ONE_GIT = needs_git(2, 31)


def with_husky(repo, team_tools, hook, command):
    settings = {
        "commitlint": {"extends": ["@commitlint/config-conventional"]},
        "lint-staged": {"*.md": "prettier --write"},
    }
    repo.write("package.json", json.dumps(settings))
    repo.write(".gitignore", repo.read(".gitignore") + "node_modules\n")
    repo.write(f".husky/{hook}", f"{command}\n")
    repo.commit()
    (repo / "node_modules").symlink_to(team_tools)
    subprocess.run(["husky"], cwd=repo.path, check=True)


def subjects(repo, revisions):
    return repo.git("log", "--format=%s", revisions).split("\n")


@pytest.mark.e2e
def test_commitlint_takes_the_default_messages_and_its_refusal_names_the_option(repo, team_tools):
    with_husky(repo, team_tools, "commit-msg", 'commitlint --edit "$1"')
    repo.kb("install", "--yes", "--runtime", "codex")
    repo.kb("commit")
    repo.write(f"kb/solutions/{'Very-Long-' * 12}.md", note("A long name"))
    refusal = repo.kb("commit", "-m", "Save the notes", code=1).err
    assert "type-empty" in refusal and "kbhooks commit -m MESSAGE" in refusal
    repo.kb("commit")
    tree = start(repo, "fix", "--goal", "Fix it")
    tree.write("kb/solutions/API-Keys.md", note("Keys"))
    tree.kb("commit")
    repo.kb("land", "fix")
    assert subjects(repo, "HEAD~4..") == [
        "chore: keep the thread off the base",
        "docs: record API-Keys",
        "docs: update 1 record",
        "chore: update kbhooks' files",
    ]


def test_land_takes_a_message_for_each_of_its_commits_and_repeats_it(repo):
    configure(repo, "land: pull-request\n")
    bare_remote(repo)
    tree = with_commit(repo, "fix")
    script(repo / ".git/hooks/commit-msg", 'grep -q ^APP- "$1"')
    tree.add("Purge the zebra")
    repo.add("Shear the alpaca")
    assert "kbhooks land --push fix -m MESSAGE" in repo.kb("land", "--push", "fix", code=1).err
    assert (
        "kbhooks land --push -m 'APP-1 Notes' fix" in repo.kb("land", "fix", "-m", "APP-1 Notes", code=1).err
    )
    repo.kb("land", "--push", "fix", "-m", "APP-1 Notes")
    assert subjects(repo, "main..origin/fix") == ["APP-1 Notes", "APP-1 Notes", "Work on fix"]


@pytest.mark.e2e
@ONE_GIT
def test_lint_staged_leaves_nothing_dirty_and_the_users_changes_as_they_were(repo, team_tools):
    repo.write("AGENTS.md", "# Ours\n\nOne.\n\nTwo.\n\nThree.\n\nFour.\n\n* untidy\n")
    with_husky(repo, team_tools, "pre-commit", "lint-staged")
    for path in ("README.md", "AGENTS.md", "new.md"):
        rest = repo.read(path) if (repo / path).exists() else ""
        repo.write(path, f"*staged*\n\n{rest}")
        repo.git("add", path)
        repo.write(path, f"*unstaged*\n\n*staged*\n\n{rest}")

    def users_changes():
        diffs = (repo.git("diff", "-U0", *side) for side in ((), ("--cached",)))
        return status(repo), [[line for line in diff.split("\n") if line[:1] in "+-"] for diff in diffs]

    before = users_changes()
    repo.kb("install", "--yes", "--runtime", "codex")
    repo.write("kb/solutions/one.md", note("Purge the zebra", UNTIDY))
    repo.kb("commit")
    assert users_changes() == before and "- untidy" in repo.git("show", ":AGENTS.md")
    start(repo, "fix").write("kb/solutions/two.md", note("Shear the alpaca", UNTIDY))
    assert "its worktree is removed" in repo.kb("land", "fix").out
    assert users_changes() == before and repo.git("stash", "list") == ""
    assert all("Do _both_" in repo.read(f"kb/solutions/{name}.md") for name in ("one", "two"))


@pytest.mark.e2e
@ONE_GIT
def test_a_record_that_prettier_changed_on_its_way_to_a_pull_request_arrives_once(
    repo, team_tools, monkeypatch
):
    configure(repo, "land: pull-request\n")
    with_husky(repo, team_tools, "pre-commit", "lint-staged")
    # As for a user: the tools are only in the shared checkout's node_modules.
    monkeypatch.setenv("PATH", os.environ["PATH"].partition(os.pathsep)[2])
    remote = bare_remote(repo)
    repo.write("kb/solutions/one.md", note("Purge the zebra", UNTIDY))
    branch = repo.kb("commit", "--json").json["branch"]
    assert "took along" not in repo.kb("land", "--push", branch).err
    remote.git("branch", "-f", "main", branch)
    repo.kb("sync")
    assert status(repo) == "" and "Do _both_" in repo.read("kb/solutions/one.md")
