"""What a check reports, and how much it matters."""

from typing import Any, NamedTuple

# An error blocks a commit, a stop and a landing. A warning only makes `lint` exit 1. A notice does neither.
ERROR, WARNING, NOTICE = SEVERITIES = ("error", "warning", "notice")


class Repair(NamedTuple):
    """New values for front matter keys, None to remove one; and a piece of the body with its replacement."""

    keys: dict[str, Any]
    replace: tuple[str, str] | None = None


class Problem(NamedTuple):
    """What a check found, at an absolute path. It may rate it lower than its rule does."""

    path: str
    line: int
    message: str
    severity: str = ERROR
    repair: Repair | None = None


class Finding(NamedTuple):
    rule: str
    severity: str
    path: str
    line: int
    message: str
    fixable: bool = False


def mildest(*severities: str) -> str:
    return max(severities, key=SEVERITIES.index)
