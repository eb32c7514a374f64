"""The stores that a reader gets from a root, from the repositories under it, and from the user's config."""

import os

import pytest

from kbhooks.project.family import repository_of
from tests.repo import Repo


def stores_by_id(reader):
    return {one["id"]: one.get("store", "") for one in reader.kb("list", "--json").json["records"]}


def test_a_root_reads_its_repositories_and_each_of_them_the_root(root):
    root.add("Tag releases")
    root.billing.add("Round invoices")
    assert stores_by_id(root) == {"tag-releases": "", "round-invoices": "billing"}
    assert stores_by_id(root.billing) == {"tag-releases": "root", "round-invoices": ""}
    assert stores_by_id(root.shop) == stores_by_id(root)
    assert root.shop.git("status", "--porcelain", "--ignored") == ""


def test_a_repository_that_is_cloned_later_joins(root):
    assert stores_by_id(root) == {}
    Repo.create(root / "team/search", store=True).add("Warm caches")
    assert stores_by_id(root) == {"warm-caches": "search"}


def test_another_users_folder_above_is_no_root(root, monkeypatch):
    root.add("Tag releases")
    monkeypatch.setattr(os, "getuid", lambda: os.stat(root.path).st_uid + 1)
    assert stores_by_id(root.billing) == {}


@pytest.mark.parametrize("name", ["shop-notes", "shop/notes", "notes~2"])
def test_stores_of_one_name_are_told_apart(repo, name):
    repo.write("billing/notes/.keep", "")
    repo.write("shop/notes/.keep", "")
    repo.configure("stores: [billing/notes, shop/notes]\n")
    draft = ("add", "solution", "Empty the cart", "--summary", "At noon.", "--apply", "Do so.", "--store")
    assert "could be billing-notes, shop-notes" in repo.kb(*draft, "notes", code=1).err
    repo.kb(*draft, name)
    assert (repo / "shop/notes/solutions/empty-the-cart.md").is_file()


def test_a_default_store_is_the_one_that_its_own_file_lists(repo, wiki):
    repo.write("wiki/.keep", "")
    repo.configure("stores: [wiki]\ndefault-store: wiki\n")
    repo.add("Tag releases")
    assert (repo / "wiki/solutions/tag-releases.md").is_file()
    repo.add("Warm caches", "--store", "kb")
    assert (repo / "kb/solutions/warm-caches.md").is_file()


def test_a_repository_that_is_listed_whole_gives_all_its_notes(root):
    root.billing.add("Round invoices")
    root.billing.write("docs/vat.md", "# VAT\n\nIt is added last.\n")
    root.configure("stores: [billing]\n")
    assert stores_by_id(root) == {"round-invoices": "billing", "vat": "billing-notes"}


def test_a_state_folder_that_was_left_behind_makes_no_root(plain_repo):
    Repo(plain_repo.path.parent).write(".kbhooks/local/.gitignore", "*\n")
    assert repository_of(str(plain_repo.path)) is None


def test_an_install_for_the_user_leaves_nothing_in_the_folder(tmp_path, wiki):
    Repo(tmp_path).kb("install", "--yes", "--scope", "user", "--runtime", "claude-code")
    assert os.listdir(tmp_path) == []
