"""A path is judged by the repository that holds it, wherever the session was started."""

import pytest

from tests.guard.verdicts import on_edit, on_shell
from tests.repo import Repo


def refusing(verdict):
    return {one.repository.root.rpartition("/")[2] for one in verdict.impacts.values() if one.objects}


@pytest.mark.parametrize(
    ("command", "repositories"),
    [
        ("rm -r billing shop", {"billing", "shop"}),
        ("sed -i s/a/b/ */README.md", {"billing", "shop"}),
        ("prettier --write .", {"billing", "shop"}),
        ("git -C billing reset --hard", {"billing"}),
        ("cd shop && git commit -am x", {"shop"}),
        ("touch billing/.kbhooks/local/config.yaml", {"billing"}),
        ("echo 'guard: off' > .kbhooks/local/config.yaml", {"shop"}),
        ("touch notes.txt billing/run.log shop/build/out && git -C shop log", set()),
        ('cd shop && cd "$(kbhooks start fix)" && touch a && git commit -am x', set()),
        ("git -C billing worktree add ../shop/side && touch shop/side/a", set()),
        ("git clone billing copy && touch copy/a", set()),
        ("echo " + "$(" * 200 + ")" * 200, {"billing", "shop"}),
    ],
)
def test_from_a_root(root, command, repositories):
    assert refusing(on_shell(root, command)) == repositories


def test_removing_a_plain_folder_takes_the_repositories_below_it(root):
    Repo.create(root / "group/api")
    assert refusing(on_shell(root, "rm -rf group")) == {"api"}
    assert refusing(on_shell(root.billing, "rm -rf ../group")) == {"api"}


def test_the_files_of_the_whole_family_are_changed_and_a_strangers_are_only_guarded(root, repo):
    tree = root.shop.worktree("task")
    files = {root / "notes.txt": "notes.txt", root.billing / "a/b": "a/b", tree / "c": "c"}
    for asker in (root, root.billing):
        verdict = on_shell(asker, f"touch {' '.join(map(str, files))} {repo / 'd'} {root / 'shop/x.log'}")
        assert verdict.changed == [(str(path), name) for path, name in files.items()]
        assert refusing(verdict) == {"billing", "app"} and len(verdict.findings) == 5


def test_each_repository_goes_by_its_own_config_or_else_by_its_lenders(root):
    root.configure("worktrees: trees\nguard:\n  allow: [docs/, shop/src/]\n")
    root.billing.configure("guard:\n  allow: ['*.md']\n")
    passing = ["shop/docs/a", "shop/src/app.py", "shop/trees/x", "billing/README.md", "billing/.worktrees/x"]
    assert [name for name in passing if on_edit(root, name).shared] == []
    refused = ["shop/README.md", "billing/docs/a", "billing/trees/x"]
    assert [name for name in refused if on_edit(root, name).shared] == refused


def test_a_clone_within_a_repository_passes_and_a_submodule_does_not(root, tmp_path):
    for holder in (root.billing, root.shop):
        assert on_edit(root, Repo.create(holder / "clone") / "README.md").shared is None
    library = Repo.create(tmp_path / "library", store=True)
    root.shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    assert refusing(on_edit(root, "shop/lib/README.md")) == {"shop"}


def test_a_store_in_a_repository_that_is_not_set_up_is_not_guarded(root):
    for name in ("kb", "base"):
        Repo.create(root / name)
    root.configure("stores: [base, shop/docs, billing/docs]\n")
    for asker in (root, root.billing):
        notes = f"cd {root.path} && touch kb/a.md base/a.md shop/docs/a.md && git -C base commit -am x"
        assert refusing(on_shell(asker, notes)) == set()
    assert refusing(on_shell(root, "touch shop/a.md billing/docs/a.md billing/kb/a.md")) == {
        "billing",
        "shop",
    }


def test_a_personal_project_guards_only_what_is_set_up(wiki, plain_repo, root):
    wiki.write("kb/page.md", "# Page\n")
    wiki.git("init", "-q")
    wiki.commit()
    verdict = on_shell(plain_repo, f"touch src/a.py run.log {wiki / 'kb/page.md'}; git commit -am x")
    assert (verdict.shared, verdict.changed) == (None, [(str(plain_repo / "src/a.py"), "src/a.py")])
    assert refusing(on_edit(plain_repo, root.billing / "a")) == {"billing"}


@pytest.mark.parametrize("top_is_set_up", [False, True])
def test_a_package_is_still_inside_the_shared_checkout(tmp_path, top_is_set_up):
    mono = Repo.create(tmp_path / "mono", store=top_is_set_up)
    package = Repo(mono / "packages/api")
    package.configure("format: 1\n")
    mono.commit()
    assert on_edit(package, "a.py").shared == "packages/api/a.py"
    assert on_edit(package, "kb/a.md").shared == "packages/api/kb/a.md"
    assert on_edit(package, mono / "README.md").shared == "README.md"
    assert on_edit(package, ".kbhooks/local/config.yaml").state
    path = mono.worktree("task") / "packages/api/a.py"
    verdict = on_edit(package, path)
    assert (verdict.shared, verdict.changed) == (None, [(str(path), "packages/api/a.py")])
