import pytest

from benchmarks.guard_cases import make_layout


@pytest.fixture(scope="session")
def built_layout(tmp_path_factory):
    return make_layout(tmp_path_factory.mktemp("layout"))


@pytest.fixture
def layout(built_layout, monkeypatch):
    """The layout of fixtures/guard/README.md. Every test has the same one, so none may change it."""
    monkeypatch.setenv("TMPDIR", str(built_layout.out))
    return built_layout
