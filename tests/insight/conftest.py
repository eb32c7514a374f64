import pytest

from tests.insight.past import Claude, Codex, OldCodex


@pytest.fixture(params=[Claude, Codex, OldCodex])
def past(request):
    """The writer of one runtime's transcripts."""
    return request.param
