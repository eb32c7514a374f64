import pytest

from tests.agent import Agent

CONFIG = "# Für alle\nguard:\n  mode: warn\n  allow: [docs/]\nwrite-back: off\nland:\n  check: make test\n"


def settings(repo):
    return vars(repo.project.config)


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        CONFIG.encode("utf-16-be"),
        CONFIG.encode("cp1252"),
        CONFIG.replace("\n", "\r\n").encode(),
        CONFIG.replace("\n", "\r").encode(),
        b"---\nGuard: {Mode: WARN, Allow: docs\\}\nwrite_back: false\nland.check: make test\n---\n",
    ],
)
def test_the_config_reads_the_same_however_it_is_saved(repo, saved):
    repo.configure(CONFIG)
    clean = settings(repo)
    assert (clean["guard_mode"], clean["write_back"], clean["land_check"]) == ("warn", "off", "make test")
    repo.configure(saved)
    assert settings(repo) == clean


def test_the_local_config_overrides_key_by_key(repo):
    repo.configure(CONFIG)
    repo.write(".kbhooks/local/config.yaml", "guard: strict\n")
    assert (repo.project.config.guard_mode, repo.project.config.guard_allow) == ("strict", ["docs/"])


def test_a_misspelt_key_is_a_warning_with_a_suggestion(repo):
    repo.configure("writeback: off\n")
    assert repo.project.config.warnings == [".kbhooks/config.yaml: unknown key writeback; try write-back"]


def test_stores_take_folders_urls_and_names(repo):
    repo.configure(
        "stores:\n- docs/adr\n- doc/adr/\n- git@example.invalid:a/team.git\n- {name: Mine, path: ~/kb}\n"
    )
    assert repo.project.config.stores == [
        {"name": "adr", "path": "docs/adr"},
        {"name": "adr~2", "path": "doc/adr/"},
        {"name": "team", "url": "git@example.invalid:a/team.git"},
        {"name": "Mine", "path": "~/kb"},
    ]


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("guard: maybe\nformat: 2\n", "format 2"),
        ("rules: sometimes\n", "rules must be one of once, every-prompt"),
        ("land: {timeout: soon}\n", "whole number of seconds"),
        ("- guard\n", "key: value"),
        ("guard: warn\n\tallow: x\n", "line 2: it is indented with a tab"),
        ("format:\xa01\nguard: warn\n", "no-break space"),
        (LAUGHS, "aliases expanded"),
        ("a: " + "[" * 40 + "]" * 40, "nests deeper"),
        ("a: " + "[" * 100_000, "nest"),
        ("#" * 300_000, "the limit is"),
    ],
    ids=range(10),
)
def test_a_bad_config_names_the_file_and_the_cause(repo, text, cause):
    repo.configure(text)
    said = repo.kb("list", code=1).err
    assert cause in said
    assert "config.yaml" in said


def test_a_config_cannot_be_a_link_out_of_the_repository(repo, tmp_path):
    (tmp_path / "outside.yaml").write_text("guard: off\n")
    (repo / ".kbhooks/config.yaml").unlink()
    (repo / ".kbhooks/config.yaml").symlink_to(tmp_path / "outside.yaml")
    assert "outside the repository" in repo.kb("list", code=1).err
    assert repo.project.guard_mode == "refuse"


def test_stores_add_up_across_the_files_and_a_wrong_entry_costs_no_other(repo):
    repo.configure("stores: [docs/notes, {name: empty}, docs/adr]\n")
    repo.write(".kbhooks/local/config.yaml", "stores: [./docs/adr/, ~/notes]\n")
    assert repo.project.config.stores == [
        {"name": "notes", "path": "docs/notes"},
        {"name": "adr", "path": "docs/adr"},
        {"name": "notes~2", "path": "~/notes"},
    ]


def test_a_personal_store_keeps_the_team_s_rules_and_allows_none_of_its_stores(repo, tmp_path):
    for place in (repo / "team", tmp_path / "mine", tmp_path / "theirs"):
        rule = f"---\ntitle: No\nwhen: {{command: {place.name}}}\nthen: refuse\n---\nAsk.\n"
        repo.write(place / f"{place.name}.md", rule)
    repo.configure("stores: [team, ../theirs]\n")
    repo.write(".kbhooks/local/config.yaml", "stores: [../mine]\n")
    actions = [Agent(repo).shell(command).action for command in ("team", "mine", "theirs")]
    assert actions == ["refuse", "refuse", "pass"]
