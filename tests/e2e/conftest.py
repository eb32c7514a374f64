import pytest

from tests.e2e.model import Model
from tests.node_packages import cannot_run, installed_packages


@pytest.fixture
def make_client(plain_repo, home):
    """Gives a real client of the class, in a repository without kbhooks and before a scripted model."""
    # Only this client needs its install script, which links the native program into place.
    packages = installed_packages("e2e", "@anthropic-ai/claude-code/install.cjs")

    def make(kind):
        client = kind(packages, model, plain_repo, home)
        if client.program is None:
            cannot_run(f"no build of {kind.__name__} is pinned for this platform")
        return client

    with Model() as model:
        yield make
