import os

import pytest

from tests.e2e.clients import Codex
from tests.e2e.conftest import make_client  # noqa: F401


@pytest.mark.e2e
def test_the_real_codex_is_asked_whether_its_approvals_still_hold(make_client, home, monkeypatch):  # noqa: F811
    codex = make_client(Codex)
    monkeypatch.setenv("PATH", f"{codex.program.parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.setenv(name, codex.model.url)
    (home / ".codex").mkdir(exist_ok=True)
    codex.install()
    codex.approve_hooks()
    codex.install("--runtime", "claude-code", "--mcp")
    assert "the hooks are trusted" in codex.repo.kb("doctor").out

    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace("sha256:", "sha256:0", 1))
    assert "a hook changed since it was approved" in codex.repo.kb("doctor", code=1).out
