"""The planted files under a team's formatter and secret scanner."""

import subprocess

import pytest

from kbhooks.core.gist import says_the_same
from kbhooks.install.drift import drifted
from kbhooks.install.runtime_specs import installers
from kbhooks.worktrees.thread_file import Thread
from tests.install.planted import install, snapshot

STYLES = (
    "--prose-wrap=always --single-quote --use-tabs --no-semi --arrow-parens=avoid --trailing-comma=none",
    "--prose-wrap=never --print-width=120 --tab-width=4 --no-bracket-spacing --end-of-line=crlf",
)


def prettier(repo, *options):
    done = subprocess.run(["prettier", *options, "."], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.e2e
def test_what_is_planted_is_as_prettier_leaves_it_and_other_styles_are_no_drift(plain_repo, team_tools):
    repo = plain_repo
    repo.write("AGENTS.md", "# Rules\n\n- Be brief.\n")
    repo.write("docs/adr/0001-queues.md", "# Use queues\n\nThey absorb peaks.\n")
    repo.commit()
    before = snapshot(repo.path, without=["kb"])
    install(repo, "--ci", "--mcp", runtimes=installers())
    prettier(repo, "--check")
    for style in STYLES:
        prettier(repo, "--write", *style.split())
        assert drifted(repo.project) == []
        assert install(repo, "--json").json["changes"] == []
    repo.kb("doctor")
    repo.kb("lint")
    repo.kb("commit")
    head = repo.git("rev-parse", "HEAD")
    assert ".kbhooks" not in repo.git("status", "--short")
    prettier(repo, "--write", "--single-quote")
    repo.kb("commit")
    assert repo.git("rev-parse", "HEAD") == head
    assert "differs" not in repo.kb("uninstall", "--yes").out
    assert snapshot(repo.path, without=["kb"]) == before


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("AGENTS.md", "kbhooks find", "kbhooks list"),
        (".agents/skills/kbhooks-correct/SKILL.md", "name: kbhooks-correct", "name: other"),
        (".opencode/plugins/kbhooks.js", '=== "refuse"', '=== "re fuse"'),
        (".github/workflows/kbhooks.yml", "contents: read", "contents: write"),
        (".kbhooks/installed.yaml", "# Written", "# Not written"),
    ],
)
def test_a_real_edit_is_drift(plain_repo, name, old, new):
    install(plain_repo, "--ci", runtimes=["opencode"])
    plain_repo.write(name, plain_repo.read(name).replace(old, new))
    assert [found for found, _ in drifted(plain_repo.project)] == [name]


def test_a_file_of_an_unknown_sort_counts_byte_by_byte():
    assert not says_the_same("hook", b"a b\n", b"a  b\n")


def test_sources_from_before_are_kept_from_prettier_by_install(repo):
    repo.kb("ingest", repo.write("data.json", "{}"))
    (repo / "kb/raw/.prettierrc").unlink()
    install(repo, runtimes=["agents-md"])
    assert "rangeEnd: 0" in repo.read("kb/raw/.prettierrc")


def test_what_kbhooks_writes_passes_detect_secrets(plain_repo):
    repo = plain_repo
    install(repo, "--ci", "--mcp", runtimes=installers())
    repo.kb("commit")
    for text in ("First.\n", "Second.\n"):
        source = repo.kb("ingest", repo.write("minutes.md", text), "--json").json["id"]
    cited = ("--evidence", "README.md:L1-L1", "--evidence", "src/app.py", "--proof", "grep -q App README.md")
    record = repo.add("Greeting", *cited)
    repo.kb(
        "add", "page", "Minutes", "--summary", "S.", "--body", "B", "--source", source, "--source", record
    )
    repo.kb("index", "--write")
    repo.kb("start", "work")
    type(repo)(repo / ".worktrees/work").kb("thread", "--next", "Test the greeting")
    files = [
        *repo.git("ls-files", "-co", "--exclude-standard").split("\n"),
        ".worktrees/work/kb/threads/work.md",
    ]
    assert (repo / files[-1]).exists()
    done = subprocess.run(["detect-secrets-hook", *files], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_threads_step_is_read_whole_after_it_was_wrapped():
    assert Thread("- Next: run the\n  slow tests\n- Goal: ship\n").entries == [
        ("next", "run the slow tests"),
        ("goal", "ship"),
    ]
