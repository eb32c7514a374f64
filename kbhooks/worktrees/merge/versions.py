"""The versions of one file: merging two, and putting one in place."""

import os
import tempfile

from kbhooks.core.files import remove, write_atomic
from kbhooks.git.files import on_disk
from kbhooks.git.run import Git

# A file's bytes; None where there is no such file.
Content = bytes | None


class Clash(Exception):
    """The two sides changed the same lines, made different files, or one deleted what the other edited."""


def alike(one: Content, other: Content) -> bool:
    """Line endings aside: with core.autocrlf, a checkout has other ones than the file that was committed."""
    return _with_lf(one) == _with_lf(other)


def combined(ours: Content, base: Content, theirs: Content, union: bool = False) -> Content:
    """With the changes that each side made since `base`, and our line endings. Raises Clash."""
    if alike(ours, base):
        return theirs
    if alike(theirs, base) or alike(theirs, ours):
        return ours
    if ours is None or theirs is None or (base is None and not union):
        raise Clash
    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            with open(os.path.join(folder, name), "wb") as file:
                file.write(_with_lf(content) or b"")
        way = ["--union"] if union else []
        done = Git(folder).run("merge-file", "--stdout", *way, "ours", "base", "theirs")
    if done.returncode:
        raise Clash
    return done.stdout.replace(b"\n", b"\r\n") if b"\r\n" in ours else done.stdout


def _with_lf(content: Content) -> Content:
    return content and content.replace(b"\r\n", b"\n")


def put(folder: str, path: str, content: Content) -> None:
    """Make a file of a working tree so."""
    if content is None:
        remove(os.path.join(folder, path))
    elif content != on_disk(folder, path):
        write_atomic(os.path.join(folder, path), content)
