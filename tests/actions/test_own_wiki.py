"""A wiki that exists is kept up in its own layout."""

import pytest

from tests.lint.notes import rules
from tests.repo import Repo

PAGE = "# Deploys\n\nOn Tuesdays.\n"
OWN_PAGE = "---\nformat: 1\nkind: page\ntitle: Old\nsummary: Old.\n---\n"
TYPED = {
    "wiki/entities/a.md": PAGE,
    "wiki/Themen/b.md": "---\ntype: topic\n---\n# B\n",
    "wiki/projects/c.md": "---\ntype: project\n---\n# C\n",
    "wiki/projects/d.md": "---\ntype: project\n---\n# D\n",
    "wiki/02-People/.gitkeep": "",
}


def add_page(folder, *options):
    return folder.kb("add", "page", "Staging", "--summary", "Two nodes.", *options, "--json").json


def lay_out(repo, store, files):
    repo.configure(f"stores: [{{name: w, path: {store}}}]\n")
    for name in files:
        repo.write(name, files[name] if isinstance(files, dict) else PAGE)


@pytest.mark.parametrize(
    ("store", "files", "page_type", "folder"),
    [
        ("wiki", ["wiki/index.md"], "", "wiki"),
        ("notes", ["notes/a.md", "notes/b.md", "notes/old/c.md"], "entity", "notes"),
        ("notes", ["notes/README.md"], "", "notes/wiki"),
        ("wiki", {"wiki/a.md": PAGE, "wiki/wiki/b.md": OWN_PAGE, "wiki/wiki/c.md": OWN_PAGE}, "", "wiki"),
        ("wiki", ["wiki/todo.md", "wiki/raw/s.md", "wiki/wiki/a.md"], "", "wiki/wiki"),
        ("base", ["base/a.md", "base/b.md", "base/wiki/concepts/c.md"], "", "base/wiki/concepts"),
        ("wiki", TYPED, "Entity", "wiki/entities"),
        ("wiki", TYPED, "person", "wiki/02-People"),
        ("wiki", TYPED, "topic", "wiki/Themen"),
        ("wiki", TYPED, "../elsewhere", "wiki/projects"),
        ("wiki", ["wiki/a.md", "wiki/templates/t.md"], "template", "wiki"),
        ("wiki", ["wiki/a.md", "wiki/sources/s.md", "wiki/sources/t.md"], "", "wiki"),
    ],
)
def test_a_page_goes_where_the_others_are(repo, store, files, page_type, folder):
    lay_out(repo, store, files)
    added = add_page(repo, "--store", "w", "--type", page_type, "--source", "https://example.com")
    assert added["path"] == f"{folder}/staging.md"


def test_any_kb_keeps_its_layout(root):
    root.billing.write("kb/wiki/entities/a.md", PAGE)
    added = add_page(root, "--store", "billing", "--type", "entity", "--source", "https://example.com")
    assert added["path"] == "billing/kb/wiki/staging.md"


@pytest.mark.parametrize(
    ("files", "folder"),
    [
        ([], "wiki/raw"),
        (["raw/s.md"], "raw"),
        ([".raw/s.md"], ".raw"),
        (["raw/s.md", "wiki/raw/t.md"], "wiki/raw"),
        (["sources/s.pdf", "wiki/sources/t.md", "wiki/entities/e.md"], "sources"),
        (["wiki/Clippings/s.md"], "wiki/Clippings"),
        (["Sources/App/main.swift"], "wiki/raw"),
        (["wiki/sources/t.md", "wiki/entities/e.md"], "wiki/raw"),
    ],
)
def test_a_source_goes_where_the_others_are(repo, files, folder):
    lay_out(repo, "wiki", ["wiki/deploys.md", *files])
    repo.write("report.txt", "The nodes moved.\n")
    assert repo.kb("ingest", "report.txt", "--store", "w", "--json").json["path"] == f"{folder}/report.txt"
    assert add_page(repo, "--store", "w", "--source", "report")["label"] == "unverified"
    repo.write(f"{folder}/report.txt", "Edited.\n")
    assert {"raw-edited", "source-changed"} <= set(rules(repo))
    repo.git("add", "-A")
    assert rules(repo, "--staged") == ["raw-edited"]


def test_a_source_and_its_successor_serve_every_project(repo, home, tmp_path):
    user, other = Repo(home), Repo.create(tmp_path / "other", store=True)
    user.write(".config/kbhooks/config.yaml", "stores: [~/brain/wiki]\n")
    user.write("brain/wiki/deploys.md", PAGE)
    user.write("brain/raw/old.md", PAGE)
    # A namesake in kb/raw/, and one from another project, are other sources.
    repo.write("report.md", "# Budget\n")
    repo.kb("ingest", "report.md")
    user.write("report.md", "# Nodes\n\nThere are two.\n")
    assert "--source report --store wiki" in repo.kb("ingest", home / "report.md", "--store", "wiki").out
    add_page(repo, "--store", "wiki", "--source", "report")
    assert other.kb("show", "staging", "--json").json["label"] == "unverified"
    for project in (repo, other):
        project.write("minutes.md", f"# Minutes of {project.path.name}\n")
        assert project.kb("ingest", "minutes.md", "--store", "wiki", "--json").json["replaces"] == ""

    user.write("report.md", "# Hosts\n\nThere are three.\n")
    source = user.kb("ingest", "report.md", "--json").json
    assert (source["path"], source["replaces"]) == ("brain/raw/report-2.md", "report")
    assert [page["id"] for page in source["pages"]] == ["staging"]
    shown = other.kb("show", "staging", "--json").json
    assert (shown["label"], shown["next"]) == ("stale", "kbhooks verify staging --source report-2")
    other.kb(*shown["next"].split()[1:])
    assert repo.kb("show", "staging", "--json").json["label"] == "unverified"


def test_the_hint_names_the_store_that_was_written(repo, wiki):
    repo.configure("default-store: wiki\n")
    repo.write("report.md", "# Nodes\n")
    assert repo.kb("ingest", "report.md").out.endswith("--source report --store wiki\n")
    assert (wiki / "raw/report.md").exists()
    assert repo.kb("ingest", "report.md", "--store", "kb").out.endswith("--source report --store kb\n")


def test_every_page_is_named_whatever_its_type(repo, wiki):
    types = ["project", "decision", "person", *(f"sort{letter}" for letter in "abcdefghi")]
    for one in types:
        wiki.write(f"{one}.md", f"---\ntype: {one}\n---\n# About {one}\n\nThe shop site is on alpha.\n")
    wiki.write("cites.md", "# Hosting\n\nSee [this](raw/move.md).\n")
    wiki.write("kiln.md", "# Kiln\n\nFire it slowly.\n")
    repo.write("move.md", "# Shop site\n\nIt is on beta.\n")
    said = repo.kb("ingest", "move.md", "--store", "wiki").out
    assert [one for one in (*types, "shop-site", "cites", "kiln") if one not in said] == ["kiln"]
