"""The steps of working in a worktree, as the tests take them."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.repo import Repo


def start(repo, name, *options, **settings):
    return Repo(repo.kb("start", name, *options, **settings).out.strip())


def with_commit(repo, name, path=None, content=None):
    """A started worktree with one commit."""
    tree = start(repo, name)
    tree.write(path or f"{name}.txt", content or f"{name}\n")
    tree.commit(f"Work on {name}")
    return tree


def note(title, text="Do it this way."):
    """A valid record, as someone would write it by hand."""
    fields = f"format: 1\nkind: solution\ntitle: {title}\nsummary: {title}.\ncreated: 2026-03-02\n"
    return f"---\n{fields}---\n**How to apply:** {text}\n"


def configure(repo, text, allowed=True):
    """A config as a pull brings it."""
    repo.configure(text)
    repo.commit("Configure", env={"GIT_REFLOG_ACTION": "pull"})
    if allowed:
        repo.kb("allow", "--yes")


def head(repo):
    return repo.git("rev-parse", "HEAD")


def status(repo):
    return repo.git("status", "--porcelain", "--untracked-files=all", "--no-renames")


def committed(repo, revision="HEAD"):
    return repo.git("ls-tree", "-r", "--name-only", revision).split("\n")


def found(repo, query):
    return [hit["id"] for hit in repo.kb("find", query, "--json", code=None).json["hits"]]


def bare_remote(repo):
    """Publish the repository's main branch on a new remote, as `origin`."""
    remote = Repo(repo.path.with_name("remote.git"))
    repo.git("init", "-q", "--bare", "--template=", remote.path)
    repo.git("remote", "add", "origin", remote.path)
    repo.git("push", "-qu", "origin", "main")
    return remote


def clone(remote, name):
    Repo(remote.path.parent).git("clone", "-q", "--template=", remote.path, name)
    return Repo(remote.path.with_name(name))


def run_printed(repo, said, opening):
    """Run a command as a message gave it, from its first words to the end of its sentence."""
    command = re.search(rf"(?<=: ){re.escape(opening)}[^;,\n]*", said)[0]
    return subprocess.run(command, shell=True, cwd=repo.path, capture_output=True).returncode


def needs_git(*version):
    have = subprocess.run(["git", "version"], capture_output=True, text=True).stdout
    is_older = tuple(map(int, re.findall(r"\d+", have)[:2])) < version
    return pytest.mark.skipif(is_older, reason=f"{have.strip()} lacks this")


def branches(repo):
    return repo.git("branch", "--format=%(refname:short)").split("\n")


def script(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{text}\n")
    Path(path).chmod(0o755)
