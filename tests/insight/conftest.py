import pytest

from tests.insight.past import Claude, Codex


@pytest.fixture(params=[Claude, Codex])
def past(request):
    """The writer of one runtime's transcripts."""
    return request.param
