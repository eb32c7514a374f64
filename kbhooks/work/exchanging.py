"""Exchanging records with a store that is a Git URL, through kbhooks' own clone of it."""

from __future__ import annotations

import os
import re

from kbhooks.core.checkouts import Checkout, checkout_at
from kbhooks.core.errors import KbError
from kbhooks.core.git import git, uncommitted
from kbhooks.core.project import Project
from kbhooks.core.text import counted
from kbhooks.records.secrets import find_secrets
from kbhooks.records.stores import clone_folder, is_note_name
from kbhooks.work.advancing import advance, recovered_turn
from kbhooks.work.committing import commit_files
from kbhooks.work.merging import Conflict, Scratch
from kbhooks.work.queue import Tell, own_folder
from kbhooks.work.remotes import Upstream
from kbhooks.work.revisions import changes, on_disk, resolve
from kbhooks.work.shielded import shielded

# The URL comes from a file that anyone on the team can edit. `ext::` and other helpers run programs.
_TRANSPORTS = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
_UNSAFE_URL = re.compile(r"^-|^[\w+.-]*::|(://|@)-|[\x00-\x1f\x7f]")
_LISTING_SECONDS = 60


def exchange(project: Project, url: str, tell: Tell) -> str:
    """Commit what was added here, merge what others pushed, and push. Returns what happened, in words."""
    if _UNSAFE_URL.search(url):
        raise KbError(
            f"{url!r} is not a URL that kbhooks fetches", "use an https, ssh or file URL in stores:"
        )
    is_path = ":" not in url.partition("/")[0]
    address = os.path.join(project.root, os.path.expanduser(url)) if is_path else url
    # Asked first: a store that was never reached must not get a folder, as its layout is not known.
    branch = _default_branch(project.root, address)
    clone = _clone(url)
    with (
        recovered_turn(clone, "sync", tell),
        Scratch(clone, os.path.join(own_folder(clone), "merging")) as scratch,
    ):
        shielded(clone, "config", "--", "remote.origin.url", address)
        _commit_notes(clone)
        upstream = Upstream(clone, "origin", branch, _TRANSPORTS)
        ours, theirs = resolve(clone.top, "HEAD"), upstream.fetch()

        def merged(tip: str) -> str:
            try:
                # Nobody is there to resolve a conflict, so both versions of a record are kept.
                return scratch.merge(tip, ours, "Merge records", lambda path, _: is_note_name(path))
            except Conflict as conflict:
                raise KbError(
                    conflict.message, f"run `git pull origin {upstream.branch}` in {clone.top}"
                ) from None

        # Taken in before the push, so that a store which may only be read still arrives.
        combined = merged(theirs)
        received = _take(clone, ours, combined)
        ours = combined
        sent = _notes_between(clone, theirs, ours)
        received += _take(clone, ours, upstream.publish(theirs, merged))
        for old, new in scratch.renamed.items():
            tell(f"{old} was also written elsewhere; the version from here is now {new}")
    return f"{counted(received, 'record')} received, {sent} sent" if received or sent else "up to date"


def _clone(url: str) -> Checkout:
    """Made with `git init`, which unlike `git clone` can be repeated after a kill."""
    folder = os.path.realpath(clone_folder(url))
    if not os.path.isdir(os.path.join(folder, ".git", "objects")):
        os.makedirs(folder, exist_ok=True)
        git(folder, "init", "--quiet")
    if clone := checkout_at(folder):
        return clone
    raise KbError(f"{folder} is not a Git repository", f"delete {folder}/.git, then: kbhooks sync")


def _commit_notes(clone: Checkout) -> None:
    notes = [path for path in uncommitted(clone.top) if is_note_name(path)]
    for path in notes:
        if found := find_secrets((on_disk(clone.top, path) or b"").decode("utf-8", "replace")):
            line, kind = found[0]
            file = os.path.join(clone.top, path)
            raise KbError(f"{file}:{line} holds a secret ({kind})", "take it out, then: kbhooks sync")
    if notes:
        commit_files(clone, notes, f"Update {counted(len(notes), 'record')}")


def _default_branch(folder: str, address: str) -> str:
    listing = git(folder, "ls-remote", "--symref", "--", address, env=_TRANSPORTS, timeout=_LISTING_SECONDS)
    if head := re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", listing):
        return head[1]
    branches = re.findall(r"(?m)\trefs/heads/(\S+)$", listing)
    return str(min(branches, key=lambda branch: (branch not in ("main", "master"), branch), default="main"))


def _take(clone: Checkout, old: str, new: str) -> int:
    if old == new:
        return 0
    if old:
        advance(clone, old, new)
    else:
        shielded(clone, "reset", "--quiet", "--hard", new)
    return _notes_between(clone, old, new)


def _notes_between(clone: Checkout, old: str, new: str) -> int:
    if old == new:
        return 0
    nothing = git(clone.top, "hash-object", "-t", "tree", "--stdin")
    return sum(map(is_note_name, changes(clone.top, old or nothing, new)))
