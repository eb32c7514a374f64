import subprocess

import pytest

from kbhooks.worktrees.merge.messages import merge_messages, squash_messages
from tests.worktrees.steps import head, start, with_commit


@pytest.mark.parametrize(
    ("goal", "subjects", "header"),
    [
        ("Stop the loop.", ["test: a", "fix(auth): b"], "fix: stop the loop"),
        ("API calls time out", ["perf: a"], "perf: `API` calls time out"),
        ("Stop the loop", ["Add a", "docs: record b"], "Stop the loop"),
        ("", ["feat(ui)!: Drop the menu", "Tidy"], "feat(ui)!: drop the menu"),
        ("...", [], "chore: land job"),
    ],
)
def test_a_squashs_header(goal, subjects, header):
    assert squash_messages("job", goal, subjects)[0].partition("\n")[0] == header


@pytest.mark.parametrize("options", [[], ["--squash"]])
def test_the_users_message_is_the_commits(repo, options):
    with_commit(repo, "fix")
    repo.git("commit", "-q", "--allow-empty", "-m", "Meanwhile")
    repo.kb("land", "fix", *options, "-m", "JOB-1: it's $done\n\nWhy.")
    assert repo.git("log", "-1", "--format=%B") == "JOB-1: it's $done\n\nWhy."


@pytest.mark.e2e
def test_the_real_commitlint_under_husky_accepts_them(repo, team_tools):
    repo.write(".gitignore", repo.read(".gitignore") + "node_modules\n")
    (repo / "node_modules").symlink_to(team_tools)
    repo.write(
        ".commitlintrc.json", '{"extends": ["@commitlint/config-conventional"], "defaultIgnores": false}'
    )
    repo.write(".husky/commit-msg", 'commitlint --edit "$1"\n')
    first = repo.commit()
    with_commit(repo, "Fix-Login")
    tree = start(repo, "squashed", "--goal", "Überall " + "the Loop 🙂 " * 20 + "ends.")
    tree.write("a", "x")
    tree.git("add", "a")
    tree.git("commit", "-qm", "See " + "x" * 150 + " and 🙂" * 30)
    # Those of the other shapes, as commits that one run of commitlint reads.
    for message in (
        merge_messages("land", "N" * 100)[0],
        merge_messages("merge", "main")[0],
        *(
            squash_messages("job", goal, ["fix: work"])[0]
            for goal in ("API Is Down", "OAuth", "2 Fixes", "Fix: it")
        ),
    ):
        repo.git("commit", "-q", "--allow-empty", "-m", message)
    subprocess.run(["commitlint", "--from", first], cwd=repo.path, check=True)
    subprocess.run(["husky"], cwd=repo.path, check=True)
    before = head(repo)
    assert "type-empty" in repo.kb("land", "Fix-Login", "-m", "Done", code=1).err and head(repo) == before
    repo.kb("land", "Fix-Login")
    repo.kb("land", "squashed", "--squash")
    squash, merge = repo.git("log", "-2", "--first-parent", "--format=%s").split("\n")
    assert merge == "chore: land Fix-Login" and squash.startswith("chore: überall the Loop")
