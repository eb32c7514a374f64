"""Questions about commits and branches, and who signs a new commit."""

from __future__ import annotations

import os

from kbhooks.core.checkouts import Checkout, head_branch
from kbhooks.core.files import read_optional
from kbhooks.core.git import git, git_paths, run_git

# For calls whose paths are names of files, which may hold `*` or start with `:`.
LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}

# What git keeps in its folder while each operation waits for its user.
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_STAND_IN = {"name": "kbhooks", "email": "kbhooks@localhost"}


def answer(folder: str, *arguments: str, env: dict[str, str] | None = None) -> str:
    """What git printed; empty if it failed, which for a question means no."""
    done = run_git(folder, *arguments, env=env)
    return "" if done.returncode else os.fsdecode(done.stdout).strip()


def resolve(folder: str, revision: str) -> str:
    """The object's full name; empty if there is none."""
    return answer(folder, "rev-parse", "--quiet", "--verify", revision)


def branch_tip(folder: str, branch: str) -> str:
    return resolve(folder, f"refs/heads/{branch}")


def branch_in(git_dir: str) -> str:
    """The branch that HEAD names in this Git folder; empty if it is detached."""
    branch = head_branch(git_dir) or ""
    if branch == ".invalid":  # The reftable format keeps HEAD elsewhere.
        return answer(git_dir, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
    return branch


def contains(folder: str, commit: str, ancestor: str) -> bool:
    return (
        commit == ancestor or not run_git(folder, "merge-base", "--is-ancestor", ancestor, commit).returncode
    )


def changes(folder: str, old: str, new: str, *pathspecs: str) -> dict[str, str]:
    """Each path that differs between two commits, with git's letter: A, D, M or T."""
    fields = git_paths(folder, "diff-tree", "-r", "-z", "--name-status", old, new, "--", *pathspecs)
    return dict(zip(fields[1::2], fields[::2], strict=True))


def stored(folder: str, commit: str, path: str) -> bytes | None:
    """A file as a checkout of this commit would write it; None if it has none. Commit "" is the index."""
    done = run_git(folder, "cat-file", "--filters", f"{commit}:./{path}")
    return None if done.returncode else done.stdout


def on_disk(folder: str, path: str) -> bytes | None:
    """A file's bytes, or a link's target as Git stores it; None if there is neither."""
    path = os.path.join(folder, path)
    if os.path.islink(path):
        return os.fsencode(os.readlink(path))
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read()


def parents(path: str) -> list[str]:
    """The folders above a path in a working tree."""
    return [path[:at] for at, character in enumerate(path) if character == "/"]


def unfinished(tree: Checkout) -> str:
    """The Git command that this working tree is in the middle of, if any."""
    found = (verb for name, verb in _UNFINISHED.items() if os.path.exists(os.path.join(tree.git_dir, name)))
    return next(found, "")


def branch_being_rebased(tree: Checkout) -> str:
    names = (os.path.join(tree.git_dir, folder, "head-name") for folder in ("rebase-merge", "rebase-apply"))
    return "".join(map(read_optional, names)).strip().removeprefix("refs/heads/")


def missing_identity(folder: str) -> dict[str, str]:
    """A name and an email to commit with, if git has none in this shell.

    Gemini CLI hides the user's Git config from its agent, so that is asked first.
    """
    if answer(folder, "var", "GIT_AUTHOR_IDENT") and answer(folder, "var", "GIT_COMMITTER_IDENT"):
        return {}
    files = [os.path.expanduser(path) for path in ("~/.gitconfig", "~/.config/git/config")]
    identity = {}
    for key, stand_in in _STAND_IN.items():
        asked = (answer(folder, "config", "--includes", "--file", file, f"user.{key}") for file in files)
        identity[key] = answer(folder, "config", f"user.{key}") or next(filter(None, asked), stand_in)
    return identity


def identity_environment(folder: str) -> dict[str, str]:
    identity = missing_identity(folder).items()
    return {f"GIT_{role}_{key.upper()}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity}


def make_commit(folder: str, tree: str, parents: list[str], message: str) -> str:
    """A commit that no branch points at yet."""
    options = [word for parent in parents for word in ("-p", parent)]
    if answer(folder, "config", "--type=bool", "commit.gpgSign") == "true":
        options.append("-S")
    return git(
        folder,
        "commit-tree",
        *options,
        tree,
        stdin=message.encode("utf-8", "surrogateescape"),
        env=identity_environment(folder),
    )
