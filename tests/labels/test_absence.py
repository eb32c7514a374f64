"""What a checkout never had is not gone."""

import pytest

from tests.repo import APP, Repo
from tests.worktrees.steps import note, script, start, status

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 9\n"


def label(place):
    return place.kb("show", "header", "--json").json["label"]


def ignored(repo):
    repo.write("build/train.csv", "id,label\n")
    return "build/train.csv"


def in_a_submodule(repo):
    library = Repo.create(repo.path.with_name("library"))
    library.write("train.csv", "id,label\n")
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "lib")
    return "lib/train.csv"


def in_lfs(repo):
    """Committed as a pointer, which nothing turns back into the contents."""
    repo.git("config", "filter.large.clean", f"cat >/dev/null; printf '{POINTER}'")
    repo.write(".gitattributes", "train.csv filter=large\n")
    repo.write("train.csv", "id,label\n")
    return "train.csv"


@pytest.mark.parametrize("kept", [ignored, in_a_submodule, in_lfs])
@pytest.mark.parametrize("is_cited", [True, False])
def test_a_fresh_worktree_or_clone_keeps_the_label(repo, tmp_path, kept, is_cited):
    path = kept(repo)
    repo.add(
        "Header", *(["--evidence", f"{path}:L1"] if is_cited else []), "--proof", f"grep -q label {path}"
    )
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    for place in (repo.worktree("fix"), Repo(tmp_path / "clone")):
        assert label(place) == "verified"
        assert (
            f"could not run here, so the record is left as it is: {path}"
            in place.kb("verify", "--yes", code=1).err
        )
        assert (label(place), status(place)) == ("verified", "")
        assert place.kb("lint", "--json").json["findings"] == []


@pytest.mark.parametrize("change", ["edited", "deleted"])
def test_what_happens_where_the_data_is_counts_in_a_worktree_too(repo, change):
    repo.add("Header", "--evidence", f"{ignored(repo)}:L1")
    repo.commit()
    file = repo.write("build/train.csv", "id\n")
    if change == "deleted":
        file.unlink()
    assert (label(repo), label(start(repo, "fix"))) == ("stale", "stale")


def test_a_proof_that_fails_for_its_own_reason_fails_in_a_worktree(repo):
    ignored(repo)
    repo.add("Header", "--proof", "grep -q hello src/app.py && touch made.log && test -e made.log")
    (repo / "made.log").unlink()
    repo.commit()
    tree = start(repo, "fix")
    tree.write("src/app.py", "")
    tree.kb("verify", code=1)
    assert label(tree) == "failing"


def test_a_file_outside_the_cone_is_judged_by_its_commit(repo):
    repo.add("Header", "--evidence", "src/app.py:L3-L5", "--proof", "python src/app.py")
    repo.write("kb/solutions/linking.md", note("Linking", "See [the code](../../src/app.py)."))
    repo.commit()
    tree = repo.worktree("change")
    tree.write("src/app.py", APP.replace("hello", "goodbye"))
    tree.commit()
    repo.git("sparse-checkout", "init", "--cone")
    repo.git("sparse-checkout", "set", "kb", ".kbhooks")
    assert "outside this sparse checkout" in repo.kb("verify", code=1).err
    assert label(repo) == "verified" and repo.kb("lint", "--json").json["findings"] == []
    repo.git("merge", "-q", "change")
    assert label(repo) == "stale"


def test_a_page_whose_ignored_source_never_came_is_not_stale(repo, tmp_path):
    (tmp_path / "outage.log").write_text("pool exhausted\n")
    repo.kb("ingest", tmp_path / "outage.log")
    repo.kb("add", "page", "Header", "--summary", "The pool ran dry.", "--source", "outage")
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    (repo / "kb/raw/outage.log").unlink()
    assert (label(Repo(tmp_path / "clone")), label(repo)) == ("unverified", "stale")


@pytest.mark.parametrize("proof", ["grep -q label logs/*.log", "PATH=$(echo node)_modules:$PATH; checker"])
def test_a_proof_may_need_what_it_does_not_name(repo, proof):
    repo.write(".gitignore", repo.read(".gitignore") + "node_modules/\n")
    script(repo / "node_modules/checker", "true")
    repo.write("logs/.gitkeep", "")
    repo.write("logs/run.log", "label\n")
    repo.add("Header", "--proof", proof)
    repo.commit()
    tree = start(repo, "fix")
    assert "could not run here" in tree.kb("verify", code=1).err and label(tree) == "verified"
