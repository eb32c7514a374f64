"""Lint in every store, and in a folder that is none."""

from pathlib import Path

import pytest

from kbhooks.records.stores.places import clone_folder
from tests.lint.notes import findings, note
from tests.repo import Repo

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
FAULTY = note(body=f"See [it](../gone.md). The token is {SECRET}")


def dead_links(folder, *arguments):
    found = folder.kb("lint", "--json", *arguments, code=None).json["findings"]
    return {one["message"].split()[0]: one["severity"] for one in found if one["rule"] == "dead-link"}


def test_links_that_go_up_are_followed(repo):
    links = ["../errors/lost.md", "../../gone.txt", "../../src/app.py", "../src/app.py", "../../../beside.md"]
    body = " ".join(f"[a]({link})" for link in links) + " [[../../src/app.py]] [[../errors/none]]"
    repo.write("kb/solutions/a.md", note(body=body))
    assert dead_links(repo) == {
        **dict.fromkeys(["../errors/lost.md", "../../gone.txt", "../src/app.py"], "error"),
        "[[../errors/none]]": "error",
        "../../../beside.md": "notice",
    }


@pytest.mark.parametrize("listed", ["", "~/brain/wiki", "~/other"])
@pytest.mark.parametrize(("start", "paths"), [("brain", []), ("brain/wiki", []), ("empty", ["../brain"])])
def test_a_bare_folder_is_checked_and_left_as_it_is(home, listed, start, paths):
    user = Repo(home)
    user.write("brain/raw/s.md", "A source.\n")
    user.write(
        "brain/wiki/a.md", "# A\n\n[s](../raw/s.md) [t](../raw/t.md) [u](../../gone.txt) [[b]] [[c]]\n"
    )
    user.write("brain/wiki/more/b.md", "# B\n\nBack to [a](../a.md).\n")
    user.write("other/z.md", "# Z\n")
    (home / "empty").mkdir()
    if listed:
        user.write(".config/kbhooks/config.yaml", f"stores: [{listed}]\n")
    before = sorted((home / "brain").rglob("*"))
    assert set(dead_links(Repo(home / start), *paths)) == {"../raw/t.md", "../../gone.txt", "[[c]]"}
    assert sorted((home / "brain").rglob("*")) == before


def test_a_folder_without_notes_is_no_store(plain_repo):
    assert "there is no store" in plain_repo.kb("lint", code=1).err


def test_every_store_is_checked_but_gates_only_its_own_repository(root, wiki):
    url = "https://example.invalid/team.git"
    root.write(".kbhooks/config.yaml", f"stores: [{{name: team, url: '{url}'}}]\n")
    root.kb("allow", "--yes")
    clone = Repo.create(Path(clone_folder(url)))
    notes = [root / "kb/solutions/a.md", wiki / "pages/b.md", clone / "solutions/c.md"]
    for path in notes:
        root.write(path, FAULTY)
    wiki.write("raw/dump.txt", SECRET)
    billing = root.billing
    found = {(rule, path) for rule, _, path, _ in findings(billing)}
    assert found >= {(rule, str(path)) for rule in ("secret", "dead-link") for path in notes}
    assert ("secret", str(wiki / "raw/dump.txt")) in found

    billing.write("kb/solutions/own.md", note("Send the invoices"))
    billing.git("add", "-A")
    billing.kb("lint", "--staged")
    billing.kb("lint", "--format", "github")
    for repository in (billing, root.shop):
        repository.kb("lint", env={"CI": "true"})
    billing.write("kb/solutions/own.md", FAULTY)
    billing.kb("lint", env={"CI": "true"}, code=1)
    assert ("secret", "error", "billing/kb/solutions/own.md", 7) in findings(root)


def test_a_landing_does_not_fail_for_the_users_wiki(repo, wiki):
    wiki.write("faulty.md", FAULTY)
    repo.write(".kbhooks/local/config.yaml", "land: {check: kbhooks lint}\n")
    repo.write(".kbhooks/local/.gitignore", "*\n")
    tree = repo.worktree("work")
    tree.write("kb/solutions/own.md", note("Send the invoices"))
    tree.commit()
    tree.kb("lint", code=1)
    repo.kb("land", "work")
    assert (repo / "kb/solutions/own.md").exists()


def test_links_are_resolved_where_the_note_lives(root, wiki):
    root.write("only-at-the-root.txt", "")
    root.billing.write(".gitignore", "build/\n")
    body = "[a](src/app.py) [b](build/out.txt) [c](only-at-the-root.txt) [d](shop-site.md)"
    root.billing.write("kb/solutions/a.md", note(body=body))
    wiki.write("b.md", "# B\n\n[a](billing/src/app.py)\n")
    assert set(dead_links(root)) == {"only-at-the-root.txt", "shop-site.md", "billing/src/app.py"}
    assert root.kb("lint", "--fix", "--json", code=1).json["fixed"] == []
