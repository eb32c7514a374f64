import pytest

from tests.agent import Agent


@pytest.fixture
def agent(repo):
    return Agent(repo)


@pytest.fixture
def worker(repo):
    """A session that stands in a worktree, where it may write."""
    return Agent(repo.worktree("task"))


@pytest.fixture
def lesson(repo):
    return repo.add(
        "Test database is locked under xdist",
        "--why",
        "Workers share one SQLite file.",
        kind="error",
        summary="pytest fails with sqlite3.OperationalError: database is locked.",
        apply="Give each worker its own database file.",
    )
