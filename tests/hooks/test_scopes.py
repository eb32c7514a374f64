"""Whose rules and anchors apply where: under a root of many repositories, and in a monorepo."""

import pytest

from kbhooks.recall.index import watchlist, watchlist_build
from tests.agent import Agent
from tests.recall.stores import note, settle
from tests.repo import Repo

UNGUARDED = "guard: off\n"
REFUSAL = {"then": "refuse"}


@pytest.fixture
def root(root):
    for one in (root, root.billing):
        one.configure(UNGUARDED)
    for one in (root.billing, root.shop):
        one.write("a.txt", "one\ntwo\n")
        one.write("migrations/1.sql", "create table one;\n")
        one.commit()
    return root


@pytest.fixture
def mono(repo):
    repo.configure(UNGUARDED)
    repo.api = Repo(repo / "packages/api")
    repo.api.configure(UNGUARDED)
    repo.api.write("a.txt", "one\ntwo\n")
    repo.write("a.txt", "top\n")
    return repo


def refused(reply):
    return reply.action == "refuse" and "recorded rule" in reply.text


def cite(holder, path):
    return holder.add("Keep the order", "--evidence", f"{path}:L1-L2")


@pytest.mark.parametrize(
    ("pattern", "in_shop"), [("migrations/**", True), ("billing/migrations/**", False), ("billing/", False)]
)
def test_a_roots_rule_names_a_path_from_the_root_or_from_a_repository(root, tmp_path, pattern, in_shop):
    note(root, "rule", "Never edit a migration", when={"path": pattern}, **REFUSAL)
    near, far = root.billing.worktree("near"), tmp_path / "far"
    root.billing.git("worktree", "add", "-q", far)
    for start in (root, root.billing, near):
        agent = Agent(start)
        for tree in (root.billing, near, far):
            assert refused(agent.edit(tree / "migrations/2.sql"))
        assert refused(agent.edit(root.shop / "migrations/2.sql")) is in_shop
        assert not refused(agent.edit(root.shop / "src/app.py"))


@pytest.mark.parametrize("is_indexed", [True, False])
@pytest.mark.parametrize("when", [{"path": "migrations/**"}, {"content": "drop table"}])
def test_a_repositorys_rule_keeps_to_its_own_files(root, monkeypatch, when, is_indexed):
    note(root.billing, "rule", "Never edit a migration", when=when, **REFUSAL)
    tree = root.billing.worktree("task")
    if not is_indexed:
        monkeypatch.setattr(watchlist_build, "take_snapshot", lambda _: (None, [], b""))
    for agent in (Agent(root), Agent(root.billing, "inside")):
        for folder, fires in ((root.billing, True), (tree, True), (root.shop, False), (root, False)):
            assert refused(agent.edit(folder / "migrations/2.sql", "drop table one;")) is fires


@pytest.mark.parametrize(
    ("start", "command", "fires"),
    [
        (".", "cd billing && make deploy", True),
        (".", "cd billing/.worktrees/task/src; sudo make deploy", True),
        (".", "git -C billing push", True),
        (".", "(cd shop && make deploy); cd billing && make test", False),
        (".", "for one in shop billing; do (cd $one && make deploy); done", True),
        (".", "git -C shop push", False),
        (".", "make deploy", False),
        ("shop", "make deploy", False),
        ("shop", "cd ../billing && make deploy", True),
        ("billing", "make deploy", True),
        ("billing", "cd ../shop && make deploy", False),
        ("billing", 'cd "$(mktemp -d)" && make deploy', True),
        ("billing", "cd / && make deploy", True),
    ],
)
def test_a_command_belongs_to_the_folder_in_which_it_runs(root, start, command, fires):
    note(root.billing, "rule", "Let CI deploy", when={"command": ["make deploy", "git push"]}, **REFUSAL)
    root.billing.worktree("task")
    reader = Repo(root / start)
    assert refused(Agent(reader).shell(command)) is fires
    assert bool(reader.kb("why", "--command", command, "--json").json["rules"]) is fires


@pytest.mark.parametrize("folder_afterwards", [".", "billing"])
def test_a_first_step_counts_only_in_the_rules_repository(root, monkeypatch, folder_afterwards):
    note(root.billing, "rule", "Back up", when={"command": "alembic upgrade"}, first={"command": "pg_dump"})
    monkeypatch.setenv("KBHOOKS_ROOT", str(root.path))
    agent, upgrade = Agent(root), "cd billing && alembic upgrade"
    assert refused(agent.shell("cd shop && pg_dump && cd ../billing && alembic upgrade"))
    assert not refused(agent.shell("cd billing && pg_dump && alembic upgrade"))
    agent.finished("cd shop && pg_dump")
    assert refused(agent.shell(upgrade))
    Agent(Repo(root / folder_afterwards)).finished("cd billing && pg_dump")
    assert not refused(agent.shell(upgrade))


def test_a_file_to_read_first_is_the_repositorys_own(root):
    note(root.billing, "rule", "Read it", when={"command": "make"}, first={"read": "migrations/1.sql"})
    agent = Agent(root)
    agent.read("shop/migrations/1.sql")
    assert refused(agent.shell("cd billing && make"))
    agent.read("billing/migrations/1.sql")
    assert not refused(agent.shell("cd billing && make"))


@pytest.mark.parametrize(("tested", "is_held"), [("billing", False), ("shop", True)])
def test_a_step_afterwards_counts_only_in_the_rules_repository(root, tested, is_held):
    note(root.billing, "rule", "Test it", when={"path": "migrations/"}, after={"command": "pytest"})
    agent = Agent(root)
    agent.edit("billing/migrations/2.sql")
    agent.finished(f"cd {tested} && pytest")
    assert ("A recorded rule asks" in agent.stop().text) is is_held


@pytest.mark.parametrize(
    ("holder", "pattern"),
    [(".", "migrations/**"), (".", "billing/migrations/**"), ("billing", "migrations/**")],
)
def test_a_rule_follows_a_rename_in_one_repository(root, holder, pattern):
    note(Repo(root / holder), "rule", "Never edit a migration", when={"path": pattern}, **REFUSAL)
    root.billing.git("mv", "migrations", "schema")
    for agent in (Agent(root), Agent(root.billing, "inside")):
        assert refused(agent.edit(root.billing / "schema/2.sql"))
        assert not refused(agent.edit(root.shop / "schema/2.sql"))
        assert "which is gone" not in agent.start().text


def test_a_roots_rule_is_not_lost_with_one_repositorys_files(root):
    note(root, "theirs", "Never edit a migration", when={"path": "migrations/**"}, **REFUSAL)
    note(root.billing, "own", "Never edit a migration", when={"path": "migrations/**"}, **REFUSAL)
    root.billing.git("rm", "-rq", "migrations")
    said = Agent(root.billing).start().text
    assert "the rule own is about" in said
    assert "the rule theirs" not in said


@pytest.mark.parametrize(("holder", "path"), [(".", "billing/a.txt"), ("billing", "a.txt")])
def test_a_record_comes_for_the_file_that_it_cites_and_no_namesake(root, holder, path):
    record = cite(Repo(root / holder), path)
    tree = root.billing.worktree("task")
    root.write("a.txt", "root\n")
    for start in (root, root.billing):
        for number, folder in enumerate((root.billing, tree)):
            agent = Agent(start, f"{start.path.name}-{number}")
            assert agent.read(root.shop / "a.txt").text + agent.read(root / "a.txt").text == ""
            assert record in agent.read(folder / "a.txt").text


def test_a_repositorys_record_may_name_its_file_from_the_root(root):
    note(root.billing, "named", "Keep the order", "The lines of billing/src/app.py are sorted.")
    note(root.billing, "citing", "Mind the end", evidence=[{"at": "billing/a.txt"}])
    for agent in (Agent(root), Agent(root.billing, "inside")):
        assert agent.read(root.shop / "src/app.py").text == ""
        assert "- named" in agent.read(root.billing / "src/app.py").text
        assert "- citing" in agent.read(root.billing / "a.txt").text


@pytest.mark.parametrize("store", ["root", "wiki"])
def test_a_record_in_a_shared_store_comes_for_the_repository_that_it_names(root, wiki, store):
    record = root.billing.add("Keep the order", "--evidence", "a.txt:L1-L2", "--store", store)
    for agent in (Agent(root), Agent(root.billing, "inside")):
        assert agent.read(root.shop / "a.txt").text == ""
        assert record in agent.read(root.billing / "a.txt").text
    assert Agent(Repo.create(root.path.parent / "other", store=True)).read("a.txt").text == ""


def test_a_roots_record_about_its_own_file_stays_out_of_the_repositories(root):
    root.write("a.txt", "one\ntwo\n")
    record = cite(root, "a.txt")
    for agent in (Agent(root), Agent(root.billing, "inside")):
        assert agent.read(root.billing / "a.txt").text == ""
        assert record in agent.read(root / "a.txt").text


def test_a_prompt_about_one_repositorys_file_leaves_out_anothers_record(root):
    record = cite(root.billing, "a.txt")
    assert record not in Agent(root).prompt("Tidy up shop/a.txt").text
    assert record in Agent(root).prompt("Tidy up billing/a.txt").text


def test_an_anchor_is_counted_within_its_repository(root):
    for number in range(8):
        repository = Repo.create(root / f"service{number}")
        note(repository, f"seed-{number}", "Mind the seed", "Run `make seed-db` on an empty database.")
    agent = Agent(root)
    assert agent.shell("cd shop && make seed-db").text == ""
    for number in (2, 5):
        said = agent.shell(f"cd service{number} && make seed-db").text
        assert [line.split()[1] for line in said.split("\n") if line[0] == "-"] == [f"seed-{number}"]


@pytest.mark.parametrize("start", [".", "billing"])
@pytest.mark.parametrize(("holder", "path"), [(".", "billing/a.txt"), ("billing", "a.txt")])
def test_an_edit_in_a_worktree_makes_the_record_stale(root, start, holder, path):
    record = cite(Repo(root / holder), path)
    tree, agent = root.billing.worktree("task"), Agent(Repo(root / start))
    agent.edit(tree / "a.txt")
    tree.write("a.txt", "other\n")
    assert f"made records stale: {record}" in agent.stop().text


def test_a_call_looks_only_at_the_repositories_that_it_touches(root, monkeypatch):
    note(root.billing, "rule", "Let CI deploy", when={"command": "make deploy"}, **REFUSAL)
    agent, seen = Agent(root), []
    agent.shell("true")
    settle(root)
    agent.shell("true")
    stamp = watchlist.stamp
    monkeypatch.setattr(watchlist, "stamp", lambda path: seen.append(path) or stamp(path))
    agent.shell("cd shop && make deploy")
    assert [path for path in seen if "/root/shop/" in path]
    assert not [path for path in seen if "/root/billing" in path]
    note(root.billing, "rule", "Let CI release", when={"command": "make release"}, **REFUSAL)
    assert refused(agent.shell("cd billing && make release"))


@pytest.mark.parametrize("place", ["shop", "search", "team/search"])
def test_a_store_that_appears_holds_from_the_next_call(root, place):
    (root / "team").mkdir()
    agent = Agent(root)
    for _ in range(2):
        settle(root)
        agent.shell("true")
    repository = root.shop if place == "shop" else Repo.create(root / place)
    note(repository, "rule", "Let CI deploy", when={"command": "make deploy"}, **REFUSAL)
    assert refused(agent.shell(f"cd {place} && make deploy"))


def test_a_root_that_appears_holds_from_the_next_call(repo):
    agent = Agent(repo)
    for _ in range(2):
        settle(repo)
        agent.shell("true")
    above = Repo(repo.path.parent)
    above.configure("")
    note(above, "rule", "Let CI deploy", when={"command": "make deploy"}, **REFUSAL)
    assert refused(agent.shell("make deploy"))


def test_a_rule_holds_before_it_has_landed(root):
    tree, agent = root.billing.worktree("task"), Agent(root)
    agent.start()
    tree.add("Let CI deploy", "--when-command", "make deploy", "--then", "refuse")
    assert refused(agent.shell("cd billing && make deploy"))
    assert not refused(agent.shell("cd shop && make deploy"))


@pytest.mark.parametrize("setting", ["stores: [billing]", "default-store: billing"])
def test_a_knowledge_base_is_about_every_repository(root, setting):
    note(root.billing, "rule", "Let CI deploy", when={"command": "make deploy"}, **REFUSAL)
    root.configure(f"{UNGUARDED}{setting}\n")
    search = Repo.create(root / "search", store=True)
    for start in (root, root.billing, search):
        assert refused(Agent(start).shell(f"cd {root.shop.path} && make deploy"))


@pytest.mark.parametrize("listed", ["[]", "[.]", "[packages/api/kb]"])
def test_a_packages_rules_keep_to_it_in_every_worktree(mono, listed):
    mono.configure(f"{UNGUARDED}stores: {listed}\n")
    note(mono.api, "files", "Never edit a migration", when={"path": "migrations/**"}, **REFUSAL)
    note(mono.api, "commands", "Let CI deploy", when={"command": "make deploy"}, **REFUSAL)
    note(mono, "top", "Leave the lock", when={"path": "packages/api/*.lock"}, **REFUSAL)
    mono.commit()
    tree = mono.worktree("task")
    for start in (mono, mono.api, tree, Repo(tree / "packages/api")):
        agent = Agent(start)
        agent.start()
        for top in (mono, tree):
            assert refused(agent.edit(top / "packages/api/migrations/1.sql"))
            assert refused(agent.edit(top / "packages/api/uv.lock"))
            assert not refused(agent.edit(top / "migrations/1.sql"))
            assert refused(agent.shell(f"cd {top / 'packages/api'} && make deploy"))
            assert not refused(agent.shell(f"cd {top.path} && make deploy"))


def test_a_packages_record_cites_and_follows_its_own_files(mono):
    record = cite(mono.api, "a.txt")
    note(mono.api, "rule", "Leave the schema", when={"path": "db/schema.sql"}, **REFUSAL)
    mono.api.write("db/schema.sql", "create table one;\n")
    mono.commit()
    mono.git("mv", "packages/api/db/schema.sql", "packages/api/tables.sql")
    agent = Agent(mono)
    agent.start()
    assert agent.read("a.txt").text == ""
    assert record in agent.read("packages/api/a.txt").text
    assert refused(agent.edit("packages/api/tables.sql"))
    assert not refused(agent.edit("tables.sql"))
