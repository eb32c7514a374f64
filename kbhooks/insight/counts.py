"""How often something fired, by day, and when that is too often."""

from collections import Counter
from typing import Any

NOISY_A_DAY = 30


def firing_fields(days: Counter[str]) -> dict[str, Any]:
    busiest = max(days.values(), default=0)
    return {
        "firings": days.total(),
        "per_day": dict(sorted(days.items())),
        "busiest_day": busiest,
        "noisy": busiest >= NOISY_A_DAY,
    }
