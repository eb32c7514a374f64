"""The kinds of record, as one table."""

from __future__ import annotations


class Kind:
    def __init__(self, folder: str, holds: str, needs: tuple[str, ...]) -> None:
        self.folder = folder
        self.holds = holds
        # The options of `add` that it needs, beyond --summary.
        self.needs = needs


KINDS = {
    "lesson": Kind("lessons", "a dead end, a pattern, a correction to docs", ("why", "apply")),
    "error": Kind("errors", "a symptom, its cause, the fix", ("why", "apply")),
    "solution": Kind("solutions", "how a thing is done here", ("apply",)),
    "decision": Kind("decisions", "a choice, so that the next agent makes the same one", ("why", "rejected")),
    "exploration": Kind("explorations", "how some code works", ("evidence",)),
    "preference": Kind("preferences", "what the human wants", ("why",)),
    "page": Kind("wiki", "a compiled summary, entity, concept or synthesis", ("source",)),
}

# Folders of the store that hold no records.
RAW_FOLDER = "raw"
THREADS_FOLDER = "threads"
# What humans and agents said of records that kbhooks never rewrites.
VERDICTS_FOLDER = "verdicts"
# Within the sources' folder: what `ingest` noted of each.
REGISTER_FOLDER = ".register"
# Auto-memory's list of its notes. It is no record, but its headings class them.
MEMORY_INDEX = "MEMORY.md"
