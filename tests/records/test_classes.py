"""The failure classes that a MEMORY.md gives."""

import time

import pytest

from kbhooks.core.files import TICK_SECONDS

INDEX = """# Shop memory
- [Loose](loose.md)

## Feedback: **Silent data loss** (2)
- [Count](./all-match.md#why) — see also [[retry]]

### 1. Imports
- [[CSV drops rows|the rows]]

```
## Not a heading
```
- [Deep](old/deep%20one.md)

Flaky tests
-----------
- [[retry]]

## Project
- [Plan](plan.md)
"""


@pytest.fixture
def memory(repo):
    repo.configure("stores: [memory]\n")
    for name in ("loose", "all-match", "csv", "old/deep one", "retry", "plan"):
        title = "CSV drops rows" if name == "csv" else name
        repo.write(
            f"memory/{name}.md", f"---\nname: {title}\ndescription: On {name}\ntype: feedback\n---\nText.\n"
        )
    return repo


def tags(repo):
    return {one["id"]: one["tags"] for one in repo.kb("list", "--json").json["records"] if one["tags"]}


@pytest.mark.parametrize("saved", [INDEX.encode(), INDEX.replace("\n", "\r\n").encode("utf-8-sig")])
def test_each_heading_above_a_link_is_a_class(memory, saved):
    (memory / "memory/MEMORY.md").write_bytes(saved)
    assert tags(memory) == {
        "all-match": ["silent data loss"],
        "csv": ["imports", "silent data loss"],
        "deep one": ["imports", "silent data loss"],
        "retry": ["flaky tests"],
    }
    [section] = memory.kb("index", "--json").json["sections"]
    assert [one["id"] for one in section["groups"]["imports"]] == ["csv", "deep one"]
    for tag in ("Flaky tests", "flaky-tests"):
        found = memory.kb("find", "text", "--tag", tag).out
        assert "retry" in found
        assert "csv" not in found


def test_a_change_of_the_file_alone_reaches_the_index(memory):
    def settled():
        time.sleep(2 * TICK_SECONDS)
        return tags(memory)

    assert settled() == {}
    memory.write("memory/MEMORY.md", "## Races\n- [[retry]]\n- [[deep one]]\n")
    assert settled() == {"retry": ["races"], "deep one": ["races"]}
    memory.write("memory/MEMORY.md", "## Clocks\n- [[deep one]]\n")
    assert settled() == {"deep one": ["clocks"]}
    (memory / "memory/MEMORY.md").unlink()
    assert settled() == {}
