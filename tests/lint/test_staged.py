"""What may block a commit."""

import subprocess

import pytest
import yaml

from tests.lint.notes import findings, note
from tests.repo import ROOT

PATH = "kb/solutions/rebuild.md"
BAD, GOOD = note(body="It broke yesterday."), note()


@pytest.mark.parametrize(("staged", "on_disk"), [(BAD, GOOD), (GOOD, BAD), (BAD, None)], ids=range(3))
def test_the_staged_text_counts_and_not_the_file(repo, staged, on_disk):
    path = repo.write(PATH, staged)
    repo.git("add", PATH)
    path.write_text(on_disk) if on_disk else path.unlink()
    assert findings(repo, "--staged") == [("relative-date", "error", PATH, 7)] * (staged == BAD)


def test_old_findings_and_staleness_block_nothing(repo):
    repo.write(PATH, BAD)
    repo.configure("guard: sometimes\n")
    repo.commit()
    repo.configure("format: 1\n")
    repo.add("Greeting", "--evidence", "src/app.py:L3-L5")
    repo.git("rm", "-q", "src/app.py")
    repo.git("add", "kb")
    assert len(findings(repo)) == 2
    assert findings(repo, "--staged") == []


def test_what_a_merge_brings_in_blocks_nothing(repo):
    tree = repo.worktree("task")
    tree.write(PATH, BAD)
    tree.commit()
    repo.git("merge", "--no-ff", "--no-commit", "task")
    assert findings(repo, "--staged") == []


def test_the_published_hook_sees_what_commit_all_stages(repo):
    (published,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    repo.write(PATH, GOOD)
    repo.commit()
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\nexec {published['entry']}\n").chmod(0o755)
    repo.write(PATH, BAD)
    done = subprocess.run(["git", "commit", "-am", "Edit"], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "[relative-date]" in done.stderr


def test_the_first_commit_is_checked_too(repo):
    repo.git("checkout", "-q", "--orphan", "fresh")
    repo.write("kb/solutions/数据 库.md", BAD)
    repo.git("add", "kb")
    assert findings(repo, "--staged") == [("relative-date", "error", "kb/solutions/数据 库.md", 7)]


def test_the_published_hook_checks_old_records_only_with_all_files(repo):
    (published,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [published | {"language": "system"}]}]}
    repo.write(".pre-commit-config.yaml", yaml.safe_dump(config))
    repo.write(PATH, BAD)
    repo.commit()
    repo.write("-odd name.txt", "new\n")
    repo.git("add", "-A")
    for options, code in (([], 0), (["--all-files"], 1)):
        done = subprocess.run(["pre-commit", "run", *options], cwd=repo.path, capture_output=True, text=True)
        assert (done.returncode, done.stdout.count("[relative-date]")) == (code, code), done.stdout
