"""Exchanging records with a store that is a Git URL, through kbhooks' own clone of it."""

import os
import re
import shlex

from kbhooks.core.encodings import decode
from kbhooks.core.errors import KbError
from kbhooks.core.secrets.scanner import find_secrets
from kbhooks.core.text import counted
from kbhooks.git.fast_forward import advance, recovered_turn
from kbhooks.git.files import on_disk
from kbhooks.git.protected import run_protected
from kbhooks.git.queries import changes, empty_tree, resolve
from kbhooks.git.queue import Tell
from kbhooks.git.run import Git, GitError, uncommitted
from kbhooks.git.scratch import Scratch
from kbhooks.git.worktree import Worktree, worktree_at
from kbhooks.project.project import Project
from kbhooks.records.stores import clone_folder, is_note_name
from kbhooks.worktrees.commit import commit_files
from kbhooks.worktrees.merge.merger import Conflict, Merger
from kbhooks.worktrees.remote.leaks import Gate
from kbhooks.worktrees.remote.scrub import scrub
from kbhooks.worktrees.remote.upstream import Upstream, remote_heads

# The URL comes from a file that anyone on the team can edit. `ext::` and other helpers run programs.
_TRANSPORTS = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
_UNSAFE_URL = re.compile(r"^-|^[\w+.-]*::|(://|@)-|[\x00-\x1f\x7f]")
_LISTING_SECONDS = 60


def exchange(project: Project, url: str, tell: Tell, *, only_scrub: bool = False) -> str:
    """Commit what was added here, merge what others pushed, and push. Returns what happened, in words."""
    if _UNSAFE_URL.search(url):
        raise KbError(
            f"{url!r} is not a URL that kbhooks fetches", "use an https, ssh or file URL in stores:"
        )
    is_path = ":" not in url.partition("/")[0]
    address = os.path.join(project.root, os.path.expanduser(url)) if is_path else url
    # Asked first: a store that was never reached must not get a folder, as its layout is not known.
    heads = remote_heads(project.root, address, _TRANSPORTS, _LISTING_SECONDS)
    branch, tip = next(iter(heads.items()), ("main", ""))
    clone = _clone(url, tip)
    with (
        recovered_turn(clone, "sync", tell),
        Scratch(clone, os.path.join(clone.own_folder, "merging")) as scratch,
    ):
        run_protected(clone, "config", "--", "remote.origin.url", address)
        run_protected(clone, "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
        upstream = Upstream(clone, "origin", branch, _TRANSPORTS)
        gate = Gate(project, clone, [project.store_folder, "."], "kbhooks sync --scrub")
        if only_scrub:
            tips = list(filter(None, [resolve(clone.top, "HEAD")]))
            return scrub(gate, tips, upstream.sent(), []).report("kbhooks sync")
        _commit_notes(clone)
        ours, theirs = resolve(clone.top, "HEAD"), upstream.fetch()
        # Nobody is there to resolve a conflict, so both versions of a record are kept.
        merger = Merger(scratch, lambda path, _: is_note_name(path))
        # Two machines may each begin an empty store. Later on, unrelated histories mean a rewritten one.
        has_joined = Git(clone.top).ask("merge-base", "--fork-point", f"refs/remotes/{upstream}", "HEAD")
        options = () if has_joined else ("--allow-unrelated-histories",)

        def merged(tip: str) -> str:
            try:
                return merger.merge(tip, ours, ["docs: merge records"], *options)
            except Conflict as conflict:
                pull = ["git", "-C", clone.top, "pull", "--no-rebase", "origin", branch]
                raise KbError(conflict.message, shlex.join(pull)) from None
            except GitError as error:
                if not Git(clone.top).ask("merge-base", tip, ours):
                    aside = shlex.join(["mv", clone.top, f"{clone.top}.old"])
                    error.hint = f"its history was rewritten; set this copy aside: {aside} && kbhooks sync"
                raise

        # Taken in before the push, so that a store which may only be read still arrives.
        combined = merged(theirs)
        received = _take(clone, ours, combined)
        ours = combined
        sent = _notes_between(clone, theirs, ours)
        received += _take(clone, ours, upstream.publish(theirs, merged, lambda _: clone, gate))
        for old, new in merger.renamed.items():
            tell(f"{old} was also written elsewhere; the version from here is now {new}")
    return f"{counted(received, 'record')} received, {sent} sent" if received or sent else "up to date"


def _clone(url: str, tip: str) -> Worktree:
    """Made with `git init`, which unlike `git clone` can be repeated after a kill."""
    folder = os.path.realpath(clone_folder(url))
    os.makedirs(folder, mode=0o700, exist_ok=True)
    # The remote decides who may read a store, and this machine's other users were not asked about.
    os.chmod(folder, 0o700)
    if not os.path.isdir(os.path.join(folder, ".git", "objects")):
        Git(folder).out("init", "--quiet", f"--object-format={'sha256' if len(tip) == 64 else 'sha1'}")
    if clone := worktree_at(folder):
        return clone
    raise KbError(f"{folder} is not a Git repository", f"delete {folder}/.git, then: kbhooks sync")


def _commit_notes(clone: Worktree) -> None:
    notes = [path for path in uncommitted(clone.top) if is_note_name(path)]
    for path in notes:
        if found := find_secrets(decode(on_disk(clone.top, path) or b"")):
            line, kind = found[0]
            file = os.path.join(clone.top, path)
            raise KbError(f"{file}:{line} holds a secret ({kind})", "take it out, then: kbhooks sync")
    if notes:
        commit_files(clone, notes, f"docs: update {counted(len(notes), 'record')}")


def _take(clone: Worktree, old: str, new: str) -> int:
    if old == new:
        return 0
    if old:
        advance(clone, old, new)
    else:
        run_protected(clone, "reset", "--quiet", "--hard", new)
    return _notes_between(clone, old, new)


def _notes_between(clone: Worktree, old: str, new: str) -> int:
    if old == new:
        return 0
    return sum(map(is_note_name, changes(clone.top, old or empty_tree(clone.top), new)))
