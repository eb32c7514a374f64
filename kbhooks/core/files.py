"""Reading files as people save them, and writing them whole or not at all."""

from __future__ import annotations

import os
import stat
import time

from kbhooks.core.errors import KbError
from kbhooks.core.system import OPEN_FLAGS

TEMPORARY_SUFFIX = ".kbhooks-tmp"
_ABANDONED_SECONDS = 60

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (b"\xff\xfe\x00\x00", "utf-32-le"),
    (b"\x00\x00\xfe\xff", "utf-32-be"),
    (b"\xef\xbb\xbf", "utf-8"),
    (b"\xff\xfe", "utf-16-le"),
    (b"\xfe\xff", "utf-16-be"),
)


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte-order mark that the data starts with, and the Unicode encoding of the rest."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return mark, encoding
    if len(data) >= 4 and not data[1] and not data[3] and data[0] and data[2]:
        return b"", "utf-16-le"
    if len(data) >= 4 and not data[0] and not data[2] and data[1] and data[3]:
        return b"", "utf-16-be"
    return b"", "utf-8"


def decode(data: bytes) -> str:
    """Text with LF line ends and no byte-order mark. What is not Unicode is read as Windows-1252."""
    mark, encoding = encoding_of(data)
    data = data[len(mark) :]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode(encoding, "replace")
        if encoding == "utf-8" and not mark and text.replace("\ufffd", "").isascii():
            text = data.decode("cp1252", "replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff")


def read_bytes(path: str, limit: int) -> bytes:
    """A regular file's bytes. Raises OSError, or KbError for a device, a pipe or a file past the limit."""
    descriptor = os.open(path, os.O_RDONLY | OPEN_FLAGS)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise KbError(f"{path} is not a regular file", "name a file instead")
        if status.st_size > limit:
            raise KbError(f"{path} has {status.st_size:,} bytes; the limit is {limit:,}", "split the file")
        return os.read(descriptor, status.st_size)
    finally:
        os.close(descriptor)


def read_text(path: str, limit: int) -> str:
    return decode(read_bytes(path, limit))


def read_optional(path: str, limit: int = 16 * 1024 * 1024) -> str:
    """The text of a file whose absence or damage means the same as an empty one."""
    try:
        return read_text(path, limit)
    except (OSError, KbError):
        return ""


def write_atomic(path: str, content: str | bytes, *, mode: int | None = None, durable: bool = True) -> None:
    """Replace `path` in one step and keep its mode. A link at `path` is replaced, never followed.

    Pass `durable=False` for what can be rebuilt: it skips the flush to disk.
    """
    folder, name = os.path.split(path)
    os.makedirs(folder or ".", exist_ok=True)
    if mode is None and os.path.isfile(path):
        mode = stat.S_IMODE(os.stat(path).st_mode)
    temporary = os.path.join(folder, f".{name[:40]}.{os.urandom(4).hex()}{TEMPORARY_SUFFIX}")
    if durable:
        _sweep(folder or ".")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, mode)
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def private_folder(folder: str) -> None:
    """See to it that the folder exists, and that only its owner can reach what it holds."""
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    elif (mode := os.stat(folder).st_mode) & 0o077:
        try:
            os.chmod(folder, stat.S_IMODE(mode) & ~0o077)
        except OSError:
            pass  # It is another user's, who lets this one write, or the disk has no modes.


def _sweep(folder: str) -> None:
    """Delete the temporary files of writers that were killed."""
    for path in (
        os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(TEMPORARY_SUFFIX)
    ):
        try:
            if time.time() - os.lstat(path).st_mtime > _ABANDONED_SECONDS:
                os.unlink(path)
        except OSError:
            continue


def remove(path: str) -> None:
    """Delete a file that may be gone already, or that it does no harm to leave."""
    try:
        os.unlink(path)
    except OSError:
        pass


def names_in(folder: str) -> list[str]:
    """The sorted entries of a folder that need not exist."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def stamp(path: str) -> str:
    """Text that changes whenever the file does; empty when there is no file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}:{status.st_ino}"


def relative_to(path: str, folder: str) -> str | None:
    """`path` below `folder` with forward slashes, "" for itself, None outside. Resolves nothing."""
    if path == folder:
        return ""
    prefix = folder.rstrip(os.sep) + os.sep
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None
