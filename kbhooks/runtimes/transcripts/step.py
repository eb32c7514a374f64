"""One thing that happened in a past session, with the runtime's spelling taken off."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from kbhooks.core.events import Abilities, ToolCall


@dataclass
class Step:
    kind: Literal["prompt", "call", "interruption", "compaction"]
    abilities: Abilities
    # With the text, it tells the step from any but its copy in a resumed or forked session. May be empty.
    id: str
    # Seconds since the epoch; 0 if the line does not say.
    time: float
    # In a subagent, the parent's session.
    session: str
    subagent: str
    # The folder in which the session started, and the one in which this step did.
    start: str
    cwd: str
    # What the human typed.
    text: str = ""
    # Its `failed` is None if it was refused, or the transcript ends before its result.
    call: ToolCall | None = None


def time_of(line: dict[str, Any]) -> float:
    try:
        seconds = datetime.fromisoformat(line["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError, OverflowError):
        return 0
    return seconds if 0 < seconds < 1e11 else 0


def text_at(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def text_of(content: object) -> str:
    """A message's text, whether it is given plainly or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(
            block["text"] for block in content if isinstance(block, dict) and text_at(block, "text")
        )
    return content if isinstance(content, str) else ""
