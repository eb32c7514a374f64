import shutil

import pytest

from tests.e2e.model import Model
from tests.e2e.packages import installed_packages
from tests.repo import IN_CI


def cannot_run(reason):
    (pytest.fail if IN_CI else pytest.skip)(reason)


@pytest.fixture
def make_client(plain_repo, home):
    """Gives a real client of the class, in a repository without kbhooks and before a scripted model."""
    if not (shutil.which("node") and shutil.which("npm")):
        cannot_run("the real clients need Node.js and npm")

    def make(kind):
        client = kind(installed_packages(), model, plain_repo, home)
        if client.program is None:
            cannot_run(f"no build of {kind.__name__} is pinned for this platform")
        return client

    with Model() as model:
        yield make
