"""Reading many of Git's blobs with one process, and only one of them in memory."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kbhooks.core.git import GitError, git_environment

# A replacement would show us other objects than those that a push sends.
AS_STORED = {"GIT_NO_REPLACE_OBJECTS": "1"}


@contextmanager
def blob_reader(folder: str) -> Iterator[Callable[[str], bytes]]:
    """A function from a blob's name to its bytes. It raises GitError for one that Git cannot give."""
    command, pipe = ["git", "-C", folder, "cat-file", "--batch"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=git_environment(AS_STORED)) as process:

        def read(blob: str) -> bytes:
            assert process.stdin and process.stdout
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            size = process.stdout.readline().rpartition(b" ")[2].strip()
            if not size.isdigit():
                raise GitError(f"Git cannot read the object {blob}", "git fsck")
            return process.stdout.read(int(size) + 1)[:-1]

        yield read
