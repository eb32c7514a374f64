"""A record is checked in the project that it is about, wherever it is read."""

import re
import shutil

import pytest

from kbhooks.actions.add import Draft, add_record
from kbhooks.git.identity import address_of
from kbhooks.labels.subject import Subjects
from kbhooks.recall.catalog import get_record
from kbhooks.session.caller import Caller
from tests.repo import Repo

HOSTED = "https://me:hunter2@example.invalid/team/one.git"
PROVEN = ("--evidence", "a.txt:L1", "--proof", "grep -q one a.txt")


def label(reader, record_id="keep-one"):
    return reader.kb("show", record_id, "--json").json["label"]


def with_file(repo, text="one\n"):
    repo.write("a.txt", text)
    repo.commit()
    return repo


def without_repository(path):
    path.write_text(re.sub(r"(?m)^repository:.*\n", "", path.read_text()))


@pytest.fixture
def pair(tmp_path, wiki):
    """Two projects that were made from one template, and so share their first commit."""
    one = Repo.create(tmp_path / "one", store=True)
    two = Repo(shutil.copytree(one.path, tmp_path / "two"))
    return with_file(one), with_file(two, "other\n")


def test_an_inner_record_is_checked_at_home(root):
    billing, shop = with_file(root.billing), with_file(root.shop, "other\n")
    shop.add("Keep one", *PROVEN, "--store", "billing")
    assert "repository" not in billing.read("kb/solutions/keep-one.md")
    assert [label(one) for one in (root, billing, shop)] == ["verified"] * 3
    assert root.kb("verify", "--json").json["records"][0]["label"] == "verified"
    billing.write("a.txt", "one more\n")
    assert [label(one) for one in (root, billing, shop)] == ["stale"] * 3
    root.kb("verify", "keep-one", "--evidence", "billing/a.txt:L1")
    assert "at: 'a.txt:L1-L1'" in billing.read("kb/solutions/keep-one.md")
    assert label(billing) == "verified"


def test_the_roots_record_is_checked_in_the_worktree_where_it_was_written(root):
    with_file(root.billing, "other\n")
    tree = with_file(root.shop.worktree("fix"))
    tree.add("Keep one", *PROVEN)
    assert [label(one) for one in (root, root.billing, root.shop, tree)] == ["verified"] * 4
    root.shop.kb("verify")
    root.shop.git("merge", "-q", "fix")
    assert Subjects(root.project).of(get_record(root.project, "keep-one")).tree == str(root.shop.path)
    root.shop.write("a.txt", "two\n")
    assert [label(one) for one in (root, root.billing, root.shop)] == ["stale"] * 3
    assert not (root.shop / ".kbhooks").exists()


def test_an_unlanded_inner_record_is_verified_and_changed_in_its_worktree(root):
    tree = with_file(root.billing.worktree("fix"))
    tree.add("Keep one", *PROVEN)
    assert root.kb("verify", "--json").json["records"][0]["label"] == "verified"
    root.kb("correct", "keep-one", "--summary", "Another.")
    assert "Another." in tree.read("kb/solutions/keep-one.md")
    root.billing.git("worktree", "remove", "--force", tree.path)
    assert "its worktree is gone" in root.kb("verify", "keep-one", code=1).err


def test_another_project_neither_stales_nor_fails_a_shared_record(pair, wiki):
    one, two = pair
    one.add("Keep one", *PROVEN, "--store", "wiki")
    text = wiki.read("solutions/keep-one.md")
    shown = two.kb("show", "keep-one", "--json").json
    assert (shown["label"], shown["repository"]) == ("verified", "one")
    assert "about one, not checked here" in shown["label_detail"]
    assert "in a checkout of one" in two.kb("verify", "keep-one", "--yes", code=1).err
    assert "evidence" not in two.kb("lint", wiki.path).out
    assert wiki.read("solutions/keep-one.md") == text and str(one.path) not in text
    one.write("a.txt", "two\n")
    assert label(Repo(one.path.rename(one.path.with_name("moved")))) == "stale"


@pytest.mark.parametrize(
    ("remote", "depth"), [("", ()), (None, ()), ("", ("--depth=1",)), (HOSTED, ("--depth=1",))]
)
def test_any_clone_checks_it(pair, wiki, tmp_path, remote, depth):
    one, _ = pair
    one.git("clone", "-q", *depth, f"file://{one.path}", tmp_path / "copy")
    copy = Repo(tmp_path / "copy")
    if remote is None:
        copy.git("remote", "remove", "origin")
    elif remote:
        one.git("remote", "add", "origin", remote)
        copy.git("remote", "set-url", "origin", "git@example.invalid:team/one")
    one.add("Keep one", *PROVEN, "--store", "wiki")
    assert "hunter2" not in wiki.read("solutions/keep-one.md")
    copy.write("a.txt", "two\n")
    assert label(copy) == "stale"


@pytest.mark.parametrize(
    "url", ["ssh://git@Host.org:22/a/b.git/", "host.org:a/b", "https://u:p@ss@host.org/a/b.git?token=1"]
)
def test_a_remote_is_the_same_by_any_transport(url):
    assert address_of(url) == "host.org/a/b"


@pytest.mark.parametrize("has_git", [True, False])
def test_a_folder_in_no_project_adds_to_the_users_store(wiki, tmp_path, has_git):
    here = Repo.create(tmp_path / "x/app") if has_git else Repo(tmp_path / "x/app")
    other = Repo(tmp_path / "y/app")
    here.write("a.txt", "one\n")
    other.write("a.txt", "other\n")
    add_record(
        Caller(here.project, None, print),
        Draft("solution", "Keep one", "So.", apply="Do.", evidence=["a.txt"], proof="grep -q one a.txt"),
    )
    assert (label(here), label(other)) == ("verified", "verified")
    here.write("a.txt", "two\n")
    assert (label(here), label(other)) == ("stale", "verified")
    assert not (here / ".kbhooks").exists()


def test_a_shared_record_that_names_no_project_goes_by_who_had_its_lines(pair, wiki):
    one, two = pair
    one.add("Keep one", *PROVEN, "--store", "wiki")
    one.add("Find it", "--proof", "grep -qx one a.txt", "--store", "wiki")
    for name in ("keep-one", "find-it"):
        without_repository(wiki / f"solutions/{name}.md")
        for _ in range(2):
            two.kb("verify", name, "--yes", code=1)
        assert (label(one, name), label(two, name)) == ("verified", "verified")
    one.write("a.txt", "two\n")
    one.kb("verify", "find-it", code=1)
    assert (label(one), label(two), label(one, "find-it")) == ("stale", "verified", "failing")


@pytest.mark.parametrize("evidence", [(), ("--evidence", "billing/a.txt:L1")])
def test_a_record_with_paths_from_the_root_and_no_repository(root, evidence):
    billing = with_file(root.billing)
    root.add("Keep one", *evidence, "--proof", "cd billing && grep -q one a.txt")
    (root / "kb/solutions").rename(billing / "kb/solutions")
    billing.kb("verify", "--yes", "keep-one")
    assert (label(root), label(billing)) == ("verified", "verified")


@pytest.mark.parametrize(
    "lines",
    [
        "repository: https://example.invalid/a",
        "repository: [{name: [a]}]",
        'repository: {name: app, id: x, folder: "\\0"}',
        "repository: {name: app, id: --all, folder: ../.., worktree: ../x}",
        'evidence: [{at: "a\\0/b:L1", hash: ab}, {at: "../../x:L1"}]',
        'sources: [{store: "", at: "raw/\\0", hash: ab, place: x}]',
    ],
)
def test_odd_keys_break_no_reader(root, wiki, lines):
    wiki.write("odd.md", f"\ufeff---\nformat: 1\nkind: page\n{lines}\n---\nText.\n".replace("\n", "\r\n"))
    assert (label(root, "odd"), label(root.billing, "odd")) == ("unverified", "unverified")


def test_a_deleted_path_counts_only_in_the_project_that_is_meant(pair, wiki):
    one, two = pair
    one.add("Keep one", "--store", "wiki", apply="Edit src/app.py.")
    wiki.write("apps.md", "# Apps\n\nStart with src/app.py.\n")
    for repo in pair:
        repo.git("rm", "-q", "src/app.py")
        repo.commit(env={"GIT_COMMITTER_DATE": "2090-01-01T00:00:00Z"})
    assert (label(one), label(two), label(two, "apps")) == ("stale", "unverified", "unverified")


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("source", ["report", "tag-releases"])
def test_a_shared_page_with_a_private_source(pair, wiki, is_named, source):
    one, two = pair
    for repo in pair:
        repo.kb("ingest", repo.write("report.md", f"# Report\n\nOf {repo.path.name}.\n"))
        repo.add("Tag releases", summary=f"As {repo.path.name} does.")
        repo.commit()
    one.add("Move", "--source", source, "--store", "wiki", kind="page")
    if not is_named:
        without_repository(next(wiki.path.rglob("move.md")))
    assert (label(one, "move"), label(two, "move")) == ("unverified", "unverified")
    one.write("kb/raw/report.md", "Another text.\n")
    one.kb("correct", "tag-releases", "--summary", "Never.")
    assert (label(one, "move"), label(two, "move")) == ("stale", "unverified")


def test_a_source_in_another_store_is_the_same_from_everywhere(root):
    billing = root.billing
    billing.add("Round invoices")
    root.add("Tag releases")
    root.add(
        "Money", "--source", "round-invoices", "--source", "tag-releases", "--store", "billing", kind="page"
    )
    billing.add("Shipping", "--source", "round-invoices", "--store", "root", kind="page")

    def labels():
        return [label(reader, page) for page in ("money", "shipping") for reader in (root, billing)]

    assert labels() == ["unverified"] * 4
    billing.kb("correct", "tag-releases", "--summary", "Never.")
    assert labels() == ["stale", "stale", "unverified", "unverified"]
    root.kb("retire", "round-invoices", "--reason", "Gone.")
    assert labels() == ["stale"] * 4
