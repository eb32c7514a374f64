"""The landing queue: first in, first out. A place in it is a locked file, so it ends with its process."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import quote, unquote

from filelock import FileLock, lock_descriptor

from kbhooks.core.errors import KbError, is_denied
from kbhooks.core.files import names_in, remove
from kbhooks.git.worktree import Worktree

# Says what is going on, as it happens.
Tell = Callable[[str], None]
# In the environment: the locks that the kbhooks commands above this process hold, one on each line.
_HELD = "KBHOOKS_HELD"


def require_writable(worktree: Worktree) -> None:
    try:
        os.makedirs(worktree.own_folder, exist_ok=True)
        with open(os.path.join(worktree.own_folder, "queue.lock"), "ab"):
            pass
    except OSError as error:
        if not is_denied(error):
            raise
        raise KbError(
            f"{worktree.common_dir} is read-only here, as it is in a sandbox, and this command writes to it",
            "ask the user to approve running this same command outside the sandbox; "
            "they can approve it once with: kbhooks install --allow-git",
        ) from None


def exclusive(worktree: Worktree, purpose: str) -> FileLock:
    """A lock for a short step, across all of the repository's working trees."""
    require_writable(worktree)
    return FileLock(os.path.join(worktree.own_folder, f"{purpose}.lock"))


@contextmanager
def declared(lock: str) -> Iterator[None]:
    """Goes around a lock that is held while Git hooks or a check run: these may call kbhooks again."""
    above = os.environ.get(_HELD, "")
    if lock in above.split("\n"):
        raise KbError(
            "this was started by another kbhooks command (from a Git hook or land.check), "
            "and each would wait for the other",
            "run it when that command has ended",
        )
    os.environ[_HELD] = f"{above}\n{lock}"
    try:
        yield
    finally:
        os.environ[_HELD] = above


@contextmanager
def turn(worktree: Worktree, name: str, tell: Tell) -> Iterator[None]:
    """Wait until everyone who came earlier has finished or died."""
    folder = os.path.join(worktree.own_folder, "queue")
    with exclusive(worktree, "queue"):
        os.makedirs(folder, exist_ok=True)
        earlier = _tickets(folder)
        number = int(earlier[-1].split("-")[0]) + 1 if earlier else 1
        path = os.path.join(folder, f"{number:09}-{os.urandom(4).hex()}-{quote(name, safe='')[:200]}")
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        lock_descriptor(descriptor)
    try:
        if ahead := _names(folder, earlier):
            tell(f"waiting in the landing queue behind {', '.join(ahead)}")
        # Nearest first, so that each ticket has one waiter. Over NFS, a lock needs the file open for writing.
        for ticket in reversed(earlier):
            with suppress(FileNotFoundError), open(os.path.join(folder, ticket), "r+b") as file:
                lock_descriptor(file.fileno(), poll_interval=0.01)
            remove(os.path.join(folder, ticket))
        yield
    finally:
        os.close(descriptor)
        remove(path)


def waiting(worktree: Worktree) -> list[str]:
    """The names in the queue; the first has its turn."""
    folder = os.path.join(worktree.own_folder, "queue")
    return _names(folder, _tickets(folder))


def _tickets(folder: str) -> list[str]:
    return [name for name in names_in(folder) if name[:9].isdecimal() and name.count("-") >= 2]


def _names(folder: str, tickets: list[str]) -> list[str]:
    return [unquote(ticket.split("-", 2)[2]) for ticket in tickets if _is_held(os.path.join(folder, ticket))]


def _is_held(path: str) -> bool:
    try:
        with open(path, "r+b" if os.access(path, os.W_OK) else "rb") as file:
            return not lock_descriptor(file.fileno(), blocking=False)
    except OSError:
        return False
