import subprocess

import pytest

from tests.repo import FIXTURES, Repo


@pytest.fixture
def old(tmp_path, release):
    """The repository that is frozen in the folder that `release` names."""
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    stream = (FIXTURES / release / "repository.export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=tmp_path, input=stream, check=True)
    repo.git("checkout", "-q", "main")
    return repo
