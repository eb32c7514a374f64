"""A real Git repository in a temporary folder, and the ways in which a test drives kbhooks in it."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from kbhooks.cli.main import cli
from kbhooks.project.project import require_project

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
# Read at import, before each test's environment is cleaned.
IN_CI = bool(os.environ.get("CI"))
REAL_ENVIRONMENT = dict(os.environ)

APP = """import os

def greet(name):
    message = f'hello {name}'
    return message

print(greet('world'))
"""


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, store=False):
        repo = cls(path)
        repo.write("README.md", "# App\n")
        repo.write("src/app.py", APP)
        repo.write(".gitignore", "build/\n*.log\n" + (".worktrees/\n*.kbhooks-tmp\n" if store else ""))
        if store:
            repo.write("kb/.gitkeep", "")
            repo.write(".kbhooks/config.yaml", "format: 1\n")
        repo.git("init", "-q", "--template=")
        repo.commit("First commit")
        return repo

    def __truediv__(self, name):
        return self.path / name

    @property
    def project(self):
        return require_project(str(self.path))

    def write(self, name, content):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name):
        return (self / name).read_text(encoding="utf-8")

    def configure(self, text):
        self.write(".kbhooks/config.yaml", text)

    def git(self, *arguments, env=None):
        done = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.path,
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def commit(self, message="Change", env=None):
        self.git("add", "-A")
        self.git("commit", "-qm", message, env=env)
        return self.git("rev-parse", "HEAD")

    def worktree(self, name):
        """A linked worktree made by Git itself."""
        self.git("worktree", "add", "-q", "-b", name, f".worktrees/{name}")
        return Repo(self / ".worktrees" / name)

    def kb(self, *arguments, code=0, input=None, env=None):
        """Run a command in this process, which is quick, and check its exit code unless `code` is None."""
        with contextlib.chdir(self.path):
            result = CliRunner().invoke(
                cli,
                list(map(str, arguments)),
                input=input,
                env=env,
                prog_name="kbhooks",
                catch_exceptions=False,
            )
        assert code in (None, result.exit_code), f"exit {result.exit_code}\n{result.stdout}{result.stderr}"
        return Ran(result.exit_code, result.stdout, result.stderr)

    def spawn(self, *arguments, code=0, input="", env=None):
        """Run a command as a process of its own."""
        done = subprocess.run(
            [sys.executable, "-m", "kbhooks", *map(str, arguments)],
            cwd=self.path,
            input=input,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | (env or {}),
            timeout=120,
        )
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return Ran(done.returncode, done.stdout, done.stderr)

    def add(self, title, *options, kind="solution", summary=None, apply="Do it this way."):
        """Add a record through the CLI and return its id."""
        fields = ["--summary", summary or f"{title}.", "--apply", apply]
        return self.kb("add", kind, title, *fields, *options, "--json").json["id"]
