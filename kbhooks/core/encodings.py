"""Text from the files that people save. The library is slow to load, so hooks see Project.decode."""

from __future__ import annotations

import json

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, with_line_feeds


def encoding_of(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    # The first is UTF-8, or UTF-16 without a mark. Any bytes are Latin-1, so nothing is ever guessed.
    tried = [json.detect_encoding(data), "windows-1252", "latin-1"]
    # The library would log that it could not decode an empty file.
    return UnicodeDammit(data or b" ", user_encodings=tried).original_encoding or "utf-8"


def decode(data: bytes, encoding: str = "") -> str:
    """Text with LF line ends and no byte-order mark."""
    return with_line_feeds(data.decode(encoding or encoding_of(data), "replace"))


def read_text(path: str, limit: int) -> str:
    return decode(read_bytes(path, limit))


def text_or_nothing(path: str, limit: int = 16 * 1024 * 1024) -> str:
    """Empty for a file that is missing, unreadable or past the limit."""
    try:
        return read_text(path, limit)
    except (OSError, KbError):
        return ""


def byte_order_mark(data: bytes) -> tuple[bytes, str]:
    """The mark that the data starts with, and the encoding in which to write the rest back unchanged."""
    from bs4.dammit import EncodingDetector

    rest, encoding = EncodingDetector.strip_byte_order_mark(data)
    return data[: len(data) - len(rest)], encoding or json.detect_encoding(data)
