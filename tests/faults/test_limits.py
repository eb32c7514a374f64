"""What is past a limit is refused or passed over within 256 MB and 4 s of CPU."""

import json
import resource
import subprocess
import sys

import pytest

from kbhooks.core import limits
from kbhooks.runtimes.adapters.claude_code import sample

pytestmark = pytest.mark.slow

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
DEEP = 20_000


def capped(repo, *arguments, input=""):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (4, 4))

    command = [sys.executable, "-m", "kbhooks", *arguments]
    done = subprocess.run(command, cwd=repo.path, input=input, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode in (0, 1)
    assert "Traceback" not in done.stderr
    return done


def hook(repo, event, **fields):
    done = capped(
        repo, "hook", "claude-code", event, input=json.dumps(sample(event, str(repo.path), "one", **fields))
    )
    log = repo / ".kbhooks/local/errors.log"
    assert done.returncode == 0
    assert not log.exists() or not any(cause in log.read_text() for cause in ("MemoryError", "Overtime"))
    return done.stdout


COMMANDS = {
    "long": "rm README.md #" + "x" * limits.COMMAND_CHARS,
    "payload": "rm README.md #" + "x" * 4 * limits.PAYLOAD_BYTES,
    "subshells": "( " * DEEP + "rm README.md" + " )" * DEEP,
    "substitutions": "echo " + "$(echo " * DEEP + "x" + ")" * DEEP,
    "evals": "eval " * DEEP + "rm README.md",
    "braces": "echo " + "{a,b}" * 200,
    "doubling": "a=xx; " + "a=$a$a; " * 200 + "echo $a",
    "loops": "for a in 1 2 3 4 5 6 7 8; do " * 30 + "echo $a" + "; done" * 30,
    "recursion": "f() { f; f; }; f",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_past_a_limit_is_refused_and_one_that_only_expands_far_is_judged(repo, name):
    reply = hook(repo, "write", command=COMMANDS[name])
    assert reply == "" if name in ("braces", "loops", "recursion") else "past the limit of" in reply


def test_a_prompt_past_the_limit_gets_nothing_and_one_at_the_limit_is_served(repo):
    record = repo.add("Test database is locked under xdist")
    prompt = "the test database is locked under xdist\n".ljust(limits.PROMPT_CHARS, ".")
    assert hook(repo, "prompt", prompt=prompt + ".") == ""
    assert record in hook(repo, "prompt", prompt=prompt)


NOTES = {
    "large": ("# Large\n" + "word " * limits.NOTE_BYTES, "limit"),
    "front-matter": ("---\n" + "key: value\n" * limits.FRONT_MATTER_CHARS + "---\n", "limit"),
    "aliases": (f"---\n{LAUGHS}---\nText.\n", "aliases"),
    "nesting": ("---\na: " + "[" * DEEP + "]" * DEEP + "\n---\nText.\n", "nest"),
}


@pytest.mark.parametrize("name", NOTES)
def test_a_note_past_a_limit_is_named_and_the_others_are_served(repo, name):
    record = repo.add("Test database is locked under xdist")
    repo.write("kb/lessons/huge.md", NOTES[name][0])
    assert record in hook(repo, "prompt", prompt="the test database is locked under xdist")
    (finding,) = [line for line in capped(repo, "lint").stdout.splitlines() if NOTES[name][1] in line]
    assert "huge.md" in finding


def test_add_refuses_a_body_past_the_limit(repo):
    fields = ("--summary", "Large.", "--apply", "Do not.", "--body", "-")
    done = capped(repo, "add", "solution", "Large", *fields, input="word " * 10 * limits.NOTE_BYTES)
    assert "limit" in done.stderr
    assert repo.git("status", "--porcelain") == ""
