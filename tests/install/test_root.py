"""Installing at a root of many repositories."""

import pytest

from kbhooks.install import detection
from kbhooks.install.offers import settings
from kbhooks.project.project import project_to_set_up
from tests.repo import Repo
from tests.worktrees.steps import note, status

INSTALL = ("install", "--yes", "--runtime", "claude-code")


@pytest.fixture
def folder(tmp_path):
    """Not set up yet."""
    root = Repo(tmp_path / "root")
    Repo.create(root / "billing", store=True).write("docs/adr/left-out.md", note("Left out"))
    for name in ("shop", "apps/till"):
        Repo.create(root / name).write("docs/adr/0001-queues.md", f"# Queues in {name}\n\nWe use queues.\n")
    base = Repo(root / "handbook")
    for name in ("deploys", "oncall/paging", "decisions/vendors"):
        base.write(f"{name}.md", f"# About {name}\n\nWhat we know of {name}.\n")
    base.write("check.sh", "")
    base.git("init", "-q")
    base.commit()
    return root


FOUND = [
    {"path": "apps/till", "set_up": False, "stores": ["apps/till/docs/adr"]},
    {"path": "billing", "set_up": True, "stores": ["billing/kb"]},
    {"path": "handbook", "set_up": False, "stores": ["handbook"]},
    {"path": "shop", "set_up": False, "stores": ["shop/docs/adr"]},
]


def test_install_finds_the_repositories_and_their_notes(folder):
    before = set(folder.path.rglob("*"))
    assert folder.kb(*INSTALL, "--dry-run", "--json").json["repositories"] == FOUND
    assert set(folder.path.rglob("*")) == before

    said = folder.kb(*INSTALL).out
    assert "Found 4 repositories: apps/till, billing, handbook, shop." in said
    assert "default-store: handbook" in said and "guard is off" not in said
    for text in (said, folder.read("AGENTS.md")):
        assert "`cd REPO && kbhooks start NAME`" in text
    stores = {record["store"] for record in folder.kb("list", "--json").json["records"]}
    assert stores == {"till-adr", "shop-adr", "handbook"}
    assert folder.kb(*INSTALL, "--json").json["repositories"] == FOUND
    assert "guard: refuse" in folder.kb("doctor").out
    assert status(Repo(folder / "handbook")) == ""

    folder.kb("uninstall", "--yes")
    assert set(folder.path.rglob("*")) - before == {folder / "kb", folder / "kb/.gitkeep"}


def test_a_yes_makes_the_knowledge_base_the_default_store(folder):
    installation = detection.choose(project_to_set_up(str(folder.path)), None, ["claude-code"], [])
    installation, _ = detection.with_stores(installation, None)
    assert settings.with_default_store(installation, bool)[0].settings == {"default-store": "handbook"}
    assert settings.with_default_store(installation, lambda _: False)[0].settings == {}


def test_a_user_install_says_how_to_name_a_store_and_uninstall_leaves_it(plain_repo, home):
    assert "under `stores:` in" in plain_repo.kb(*INSTALL, "--scope", "user").out
    config = Repo(home).write(".config/kbhooks/config.yaml", "stores: [~/wiki]\n")
    assert "under `stores:` in" not in plain_repo.kb(*INSTALL, "--scope", "user").out
    plain_repo.kb("uninstall", "--yes", "--scope", "user")
    assert config.read_text() == "stores: [~/wiki]\n"
