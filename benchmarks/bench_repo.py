"""A repository with kbhooks installed, in a HOME of its own, and timed processes within it."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from kbhooks.labels.label import LABELS
from kbhooks.runtimes.adapters import claude_code

# A child's peak memory starts at its parent's, so a small process starts the command and not this one.
_TIMER = """
import os, sys, time
one_output = [(os.POSIX_SPAWN_DUP2, 2, 1)]
started = time.perf_counter()
shell = os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ, file_actions=one_output)
_, status, usage = os.wait4(shell, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status)
"""
_GIT_CONFIG = "[user]\nname = bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n"


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    # Of its largest process.
    peak_megabytes: float
    output: str

    def context(self) -> str:
        """What a hook gave the model."""
        return str(json.loads(self.output or "{}").get("hookSpecificOutput", {}).get("additionalContext", ""))

    def record_ids(self) -> list[str]:
        """The records that have an entry of their own there, be it a single line."""
        return re.findall(rf"(?m)^- (.+?) \[(?:{'|'.join(LABELS)})", self.context())


class BenchRepo:
    def __init__(self, folder: Path, name: str = "app", is_root: bool = False) -> None:
        """A root is a plain folder, in which further repositories can be made."""
        self.path = folder / name
        self.env = {"HOME": str(folder), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        (self.path / "src").mkdir(parents=True)
        (self.path / "src/app.py").write_text("print('hello')\n")
        (folder / ".gitconfig").write_text(_GIT_CONFIG)
        self.shell(f"{'' if is_root else 'git init -q && '}kbhooks install --yes --runtime claude-code")
        if not is_root:
            self.commit()

    def commit(self) -> None:
        self.shell("git add -A && git commit -q --no-verify --allow-empty -m notes")

    def shell(self, command: str, stdin: str = "", cwd: Path | None = None) -> Run:
        """Run a command as a runtime runs a hook: through `sh -c`, with a payload on its input."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
            given.write(stdin.encode())
            given.seek(0)
            figures = subprocess.check_output(
                [sys.executable, "-I", "-S", "-c", _TIMER, command],
                cwd=cwd or self.path,
                env=self.env,
                stdin=given,
                stderr=output,
            )
            output.seek(0)
            printed = output.read().decode()
        seconds, cpu_seconds, kilobytes, status = map(float, figures.split())
        if status:
            raise RuntimeError(f"{command[:80]} failed: {printed}")
        return Run(seconds, cpu_seconds, kilobytes / 1024, printed)

    def hook(self, event: str, session: str, cwd: Path | None = None, **details: str) -> Run:
        """Run the command that `install` stored for this event."""
        payload = claude_code.sample(event, str(cwd or self.path), session, **details)
        return self.shell(self.stored_command(payload["hook_event_name"]), json.dumps(payload), cwd)

    def tool(self, session: str, name: str, **arguments: str) -> Run:
        """The hook before a call of this tool."""
        payload = claude_code.sample("write", str(self.path), session) | {
            "tool_name": name,
            "tool_input": arguments,
        }
        return self.shell(self.stored_command("PreToolUse"), json.dumps(payload))

    def finished(self, session: str, command: str, output: str, exit_code: int = 0) -> Run:
        """The hook after a command."""
        payload = claude_code.sample("after", str(self.path), session, command=command)
        if exit_code:
            payload |= {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {exit_code}\n{output}"}
        else:
            payload |= {"tool_response": {"stdout": output}}
        return self.shell(self.stored_command(payload["hook_event_name"]), json.dumps(payload))

    def stored_command(self, native_event: str) -> str:
        hooks = json.loads((self.path / ".claude/settings.json").read_bytes())["hooks"]
        return str(hooks[native_event][0]["hooks"][0]["command"])

    def errors(self) -> str:
        """What the hooks logged. A hook that fails is quick, so a figure counts only if this is empty."""
        log = self.path / ".kbhooks/local/errors.log"
        return log.read_text() if log.exists() else ""


@contextmanager
def bench_repo(is_root: bool = False) -> Iterator[BenchRepo]:
    with tempfile.TemporaryDirectory(prefix="kbhooks-bench-") as folder:
        yield BenchRepo(Path(folder).resolve(), is_root=is_root)


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows))
