"""Git decides what has landed: no comparison of patches stands in for a merge."""

import pytest

from kbhooks.worktrees.merge import is_merged
from tests.worktrees.steps import branches, head, start, with_commit

SERVICE = "  deploy:\n    replicas: 1\n  restart: always\n  image: {}\n"


@pytest.fixture(autouse=True)
def services(repo):
    repo.write("services.yaml", "".join(map(SERVICE.format, range(4))))
    repo.commit()


def scale(place, replicas, *services):
    lines = place.read("services.yaml").split("\n")
    for service in services:
        lines[4 * service + 1] = f"    replicas: {replicas}"
    place.write("services.yaml", "\n".join(lines))
    place.commit()


def squashed(repo, *services):
    scale(tree := start(repo, "fix"), 3, *services)
    repo.git("merge", "-q", "--squash", "fix")
    repo.commit("Squash")
    return tree


def cleared(repo):
    return repo.kb("drop", "--landed", "--json").json["dropped"]


@pytest.mark.parametrize("options", [[], ["--squash"]])
def test_the_same_change_at_another_place_lands_too(repo, options):
    for service, name in enumerate(("web", "worker")):
        scale(start(repo, name), 3, service)
    repo.kb("land", "web", *options)
    assert cleared(repo) == []
    assert repo.kb("land", "worker", *options, "--json").json["merged"]
    assert repo.read("services.yaml").count("replicas: 3") == 2


def test_a_merge_that_would_change_nothing_makes_no_commit(repo):
    tree, before = squashed(repo, 0), head(repo)
    assert not repo.kb("land", "fix", "--json").json["merged"]
    assert head(repo) == before and not tree.path.exists()


def test_a_squash_that_was_reverted_has_not_landed_and_lands_again(repo):
    squashed(repo, 0)
    repo.git("revert", "--no-edit", "HEAD")
    assert cleared(repo) == []
    repo.kb("land", "fix")
    assert "replicas: 3" in repo.read("services.yaml")


@pytest.mark.parametrize(
    ("later", "has_landed"),
    [
        ([(5, 0)], True),
        ([(5, 0), (7, 0, 2)], True),
        ([(1, 0, 2), (3, 0, 2)], True),
        ([(1, 2)], False),
        ([(5, 0), (1, 2)], False),
        ([(1, 0, 2), (5, 0, 2)], False),
    ],
)
def test_a_later_commit_may_go_on_from_the_change_but_not_undo_it(repo, later, has_landed):
    squashed(repo, 0, 2)
    for change in later:
        scale(repo, *change)
    assert (cleared(repo), branches(repo)) == ((["fix"], ["main"]) if has_landed else ([], ["fix", "main"]))


def test_a_conflict_alone_is_no_landing(repo):
    scale(start(repo, "fix"), 3, 0)
    scale(repo, 5, 0)
    assert cleared(repo) == []


def test_a_rebase_onto_a_renamed_file_has_landed(repo):
    tree = with_commit(repo, "fix")
    scale(tree, 3, 1)
    repo.git("mv", "services.yaml", "compose.yaml")
    repo.commit()
    repo.git("cherry-pick", "fix^", "fix")
    assert cleared(repo) == ["fix"]


@pytest.mark.parametrize("service", [0, 2])
def test_asking_writes_nothing_into_the_repository(repo, service):
    squashed(repo, 0)
    scale(repo, 5, service)
    before = sorted((repo / ".git/objects").rglob("*"))
    assert repo.kb("status", "--json").json["worktrees"][0]["landed"]
    assert sorted((repo / ".git/objects").rglob("*")) == before


def test_commits_to_other_files_do_not_use_up_the_trials(repo, monkeypatch):
    monkeypatch.setattr(is_merged, "_MOST_TRIALS", 2)
    squashed(repo, 0)
    scale(repo, 5, 0)
    for number in range(3):
        repo.write("other.txt", str(number))
        repo.commit()
    assert cleared(repo) == ["fix"]


def test_a_worktree_whose_only_commit_was_picked_is_cleared_away_too(repo):
    with_commit(repo, "source")
    start(repo, "fix").git("cherry-pick", "source")
    repo.git("merge", "-q", "fix")
    assert "fix" in cleared(repo)
