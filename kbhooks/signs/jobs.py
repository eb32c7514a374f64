"""Whether a background job will end by itself, so that the agent is woken and stops again."""

from __future__ import annotations

import re

# Any program may be a server, so a job is waited for only if it has one of these words and none of the next.
_ENDING = re.compile(
    r"(?<![a-z])((py|vi|c|unit|next)?tests?|jest|r?specs?|build|compile|(es|py)?lint|(type)?checks?|install"
    r"|bench(marks?)?|sleep|tsc|gh)(?![a-z])"
)
_SERVING = frozenset("dev serve server start watch --watch -w preview up -f".split())  # noqa: SIM905


def will_end(command: str) -> bool:
    """A job without a command is a subagent."""
    last = command.rpartition("&&")[2]
    return not command or bool(_ENDING.search(last) and _SERVING.isdisjoint(last.replace(":", " ").split()))
