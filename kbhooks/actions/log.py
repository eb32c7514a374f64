"""The latest committed changes to the records."""

from __future__ import annotations

import itertools

from kbhooks.core.project import Project
from kbhooks.records.commits import pasts
from kbhooks.records.history import ChangeEntry, change_entry


def recent_entries(project: Project, limit: int) -> list[ChangeEntry]:
    with pasts(project) as found:
        changes = [(past, change) for past in found for change in past.changes()]
        changes.sort(key=lambda pair: -pair[1].commit.time if len(found) > 1 else 0)
        return list(itertools.islice(filter(None, (change_entry(project, *pair) for pair in changes)), limit))
