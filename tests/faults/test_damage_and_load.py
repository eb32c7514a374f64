import json
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kbhooks.project import logs
from kbhooks.runtimes.adapters.claude_code import sample
from kbhooks.session.state import peek, token_of
from tests.agent import Agent

pytestmark = pytest.mark.slow

QUESTION = "the test database is locked under xdist"
DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "scrambled": lambda path: path.write_bytes(random.Random(0).randbytes(path.stat().st_size)),
    "other-json": lambda path: path.write_bytes(b'[{"a": 1}, 2]'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_state_file_can_be_damaged_and_everything_still_works(repo, damage, tmp_path, record_property):
    lesson = repo.add("Test database is locked under xdist", "--evidence", "src/app.py:L3-L5")
    rule = repo.add("Plan first", "--when-command", "terraform apply", "--then", "refuse")
    repo.commit()
    unlanded = repo.worktree("task").add("Flaky websocket reconnect")
    agent = Agent(repo)
    agent.start(), agent.prompt(QUESTION), agent.shell("terraform apply"), agent.shell("kbhooks list")

    local, pristine = repo / ".kbhooks/local", tmp_path / "pristine"
    shutil.copytree(local, pristine)
    names = [
        path.relative_to(local) for path in local.rglob("*") if path.is_file() and path.name != ".gitignore"
    ]
    for name in names:
        shutil.copytree(pristine, local, dirs_exist_ok=True)
        DAMAGE[damage](local / name)
        assert agent.edit("src/app.py").action == "refuse", name
        assert rule in agent.shell("terraform apply").text, name
        assert lesson in Agent(repo, str(name)).prompt(QUESTION).text, name
        assert unlanded in repo.kb("find", "websocket reconnect").out, name
        repo.kb("stats")
    record_property("faults", len(names))


def test_32_hooks_and_writers_at_once_lose_nothing(repo):
    lesson = repo.add("Test database is locked under xdist")
    shutil.rmtree(repo / ".kbhooks/local", ignore_errors=True)

    def fire(event, session, **fields):
        payload = json.dumps(sample(event, str(repo.path), session, **fields))
        # On a slow machine, so many processes would meet a hook's time limit.
        program = (
            "from kbhooks.core import limits; from kbhooks.hooks import entry; limits.HOOK_SECONDS = 100;"
            f"entry.main(['claude-code', '{event}'])"
        )
        return subprocess.check_output(
            [sys.executable, "-c", program], input=payload, cwd=repo.path, text=True
        )

    def add(number):
        fields = (
            "--summary",
            f"Service{number} listens on port {8000 + number}.",
            "--apply",
            "Use that port.",
        )
        return repo.spawn("add", "solution", f"Port of service{number}", *fields, "--json").json["id"]

    with ThreadPoolExecutor(32) as pool:
        added = [pool.submit(add, number) for number in range(8)]
        prompts = [pool.submit(fire, "prompt", f"s{number}", prompt=QUESTION) for number in range(8)]
        refused = [pool.submit(fire, "write", "shared", path=f"src/{number}.py") for number in range(8)]
        reads = [pool.submit(fire, "write", "shared", command=f"cat {number}") for number in range(8)]

    assert all('"deny"' in reply.result() for reply in refused)
    assert all("kbhooks start" in reply.result() for reply in prompts)
    assert [reply.result() for reply in reads] == [""] * 8
    assert peek(repo.project, token_of("shared")).signs.looks == 8
    for number, record in enumerate(added):
        assert repo.kb("find", f"service{number}", "--json").json["hits"][0]["id"] == record.result()
    assert lesson in Agent(repo, "later").prompt(QUESTION).text
    assert logs.entries(repo.project, logs.ERRORS) == []
