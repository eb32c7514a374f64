"""JSON through the standard library's C parser, without the imports of the `json` package."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Settings:
    strict = False
    object_hook = None
    object_pairs_hook = None
    array_hook = None
    parse_float = float
    parse_int = int
    parse_constant = float


_scan: Any = _json.make_scanner(_Settings)  # type: ignore[arg-type]


def loads(text: str) -> Any:
    """Parse one JSON value. Raises ValueError, whose message quotes none of the text."""
    text = text.strip()
    try:
        value, end = _scan(text, 0)
    except (StopIteration, ValueError, RecursionError, SystemError):
        # SystemError is how the scanner reports bad syntax when `json.decoder` is not imported.
        raise ValueError("not valid JSON") from None
    if end != len(text):
        raise ValueError("text follows the JSON value")
    return value


def dumps(value: object) -> str:
    """One line of ASCII, so that no locale can garble it."""
    encode: Any = _json.make_encoder(
        None, str, _json.encode_basestring_ascii, None, ":", ",", False, False, True
    )
    return "".join(encode(value, 0))
