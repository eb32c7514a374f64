"""In how many sessions a failure was met, by a digest of its error line."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from kbhooks.project import logs
from kbhooks.project.project import Project


def count_failure(project: Project, token: str, key: str, line: str) -> int:
    """Returns the number of other sessions that met it. The line itself is kept only once it has returned."""
    sessions = {entry.get("session") for entry in logs.entries(project, logs.FAILURES, key)}
    if token not in sessions:
        logs.log_to(project, logs.FAILURES, key, session=token, **({"line": line} if sessions else {}))
    return len(sessions - {token})


def repeated_failures(project: Project) -> dict[str, list[dict[str, Any]]]:
    """By digest, an entry for each session. The most repeated come first, and of those the latest."""
    met: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for entry in logs.entries(project, logs.FAILURES):
        met[str(entry.get("what"))][str(entry.get("session"))] = entry
    repeated = {
        key: [*each.values()] for key, each in met.items() if any("line" in one for one in each.values())
    }
    return dict(sorted(repeated.items(), key=lambda item: (-len(item[1]), -item[1][-1]["time"])))
