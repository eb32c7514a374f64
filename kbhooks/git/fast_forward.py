"""Moving a branch and its working tree forward: around uncommitted work, and wholly or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_optional, remove, write_atomic
from kbhooks.core.text import some_of
from kbhooks.git.files import on_disk, parents
from kbhooks.git.protected import clear_up, nul_list, run_protected
from kbhooks.git.queries import changes, contains, identity_environment, resolve, stored, unfinished
from kbhooks.git.queue import Tell, declared, require_writable, turn
from kbhooks.git.run import LITERAL, Git, GitError, uncommitted
from kbhooks.git.worktree import Worktree

# In the working tree's Git folder while its files are being changed.
_JOURNAL = "kbhooks-advancing"
_LOCK = "kbhooks-changing"
_BLOCK_BYTES = 512


class InTheWay(KbError):
    """Uncommitted work would be overwritten."""

    def __init__(self, tree: Worktree, paths: list[str]) -> None:
        super().__init__(
            f"uncommitted changes in {tree.top} are in the way: {some_of(paths, 10)}",
            "ask the user to commit or discard them, then run this again",
        )
        self.tree = tree
        self.paths = paths


class Moved(KbError):
    """Someone else moved the branch meanwhile."""

    def __init__(self) -> None:
        super().__init__("the branch keeps moving", "run this again")


@contextmanager
def changing(tree: Worktree) -> Iterator[None]:
    """Be the only kbhooks that changes this working tree's HEAD and index, and find them whole."""
    require_writable(tree)
    lock = os.path.join(tree.git_dir, _LOCK)
    with declared(lock), FileLock(lock):
        _roll_back(tree)
        yield


def recover(tree: Worktree) -> None:
    """Put right what a killed kbhooks left in this working tree."""
    with changing(tree):
        pass


@contextmanager
def recovered_turn(tree: Worktree, name: str, tell: Tell) -> Iterator[None]:
    """A turn in the landing queue, with this working tree whole: the one before may have been killed."""
    with declared(tree.own_folder), turn(tree, name, tell):
        recover(tree)
        yield


def advance(tree: Worktree, old: str, new: str, *, rewrite: bool = False) -> None:
    """Take a working tree from commit `old` to `new`, which descends from it unless `rewrite`."""
    with changing(tree):
        _advance(tree, old, new, rewrite)


def _advance(tree: Worktree, old: str, new: str, rewrite: bool) -> None:
    if verb := unfinished(tree):
        raise KbError(
            f"{tree.top} is in the middle of a {verb}",
            "ask the user to finish or abort it, then run this again",
        )
    if resolve(tree.top, "HEAD") != old:
        raise Moved
    changed = changes(tree.top, old, new)
    arrived = _already_there(tree, changed, new)
    if arrived:
        # Git accepts a file that is already as it would write it, but only if it is staged.
        run_protected(tree, "update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_list(arrived))
    journal = os.path.join(tree.git_dir, _JOURNAL)
    write_atomic(journal, json.dumps({"new": new, "paths": sorted(changed.keys() - set(arrived))}))
    branch = tree.branch()
    command = (
        ("checkout", *(("-B", branch) if branch else ("--detach",)))
        if rewrite
        else ("merge", "--ff-only", "--commit", "--no-squash", "--no-autostash", "--no-verify-signatures")
    )
    try:
        run_protected(
            tree, *command, "--quiet", "--no-overwrite-ignore", new, env=identity_environment(tree.top)
        )
    except GitError:
        _roll_back(tree)
        if (head := resolve(tree.top, "HEAD")) == old:
            raise
        if head != new:
            raise Moved from None
    remove(journal)


def _roll_back(tree: Worktree) -> None:
    """Undo an advance that was cut short. A file that someone has edited since is left as it is."""
    clear_up(tree)
    journal = os.path.join(tree.git_dir, _JOURNAL)
    try:
        entry = json.loads(read_optional(journal))
        new, paths = str(entry["new"]), list(entry["paths"])
    except (ValueError, LookupError, TypeError):
        return
    if not contains(tree.top, "HEAD", new):
        committed = set(Git(tree.top).paths("ls-tree", "-r", "-z", "--name-only", "HEAD"))
        dirty = uncommitted(tree.top)
        suspects = [path for path in paths if path in dirty or path not in committed]
        restore(tree, [path for path in suspects if _is_from(tree, new, path)])
    remove(journal)


def restore(tree: Worktree, paths: list[str]) -> None:
    """Make these files, and their entries in the index, as HEAD has them."""
    if not paths:
        return
    from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
    run_protected(tree, "reset", "--quiet", "HEAD", *from_input, stdin=nul_list(paths), env=LITERAL)
    tracked = set(Git(tree.top).paths("ls-files", "-z"))
    for path in paths:
        if path not in tracked:
            remove(os.path.join(tree.top, path))
            with suppress(OSError):
                os.removedirs(os.path.dirname(os.path.join(tree.top, path)))
    wanted = nul_list([path for path in paths if path in tracked])
    run_protected(tree, "checkout-index", "--force", "--index", "-z", "--stdin", stdin=wanted)


def _already_there(tree: Worktree, changed: dict[str, str], new: str) -> list[str]:
    """The uncommitted files that are just as `new` has them. Raises InTheWay for those that are not."""
    dirty = uncommitted(tree.top)
    # An ignored file is not in the status, and is the user's all the same.
    added = {path for path, letter in changed.items() if letter == "A"}
    dirty = {path: "!!" for path in added if on_disk(tree.top, path) is not None} | dirty
    arrived: list[str] = []
    # A file where a folder must go, and the files of a folder where a file must go.
    folders = {folder for path in added for folder in parents(path)} - changed.keys()
    blocking = [folder for folder in folders if on_disk(tree.top, folder) is not None]
    blocking += [path for path in dirty if path not in changed and not added.isdisjoint(parents(path))]
    for path in changed.keys() & dirty.keys():
        if os.path.exists(os.path.join(tree.top, path, ".git")):
            continue  # Git moves a submodule's pointer without touching its files.
        wanted = stored(tree.top, new, path)
        is_staged = dirty[path][0] not in " ?!"
        same = on_disk(tree.top, path) == wanted and (not is_staged or stored(tree.top, "", path) == wanted)
        (arrived if same else blocking).append(path)
    if blocking:
        raise InTheWay(tree, sorted(blocking))
    return arrived


def _is_from(tree: Worktree, new: str, path: str) -> bool:
    """Whether git left the file so: written, deleted in order to be written, or cut off after some blocks."""
    found, wanted = on_disk(tree.top, path), stored(tree.top, new, path)
    if found is None or found == wanted:
        return True
    return wanted is not None and wanted.startswith(found) and len(found) % _BLOCK_BYTES == 0
