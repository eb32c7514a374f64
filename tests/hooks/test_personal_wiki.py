"""One folder of Markdown outside any project, which the user's own config brings into every session."""

import json
import os
import shlex
import subprocess

import pytest

from tests.agent import Agent
from tests.install.planted import commands_in, fire, install, is_neutral, snapshot
from tests.repo import Repo

CONFIG = ".config/kbhooks/config.yaml"
QUESTION = "which server is the shop site live on?"


@pytest.fixture
def user_scope(monkeypatch):
    monkeypatch.setenv("KBHOOKS_SCOPE", "user")


@pytest.fixture(params=["a plain folder", "a repository"])
def folder(request, tmp_path):
    """It has nothing of kbhooks."""
    if request.param == "a repository":
        return Repo.create(tmp_path / "app")
    made = Repo(tmp_path / "drafts")
    made.write("src/app.py", "x = 0\n")
    return made


def template_in(hold):
    return next(line.strip() for line in hold.text.splitlines() if "kbhooks add solution" in line)


def test_a_lesson_of_one_project_reaches_a_new_session_in_another(wiki, home, tmp_path):
    install(Repo(tmp_path), "--scope", "user", runtimes=["claude-code"])
    hooks = commands_in(home / ".claude/settings.json")
    first, second = Repo.create(tmp_path / "first"), Repo.create(tmp_path / "second", store=True)
    second.write("src/app.py", "print('another file of that name')\n")
    before = snapshot(first.path)

    assert "alpha" in fire(hooks["prompt"], first.path, prompt=QUESTION).stdout
    assert is_neutral(fire(hooks["write"], first.path, path=str(first / "src/app.py")))
    held = json.loads(fire(hooks["stop"], first.path).stdout)["reason"]
    command = next(line for line in held.splitlines() if "kbhooks add solution" in line)
    for blank, text in {
        "TITLE": "Greetings are plain ASCII",
        "WHAT": "The till printer garbles any greeting that is not ASCII.",
        "HOW": "Keep accents out of greetings.",
        "WHEN": "change the greeting",
    }.items():
        command = command.replace(blank, text)
    command += " --evidence src/app.py:L3-L5 --proof 'grep -q greet src/app.py'"
    subprocess.run(command, shell=True, cwd=first.path, check=True, capture_output=True)
    assert is_neutral(fire(hooks["stop"], first.path))
    assert snapshot(first.path) == before

    asked = "why does the till printer garble the greeting?"
    arrived = fire(hooks["prompt"], second.path, session="another", prompt=asked).stdout
    assert "greetings-are-plain-ascii [verified" in arrived


def test_without_a_store_of_the_users_the_hooks_are_silent(folder, home, user_scope):
    Repo(home).write(CONFIG, "write-back: require\n")
    agent, before = Agent(folder), snapshot(folder.path)
    replies = [agent.start(), agent.prompt(QUESTION), agent.edit("src/app.py"), agent.stop()]
    assert [reply.action for reply in replies] == ["pass"] * 4
    assert snapshot(folder.path) == before


def test_in_any_folder_it_is_recalled_and_gets_the_write_back(folder, wiki, home, user_scope):
    Repo(home).write(CONFIG, "stores: [~/wiki]\nguard: strict\n")
    agent, before = Agent(folder), snapshot(folder.path)
    assert "shop-site" in agent.start().text
    told = agent.prompt(QUESTION).text
    assert "alpha" in told
    assert "in ~/wiki" in told
    assert "kbhooks start" not in told
    assert agent.edit("src/app.py").action == "pass"
    command = template_in(agent.stop())
    assert agent.shell(command).action == "approve"
    agent.kb(*shlex.split(command)[1:])
    assert [*wiki.path.rglob("title.md")]
    assert agent.stop().action == "pass"
    assert snapshot(folder.path) == before


def test_a_fault_in_the_users_config_is_told_once_and_asks_for_nothing(folder, home, user_scope):
    Repo(home).write(CONFIG, "stores: [~/wiki\n")
    agent = Agent(folder)
    assert CONFIG in agent.prompt(QUESTION).text
    assert [agent.prompt(QUESTION).action, agent.edit("src/app.py").action, agent.stop().action] == [
        "pass"
    ] * 3
    assert CONFIG in folder.kb("add", "solution", "T", "--summary", "S", "--apply", "A", code=1).err


def test_the_projects_config_wins_and_the_stores_add_up(repo, wiki, home):
    linked = Repo(home).write(
        "dotfiles/kbhooks.yaml", "stores: [wiki]\nguard: off\nmap: off\nstore-folder: x\n"
    )
    (home / CONFIG).unlink()
    os.symlink(linked, home / CONFIG)
    repo.write("docs/notes/tags.md", "# Release tags\n\nReleases are tagged by date.\n")
    repo.configure("guard: warn\nstores: [docs/notes]\n")
    config = repo.project.config
    assert (config.guard_mode, config.map, config.store_folder) == ("warn", False, "kb")
    assert {one["id"] for one in repo.kb("list", "--json").json["records"]} == {"tags", "shop-site"}


def test_only_the_users_own_command_needs_no_consent(repo, home):
    Repo(home).write(CONFIG, "start.setup: echo mine\n")
    assert repo.kb("allow", "--json").json["requests"][0]["allowed"]
    repo.configure("start.setup: echo theirs\n")
    assert not repo.kb("allow", "--json").json["requests"][0]["allowed"]


@pytest.mark.parametrize(
    ("page", "pays"),
    [
        ("~/wiki/shop-site.md", True),
        ("~/wiki/servers/dns.md", True),
        ("docs/notes/dns.md", True),
        ("tasks/lessons.md", True),
        ("~/wiki/index.md", False),
        ("~/wiki/raw/report.md", False),
        ("docs/guide.md", False),
    ],
)
def test_a_page_that_is_kept_up_by_hand_pays(repo, wiki, page, pays):
    repo.write("tasks/lessons.md", "# Lessons\n\nTag by date.\n")
    repo.write("docs/notes/tags.md", "# Release tags\n\nReleases are tagged by date.\n")
    repo.configure("guard: off\nstores: [docs/notes, tasks/lessons.md]\n")
    agent, page = Agent(repo), os.path.expanduser(page)
    agent.edit("src/app.py")
    agent.edit(page)
    repo.write(page, "# DNS\n\nThe records moved to the server beta.\n")
    assert ("Write back" not in agent.stop().text) == pays


def test_a_page_in_a_worktrees_copy_of_a_store_pays(repo):
    repo.write("docs/notes/tags.md", "# Release tags\n\nReleases are tagged by date.\n")
    repo.configure("stores: [docs/notes]\n")
    repo.commit()
    agent, tree = Agent(repo), repo.worktree("fix")
    agent.edit(tree / "src/app.py")
    agent.edit(tree / "docs/notes/tags.md")
    tree.write("docs/notes/tags.md", "# Release tags\n\nReleases are tagged by number.\n")
    assert "Write back" not in agent.stop().text


def test_an_edit_that_the_user_declined_pays_nothing(repo, wiki):
    repo.configure("guard: off\n")
    agent = Agent(repo)
    agent.edit("src/app.py")
    agent.edit(wiki / "shop-site.md")
    assert agent.stop().action == "hold"


def test_the_hold_names_the_default_store_or_one_that_works(repo, wiki):
    for number, (settings, store) in enumerate(
        [
            ("default-store: wiki", wiki),
            ("stores: [file:///team.git]\ndefault-store: team", Repo(repo / "kb")),
        ]
    ):
        repo.configure(f"guard: off\n{settings}\n")
        agent = Agent(repo, f"session-{number}")
        agent.edit("src/app.py")
        agent.kb(
            *shlex.split(template_in(agent.stop()).replace("TITLE", f"Title {number}"))[1:], "--distinct"
        )
        assert [*store.path.rglob(f"title-{number}.md")]


def test_an_add_to_another_store_than_the_default_is_left_to_the_user(repo, wiki):
    assert Agent(repo).shell("kbhooks add solution T --summary S --apply A --store wiki").action == "pass"


@pytest.mark.parametrize(("sync", "action"), [("manual", "approve"), ("auto", "pass")])
def test_an_add_that_would_push_is_left_to_the_user(repo, home, sync, action):
    repo.git("init", "--bare", str(home / "team.git"))
    Repo(home).write(
        CONFIG, f"stores: [{{url: 'file://{home}/team.git', sync: {sync}}}]\ndefault-store: team\n"
    )
    repo.kb("sync")
    for option in ("", " --store team"):
        assert Agent(repo).shell(f"kbhooks add solution T --summary S --apply A{option}").action == action


def test_a_source_is_ingested_and_cited_from_any_folder(folder, wiki, home, tmp_path):
    (home / ".local").symlink_to(tmp_path, target_is_directory=True)
    folder.write("report.md", "# Shop move\n\nThe shop site moved to the server beta.\n")
    assert "shop-site" in folder.kb("ingest", "report.md").out
    folder.kb("add", "page", "Move", "--summary", "It is on beta.", "--source", "report")
    assert folder.kb("show", "move", "--json").json["label"] == "unverified"
    assert folder.kb("find", "beta").err == ""
    assert "kbhooks index > FILE" in folder.kb("index", "--write", code=1).err
