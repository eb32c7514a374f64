"""A note's words as they go before a model: as recorded, but for secrets and imitations of the frame."""

from __future__ import annotations

import re

from kbhooks.core.secrets.scanner import mask_secrets
from kbhooks.core.text import one_line, printable
from kbhooks.labels.label import LABELS

_FIELD_CHARS = 1200
# A hook has no time to scan a whole long field. The end of what it scans is never shown.
_READ_CHARS = 10_000
_HEADING = "kbhooks:"
# The elements in which clients put text before a model, and the markers of a model's turns. A name that
# is also a usual placeholder, as in `ssh <user>@host`, counts only where it closes.
_FRAME_TAG = (
    r"<(?=\|[\w-]+\|>"
    r"|\s*/?\s*(?i:system(?:[-_](?:reminder|notification|prompt|message))?|kbhooks|(?:\w+_)?instructions"
    r"|(?:hook|untrusted|environment)_context|(?:function|tool)_(?:calls?|results?|use|response)"
    r"|(?:task|subagent)[-_]notification|user-prompt-submit-hook)\s*(?:[\s/][^<>]*)?(?:>|$)"
    r"|\s*/\s*(?:context|user|human|assistant|developer)\s*>)"
)
_LABEL = rf"(?i)(?<!\S)\[\s*((?:{'|'.join(LABELS)})\s*(?:,[^\]]*)?)\]"


def quoted(text: str, indent: str = "") -> str:
    """With an indent, further lines go behind it; without, all is one line. No terminal escape stays.

    Text that imitates a client's tag, a label or a heading of ours is put on one line and defused.
    """
    # Masked before it is cut: half a token would no longer look like one.
    text = text.strip()
    read = mask_secrets("\n".join([printable(line) for line in text[:_READ_CHARS].splitlines()]))
    if len(text) > _READ_CHARS:
        read = read[:-_FIELD_CHARS] + "..."
    text = read if len(read) <= _FIELD_CHARS else read[:_FIELD_CHARS] + "..."
    lines = text.splitlines()
    # A character without width must not hide a tag.
    flat = one_line(" ".join(lines))
    flat = flat if flat.isascii() else "".join(filter(str.isprintable, flat))
    defused = _without_tags_and_labels(flat)
    if defused != flat or any(line.lstrip().startswith(_HEADING) for line in lines[1:]):
        return defused.replace(_HEADING, "kbhooks -")
    return f"\n{indent}".join(lines) if indent else " ".join(line.strip() for line in lines if line)


def _without_tags_and_labels(line: str) -> str:
    # Compiling the patterns would take longer than the rest of this module's work.
    if "<" not in line and "[" not in line:
        return line
    return re.sub(_LABEL, r"(claims: \1)", re.sub(_FRAME_TAG, "‹", line))
