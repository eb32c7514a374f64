import shutil

import pytest

from tests.repo import Repo
from tests.worktrees.steps import head, start, status, with_commit

LOCAL = ("-c", "protocol.file.allow=always")


@pytest.fixture
def nested(repo, tmp_path):
    """With a submodule in a submodule, whose remotes are gone, and one that is not checked out."""
    inner, library = (Repo.create(tmp_path / name) for name in ("inner", "library"))
    library.git(*LOCAL, "submodule", "-q", "add", inner.path, "deep")
    library.commit()
    repo.git(*LOCAL, "submodule", "-q", "add", "--name", "the.lib", library.path, "third party/lib")
    repo.git(*LOCAL, "submodule", "-q", "add", inner.path, "unused")
    repo.git(*LOCAL, "submodule", "-q", "update", "--init", "--recursive")
    repo.commit()
    repo.git("submodule", "-q", "deinit", "unused")
    shutil.rmtree(inner.path)
    shutil.rmtree(library.path)
    return repo


def test_they_come_from_the_shared_checkout_and_keep_no_landed_worktree(nested):
    config = nested.read(".git/config")
    tree = with_commit(nested, "fix")
    assert nested.read(".git/config").startswith(config)
    listing = ("submodule", "foreach", "--recursive", "git remote -v && git rev-parse HEAD origin/main")
    assert tree.git(*listing) == nested.git(*listing) and "lib/deep" in tree.git(*listing)
    assert "\n-" not in Repo(tree / "third party/lib").git("submodule", "status").join("\n\n")
    nested.kb("land", "fix")
    assert not tree.path.exists()
    start(nested, "fix", "--restore")
    assert (tree.read("third party/lib/deep/README.md"), status(tree)) == ("# App\n", "")
    nested.kb("drop", "fix")
    assert status(nested) == "" and (nested / "third party/lib/deep/README.md").exists()


def test_a_commit_that_only_the_worktrees_submodule_has_keeps_it(nested):
    tree = with_commit(nested, "fix")
    deep = Repo(tree / "third party/lib/deep")
    deep.write("own.txt", "")
    own = deep.commit()
    deep.git("checkout", "-q", "HEAD~")
    assert "submodules" in nested.kb("land", "fix").out
    nested.kb("drop", "fix")
    start(nested, "fix", "--restore")
    assert deep.git("cat-file", "-t", own) == "commit"


def test_a_commit_that_only_the_shared_checkout_has_is_checked_out(nested):
    library = Repo(nested / "third party/lib")
    library.git("checkout", "-q", "--detach")
    library.write("own.txt", "")
    own = library.commit()
    nested.commit()
    tree = with_commit(nested, "fix")
    assert head(Repo(tree / "third party/lib")) == own
    nested.kb("land", "fix")
    assert not tree.path.exists()


def test_one_whose_commit_is_not_here_is_left_empty_and_named(nested):
    nested.git("update-index", "--cacheinfo", f"160000,{head(nested)},third party/lib")
    nested.git("commit", "-qm", "Move the library on")
    ran = nested.kb("start", "fix")
    assert "git submodule update --init --recursive 'third party/lib'" in ran.err
    assert status(Repo(ran.out.strip())) == ""
