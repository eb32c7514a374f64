"""A failure that is met once: two sessions and the real hooks, in a temporary repository and HOME."""

import json
import os
import re
import shlex
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from kbhooks.core.errors import KbError
from kbhooks.core.process import require_shell, shell_call
from kbhooks.runtimes.adapters import claude_code

_MIGRATE = "sh migrate.sh"
_MIGRATE_WELL = f"DATABASE_URL=dev.db {_MIGRATE}"
_FILES = {
    "schema.sql": "CREATE TABLE customers (name TEXT);\n",
    "migrate.sh": '[ -n "$DATABASE_URL" ] || { echo "Error: DATABASE_URL is not set"; exit 1; }\n'
    'echo "migrated $DATABASE_URL"\n',
}


class DemoLine(NamedTuple):
    # An action is the user's or the agent's. The output is a command's.
    kind: Literal["title", "action", "output", "hook"]
    text: str


class _Reply(NamedTuple):
    # Why a tool call is refused, or a stop is held.
    objection: str
    context: str


def run_demo() -> Iterator[DemoLine]:
    """Raises KbError if a hook does not do what it should."""
    with tempfile.TemporaryDirectory(prefix="kbhooks-demo-") as folder:
        stage = _Stage(Path(folder).resolve())
        stage.set_up()
        yield from _first_session(stage)
        yield from _second_session(stage)


def _first_session(stage: "_Stage") -> Iterator[DemoLine]:
    yield DemoLine("title", "1. A session's write into the shared checkout is refused, with the fix")
    prompt = "Add an email column, and migrate the database."
    stage.begin("first", prompt)
    yield DemoLine("action", f"user: {prompt}")
    yield DemoLine("action", "agent: edits schema.sql")
    refusal = stage.fire("write", path=str(stage.app / "schema.sql")).objection
    name = _found(r"^ +kbhooks start (\S+)$", refusal)
    yield _excerpt(refusal, "shared checkout", f"start {name}")
    stage.add_column("email", worktree=name)
    yield DemoLine("action", "agent: runs that, and makes its edit in the worktree")

    yield DemoLine("title", "2. It meets a failure, and finds the way round")
    yield from stage.shown(_MIGRATE, fails=True)
    yield from stage.shown(_MIGRATE_WELL)

    yield DemoLine("title", "3. Its stop is held, and the hold names the failure")
    yield DemoLine("action", "agent: Done.")
    hold = stage.fire("stop").objection
    draft = _found(r"^ +(kbhooks add error .* --symptom .*)$", hold)
    yield _excerpt(hold, "before you stop", draft)

    yield DemoLine("title", "4. It records the lesson, and lands its work")
    filled = draft.replace("WHY", "There is no default database.").replace("WHEN", "add a column and migrate")
    yield DemoLine("action", "agent: fills in WHY and WHEN, adds a --proof, and runs that")
    yield DemoLine("output", stage.shell(f"{filled} --proof '{_MIGRATE_WELL}'"))
    stage.shell("git add -A")
    stage.shell("git commit -m 'Add an email column'")
    stage.cwd = stage.app
    yield DemoLine("action", f"agent: commits, and runs `kbhooks land {name}`")
    yield DemoLine("output", stage.shell(f"kbhooks land {name}"))
    stage.passes("stop")


def _second_session(stage: "_Stage") -> Iterator[DemoLine]:
    yield DemoLine("title", "5. A second session gets the lesson with its task, and skips the detour")
    prompt = "Customers need a phone column. Migrate when you have it."
    lesson = stage.begin("second", prompt)
    yield DemoLine("action", f"user: {prompt}")
    yield _excerpt(lesson, "[verified", "  do: ")
    stage.add_column("phone", worktree="phone")
    yield DemoLine("action", "agent: edits schema.sql in a worktree of its own")
    yield from stage.shown(_found(r"^ +do: .*?`(.*?)`", lesson))


def _found(pattern: str, answer: str) -> str:
    """What the agent takes from a hook's answer. The story cannot go on without it."""
    if match := re.search(pattern, answer, re.MULTILINE):
        return match[1]
    raise _unexpected(answer)


def _unexpected(answer: str) -> KbError:
    return KbError(f"a hook gave the demo an unexpected answer: {answer or 'none'}", "reinstall kbhooks")


def _excerpt(answer: str, first: str, last: str) -> DemoLine:
    """From the line that holds `first` to the one that holds `last`."""
    kept = _found(rf"^(.*{re.escape(first)}(?s:.*?){re.escape(last)}.*)$", answer)
    before, _, after = answer.partition(kept)
    return DemoLine("hook", "...\n" * bool(before) + kept + "\n..." * bool(after))


class _Stage:
    """The temporary repository, and a stand-in for Claude Code that runs the stored hook commands."""

    def __init__(self, folder: Path) -> None:
        self.app = self.cwd = folder / "shop"
        kept = ("PYTHONPATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "TEMP", "APPDATA")
        self.env = {name: os.environ[name] for name in kept if name in os.environ} | {
            # On Windows, Git's `sh` is seldom on PATH.
            "PATH": os.pathsep.join([*os.get_exec_path(), os.path.dirname(require_shell())]),
            "HOME": str(folder),
            "USERPROFILE": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            # Packages that were installed with `pip --user` lie under the real HOME.
            "PYTHONUSERBASE": site.getuserbase(),
        }

    def set_up(self) -> None:
        for name, text in _FILES.items():
            (self.app / name).parent.mkdir(parents=True, exist_ok=True)
            (self.app / name).write_bytes(text.encode())
        self.run("git init -b main")
        self.run("git config user.name 'kbhooks demo'")
        self.run("git config user.email demo@example.invalid")
        self.run("git add -A")
        self.run("git commit -m 'Start the shop'")
        self.run("kbhooks install --yes --runtime claude-code")
        self.run("kbhooks commit")

    def begin(self, session: str, prompt: str) -> str:
        """Start a session, and return what comes with its first prompt."""
        self.env |= {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session}
        self.fire("session")
        return self.fire("prompt", prompt=prompt).context

    def add_column(self, column: str, worktree: str) -> None:
        self.cwd = Path(self.shell(f"kbhooks start {worktree}"))
        schema = self.cwd / "schema.sql"
        self.passes("write", path=str(schema))
        schema.write_bytes(schema.read_bytes().replace(b");", f", {column} TEXT);".encode()))

    def shown(self, command: str, fails: bool = False) -> Iterator[DemoLine]:
        yield DemoLine("action", f"agent: $ {command}")
        yield DemoLine("output", self.shell(command, fails))

    def shell(self, command: str, fails: bool = False) -> str:
        """The agent's shell tool: the command between its two hooks."""
        self.passes("write", command=command)
        output = self.run(command, fails=fails)
        failure = {"hook_event_name": "PostToolUseFailure", "error": output}
        self.fire("after", failure if fails else {"tool_response": {"stdout": output}}, command=command)
        return output

    def passes(self, event: str, **details: str) -> None:
        if objection := self.fire(event, {}, **details).objection:
            raise _unexpected(objection)

    def fire(self, event: str, outcome: Mapping[str, object] = {}, **details: str) -> _Reply:
        session = self.env["CLAUDE_CODE_SESSION_ID"]
        payload = {**claude_code.sample(event, str(self.cwd), session, **details), **outcome}
        hooks = json.loads((self.app / ".claude/settings.json").read_bytes())["hooks"]
        stored = hooks[payload["hook_event_name"]][0]["hooks"][0]["command"]
        reply = json.loads(self.run(stored, stdin=json.dumps(payload)) or "{}")
        inner = reply.get("hookSpecificOutput", {})
        if inner.get("permissionDecision") == "deny":
            return _Reply(inner["permissionDecisionReason"], "")
        return _Reply(reply.get("reason", ""), inner.get("additionalContext", ""))

    def run(self, command: str, stdin: str = "", fails: bool = False) -> str:
        words: str | list[str]
        if command.startswith("kbhooks "):
            words = [sys.executable, "-m", *shlex.split(command)]
        elif command.startswith("git "):
            words = shlex.split(command)
        else:
            words = shell_call(command)
        try:
            done = subprocess.run(
                words, cwd=self.cwd, env=self.env, input=stdin, capture_output=True, encoding="utf-8"
            )
        except FileNotFoundError:
            raise KbError(f"{words[0]} is not on PATH", "install it, then run: kbhooks demo") from None
        if bool(done.returncode) != fails:
            raise KbError(f"the demo could not run {command}: {done.stderr.strip()}", "reinstall kbhooks")
        return done.stdout.strip()
