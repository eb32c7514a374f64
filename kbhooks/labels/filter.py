"""The kind, tag and label that `find` and `list` narrow their records to."""

from __future__ import annotations

from collections.abc import Iterable

from kbhooks.core.suggestion import one_of
from kbhooks.core.text import as_text
from kbhooks.labels.label import LABELS, Label
from kbhooks.records.kinds import KINDS
from kbhooks.records.parts import tag_key
from kbhooks.records.record import Record


class Filter:
    """What is left out admits everything. Raises UsageError for a kind or a label that does not exist."""

    def __init__(
        self, kind: str | None = None, tag: str | None = None, labels: Iterable[str | None] = ()
    ) -> None:
        self.kind = one_of("kind", kind, KINDS, is_option=True) if kind else ""
        self.tag = tag_key(str(as_text(tag or "")).strip("# "))
        self.labels = [one_of("label", label, LABELS, is_option=True) for label in labels if label]

    def __bool__(self) -> bool:
        return bool(self.kind or self.tag or self.labels)

    def admits(self, record: Record) -> bool:
        return self.kind in ("", record.kind) and (not self.tag or self.tag in map(tag_key, record.tags))

    def admits_label(self, label: Label) -> bool:
        return not self.labels or label.name in self.labels
