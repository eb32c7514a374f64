import re
import runpy
from xml.etree import ElementTree

import pytest

from kbhooks.doctor import demo
from tests.excerpts import is_excerpt
from tests.repo import ROOT


def words_of(svg):
    """Less the dates, tokens and commits."""
    texts = ElementTree.fromstring(svg).iterfind(".//{*}text")
    words = " ".join(text.text for text in texts)
    return re.sub(r"\d{4}-\d\d-\d\d|\b[0-9a-f]{6,}\b", "X", words).split()


def test_the_demo_tells_the_readmes_story_and_leaves_nothing_behind(plain_repo, home, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    out = plain_repo.spawn("demo", env={"TMPDIR": str(scratch), "CI": "true", "COLUMNS": "100"}).out
    excerpt = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    assert is_excerpt(f"...{excerpt}...", out), out
    assert "--symptom 'Error: DATABASE_URL is not set'" in out
    assert re.findall(r"agent: \$ (.*)\n +(.*)", out) == [
        ("sh migrate.sh", "Error: DATABASE_URL is not set"),
        *[("DATABASE_URL=dev.db sh migrate.sh", "migrated dev.db")] * 2,
    ]
    assert "kbhooks-demo-" not in out
    assert list(scratch.iterdir()) == []
    assert [path.name for path in home.iterdir()] == [".gitconfig"]
    assert plain_repo.git("status", "--porcelain", "--ignored") == ""


def test_the_recording_shows_what_the_demo_prints_now():
    record = runpy.run_path(str(ROOT / "docs/record_demo.py"))["record"]
    committed = words_of((ROOT / "docs/demo.svg").read_text("utf-8"))
    assert "[verified]" in committed
    assert committed == words_of(record()), "run: python docs/record_demo.py"


@pytest.mark.parametrize("setting", ["guard: off", "write-back: off"])
def test_the_demo_fails_if_a_hook_does_not_play_its_part(setting, plain_repo, monkeypatch):
    monkeypatch.setitem(demo._FILES, ".kbhooks/config.yaml", f"format: 1\n{setting}\n")
    assert "unexpected answer: none" in plain_repo.kb("demo", code=1).err
