"""Questions about commits and branches, and who signs a new commit."""

import os
import re

from kbhooks.core.files import read_optional
from kbhooks.git.run import Git, GitError
from kbhooks.git.worktree import Worktree

# What git keeps in its folder while each operation waits for its user.
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_STAND_IN = {"name": "kbhooks", "email": "kbhooks@localhost"}


def resolve(folder: str, revision: str) -> str:
    """The object's full name; empty if there is none."""
    return Git(folder).ask("rev-parse", "--quiet", "--verify", revision)


def branch_tip(folder: str, branch: str) -> str:
    return resolve(folder, f"refs/heads/{branch}")


def contains(folder: str, commit: str, ancestor: str) -> bool:
    return (
        commit == ancestor or not Git(folder).run("merge-base", "--is-ancestor", ancestor, commit).returncode
    )


def require_signature(folder: str, commit: str) -> None:
    """Raises GitError where `git merge` would refuse this commit, as merge.verifySignatures has it do."""
    is_asked = Git(folder).ask("config", "--type=bool", "merge.verifySignatures") == "true"
    if is_asked and Git(folder).run("verify-commit", commit).returncode:
        raise GitError(
            f"merge.verifySignatures is set, and the commit {commit[:10]} has no good signature",
            "its author signs it with: git commit --amend --no-edit -S",
        )


def changes(folder: str, old: str, new: str, *pathspecs: str) -> dict[str, str]:
    """Each path that differs between two commits, with git's letter: A, D, M or T."""
    fields = Git(folder).paths(
        "diff-tree", "-r", "-z", "--name-status", "--ignore-submodules=none", old, new, "--", *pathspecs
    )
    return dict(zip(fields[1::2], fields[::2], strict=True))


def empty_tree(folder: str) -> str:
    return Git(folder).out("hash-object", "-t", "tree", "--stdin")


def index_entries(tree: Worktree, paths: list[str]) -> dict[str, str | None]:
    """What the index holds for these paths."""
    listed = (line.split("\t", 1) for line in Git(tree.top).paths("ls-files", "--stage", "-z"))
    index = {path: entry for entry, path in listed}
    return {path: index.get(path) for path in paths}


def unusual_entries(folder: str, *pathspecs: str) -> list[list[str]]:
    """The index's submodules and flagged files: the letter of `git ls-files -v`, the mode, blob and path."""
    listed = "\0" + Git(folder).out("ls-files", "-z", "-v", "--stage", "--", *pathspecs)
    return [list(entry) for entry in re.findall(r"\0(?!H 1[02])(.) (\d+) (\w+) \d\t([^\0]+)", listed)]


def hidden_edits(folder: str, entries: list[list[str]] | None = None) -> dict[str, str]:
    """The changed files that `git status` passes over, each with the flag that hides it."""
    entries = unusual_entries(folder) if entries is None else entries
    hidden = [entry for entry in entries if entry[0] == "S" or entry[0].islower()]
    files = [entry for entry in hidden if os.path.isfile(os.path.join(folder, entry[3]))]
    if not files:
        return {}
    names = os.fsencode("".join(f"{entry[3]}\n" for entry in files))
    blobs = Git(folder).out("hash-object", "--stdin-paths", stdin=names).split()
    return {
        path: "--skip-worktree" if letter in "Ss" else "--assume-unchanged"
        for (letter, mode, blob, path), now in zip(files, blobs, strict=True)
        if now != blob and mode != "120000"
    }


def stored(folder: str, commit: str, path: str) -> bytes | None:
    """A file as a checkout of this commit would write it; None if it has none. Commit "" is the index."""
    done = Git(folder).run("cat-file", "--filters", f"{commit}:./{path}")
    return None if done.returncode else done.stdout


def unfinished(tree: Worktree) -> str:
    """The Git command that this working tree is in the middle of, if any."""
    for name, verb in _UNFINISHED.items():
        is_ref = tree.is_reftable and name.endswith("_HEAD")
        if os.path.exists(os.path.join(tree.git_dir, name)) or (is_ref and resolve(tree.top, name)):
            return verb
    return ""


def branch_being_rebased(tree: Worktree) -> str:
    names = (os.path.join(tree.git_dir, folder, "head-name") for folder in ("rebase-merge", "rebase-apply"))
    return "".join(map(read_optional, names)).strip().removeprefix("refs/heads/")


def missing_identity(folder: str) -> dict[str, str]:
    """A name and an email to commit with, if git has none in this shell.

    Gemini CLI hides the user's Git config from its agent, so that is asked first.
    """
    if Git(folder).ask("var", "GIT_AUTHOR_IDENT") and Git(folder).ask("var", "GIT_COMMITTER_IDENT"):
        return {}
    files = [os.path.expanduser(path) for path in ("~/.gitconfig", "~/.config/git/config")]
    identity = {}
    for key, stand_in in _STAND_IN.items():
        asked = (Git(folder).ask("config", "--includes", "--file", file, f"user.{key}") for file in files)
        identity[key] = Git(folder).ask("config", f"user.{key}") or next(filter(None, asked), stand_in)
    return identity


def identity_environment(folder: str) -> dict[str, str]:
    identity = missing_identity(folder).items()
    return {f"GIT_{role}_{key.upper()}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity}


def draft_commit(folder: str, tree: str, *parents: str) -> str:
    """A commit that only serves to merge or to check out a tree, and that no branch will ever have."""
    options = [word for parent in parents for word in ("-p", parent)]
    identity = [f"user.{key}={value}" for key, value in _STAND_IN.items()]
    return Git(folder, settings=tuple(identity)).out(
        "commit-tree", "--no-gpg-sign", *options, "-m", "Draft", tree
    )


def make_commit(
    folder: str, tree: str, parents: list[str], message: str, identity: dict[str, str] | None = None
) -> str:
    """A commit that no branch points at yet."""
    options = [word for parent in parents for word in ("-p", parent)]
    if Git(folder).ask("config", "--type=bool", "commit.gpgSign") == "true":
        options.append("-S")
    return Git(folder, env=identity or identity_environment(folder)).out(
        "commit-tree", *options, tree, stdin=message.encode("utf-8", "surrogateescape")
    )
