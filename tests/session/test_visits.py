"""A session that works in several repositories: the guard's state is with each, and the debt at home."""

import os
import re
import subprocess
import time

import pytest

from kbhooks.project.logs import ERRORS, entries
from tests.agent import Agent
from tests.repo import Repo

SKIP = ("skip", "--reason", "Nothing new")


@pytest.fixture
def agent(root):
    """Started at the root."""
    agent = Agent(root, "at-the-root")
    agent.start()
    yield agent
    assert entries(root.project, ERRORS) == []


@pytest.fixture
def package(tmp_path):
    """In a monorepo that has nothing else of kbhooks."""
    mono = Repo.create(tmp_path / "mono")
    package = Repo(mono / "api")
    package.configure("format: 1\n")
    package.write("kb/.gitkeep", "")
    mono.commit()
    package.mono = mono
    return package


def run_printed(agent, text, name):
    """Runs the first such command of a message, in a shell where the agent stands."""
    command = re.search(rf"(cd [^`\n]+ && )?kbhooks {name}[^`\n]*", text)[0]
    assert agent.shell(command).action != "refuse"
    done = subprocess.run(command, shell=True, cwd=agent.repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_fix_names_the_repository_and_the_stop_its_worktree(root, agent):
    root.write(".claude/settings.json", '{"sandbox": {"enabled": true}}')
    refusal = agent.edit("billing/src/app.py").text
    assert f"shared checkout of {root.billing.path}" in refusal and "EnterWorktree" not in refusal
    tree = Repo(run_printed(agent, refusal, "start"))
    assert tree.path.parent == root.billing / ".worktrees"

    assert agent.edit(tree / "a.py").action == "pass"
    tree.write("a.py", "")
    assert agent.stop().action == "hold"
    assert f"`cd {root.billing.path} && kbhooks land {tree.path.name}`" in agent.stop(active=True).text

    agent.repo = tree
    assert f"Do this in your worktree, {tree.path}" in agent.edit(root.billing / "a.py").text


def test_here_lifts_one_repositorys_guard(root, agent):
    here = "kbhooks here --reason 'The user asked'"
    assert agent.shell(f"cd billing && {here} && touch a").action == "ask"
    assert agent.shell(f"cd billing && {here} && touch ../shop/a").action == "refuse"
    assert "billing, shop" in agent.kb("here", "--reason", "Asked", code=1).err

    run_printed(agent, agent.edit("shop/a").text, "here")
    assert (agent.edit("shop/a").action, agent.edit("billing/a").action) == ("pass", "refuse")
    assert Agent(root, "another").edit("shop/a").action == "refuse"
    assert root.shop.git("status", "--porcelain", "--ignored") == ""


def test_each_repository_has_its_own_mode(root, agent):
    root.configure("guard: off\n")
    assert (agent.edit("shop/a").action, agent.edit("billing/a").action) == ("pass", "refuse")
    root.configure("guard: strict\n")
    root.billing.configure("guard: warn\n")
    assert f"cd {root.billing.path} && kbhooks start" in agent.edit("billing/a").text
    reply = agent.shell("touch billing/a shop/a")
    assert reply.action == "refuse" and "kbhooks here" not in reply.text
    assert root.kb("why", "--command", "touch billing/a", "--json").json["verdict"] == "warn"


def test_a_session_at_the_root_has_a_checkout_for_as_long_as_it_is_live(root, agent):
    root.billing.configure("guard: auto\n")
    inside = Agent(root.billing, "inside")
    assert agent.edit("billing/a").action == "pass"
    os.utime(root.billing / f".kbhooks/local/sessions/{agent.token}", (0, time.time() - 3600))
    agent.read("notes.txt")
    assert inside.edit("a").action == "refuse"

    agent.fire("session", hook_event_name="SessionEnd", reason="other")
    assert inside.edit("a").action == "pass"
    assert Agent(root, "later").edit("billing/a").action == "refuse"


def test_worktrees_are_protected_between_sessions_at_the_root_and_inside(root, agent):
    ours, theirs = root.billing.worktree("ours"), root.billing.worktree("theirs")
    agent.edit(ours / "a")
    inside = Agent(theirs, "inside")
    inside.start()
    assert "another session" in inside.shell(f"rm -rf {ours.path}").text
    for command in ("rm -r billing/.worktrees/theirs", "cd billing && kbhooks drop --force theirs"):
        assert "another session" in agent.shell(command).text
    assert agent.shell("cd shop && kbhooks drop --force theirs").action == "pass"


def test_a_worktree_is_kept_only_while_the_session_stands_in_it(root, agent):
    removal = "git worktree remove .worktrees/task"
    agent.repo = root.billing.worktree("task")
    agent.read("README.md")
    assert Agent(root.billing, "inside").shell(removal).action == "refuse"
    agent.repo = root
    agent.read("README.md")
    assert Agent(root.billing, "inside").shell(removal).action == "pass"


@pytest.mark.parametrize(
    "command", ["cd billing && make generate", "make -C billing", "sh billing/src/app.py"]
)
def test_unseen_writes_are_found_where_the_command_ran_and_can_be_carried(root, agent, command):
    root.billing.write("earlier.txt", "the user's")
    agent.shell(command)
    for repository in (root.billing, root.shop):
        repository.write("made.txt", "generated")
    agent.finished(command)
    time.sleep(0.02)
    root.billing.write("later.txt", "the user's")

    hold = agent.stop().text
    assert f"of {root.billing.path} gained changes while your commands ran: made.txt." in hold
    assert str(root.shop.path) not in hold
    assert Repo(run_printed(agent, hold, "start")).read("made.txt") == "generated"
    assert root.billing.git("status", "--porcelain") == "?? earlier.txt\n?? later.txt"
    assert agent.stop().action == "pass"


@pytest.mark.parametrize(
    ("path", "owes"),
    [
        ("shop/src/app.py", True),
        ("billing/README.md", True),
        ("shop/run.log", False),
        ("billing/kb/raw/source.txt", False),
        ("billing/.worktrees/task/kb/solutions/a.md", False),
        ("base/index.md", False),
    ],
)
def test_what_owes_the_write_back(root, agent, path, owes):
    Repo.create(root / "base")
    root.billing.worktree("task")
    root.configure("guard: off\nstores: [base]\n")
    root.billing.configure("guard: off\n")
    assert agent.edit(path).action == "pass"
    assert (agent.stop().action == "hold") == owes


@pytest.mark.parametrize("known_by", ["token", "environment", "hook"])
@pytest.mark.parametrize(("home", "place"), [(".", "billing/.worktrees/task"), ("billing", "shop")])
def test_a_command_anywhere_in_the_family_pays(root, home, place, known_by):
    root.billing.worktree("task")
    agent = Agent(Repo(root / home))
    agent.edit(root / "notes.txt")
    arguments = [*SKIP, *["--session", agent.token] * (known_by == "token")]
    if known_by == "hook":
        agent.shell(f"cd {root / place} && kbhooks skip --reason 'Nothing new'")
    paid = Repo(root / place).kb(*arguments, "--json", env=agent.env if known_by == "environment" else None)
    assert paid.json == {"session": agent.token} and agent.stop().action == "pass"
    # What the hook saw serves once.
    assert root.kb(*SKIP, "--json").json == {"session": None}


def test_a_record_added_in_an_unrelated_project_pays(root, repo):
    agent = Agent(repo.worktree("task"))
    agent.edit("a.py")
    root.billing.add("Ports clash", "--session", agent.token)
    assert agent.stop().action == "pass"


def test_the_root_is_paid_from_inside_without_the_users_data_folder(root, home):
    Repo(home).write(".local", "no folder")
    agent = Agent(root)
    agent.edit("notes.txt")
    root.billing.kb(*SKIP, env=agent.env)
    assert agent.stop().action == "pass"


def test_the_debt_follows_a_cd_under_the_users_hooks(root, agent, monkeypatch):
    monkeypatch.setenv("KBHOOKS_SCOPE", "user")
    agent.edit("notes.txt")
    agent.repo = root.billing
    assert agent.stop().action == "hold"


def test_in_a_package_the_fix_is_run_in_the_package(package):
    agent = Agent(package)
    assert "\n  kbhooks start" in agent.edit("a.py").text
    assert agent.edit(package.mono / "README.md").action == "refuse"
    tree = package.mono.worktree("task")
    assert agent.edit(tree / "api/a.py").action == "pass"
    Repo(tree / "api").kb(*SKIP, env=agent.env)
    assert agent.stop().action == "pass"

    run_printed(agent, agent.edit("a.py").text, "here")
    assert agent.shell("touch a.py ../README.md && git commit -am x").action == "pass"


def test_at_the_top_a_package_is_guarded_and_pays(package):
    package.mono.configure("format: 1\n")
    agent = Agent(package.mono)
    assert agent.edit("api/a.py").action == "refuse"
    agent.edit(package.mono.worktree("task") / "api/a.py")
    package.add("Ports clash", "--session", agent.token)
    assert agent.stop().action != "hold"

    # It enters the package first, and leaves it before the stop.
    agent = Agent(package.mono, "wandering")
    agent.start()
    agent.repo = package
    agent.edit(package.mono / ".worktrees/task/api/a.py")
    agent.repo = package.mono
    assert agent.stop().action == "hold"
    assert not (package / f".kbhooks/local/sessions/{agent.token}").exists()


def test_the_users_hooks_serve_a_package_from_a_top_that_is_not_set_up(package, monkeypatch):
    monkeypatch.setenv("KBHOOKS_SCOPE", "user")
    agent = Agent(package.mono)
    assert [agent.start().action, agent.edit("README.md").action, agent.stop().action] == ["pass"] * 3
    assert f"  cd {package.path} && kbhooks start" in agent.edit("api/a.py").text
    assert agent.shell("cd api && touch a.py").action == "refuse"
    assert agent.edit(package.mono.worktree("task") / "api/a.py").action != "refuse"
    assert agent.stop().action == "hold"
    assert not (package.mono / ".kbhooks").exists()


def test_unseen_writes_are_carried_out_of_a_repository_that_is_not_set_up(root, package):
    for home, folder, checkout in ((root, root.shop, root.shop), (package, package, package.mono)):
        agent = Agent(home, home.path.name)
        agent.shell(f"cd {folder.path} && make generate")
        folder.write("made.txt", "generated")
        tree = Repo(run_printed(agent, agent.stop().text, "start"))
        assert tree.read(folder.path.relative_to(checkout.path) / "made.txt") == "generated"
        assert checkout.git("status", "--porcelain") == "" and not (checkout / ".kbhooks").exists()
