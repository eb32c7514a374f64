"""Each guide's commands, run in order by a shell, and the outcome that the guide promises."""

import re
import subprocess

import pytest

from tests.agent import Agent
from tests.repo import ROOT, Repo

LOGIN = "Log in with your email address."


def blocks(guide, language):
    text = (ROOT / f"docs/guides/{guide}.md").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def follow(guide, folder, stand_ins=()):
    """Run the `sh` blocks, which must print the `text` blocks. A stand-in does what only the reader can."""
    script = "".join(blocks(guide, "sh"))
    for words, stand_in in stand_ins:
        assert words in script
        script = script.replace(words, stand_in)
    done = subprocess.run(
        ["sh", "-ec", f"exec 2>&1\n{script}"],
        cwd=folder.path,
        input="",
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    for shown in blocks(guide, "text"):
        assert shown.strip() in done.stdout
    return done.stdout


@pytest.fixture
def remote(plain_repo, tmp_path):
    """An empty bare repository."""
    plain_repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    return Repo(tmp_path / "remote.git")


def test_parallel_refuses_a_write_and_lands_a_worktree(plain_repo):
    follow("parallel", plain_repo)
    assert Agent(plain_repo).edit("README.md").action == "refuse"
    assert plain_repo.git("show", "main:LOGIN.md") == LOGIN
    assert plain_repo.git("status", "--porcelain") == ""
    assert not (plain_repo / ".worktrees/fix-login").exists()


def test_solo_refuses_only_a_second_session(plain_repo):
    follow("solo", plain_repo)
    first, second = Agent(plain_repo), Agent(plain_repo, "session-2")
    assert first.edit("README.md").action != "refuse"
    assert first.stop().action != "hold"
    refusal = second.edit("README.md")
    assert refusal.action == "refuse" and "kbhooks start" in refusal.text


def test_pull_requests_bring_the_planted_files_and_the_work(plain_repo, remote):
    plain_repo.git("remote", "add", "origin", remote.path)
    plain_repo.git("push", "-qu", "origin", "main")
    push = "eval \"$(kbhooks commit | grep -o 'kbhooks land --push .*')\""
    merge = "git push origin {}:main".format
    follow(
        "pull-requests",
        plain_repo,
        [
            ("kbhooks commit\n# Push with", f"{push}\n{merge('$(git rev-parse --branches=kbhooks-*)')} #"),
            ("# Open the pull request", f"{merge('fix-login')} #"),
        ],
    )
    assert plain_repo.git("rev-parse", "main") == remote.git("rev-parse", "main")
    assert {"AGENTS.md", "LOGIN.md"} <= set(remote.git("ls-tree", "--name-only", "main").split())
    assert plain_repo.git("status", "--porcelain") == ""
    assert len(plain_repo.git("worktree", "list").splitlines()) == 1


def test_existing_records_are_recalled_and_left_as_they_are(plain_repo):
    plain_repo.write(
        "docs/adr/0001-use-signed-cookies.md", "# Use signed cookies\n\nThey hold the session.\n"
    )
    plain_repo.write(
        "tasks/lessons.md",
        "# Lessons\n\n- Round an invoice once, after summing.\n- Refunds go to the card that paid.\n",
    )
    before = plain_repo.commit()
    printed = follow("existing-records", plain_repo)
    assert "lessons#round-an-invoice-once" in printed and "lessons#refunds-go-to" in printed
    assert blocks("existing-records", "yaml")[0] in plain_repo.read(".kbhooks/config.yaml").replace('"', "")
    assert "Use signed cookies" in Agent(plain_repo).start().text
    assert plain_repo.git("diff", before, "--", "docs", "tasks") == ""


def test_a_team_store_takes_a_record_to_a_teammate(plain_repo, remote, tmp_path):
    plain_repo.kb("install", "--yes")
    plain_repo.kb("commit")
    # The remote must have the record before `sync` runs, since `sync: auto` sends it.
    follow(
        "team-store",
        plain_repo,
        [
            ("git@example.com:platform/lessons.git", remote.path.as_uri()),
            ("kbhooks sync", f"git -C '{remote.path}' grep -q rotate-key main\nkbhooks sync"),
        ],
    )
    plain_repo.git("clone", "-q", ".", tmp_path / "teammate")
    teammate, machine = Repo(tmp_path / "teammate"), {"XDG_DATA_HOME": str(tmp_path / "data")}
    assert "rotate-key" not in teammate.kb("find", "staging key", env=machine, code=None).out
    teammate.kb("allow", "--yes", env=machine)
    assert "Run make rotate-key." in teammate.kb("find", "staging key", env=machine).out


def test_many_repositories_get_the_work_the_record_and_a_packages_store(home):
    billing, shop, handbook = (Repo.create(home / "work" / name) for name in ("billing", "shop", "handbook"))
    for topic in ("deploys", "holidays", "incidents"):
        handbook.write(f"{topic}.md", f"# About {topic}\n\nAsk the team about {topic}.\n")
    handbook.commit()
    monorepo = Repo.create(home / "monorepo")
    monorepo.write("packages/api/api.py", "")
    monorepo.commit()
    follow("many-repositories", Repo(home), [("cd packages/api", "cd ~/monorepo/packages/api")])
    assert shop.git("show", "main:LOGIN.md") == LOGIN
    assert "log-in-by-email.md" in handbook.git("show", "--name-only", "main")
    assert Agent(Repo(home / "work")).edit(billing / "README.md").action == "refuse"
    assert monorepo.git("ls-files", "packages/api/kb")


def test_a_personal_wiki_is_read_and_written_from_any_folder(home, tmp_path, monkeypatch):
    wiki, folder = Repo(home / "wiki"), Repo(tmp_path / "anywhere")
    wiki.write("shop-site.md", "# Shop site\n\nThe shop site runs on the server alpha.\n")
    report = folder.write("move-report.md", "The shop site moved to the server beta.\n")
    assert "runs on the server alpha" in follow("personal-wiki", folder)
    assert wiki.read("raw/move-report.md") == folder.read("move-report.md")
    assert "It hosts the shop site." in wiki.read("server-beta.md")
    monkeypatch.setenv("KBHOOKS_SCOPE", "user")
    assert "Server beta" in Agent(folder).start().text
    assert list(folder.path.iterdir()) == [report]
