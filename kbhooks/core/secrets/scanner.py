"""Finding and masking text that is shaped like a credential. Nothing is ever checked against a service.

Every reply of a hook passes through here, so text without a hint of a credential compiles no pattern.
"""

from __future__ import annotations

from typing import Any

from kbhooks.core.secrets.shapes import SHAPES
from kbhooks.core.text import one_line, printable

MASK = "[masked]"

_SHORTEST = 8
# Masking reads well past a cut, or a secret that the cut runs through would not be known for one.
MASKED_CHARS = 4000
_HINTS = [(hint, shape) for shape in SHAPES for hint in shape.hints]


def find_secrets(text: str) -> list[tuple[int, str]]:
    """The line, counted from 1, and the kind of each credential in the text."""
    found, line, counted_to = [], 1, 0
    for start, _, kind in secret_spans(text):
        line, counted_to = line + text.count("\n", counted_to, start), start
        found.append((line, kind))
    return list(dict.fromkeys(found))


def mask_secrets(text: str) -> str:
    """The text with a mask for each credential."""
    pieces, position = [], 0
    for start, end, _ in secret_spans(text):
        pieces += [text[position:start], MASK]
        position = end
    return "".join(pieces) + text[position:]


def mask_fields(value: Any) -> Any:
    """A copy of what is to become JSON, with each text masked while it has no escapes yet."""
    if isinstance(value, dict):
        return {mask_fields(key): mask_fields(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_fields(item) for item in value]
    return mask_secrets(value) if isinstance(value, str) else value


def masked_line(text: str, limit: int = 0) -> str:
    """`one_line` for a note's words. They are masked first: half a token would no longer look like one."""
    return one_line(mask_secrets(printable(text.replace("\r", "\n"))), limit)


def excerpt(text: str, limit: int = 200) -> str:
    """The opening of a prompt, a command or an output, on one line."""
    return one_line(mask_secrets(one_line(text[: 10 * MASKED_CHARS], MASKED_CHARS)), limit)


def secret_spans(text: str) -> list[tuple[int, int, str]]:
    """Where the secrets are, in order and without overlaps. The earlier row of SHAPES names the kind."""
    spans: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(_read(text), key=lambda span: span[0]):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1]), spans[-1][2]
        else:
            spans.append((start, end, kind))
    return spans


def _read(text: str) -> list[tuple[int, int, str]]:
    if len(text) < _SHORTEST:
        return []
    # The dotted I alone grows in lower case, and a position must be the same in both texts.
    lowered = text.replace("İ", "I").lower()
    found = []
    for hint, shape in [row for row in _HINTS if row[0] in lowered]:
        at = lowered.find(hint)
        while at >= 0:
            reached = at
            if shape.may_stand_at(text, at):
                from kbhooks.core.secrets.readers import READERS

                spans, reached = READERS[shape.reader](shape.pattern, text, at)
                found += [(start, end, shape.kind) for start, end in spans]
            at = lowered.find(hint, max(reached, at + 1))
    return found
