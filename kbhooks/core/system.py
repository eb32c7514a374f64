"""Every call that exists only on POSIX, each with what stands in for it elsewhere."""

from __future__ import annotations

import os
import signal
import sys
import time

WINDOWS = sys.platform == "win32"

# Opening a named pipe would wait for ever, and Windows would translate line ends.
OPEN_FLAGS: int = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
NO_FOLLOW: int = getattr(os, "O_NOFOLLOW", 0)


class Overtime(BaseException):
    """The deadline passed. Not an Exception, so that no `except Exception` on the way swallows it."""


def lock(descriptor: int, seconds: float) -> bool:
    """Lock an open file until it is closed or the process dies. False if the wait ran out."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                os.lockf(descriptor, os.F_TLOCK, 0)
        except (BlockingIOError, PermissionError):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.002)
        else:
            return True


def interrupt_after(seconds: float) -> None:
    """Raise Overtime in the main thread after this long; 0 cancels. On Windows it does nothing."""
    if WINDOWS:
        return

    def overtime(*_: object) -> None:
        raise Overtime

    signal.signal(signal.SIGALRM, overtime)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def end_process_group(leader: int) -> None:
    """End a process that was started in a session of its own, with its children."""
    try:
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)
    except OSError:
        pass


def user_number() -> int:
    return 0 if sys.platform == "win32" else os.getuid()
